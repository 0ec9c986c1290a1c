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
char *binding_identify(const char *path);

struct binding {
    char *workspace;   /* NULL if the store is not set up yet, or is damaged */
    char **identities; /* none if the path alone decides; two while a copy replaces the directory */
};

/*
 * These stand in place of an identity once the workspace has adopted another store, or once the
 * store's removal has begun.
 */
#define BINDING_RELEASED "released"
#define BINDING_REMOVED "removed"

struct binding binding_read(const char *store);
void binding_clear(struct binding *binding);

/* Each of these writes is atomic and durable. */
int binding_write_identities(const char *store, const char *const *identities);
int binding_write_workspace(const char *store, const char *workspace);

/* Judges the store by what is at its workspace's path now. Never returns UX_STORE_MOVED. */
enum ux_store_state binding_state(const struct binding *binding);

/* How surely a store belongs to the directory at PATH that has IDENTITY, from least to most. */
enum binding_match {
    BINDING_NONE,
    BINDING_BY_PATH,
    BINDING_MOVED,
    BINDING_CERTAIN,
};
enum binding_match binding_match(const struct binding *binding, const char *path,
                                 const char *identity);
