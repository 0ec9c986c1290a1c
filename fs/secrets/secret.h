/*
 * A secret variable's value, and how to find it in bytes. The value is never stored. A transaction
 * stores a fingerprint instead, by which another process can still recognize the value.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "ux/scope.h"

enum {
    SECRET_SHORTEST = 4,       /* a shorter value cannot be told from ordinary text */
    SECRET_SHORTEST_STORED = 6 /* a shorter value is in too many files by chance */
};

struct secret {
    char *name;
    size_t length;
    char *value; /* NULL if this process has only the fingerprint */

    /* The fingerprint, which is zeroed in a secret that was made from its value. */
    uint64_t salt;
    uint32_t filter; /* part of a rolling hash, to find where the digest is worth computing */
    char digest[65];
};

/* A new secret from NAME=VALUE, or NULL if the value is too short. */
struct secret *secret_new(const char *variable);

/* A new secret from a stored fingerprint, or NULL if the fingerprint is malformed. */
struct secret *secret_parse(const char *stored);
void secret_free(void *pointer);
DEFINE_OWNED(secret, secret_free)

/* Whether VALUE has the fingerprint that is in SECRET. */
bool secret_matches(const struct secret *secret, const char *value);

/* The first place in BYTES that has the exact value, or NULL. */
const char *secret_find(const struct secret *secret, const char *bytes, size_t size);

/*
 * Adds to the list *STORED a fingerprint for each NAME=VALUE in VARIABLES, unless the list has one
 * or the value is too short. VARIABLES may be NULL.
 */
void secrets_add_fingerprints(char ***stored, char *const *variables);

/* mask.c: makes ux_mask() also mask the values that have the fingerprints in STORED. */
void mask_fingerprints(char *const *stored);

/* mask.c: the value that has SECRET's fingerprint, if this process knows it; or NULL. Borrowed. */
const char *mask_known_value(const struct secret *secret);
