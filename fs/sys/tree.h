/*
 * Removing, copying and comparing whole directory trees. NAME may be an entry of any type. No
 * function here follows a link or enters a mount. Errors are left for the caller to describe.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct attr;

/* Removes NAME if it exists, read-only directories included. */
int file_tree_remove(int directory, const char *name);
int file_tree_remove_path(const char *path);

/*
 * Copies NAME to COPY, with its metadata, its holes and the hard links within it. COPY may exist as
 * an empty directory. Everything is synced but the name COPY itself.
 *
 * Pass EXACT for a tree that is in use. The copy then fails where it would otherwise change a mode
 * in the original or an owner in the copy, and fails with -ETXTBSY at a file that is open for
 * writing.
 */
int file_tree_copy(int from, const char *name, int to, const char *copy, bool exact);

/*
 * Renames NAME to MOVED or, across mounts, copies it and removes the original. MOVED appears only
 * once it is complete, and is durable on return.
 */
int file_tree_move(int from, const char *name, int to, const char *moved);

/*
 * Gives a signature that changes when any file under NAME is added, removed, replaced or written. A
 * STRICT signature also changes with any rename or change of metadata below NAME, and fails with
 * -EXDEV if the tree contains a subvolume.
 */
int file_tree_sign(int directory, const char *name, bool strict, uint64_t *ret);

/* A signature that is not strict is the sum of this over all names in the tree, NAME included. */
uint64_t file_tree_sign_entry(const struct attr *attr);
