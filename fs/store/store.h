/*
 * A workspace's store: where it is, its format, and its lock. docs/store-format.md has the layout.
 * Errors are described, unless a function says otherwise.
 *
 * A struct store is used by one thread at a time, though not always by the same thread. A thread
 * that needs the lock while another may have it uses store_try_lock_separately().
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "ux/scope.h"

/* An entry of stages/ whose name starts with this is a removed stage or removed history, to be
 * swept. */
#define STORE_GARBAGE "gone-"

/* The name of the old tree, in the directory of a revision that swapped the workspace. */
#define STORE_SWAPPED "tree"

enum {
    STORE_FORMAT = 2
};

struct store {
    unsigned format; /* the format that the store had when it was opened; see fs/migration */
    char *workspace; /* canonical */
    char *path;
    int fd;
    int lock;
    bool is_locked; /* this struct holds the lock, through its descriptor `lock` */
    struct db *catalog;
};

/* The canonical folder that contains this user's stores, or links to them. It may not exist yet. */
char *store_folder(void);

/* The path of NAME in the folder, allowing for a git-clean guard (store/clean_guard.h). */
char *store_folder_entry(const char *name);

/*
 * The current path of the persistent state that was RECORDED, in case the folder has moved since.
 */
char *store_find_persistent(const char *recorded);

/* The path of WORKSPACE's store, or NULL. The store may still record an older workspace path. */
char *store_find(const char *workspace);

/* As store_find(), for the view at MOUNTPOINT. WORKSPACE is the path that it was mounted with. */
char *store_find_by_view(const char *mountpoint, const char *workspace);

/* Adds the view at MOUNTPOINT to the index, so that store_find_by_view() finds STORE. */
void store_note_view(const struct store *store, const char *mountpoint);

/* Makes the directory for WORKSPACE's store, on its filesystem if that can be done. */
int store_place(const char *workspace, char **ret);

/* An unused name for a new store of WORKSPACE. */
char *store_make_up_name(const char *workspace);

/* The paths of all stores in the folder. */
GPtrArray *store_list(void);

/* Whether NAME has the form of a store's name. Such directories are hidden from every view. */
bool store_is_named(const char *name);
bool store_contains(const char *path); /* Whether any component of PATH is named like a store. */

/* Opens the store at PATH, and returns it locked. If WORKSPACE is given, sets up a new store. */
int store_open(const char *path, const char *workspace, struct store **ret);
void store_close(struct store *store);
DEFINE_OWNED(store, store_close)

/* Whether any process holds the lock of the store at PATH. */
bool store_is_locked(const char *path);

/* Whether any process has claimed a transaction or opened a stage in the store at PATH. */
bool store_is_served(const char *path);

/* Waits for background work, such as packing or a fetch. The caller must not hold the lock. */
void store_await_background(const char *path);

/* Fails if the workspace is no longer at the path that this process knows it by. */
int store_check_workspace(const struct store *store);

/*
 * Records the workspace's current identity, if the workspace is at its path. A failure is left for
 * the next call to mend. The caller holds the lock.
 */
void store_bind(const struct store *store);

/*
 * Makes the folder's index map WORKSPACE and its IDENTITY, which may be NULL, to STORE. The error
 * is not described.
 */
int store_index(const char *store, const char *workspace, const char *identity);

/* Call before the directory COPY replaces ORIGINAL, so that workspaces in it keep their stores. */
int store_expect_copy(const char *original, const char *copy);

/*
 * Records that the store has the current format and belongs to WORKSPACE. The error is not
 * described.
 */
int store_write_format(const struct store *store, const char *workspace);

/*
 * Takes the store's lock, which is held to change the catalog and throughout a commit. The lock is
 * not counted: taking it again does nothing, and the first store_unlock() releases it.
 */
int store_lock(struct store *store);

/* Releases the lock, if it is held. */
void store_unlock(struct store *store);

/*
 * For a second thread: tries for a second to take the lock through a descriptor of its own, which
 * also excludes STORE's thread. *RET is then a locked handle that borrows the rest from STORE, and
 * closing the returned descriptor releases the lock. The error is not described.
 */
int store_try_lock_separately(const struct store *store, struct store *ret);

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
