/*
 * Step 2 of a commit (docs/commit.md): finds the conflicts between a transaction and the workspace,
 * and resolves those that the options or the rules cover, by editing the image.
 *
 * Call validation_begin() once, and conflict_find() on each attempt at the commit. The caller holds
 * the store's lock. Paths are canonical. Errors are described.
 */
#pragma once

#include "diff/derived.h"
#include "diff/list.h"
#include "git/work.h"
#include "policy/volatiles.h"
#include "store/record.h"
#include "sys/durable.h"
#include "sys/openers.h"
#include "ux/commit.h"
#include "ux/path.h"

/* What is to be committed. Everything here is borrowed. */
struct commit_request {
    struct store *store;
    const struct record *transaction;
    struct image *image; /* a sealed generation. Resolving conflicts alters it */
    const struct ux_commit_options *options;
    struct intent intent;
};

/* A file of the transaction's that does not commit, because the workspace's version stays. */
struct yielded {
    int64_t time; /* when the transaction wrote the file */
    bool is_same; /* both versions have the same bytes */
    char path[];
};

/* The state of step 2. It lasts through all attempts at a commit, as the edits to the image do. */
struct validation {
    const struct commit_request *request;
    struct ux_commit_result *result;
    int top; /* the image's top directory, opened in the real workspace even for a swap */
    struct derived *derived;
    struct volatiles *volatiles;
    GPtrArray *yielded;    /* of struct yielded */
    GHashTable *same;      /* the set of the paths in `yielded` that have `is_same` */
    GPtrArray *not_in_use; /* the files that this attempt displaces, and that no process used */
    struct git_work *git;
    const struct git_outcome *outcome; /* of merging the git repositories in this attempt */
    GPtrArray *undone;                 /* as in struct git_request */
    GHashTable *written;               /* as in struct git_request */
};

/*
 * Also removes from the image the lock files and unfinished files that the job's git left behind.
 * IS_DRY says that no commit will follow. *RET must be cleared even after a failure.
 */
int validation_begin(const struct commit_request *request, bool is_dry,
                     struct ux_commit_result *result, struct validation *ret);
void validation_clear(struct validation *validation);

/* Whether the commit is an undo or a restore. */
static inline bool validation_is_reversal(const struct validation *validation)
{
    return intent_is_reversal(&validation->request->intent);
}

/* The oldest revision that an undo or a restore takes back. */
static inline uint64_t validation_first_reversed(const struct validation *validation)
{
    const struct intent *intent = &validation->request->intent;
    return intent->target + (intent->kind == UX_REVISION_RESTORE);
}

/*
 * Compares the image with LIVE, which shows the workspace as it is now. Resolves the conflicts that
 * can be resolved, and lists the others in the result. Conflicts are not an error.
 */
int conflict_find(struct validation *validation, struct base *live);

/* Opens a file for busy_describe_file(). Errors are not described. */
int busy_open(int directory, const char *relative);

/*
 * As openers_describe(), but returns NULL if FD is negative. With IS_SWAP it also returns NULL for
 * a file to which this command's own output is redirected.
 */
char *busy_describe_file(struct openers *openers, int fd, bool is_swap);

/* Whether what REQUEST commits comes after POINT. The state at an earlier savepoint does not. */
bool kin_follows(const struct commit_request *request, const struct fork_point *point);
