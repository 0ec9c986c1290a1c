/*
 * A past state, as an image. It starts from a revision's snapshot if there is one, and otherwise
 * from the workspace as it is, and takes later revisions back by running their plans in reverse.
 * Nothing on disk changes. The caller holds the store's lock. Errors are described.
 */
#pragma once

#include "change/editor.h"
#include "commit/revision.h"
#include "ux/history.h"

struct past {
    struct store *store;
    struct base *base;
    struct editor *editor;
    char *annex;         /* or NULL */
    char **extras;       /* all that any transaction has had */
    char *snapshot;      /* as revision_snapshot() gives it */
    GHashTable *slots;   /* a slot's path in the store -> the node that a reversal has put there */
    uint64_t reached;    /* all later revisions have been taken back */
    struct past *lender; /* in which they have, for recalled slots; made when first needed */
};

/* Just SNAPSHOT, which this takes; or if that is NULL, the workspace. */
int past_begin(struct store *store, char *snapshot, struct past **ret);

/* The workspace as it is; as REVISION left it. */
int past_now(struct store *store, struct past **ret);
int past_open(struct store *store, uint64_t revision, struct past **ret);
void past_free(struct past *past);
DEFINE_OWNED(past, past_free)

/* Takes REVISION back. If CONFLICTS is given, it gains each path that is no longer as REVISION left
 * it. */
int past_reverse(struct past *past, uint64_t revision, struct ux_commit_result *conflicts);

/* reverse.c: the same, but only for what the snapshot does not hold if ONLY_LIVE. */
int reverse_plan(struct past *past, uint64_t revision, bool only_live,
                 struct ux_commit_result *conflicts);
int past_borrow(struct past *past, uint64_t revision, const char *slot, struct image_node **ret);

/*
 * waive.c: takes out of RESULT the conflicts of undoing REVISION that are none. A volatile path, or
 * one that has the old bytes again, stays as it is. A derived file is replaced or removed like any
 * other.
 */
int waive_conflicts(struct past *past, uint64_t revision, struct ux_commit_result *result);

/* match.c: makes PAST's tree, at and below PATH, like that of MODEL. */
int past_match(struct past *past, const struct past *model, const char *path);

/* hidden.c: adds to HIDDEN the files that were written since REVISION, outside any commit. */
int hidden_find(const struct past *past, uint64_t revision, const char *const *paths,
                GPtrArray *hidden);
int hidden_find_listed(const struct past *past, uint64_t revision, const struct ux_changes *changes,
                       GPtrArray *hidden);

/*
 * sources.c: what the revisions after FROM, up to TO, did to sources. The first attaches them to
 * NOW, and takes that back at PATHS, or everywhere. CONFLICTS is as for past_reverse(). The second
 * gives two pasts just the files that differ, and asks no remote.
 */
int sources_take_back(struct past *now, uint64_t from, uint64_t to, const char *const *paths,
                      struct ux_commit_result *conflicts);
int sources_imagine(struct past *old, struct past *new, uint64_t from, uint64_t to);
int sources_hold(struct store *store, const char *path); /* whether one does */

/* revisions.c: fails, with the remedy, unless the state that REVISION left can be had. */
int history_check_state(struct store *store, uint64_t revision);
int history_check_revision(struct store *store, uint64_t revision);
