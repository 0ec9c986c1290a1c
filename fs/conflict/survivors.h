/*
 * The files that live on after a commit has displaced one of their names. The revision records such
 * a name, and does not keep it (I7). Private to fs/commit.
 */
#pragma once

#include "tree/image.h"

struct survivors;

/* Borrows both. */
struct survivors *survivors_new(const struct image *image, struct base *live);
void survivors_free(struct survivors *survivors);
DEFINE_OWNED(survivors, survivors_free)

/* Whether the image has a place for the inode that has ATTR, and that the base has at ORIGIN. */
bool survivors_is_placed(const struct survivors *survivors, const char *origin,
                         const struct attr *attr);

/* A path of the new tree, from the image's top, that leads to such a file. Or NULL. */
char *survivors_find(const struct survivors *survivors, const char *origin,
                     const struct attr *attr);
