/* Objects that are a file each (gitformat-loose(5)), in a repository that uses SHA-1. */
#pragma once

#include <git2.h>

#include "tree/image.h"

enum {
    OID_SIZE = 20,
    OID_DIGITS = 2 * OID_SIZE,
    LOOSE_LARGEST = 1 << 30 /* that is ever held in memory */
};

struct oid_text {
    char text[OID_DIGITS + 1];
};
struct oid_text oid_text(const git_oid *id);
bool oid_parse(const char *digits, git_oid *ret); /* its first 40 characters */
bool oid_is_zero(const git_oid *id);
gboolean oid_equal(const void *a, const void *b);
unsigned oid_hash(const void *id);

/* The id of an object with these BYTES. */
git_oid loose_identify(git_object_t type, GBytes *bytes);

GBytes *loose_encode(git_object_t type, GBytes *bytes);

/* Whether CONTENT is the whole of the object ID, and nothing more. *RET, unless NULL, gets its
 * bytes. */
bool loose_decode(const struct content *content, const git_oid *id, git_object_t *type,
                  GBytes **ret);
