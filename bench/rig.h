/* What a benchmark stands on: scratch filesystems, trees, commands and a clock. Any failure exits.
 */
#pragma once

#include <glib.h>

/* Enters a mount namespace, which takes everything with it at exit. Returns a scratch directory. */
const char *rig_begin(void);

/* Mounts a fresh filesystem on DIRECTORY, on a loop device whose image is in TMPDIR or /var/tmp. */
void rig_mount(const char *type, const char *directory);

/* Runs a command, whose words end with NULL. Returns the milliseconds from its start to its exit.
 */
double rig_run(const char *program, ...) G_GNUC_NULL_TERMINATED;

/* The path of file NUMBER of a tree, which has a hundred files in each directory. */
char *rig_file(const char *top, unsigned number);

/* Writes a kilobyte, different each time, to that file. */
void rig_write(const char *top, unsigned number);

double rig_milliseconds(void);
void rig_check(gboolean good, const char *what);
