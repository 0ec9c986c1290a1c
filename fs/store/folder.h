/*
 * The folder that holds a user's stores, or links to them, and its index. Private to fs/store and
 * fs/workspace. Errors are left for the caller to describe.
 *
 * The index leads from a directory's identity, from its path, and from a view's device, to the name
 * of a store. It is only a hint: what a store says of its own home decides.
 */
#pragma once

#include "store/store.h"

/* Whether the user has chosen the folder. Then no store goes beside its workspace. */
bool folder_is_chosen(void);

/* Makes the folder if need be, and returns a descriptor that holds a lock on it. */
int folder_lock(void);

/* Keeps the folder from git, as far as it can. Returns whether its stores may have moved. */
bool folder_guard(void);

/* The name in the folder of the store at PATH. */
char *folder_name_of(const char *path);

/* The path of the store of that NAME, or NULL. If it has moved along with the directory NEAR, it is
 * found there. NEAR may be NULL. */
char *folder_resolve(const char *name, const char *near);

/* Makes NAME lead to the store at PATH, which is elsewhere. */
int folder_link(const char *name, const char *path);

char *folder_index_get(const char *key);
int folder_index_set(const char *key, const char *name);

/* Removes KEY if it leads to NAME; or with no KEY, all that do. */
void folder_index_drop(const char *key, const char *name);
