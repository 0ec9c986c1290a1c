/*
 * A store's binding says which directory it belongs to. It has the directory's path and its
 * identity, which survives a rename but differs in a copy. Both can be read without opening the
 * store. Errors are left for the caller to describe.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "ux/stores.h"

/*
 * The identity of the directory at the canonical PATH, or NULL if it cannot be read. It is "" if
 * the filesystem has no lasting identities, and the directory is then known by its path alone.
 */
char *store_home_identify(const char *path);

struct home {
    char *workspace;   /* NULL if the store is not set up yet, or is damaged */
    char **identities; /* none if the path alone decides; two while a copy replaces the directory */
};

/*
 * These stand in place of an identity once the workspace has adopted another store, or once the
 * store's removal has begun.
 */
#define HOME_RELEASED "released"
#define HOME_REMOVED "removed"

struct home store_home_read(const char *store);
void store_home_clear(struct home *home);

/* Each of these writes is atomic and durable. */
int store_home_write_identities(const char *store, const char *const *identities);
int store_home_write_workspace(const char *store, const char *workspace);

/* Judges the store by what is at its workspace's path now. Never returns UX_STORE_MOVED. */
enum ux_store_state store_home_state(const struct home *home);

/* How surely a store belongs to the directory at PATH that has IDENTITY, from least to most. */
enum store_home_claim {
    CLAIM_NONE,
    CLAIM_BY_PATH,
    CLAIM_MOVED,
    CLAIM_CERTAIN,
};
enum store_home_claim store_home_claim(const struct home *home, const char *path,
                                       const char *identity);
