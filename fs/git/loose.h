/* Objects that are a file each (gitformat-loose(5)), in a repository that uses SHA-1. */
#pragma once

#include "git/oid.h"
#include "tree/image.h"

enum {
    LOOSE_LARGEST = 1 << 30 /* that is ever held in memory */
};

/* The id of an object with these BYTES. */
git_oid loose_identify(git_object_t type, GBytes *bytes);

GBytes *loose_encode(git_object_t type, GBytes *bytes);

/* Whether CONTENT is the whole of the object ID, and nothing more. *RET, unless NULL, gets its
 * bytes. */
bool loose_decode(const struct content *content, const git_oid *id, git_object_t *type,
                  GBytes **ret);
