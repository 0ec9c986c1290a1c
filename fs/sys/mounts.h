/* The mount table. Reading it touches none of the mounts. */
#pragma once

#include <glib.h>

#define VIEW_SUBTYPE "uxfs"
#define VIEW_FILESYSTEM "fuse.uxfs"

struct mount {
    char *path, *type, *source;
};

/* A table from path to the topmost struct mount there. */
int mounts_read(GHashTable **ret);

/* The mount that holds the canonical PATH, or NULL. */
const struct mount *mounts_containing(GHashTable *mounts, const char *path);
