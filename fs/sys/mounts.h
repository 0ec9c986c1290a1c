/* The mount table. Reading it touches none of the mounts. */
#pragma once

#include <glib.h>

#define VIEW_SUBTYPE "uxfs"
#define VIEW_FILESYSTEM "fuse.uxfs"

struct mount {
    char *path, *type, *source;
};

/* Gives a table from each mount point to the topmost struct mount there. Errors are described. */
int mounts_read(GHashTable **ret);

/* The mount that contains the canonical PATH, or NULL. */
const struct mount *mounts_containing(GHashTable *mounts, const char *path);
