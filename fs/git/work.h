/*
 * git's part of a commit. A git directory is a database, and merging it file by file corrupts it.
 * So its rows leave the image, and come back as what the two sides' refs, reflogs, index and
 * objects amount to together. They then commit like any others. docs/git.md has the rules, and
 * numbers the invariants G1 and G2. Paths are canonical. Errors are described.
 */
#pragma once

#include "store/intent.h"
#include "tree/image.h"

struct git_work;

/* The directory of the store in which a commit unpacks. Only the holder of its lock uses it. */
#define GIT_SCRATCH "git-scratch"

/* All of it is borrowed. */
struct git_request {
    struct image *image;
    const struct ux_commit_options *options;
    struct intent intent;
    const char *store;
    const char *transaction; /* its name */
    const char *head;        /* what git_head_note() said as it began, or "" */
    int64_t begun;
    bool is_dry; /* nothing will be committed, so packs need not be verified */

    /* For an undo or a restore: the outcomes' records that it takes back, the newest first, and the
     * set of paths that their revisions changed. The first is NULL if a record is missing. */
    GPtrArray *undone;
    GHashTable *written;

    /* Takes the row for PATH out of the image, so that the workspace keeps what it has there. */
    void (*leave)(struct image *image, const char *path);
};

struct git_conflict {
    enum ux_conflict_kind kind;
    char reason[];
};

/* Both sides changed a file, but one only by commits that the other has too, or by moving it. */
struct git_resolution {
    bool is_ours;     /* the transaction's version wins, and not the workspace's */
    struct attr seen; /* it holds only while the workspace has this */
};

struct git_outcome {
    GTree *conflicts;       /* path -> struct git_conflict */
    GPtrArray *lines;       /* that say what happens to commits and refs */
    GHashTable *given_up;   /* the set of paths at which work of the transaction's is left out */
    GPtrArray *directories; /* the git directories that were merged, by their new paths */
    GPtrArray *records;     /* an a{sv} for each repository, from which it can be taken back */
    GHashTable *verdicts;   /* path -> struct git_resolution */
};

/* May move the image's top up, to reach a git directory. */
int git_work_new(const struct git_request *request, struct git_work **ret);
void git_work_free(struct git_work *work);
DEFINE_OWNED(git_work, git_work_free)

/* Edits the image for one try at the commit. *RET lasts until the next. */
int git_work_settle(struct git_work *work, struct base *live, const struct git_outcome **ret);

/* After the steps: a file that the try relied on without replacing it, and that git has changed
 * meanwhile. Borrowed, or NULL. */
const char *git_work_find_stale(struct git_work *work);

/* Whether `branch` could land the transaction. */
bool git_work_fits_a_branch(const struct git_work *work);

/*
 * What becomes of a conflict at PATH in undoing a revision, given the aa{sv} RECORDS that it has,
 * or NULL. Returns whether it stands. If it is to be told as one of a whole repository, *WHOLE is
 * where.
 */
bool git_conflict_stands(struct base *base, GVariant *records, const char *path, char **whole);

/*
 * switched.c. The set of files that an undo leaves alone: the revision committed them on one
 * branch, and the workspace has them as they are committed on another, which lacks those commits.
 */
GHashTable *git_find_switched(struct base *base, GVariant *records);

/* head.c: the branch and the commit that WORKSPACE has checked out, as text. Empty if it has none.
 */
char *git_head_note(const char *workspace);
