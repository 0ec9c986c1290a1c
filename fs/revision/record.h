/* A revision's record: who made it, and how. The caller holds the store's lock. Errors are
 * described. */
#pragma once

#include "diff/list.h"
#include "policy/volatiles.h"
#include "revision/versions.h"

int revision_get(struct store *store, uint64_t revision, GVariant **ret);

/* What fs/git recorded, as an aa{sv}. NULL for a revision from before it did. */
GVariant *revision_git_records(GVariant *record);

/* Each struct ux_change of RECORD, which has their strings. */
GPtrArray *revision_changes(GVariant *record);

/* The stored list. CHANGES has the strings of what is decoded, and may be NULL for a count. */
#define REVISION_CHANGE "(tttuut)"
#define REVISION_CHANGES "(a" REVISION_CHANGE "ay)"
size_t revision_count_changes(GVariant *changes);
struct ux_change revision_decode_change(GVariant *changes, size_t index);
GVariant *revision_encode_changes(GPtrArray *changes);

/* Adds to the set PATHS, which takes them, those at which RECORD has a new regular file. */
void revision_add_written(const struct store *store, GVariant *record, GHashTable *paths);

/* A revision gave a later mtime to contents that the workspace has, or once had. */
struct renewal {
    int64_t from, to;
};

/* Those of REVISION and all later ones: by `to`, an array of each `from`. */
int revision_renewals(struct store *store, uint64_t revision, GHashTable **ret);

/* Whether RENEWALS alone lead from the time FROM to TO. */
bool revision_was_renewed(GHashTable *renewals, int64_t from, int64_t to);

/* Adds the `volatile` rules that REVISION was committed under, and those of the newest revision. */
int revision_find_volatiles(struct store *store, uint64_t revision, struct volatiles *volatiles);
