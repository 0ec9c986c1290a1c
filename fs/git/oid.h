/* The ids of git's objects, in a repository that uses SHA-1. */
#pragma once

#include <git2.h>
#include <glib.h>
#include <stdbool.h>

enum {
    OID_SIZE = 20,
    OID_DIGITS = 2 * OID_SIZE,
};

struct oid_text {
    char text[OID_DIGITS + 1];
};

/* ID in lower-case hex. */
struct oid_text oid_text(const git_oid *id);

/* Parses the first 40 characters of DIGITS, and ignores what follows them. */
bool oid_parse(const char *digits, git_oid *ret);

bool oid_is_zero(const git_oid *id);

/* These take pointers to git_oid, and suit a GHashTable. */
gboolean oid_equal(const void *a, const void *b);
unsigned oid_hash(const void *id);

/* A hash table that owns its keys, which are ids. FREE_VALUE may be NULL, as for a set. */
#define oid_table_new(free_value) g_hash_table_new_full(oid_hash, oid_equal, g_free, free_value)
