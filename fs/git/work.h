/*
 * git's part of a commit. A git directory is a database, which a merge file by file would corrupt.
 * So this module takes the directory's rows out of the image, merges the two sides' refs, reflogs,
 * index and objects, and puts the result back as new rows. Those then commit like any others.
 *
 * docs/git.md has the rules, and numbers the invariants G1 and G2. Paths are canonical. Errors are
 * described.
 */
#pragma once

#include "store/intent.h"
#include "tree/image.h"

struct git_work;

/*
 * The directory in the store to which a commit copies new packs, so that git can read them. Only
 * the process that holds the store's lock uses it.
 */
#define GIT_SCRATCH "git-scratch"

/* Everything that a request points to is borrowed, and must outlive the struct git_work. */
struct git_request {
    struct image *image;
    const struct ux_commit_options *options;
    struct intent intent;
    const char *store;
    const char *transaction; /* its name */
    const char *head;        /* git_head_note() from when the transaction began, or "" */
    int64_t begun;
    bool is_dry; /* nothing will be committed, so packs need not be verified */

    /*
     * For an undo or a restore: `undone` has the records to take back, the newest first, or is NULL
     * if the revision has no record. `written` is the set of paths that their revisions changed.
     */
    GPtrArray *undone;
    GHashTable *written;

    /* Takes the row for PATH out of the image, so that the workspace's version of PATH stays. */
    void (*leave)(struct image *image, const char *path);
};

struct git_conflict {
    enum ux_conflict_kind kind;
    char reason[];
};

/*
 * The winner for a work tree file that both sides changed, where git shows that one side's change
 * is no conflict: that side only moved the file, or only has commits that the other has too.
 */
struct git_resolution {
    bool is_ours;     /* the transaction's version wins, and not the workspace's */
    struct attr seen; /* the resolution applies only while the workspace has this version */
};

struct git_outcome {
    GTree *conflicts;        /* path -> struct git_conflict */
    GPtrArray *lines;        /* a summary of what happens to commits and refs */
    GHashTable *given_up;    /* the set of paths at which the transaction's work is left out */
    GPtrArray *directories;  /* the git directories that were merged, by their new paths */
    GPtrArray *records;      /* an a{sv} for each repository, from which it can be taken back */
    GHashTable *resolutions; /* path -> struct git_resolution */
};

/* Copies REQUEST. May move the image's top up, so that the image reaches a git directory. */
int git_work_new(const struct git_request *request, struct git_work **ret);
void git_work_free(struct git_work *work);
DEFINE_OWNED(git_work, git_work_free)

/*
 * Edits the image for one try at the commit, against LIVE, the workspace as it is now. Conflicts
 * are in *RET, which lasts until the next try, and are no error. Unless the request is dry, the
 * first try locks each repository against other commits until git_work_free().
 */
int git_work_settle(struct git_work *work, struct base *live, const struct git_outcome **ret);

/*
 * The path of a file that the try relied on without replacing it, and that git has changed since;
 * or NULL. Borrowed. Call it after the commit's steps have run.
 */
const char *git_work_find_stale(struct git_work *work);

/* Whether --branch could land the transaction. Call git_work_settle() first. */
bool git_work_fits_a_branch(const struct git_work *work);

/*
 * Returns whether a conflict at PATH, found by comparing files, really stops the undo of a
 * revision. RECORDS is the revision's aa{sv} of git records, or NULL. If the conflict should be
 * reported for a whole repository, sets *WHOLE to the path at which to report it.
 */
bool git_undo_conflict_is_real(struct base *base, GVariant *records, const char *path,
                               char **whole);

/*
 * A new set of the files that an undo leaves alone: the revision committed them on one branch, and
 * the workspace now has them as they are committed on another branch, which lacks those commits.
 */
GHashTable *git_undo_find_switched(struct base *base, GVariant *records);

/*
 * The branch and the commit that WORKSPACE has checked out, as text for git_request's `head`. It is
 * "" if WORKSPACE has no repository.
 */
char *git_head_note(const char *workspace);
