/*
 * A table whose keys are files of a base. An inode number and a birth time do not tell files apart
 * where the base spans devices: each file of a Btrfs snapshot has those of its original.
 */
#pragma once

#include "source/base.h"

struct inodes;

/* Borrows BASE. The table owns none of its values. */
struct inodes *inodes_new(struct base *base);
void inodes_free(struct inodes *inodes);
DEFINE_OWNED(inodes, inodes_free)

/*
 * The key is the file with ATTR that is or was at PATH, or on the workspace's device if that is
 * NULL.
 */
void inodes_put(struct inodes *inodes, const char *path, const struct attr *attr, void *value);
void *inodes_get(const struct inodes *inodes, const char *path, const struct attr *attr);
