/*
 * A revision as the store has it: its record, its account, and its snapshot. The caller holds the
 * store's lock. Errors are described.
 */
#pragma once

#include "change/list.h"
#include "commit/plan.h"
#include "commit/publish.h"
#include "policy/volatiles.h"

/* The oldest that is still kept, and the newest. With none, FIRST is one more than LAST. */
int revision_range(struct store *store, uint64_t *first, uint64_t *last);
int revision_total(struct store *store, uint64_t *bytes); /* of all their accounts */

int revision_get(struct store *store, uint64_t revision, GVariant **ret);
int revision_plan(struct store *store, GVariant *record, struct plan **ret);

/* What fs/git recorded, as an aa{sv}. NULL for a revision from before it did. */
GVariant *revision_git_records(GVariant *record);

/* Each struct ux_change of RECORD, which has their strings. They have no sizes. */
GPtrArray *revision_changes(GVariant *record);
struct ux_change revision_decode_change(GVariant *changes, size_t index);

/* Adds PLAN's revision to EDIT. */
int revision_add(const struct commit_request *request, const struct plan *plan,
                 struct ux_changes *changes, GVariant *journal,
                 const struct publication *publication);

/* Adds to the set PATHS, which takes them, those at which REVISION left a new regular file. */
int revision_add_written(struct store *store, uint64_t revision, GHashTable *paths);

/* A revision gave a later mtime to contents that the workspace has, or once had. */
struct renewal {
    int64_t from, to;
};

/* Those of REVISION and all later ones: by `to`, an array of each `from`. */
int revision_renewals(struct store *store, uint64_t revision, GHashTable **ret);

/* Adds the `volatile` rules that REVISION was committed under, and those of the newest revision. */
int revision_find_volatiles(struct store *store, uint64_t revision, struct volatiles *volatiles);

/* Adds to EDIT what is to be done after REVISION, which may be 0, and returns that. */
GPtrArray *revision_add_duty(const struct commit_request *request, uint64_t revision);

/* The real path of what STEP displaced; and, from the top of the store, that of its slot. */
char *revision_displaced(const struct plan *plan, const struct step *step);
char *revision_slot(const struct plan *plan, unsigned side, const char *below);

/* What is known of a revision without reading all of it, and changes after its commit. */
struct account {
    int64_t time;
    uint64_t bytes;  /* of what it displaced, and still has */
    char **recalled; /* the slots that a later revision has moved back */
};
int account_get(struct store *store, uint64_t revision, struct account *ret);
void account_clear(struct account *account);

/* manifest.c: each entry that a revision left, as it left it. */
struct left {
    uint64_t size;
    int64_t mtime;
    uint32_t mode, uid, gid, xattrs; /* the last is a hash, or 0 if they are not known */
    struct fingerprint content;
};
GVariant *manifest_encode(struct ux_changes *changes);
GHashTable *manifest_decode(GVariant *record); /* by path from the plan's top */

/* Whether VERSION is still what was LEFT, though it be a copy of that, or one of RENEWALS. */
bool manifest_matches(const struct left *left, const struct image *image,
                      const struct version *version, GHashTable *renewals);

/* snapshots.c. One that cannot be taken is left out, and *WHY_NOT, unless NULL, says why. */
bool revision_take_snapshot(struct store *store, uint64_t revision, char **why_not);
char *revision_snapshot(const struct store *store,
                        uint64_t revision); /* from a stage's directory, or NULL */
char *revision_snapshot_folder(const struct store *store, uint64_t revision);

/* Hands a directory of the store, if it is there, to the next sweep. */
void revision_discard(struct store *store, const char *folder, uint64_t revision);
