/* What a benchmark stands on: scratch filesystems, trees, commands and a clock. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define UXFS BUILD_DIRECTORY "/uxfs"
#define UXRUN BUILD_DIRECTORY "/uxrun"

/* An empty directory to mount a view on. */
#define RIG_VIEW "/mnt/view"

/* Enters a mount namespace, which takes everything with it at exit. */
void rig_begin(void);

/* A fresh filesystem on a loop device, whose image is in TMPDIR or /var/tmp. */
struct disk {
    const char *type;
    char *top, *workspace, *stores;
};

struct disk rig_disk_open(const char *type);
void rig_disk_close(struct disk *disk);

/* Has later commands keep their stores on DISK. */
void rig_disk_use(const struct disk *disk);

/* Runs a command, whose words end with NULL. Returns the milliseconds that it took. */
double rig_run(const char *program, ...) G_GNUC_NULL_TERMINATED;

/* The same for a shell script, which starts in DIRECTORY. */
double rig_script(const char *directory, const char *script);

/* Writes a kilobyte, different each time, to file NUMBER of a tree with a hundred a directory. */
void rig_write(const char *top, unsigned number, bool sync);
void rig_fill(const char *top, unsigned files);

double rig_milliseconds(void);
void rig_check(bool good, const char *what);
