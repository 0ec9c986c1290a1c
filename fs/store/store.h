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

/* The name of the old tree in the directory of a revision that swapped the workspace. */
#define STORE_SWAPPED "tree"

enum {
    STORE_FORMAT = 2
};

struct store {
    unsigned format; /* as it was when it was opened; see fs/migration */
    char *workspace; /* canonical */
    char *path;
    int fd;
    int lock;
    struct db *catalog;
};

/* The canonical folder that holds this user's stores, or links to them. It may not exist yet. */
char *store_folder(void);

/* The path of NAME among the folder's contents, which may be sheltered from git. */
char *store_folder_entry(const char *name);

/* Where the files that an agent keeps are now, if the folder has moved since that was RECORDED. */
char *store_find_persistent(const char *recorded);

/* The path of WORKSPACE's store, or NULL if it has none. The store may still have an older path. */
char *store_find(const char *workspace);

/* The same for the view at MOUNTPOINT, which was mounted when its workspace had that path. */
char *store_find_by_view(const char *mountpoint, const char *workspace);
void store_note_view(const struct store *store, const char *mountpoint);

/* Makes the directory for WORKSPACE's store, on its filesystem if that can be done. */
int store_place(const char *workspace, char **ret);

/* A name that no store has, for one of WORKSPACE. */
char *store_make_up_name(const char *workspace);

/* The paths of all stores in the folder. */
GPtrArray *store_list(void);

/* Whether a directory is named as stores are. Such directories are kept out of every view. */
bool store_is_named(const char *name);
bool store_contains(const char *path); /* whether it leads through one */

/* Opens the store at PATH, and returns it locked. With WORKSPACE, sets it up if it is new. */
int store_open(const char *path, const char *workspace, struct store **ret);
void store_close(struct store *store);

/* claim.c. Whether another process has the store's lock; and whether one has a claim or a stage. */
bool store_is_locked(const char *path);
bool store_is_served(const char *path);

/* Waits for what goes on in the background, such as a fetch. The caller does not hold the lock. */
void store_await_chores(const char *path);

/* binding.c. Refuses if the workspace is no longer at the path that this process knows it by. */
int store_check_workspace(const struct store *store);

/* Puts on record the identity that the workspace has now, if it is at its path. What fails is left
 * for the next time. The caller holds the lock. */
void store_bind(const struct store *store);

/* Makes the index lead to STORE from WORKSPACE and its IDENTITY, which may be NULL. Undescribed. */
int store_index(const char *store, const char *workspace, const char *identity);

/* The directory COPY is about to take the place of ORIGINAL. Workspaces in it keep their stores. */
int store_expect_copy(const char *original, const char *copy);

/* Says that it has today's format, and is that of WORKSPACE. The error is not described. */
int store_write_format(const struct store *store, const char *workspace);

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
