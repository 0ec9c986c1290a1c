/*
 * The folder that contains a user's stores, or links to them, and the folder's index. Errors are
 * left for the caller to describe.
 *
 * The index maps a directory's identity, a directory's path, or a view's device to the name of a
 * store. It is only a hint: the store's own binding (store/binding.h) decides.
 */
#pragma once

#include "store/store.h"

/* A store's name is a label, a dash, 16 hexadecimal digits and this suffix. */
#define FOLDER_STORE_SUFFIX ".uxfs"

/* Whether UXFS_STORE names the folder. If it does, no store is put beside its workspace. */
bool folder_is_chosen(void);

/* Makes the folder if need be, and returns a descriptor that holds a lock on it. */
int folder_lock(void);

/* Protects the folder from `git clean`, if it can. Returns whether its stores may have moved. */
bool folder_guard(void);

/* The name in the folder of the store at PATH. */
char *folder_name_of(const char *path);

/*
 * The path of the store called NAME, or NULL. If the folder's link to it is broken, the store is
 * looked for beside the directory NEAR and its ancestors, with which it may have moved. NEAR may be
 * NULL.
 */
char *folder_resolve(const char *name, const char *near);

/* Makes NAME a link to the store at PATH, which is outside the folder. */
int folder_link(const char *name, const char *path);

/* The name of the store that the index has for KEY, or NULL. */
char *folder_index_get(const char *key);
int folder_index_set(const char *key, const char *name);

/* Removes KEY if it maps to NAME. If KEY is NULL, removes every key that maps to NAME. */
void folder_index_drop(const char *key, const char *name);
