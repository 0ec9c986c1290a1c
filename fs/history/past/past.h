/*
 * Going back: an image over the workspace as it is, into which versions from history are put.
 * Nothing on disk changes. The caller holds the store's lock. Errors are described.
 */
#pragma once

#include "revision/record.h"
#include "revision/stored.h"
#include "tree/editor.h"
#include "ux/history.h"

struct past {
    struct store *store;
    struct archive *archive;
    struct base *base; /* the archive's, which is the workspace as it is */
    struct editor *editor;
    GHashTable *kept;     /* by entry, the contents that its nodes borrow */
    GPtrArray *published; /* and those that are from sources */
    struct image *listed; /* that has the nodes of a change list, or NULL */
};

int past_open(struct store *store, struct past **ret);
void past_free(struct past *past);
DEFINE_OWNED(past, past_free)

/* The contents of ENTRY, at PATH in a tree of REVISION's. *RET is NULL if they cannot be had. */
int past_keep(struct past *past, uint64_t revision, const char *path, struct tree_entry *entry,
              const struct stored_entry **ret);

/* Whether two files have the same bytes, or two of git's indexes the same entries. If either cannot
 * be read, they do not. */
bool past_has_same_bytes(struct past *past, uint64_t revision, const char *path,
                         struct tree_entry *old, const struct tree_entry *now);

/* A change of the workspace from one tree to another, which is from REVISION. */
struct passage {
    struct past *past;
    uint64_t revision;
    struct tree_entry *from, *to;
    bool is_undo;       /* FROM is what the revision left, and not what the workspace has */
    GHashTable *left;   /* the set of paths that stay as the workspace has them */
    GHashTable *edited; /* the set of paths that are no longer as in FROM */
};

int passage_walk(const struct passage *passage,
                 int (*visit)(void *context, const char *path, struct tree_entry *from,
                              struct tree_entry *to),
                 void *context);

/* What the tree TOP has at PATH, borrowed; or NULL. */
int passage_find(const struct passage *passage, struct tree_entry *top, const char *path,
                 struct tree_entry **ret);

/* Whether REVERSAL settles a conflict at PATH for the workspace, or else for history. */
bool past_reversal_gives(const struct ux_reversal *reversal, const char *path, bool to_workspace);
