/* This user's stores, whether or not their workspaces are still there. Errors are described. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "ux/scope.h"

enum ux_store_state {
    UX_STORE_PRESENT,
    UX_STORE_MOVED,   /* its workspace was renamed, and has not been used since */
    UX_STORE_MISSING, /* nothing is at its workspace's path */
    /* another directory is at that path, or the workspace has adopted another store */
    UX_STORE_REPLACED,
    UX_STORE_BROKEN, /* it is partly set up, partly removed, or damaged */
};

struct ux_store {
    char *name, *path;
    char *workspace; /* its current or last known path, or NULL if the store does not say */
    enum ux_store_state state;
};

void ux_store_free(struct ux_store *store);
DEFINE_OWNED(ux_store, ux_store_free)

/* All stores as struct ux_store, sorted by workspace. No store is opened. */
GPtrArray *ux_store_list(void);

/* Finds the store that a user named: by its name, its path, or its workspace's last path. */
int ux_store_choose(const char *given, struct ux_store **ret);

/*
 * Gives STORE to the canonical DIRECTORY, which is assumed to be a copy of the store's workspace. A
 * store whose workspace still exists is refused unless IS_FORCED. If DIRECTORY had a store of its
 * own, that store remains, with no workspace, and *RELEASED is its name. Otherwise *RELEASED is
 * NULL.
 */
int ux_store_adopt(const struct ux_store *store, const char *directory, bool is_forced,
                   char **released);

/*
 * Destroys STORE. Unless IS_FORCED, its workspace must be gone, and it must have no transaction and
 * no commit that a source has yet to get.
 */
int ux_store_remove(const struct ux_store *store, bool is_forced);
