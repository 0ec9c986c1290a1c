/* This user's stores, whether or not their workspaces are still there. Errors are described. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "ux/scope.h"

enum ux_store_state {
    UX_STORE_PRESENT,
    UX_STORE_MOVED,    /* its workspace was renamed, and has not been used since */
    UX_STORE_MISSING,  /* nothing is at its workspace's path */
    UX_STORE_REPLACED, /* another directory is, or that directory has taken up another store */
    UX_STORE_BROKEN,   /* it is partly set up, partly removed, or damaged */
};

struct ux_store {
    char *name, *path;
    char *workspace; /* where that is, or last was. NULL if the store does not say */
    enum ux_store_state state;
};

void ux_store_free(struct ux_store *store);
DEFINE_OWNED(ux_store, ux_store_free)

/* All of them, by their workspaces' paths. None is opened. */
GPtrArray *ux_store_list(void);

/* The store that a user GAVE: by its name, its path, or the path that its workspace last had. */
int ux_store_choose(const char *given, struct ux_store **ret);

/*
 * Makes STORE that of the canonical DIRECTORY, which is taken to be a copy of its workspace. Only
 * if IS_FORCED is it taken from a workspace that is still there. A store that DIRECTORY had is
 * kept, with no workspace, and *RELEASED is its name; otherwise that is NULL.
 */
int ux_store_adopt(const struct ux_store *store, const char *directory, bool is_forced,
                   char **released);

/* Destroys it. Unless IS_FORCED, its workspace must be gone, and it must have no open work. */
int ux_store_remove(const struct ux_store *store, bool is_forced);
