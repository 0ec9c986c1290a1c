/*
 * Reading a directory into a tree. No file's contents are read. A "model" is an earlier tree of the
 * same directory, whose unchanged entries the result shares. Errors are described.
 */
#pragma once

#include "revision/tree_entry.h"
#include "source/base.h"

struct scan {
    struct base *base;
    struct packs *packs; /* may be NULL if there is no model */

    /*
     * The workspace's own filesystem is read whole. Of a mount in it, or an extra directory,
     * history has only the paths that commits changed, and a scan normally does not enter those. If
     * this is set, it reads the paths that the model has there.
     */
    bool is_guided;

    /* A file counts as changed unless the model has its contents packed. */
    bool wants_packed;

    uint64_t count;
};

/* Scans the whole workspace, and gives the top of a tree. MODEL may be NULL. */
int scan_workspace(struct scan *scan, struct tree_entry *model, struct tree_entry **ret);

/* The entry at PATH, or NULL. Unless IS_DEEP, a directory is partial and empty. */
int scan_path(struct base *base, const char *path, bool is_deep, struct tree_entry **ret);

/* Scans the displaced entry NAME in DIRECTORY, whose path in the store will be STORED_PATH. */
int scan_displaced(int directory, const char *name, const char *stored_path, uint32_t volume,
                   struct tree_entry **ret);

/*
 * Makes the entry for PATH, which base_lookup() found in the open DIRECTORY. A directory is made
 * empty. *RET is left alone if history ignores the path. If DIRECTORY is -1, the entry gets only
 * ATTR, and no xattrs or link target.
 */
int scan_describe(struct base *base, const struct source *source, int directory, const char *path,
                  const struct attr *attr, struct tree_entry **ret);

/* Whether a build or git could fill the directory at PATH again. */
bool scan_is_rebuildable(const char *workspace, const char *path);
