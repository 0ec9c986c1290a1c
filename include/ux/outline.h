/*
 * A change list arranged for a person. The source files come first. What tools wrote in bulk is
 * grouped into folds, each of which can be shown as one line.
 *
 * A job may try to hide a change, so a fold takes only what is known to belong in it. It never has
 * a file that git tracks, before the changes or after; a file that the review or a conflict names;
 * a file in a git directory that is not git's own bookkeeping; or a rename into or out of the fold.
 * Ignore rules that the changes themselves write can fold only a new directory, and the fold says
 * so.
 */
#pragma once

#include "ux/change.h"
#include "ux/commit.h"

enum ux_fold_kind {
    UX_FOLD_GIT,     /* the objects, refs and index of one git directory */
    UX_FOLD_PACKAGE, /* the files of one package of dpkg's */
    UX_FOLD_IGNORED, /* a tree that git ignores */
};

struct ux_fold {
    enum ux_fold_kind kind;
    char *name;         /* the package's name, or the directory's path in the form of a change's */
    GPtrArray *changes; /* of struct ux_change */
    bool by_own_rules;  /* it is ignored by rules that these changes write */
    bool is_main;       /* it is the workspace's own git directory */
    bool is_named;      /* the user named it, or something in it */
};

/* The changes are borrowed, and sorted by path. The folds are sorted by kind and then by name. */
struct ux_outline {
    GPtrArray *source; /* of struct ux_change */
    GPtrArray *folds;
    GPtrArray *ignored; /* the changes to ignored files that are in no ignored tree */
};

void ux_outline_free(struct ux_outline *outline);
DEFINE_OWNED(ux_outline, ux_outline_free)

/* What is known of the repositories around a workspace, for any number of outlines. */
struct ux_outliner;

struct ux_outliner *ux_outliner_new(const char *workspace);
void ux_outliner_free(struct ux_outliner *outliner);
DEFINE_OWNED(ux_outliner, ux_outliner_free)

/* Only `list` is required. */
struct ux_outline_options {
    GPtrArray *list; /* of struct ux_change: all of them, whatever PATHS says */
    /* The same changes, to read files from. If this is NULL, files are read from the workspace. */
    struct ux_changes *contents;
    struct ux_pathspec *paths; /* the outline has only what this matches */
    /* Whatever its review or its conflicts name is not folded. */
    const struct ux_commit_result *outlook;
    bool is_committed; /* the changes have already been committed to the workspace */
};

/* This never fails: a change that cannot be classified is left unfolded. */
struct ux_outline *ux_outline_new(struct ux_outliner *outliner,
                                  const struct ux_outline_options *options);
