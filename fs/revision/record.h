/* A revision's record: who made it, and how. The caller holds the store's lock. Errors are
 * described. */
#pragma once

#include "diff/list.h"
#include "policy/volatiles.h"
#include "revision/versions.h"

int revision_get(struct store *store, uint64_t revision, GVariant **ret);

/* What fs/git recorded, as an aa{sv}. NULL for a revision that is older than such records. */
GVariant *revision_git_records(GVariant *record);

/* An array of each struct ux_change of RECORD. Their strings point into RECORD. */
GPtrArray *revision_changes(GVariant *record);

/* The GVariant types of one row of the stored change list, and of the whole list. */
#define REVISION_CHANGE "(tttuut)"
#define REVISION_CHANGES "(a" REVISION_CHANGE "ay)"

/* CHANGES is such a list, or NULL for an empty one. */
size_t revision_count_changes(GVariant *changes);

/* The result's strings point into CHANGES. */
struct ux_change revision_decode_change(GVariant *changes, size_t index);
GVariant *revision_encode_changes(GPtrArray *changes);

/* Adds to the set PATHS, which takes the strings, each path at which RECORD left a regular file. */
void revision_add_written(const struct store *store, GVariant *record, GHashTable *paths);

/*
 * A revision gave the later mtime TO to contents that the workspace has, or had, with mtime FROM.
 */
struct renewal {
    int64_t from, to;
};

/* The renewals of REVISION and all later ones, as a table from each `to` to an array of `from`. */
int revision_renewals(struct store *store, uint64_t revision, GHashTable **ret);

/* Whether RENEWALS alone lead from the time FROM to TO. */
bool revision_was_renewed(GHashTable *renewals, int64_t from, int64_t to);

/* Adds the `volatile` rules that REVISION was committed under, and those of the newest revision. */
int revision_find_volatiles(struct store *store, uint64_t revision, struct volatiles *volatiles);
