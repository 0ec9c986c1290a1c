/*
 * The options and the result of a commit. docs/commit.md has the protocol.
 *
 * A commit blocks the signals that ask a process to end. They stay blocked when it returns, so that
 * the caller can still report the outcome.
 */
#pragma once

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "ux/review.h"

enum ux_revision_kind {
    UX_REVISION_COMMIT,
    UX_REVISION_UNDO,
    UX_REVISION_RESTORE,
    UX_REVISION_SNAPSHOT,
};

/* The word for each kind in the store and in JSON. The list ends with NULL. */
extern const char *const ux_revision_kind_names[];

/*
 * Identifies the tree that a commit would make, by a digest of its changes once any conflicts are
 * resolved, and by the number that its revision would have.
 */
struct ux_settled {
    char digest[UX_DIGEST_SIZE];
    uint64_t revision;
};

/*
 * Paths are canonical, and cover everything below them. Where `ours` and `theirs` both cover a
 * path, the longer one decides. Any pointer may be NULL.
 */
struct ux_commit_options {
    const char *message;
    const char *const *ours;   /* the transaction wins conflicts at these paths */
    const char *const *theirs; /* the workspace wins conflicts at these paths */
    bool swap;                 /* exchange the whole tree in one step */
    bool merge;                /* merge text files that changed on both sides */
    const char *const *paths;  /* commit only these, and leave the rest staged */
    const char *savepoint; /* commit the state at this label, and leave what came later staged */
    const char *branch;    /* land the work as this new git branch, and leave the checkout alone */
    const char *approver;  /* who approves whatever the review objects to */
    const char *digest;    /* the digest that they approve; NULL for the one last shown */
    const struct ux_settled *checked; /* the tree that a check was run on, or NULL */
};

/* Blocks the signals that ask a process to end, as a commit does. */
void ux_commit_block_signals(void);
void ux_commit_unblock_signals(void *unused); /* for a child, between fork and exec */

/* Returns 0 if the canonical WORKSPACE can be committed with `swap`. Errors are described. */
int ux_commit_check_swap(const char *workspace);

/* --theirs resolves any conflict. The kinds differ in what else does. */
enum ux_conflict_kind {
    UX_CONFLICT_CHANGED,     /* --ours */
    UX_CONFLICT_IN_USE,      /* stopping the process that uses the file */
    UX_CONFLICT_ONLY_THEIRS, /* nothing */
    UX_CONFLICT_MISSING,     /* nothing, since history lacks the version that is to come back */
};

struct ux_conflict {
    char *path; /* from the top of the workspace */
    char *reason;
    enum ux_conflict_kind kind;
};

/* Starts out zeroed. If there are conflicts, or the review objects, nothing was committed. */
struct ux_commit_result {
    uint64_t revision; /* 0 if nothing changed */
    uint64_t changes;  /* the length of the change list */
    bool swapped;      /* whoever was in the workspace is still in its old tree */
    bool has_rest;     /* the commit was partial, and the rest of the transaction is still staged */
    uint32_t merged;   /* files that `merge` merged */
    uint64_t pending;  /* edits that have yet to be sent to a remote source */
    uint32_t given_up; /* the transaction's entries for which the workspace's version stays */
    uint64_t dropped;  /* the id of the trash entry that has what the commit left out, or 0 */
    GPtrArray *scratch;      /* the directories in which the commit dropped writes, or NULL */
    GPtrArray *conflicts;    /* of struct ux_conflict, or NULL for none */
    GPtrArray *yielded;      /* the paths that `given_up` counts, or NULL for none */
    GPtrArray *stale_inputs; /* paths that changed outside after they were read, or NULL for none */
    GPtrArray *git;          /* lines such as "2 commits on main", not escaped; or NULL for none */
    bool fits_a_branch;      /* there are conflicts, but a commit with `branch` would succeed */
    struct ux_review review;
};

/* Whether a conflict or the review prevented the commit. */
static inline bool ux_commit_was_stopped(const struct ux_commit_result *result)
{
    return result->conflicts || ux_review_objects(&result->review);
}

bool ux_commit_result_has_conflict(const struct ux_commit_result *result,
                                   enum ux_conflict_kind kind);

/* Each of these appends a copy of its strings to one of the lists in RESULT. */
void ux_commit_result_add_conflict(struct ux_commit_result *result, const char *path,
                                   const char *reason, enum ux_conflict_kind kind);
void ux_commit_result_add_stale_input(struct ux_commit_result *result, const char *path);
void ux_commit_result_add_yielded(struct ux_commit_result *result, const char *path);
void ux_commit_result_add_git(struct ux_commit_result *result, const char *line);

/* Frees the lists and the review. The numbers stay as they are. */
void ux_commit_result_clear(struct ux_commit_result *result);
