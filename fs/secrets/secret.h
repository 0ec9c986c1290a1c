/*
 * A secret variable's value, and finding it in bytes. The value is never stored. A transaction
 * stores its fingerprint, by which another process can still recognize it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "ux/scope.h"

enum {
    SECRET_SHORTEST = 4,       /* a shorter value cannot be told from ordinary text */
    SECRET_SHORTEST_STORED = 6 /* and one shorter than this is in too many files by chance */
};

struct secret {
    char *name;
    size_t length;
    char *value; /* NULL if this process has only the fingerprint */

    /* The fingerprint, which is zeroed in a secret that was made from its value. */
    uint64_t salt;
    uint32_t filter; /* a part of a rolling hash, which says where the digest is worth taking */
    char digest[65];
};

/* From NAME=VALUE, or NULL if the value is too short. */
struct secret *secret_new(const char *variable);

/* From a fingerprint as it is stored, or NULL if that is malformed. */
struct secret *secret_parse(const char *stored);
void secret_free(void *pointer);
DEFINE_OWNED(secret, secret_free)

/* Whether SECRET, which has a fingerprint, is that of VALUE. */
bool secret_matches(const struct secret *secret, const char *value);

/* The first place in BYTES that has the value as it is, or NULL. */
const char *secret_find(const struct secret *secret, const char *bytes, size_t size);

/* Adds to the list *STORED the fingerprints that it lacks of VARIABLES, which may be NULL. */
void secrets_add_fingerprints(char ***stored, char *const *variables);

/* mask.c: has ux_mask() cover the values behind the fingerprints in STORED too. */
void mask_fingerprints(char *const *stored);

/* The value behind the fingerprint of SECRET, if this process was given it; or NULL. Borrowed. */
const char *mask_known_value(const struct secret *secret);
