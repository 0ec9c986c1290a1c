/*
 * Which directory a store belongs to: its path, and its identity, which a rename keeps and a copy
 * does not. Both can be read without opening the store. Errors are left for the caller to describe.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "ux/stores.h"

/*
 * The identity of the directory at the canonical PATH. It is "" where the filesystem has none that
 * lasts, so that the directory is known by its path; and NULL if it cannot be had.
 */
char *store_home_identify(const char *path);

struct home {
    char *workspace;   /* NULL if the store is not set up yet, or is damaged */
    char **identities; /* none if it goes by its path; two while it is being replaced */
};

/* In place of an identity: the store has given way to another, or is partly removed. */
#define HOME_RELEASED "released"
#define HOME_REMOVED "removed"

struct home store_home_read(const char *store);
void store_home_clear(struct home *home);

/* These two are atomic and durable. */
int store_home_write_identities(const char *store, const char *const *identities);
int store_home_write_workspace(const char *store, const char *workspace);

/* What is at its path now. Never UX_STORE_MOVED. */
enum ux_store_state store_home_state(const struct home *home);

/* How good a store's claim on a directory is, worst first. */
enum store_home_claim {
    CLAIM_NONE,
    CLAIM_BY_PATH,
    CLAIM_MOVED,
    CLAIM_CERTAIN,
};
enum store_home_claim store_home_claim(const struct home *home, const char *path,
                                       const char *identity);
