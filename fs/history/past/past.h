/*
 * What an undo, a restore or a comparison works in: the history, and an image over the workspace as
 * it is, into which old versions are put. Nothing on disk changes. The caller holds the store's
 * lock. Errors are described.
 */
#pragma once

#include "revision/record.h"
#include "revision/stored.h"
#include "tree/editor.h"
#include "ux/history.h"

struct past {
    struct store *store;
    const char *workspace; /* the store's */
    struct archive *archive;
    struct base *base; /* the archive's live base, which is the workspace as it is */
    struct editor *editor;

    /* By entry, the struct stored_entry that the image's nodes borrow. */
    GHashTable *contents;

    /* The contents that nodes borrow from what was published to sources. */
    GPtrArray *published;

    struct image *listed; /* the image that has the nodes of a change list, or NULL */
};

int past_open(struct store *store, struct past **ret);
void past_free(struct past *past);
DEFINE_OWNED(past, past_free)

/*
 * The contents of ENTRY, at PATH in a tree of REVISION's. *RET belongs to PAST, and is NULL if they
 * are lost.
 */
int past_find_contents(struct past *past, uint64_t revision, const char *path,
                       struct tree_entry *entry, const struct stored_entry **ret);

/*
 * Whether OLD, in a tree of REVISION's, has the same bytes as the workspace's file NOW. Two git
 * indexes need only the same entries. False if either cannot be read.
 */
bool past_has_same_bytes(struct past *past, uint64_t revision, const char *path,
                         struct tree_entry *old, const struct tree_entry *now);

/* A planned change of the workspace from one tree to another, which belongs to REVISION. */
struct transition {
    struct past *past;
    uint64_t revision;
    struct tree_entry *from, *to;

    /* If set, FROM is what the revision left. Otherwise it is what the workspace has. */
    bool is_undo;

    GHashTable *untouched; /* the set of paths that stay as the workspace has them */

    /* The set of paths that were edited since, and so differ from FROM. */
    GHashTable *edited;
};

/* Visits each pair of entries that differ between the two trees, as overlay_compare() does. */
int past_walk(const struct transition *transition, overlay_visitor *visit, void *context);

/*
 * Whether REVERSAL resolves a conflict at PATH in favour of the workspace or, if TO_WORKSPACE is
 * false, of history.
 */
bool past_resolves_for(const struct ux_reversal *reversal, const char *path, bool to_workspace);
