/* Loose objects, which are stored one in each file (gitformat-loose(5)). */
#pragma once

#include "git/oid.h"
#include "tree/image.h"

enum {
    LOOSE_LARGEST = 1 << 30 /* the largest object that is read into memory */
};

/* The id of an object with these BYTES. */
git_oid loose_identify(git_object_t type, GBytes *bytes);

/* The compressed file for an object with these BYTES. */
GBytes *loose_encode(git_object_t type, GBytes *bytes);

/*
 * Whether CONTENT is a complete file for the object ID, with nothing after it. If so, sets *TYPE,
 * and unless RET is NULL gives the object's bytes.
 */
bool loose_decode(const struct content *content, const git_oid *id, git_object_t *type,
                  GBytes **ret);
