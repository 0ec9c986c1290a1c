/* Reading a directory into a tree. No file's contents are read. Errors are described. */
#pragma once

#include "revision/entry.h"
#include "source/base.h"

struct scan {
    struct base *base;
    struct packs *packs; /* may be NULL if there is no model */

    /*
     * The workspace's own filesystem is read whole. Of a mount in it, or an extra directory,
     * history has only the paths that commits changed, and the scan gives what its model has there.
     * With this, it looks at those paths instead.
     */
    bool is_guided;
    bool wants_packed; /* a file whose contents the model has not packed counts as changed */
    uint64_t limit;    /* -E2BIG, undescribed, once it has more entries than this; or 0 */
    uint64_t count;
};

/* A tree's top. What has not changed is shared with MODEL, which may be NULL. */
int scan_workspace(struct scan *scan, struct tree_entry *model, struct tree_entry **ret);

/* The entry at PATH, or NULL. Unless IS_DEEP, a directory is partial and empty. */
int scan_path(struct base *base, const char *path, bool is_deep, struct tree_entry **ret);

/* The same for all of NAME in DIRECTORY, whose files will be at and below KEPT in the store. */
int scan_displaced(int directory, const char *name, const char *kept, uint32_t volume,
                   struct tree_entry **ret);

uint32_t scan_volume(struct base *base, const struct source *source);

/* SEEN, or in its place THEN, if that is the same file and has not been written since. */
struct tree_entry *scan_inherit(struct tree_entry *seen, struct tree_entry *then);
