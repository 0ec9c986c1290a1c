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

/*
 * The entry at PATH, which base_lookup() found in the open DIRECTORY. A directory is empty. *RET is
 * left alone if that is nothing for history. If DIRECTORY is -1, it has only ATTR.
 */
int scan_describe(struct base *base, const struct source *source, int directory, const char *path,
                  const struct attr *attr, struct tree_entry **ret);

/* Whether a build or git could fill the directory at PATH again. */
bool scan_is_spare_directory(const char *workspace, const char *path);
