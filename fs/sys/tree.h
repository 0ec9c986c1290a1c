/*
 * Whole trees. NAME may be of any type. None of these follows a link or
 * enters a mount. Errors are left for the caller to describe.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct attr;

/* Removes NAME if it exists, read-only directories included. */
int file_tree_remove(int directory, const char *name);
int file_tree_remove_path(const char *path);

/*
 * Copies NAME to COPY, which may be an empty directory, with its metadata, holes and inner hard
 * links, and syncs all but its name. An EXACT copy is of a tree that is in use: it fails rather
 * than change a mode in NAME or an owner in COPY, and with -ETXTBSY at a file that is open for
 * writing.
 */
int file_tree_copy(int from, const char *name, int to, const char *copy, bool exact);

/* Renames NAME or, across a mount, copies and removes it. MOVED appears only whole,
 * and is durable. */
int file_tree_move(int from, const char *name, int to, const char *moved);

/*
 * A number that changes when any file under NAME is added, removed, replaced or written. A STRICT
 * one also changes with any rename or metadata below NAME, and is -EXDEV if a subvolume is there.
 */
int file_tree_sign(int directory, const char *name, bool strict, uint64_t *ret);

/* A signature that is not strict is the sum of this over all names in the tree, NAME included. */
uint64_t file_tree_sign_entry(const struct attr *attr);
