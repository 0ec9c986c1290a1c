/*
 * A workspace's store: where it is, its format, and its lock. docs/store-format.md has the layout.
 * These functions describe their errors.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "ux/scope.h"

/* What has a name that starts so, among the stages, is history that is to be swept. */
#define STORE_GARBAGE "gone-"

struct store {
    char *workspace; /* canonical */
    char *path;
    int fd;
    int lock;
    struct db *catalog;
};

/* The canonical folder that holds this user's stores, or links to them. It may not exist yet. */
char *store_folder(void);

/* The path of WORKSPACE's store, or NULL if it has none. */
char *store_find(const char *workspace);

/* Makes the directory for WORKSPACE's store, on its filesystem if that can be done. */
int store_place(const char *workspace, char **ret);

/* The paths of all stores in the folder. */
GPtrArray *store_list(void);

/* Whether a directory is named as stores are. Such directories are kept out of every view. */
bool store_is_named(const char *name);
bool store_holds(const char *path); /* whether it leads through one */

/* Opens the store at PATH, and returns it locked. With WORKSPACE, sets it up if it is new. */
int store_open(const char *path, const char *workspace, struct store **ret);
void store_close(struct store *store);

/* The workspace's lock. It is held to use the catalog, and throughout a commit. */
int store_lock(struct store *store);
void store_unlock(struct store *store);

static inline void store_unlock_at_exit(struct store **store)
{
    if (*store)
        store_unlock(*store);
}

/* Holds the lock until the end of the scope. */
#define STORE_LOCK(which)                                                                          \
    TRY(store_lock(which));                                                                        \
    AUTO(store_unlock_at_exit) struct store *locked_ = (which)

/* Describes an error met while reading or writing WHAT, a part of the store. Returns CODE. */
int store_fail(const struct store *store, int code, const char *what);
