/*
 * Step 2 of a commit: conflicts, files that are in use, and the times that make will read. Private
 * to fs/commit. Errors are described.
 */
#pragma once

#include "diff/derived.h"
#include "diff/list.h"
#include "git/work.h"
#include "policy/volatiles.h"
#include "store/record.h"
#include "sys/durable.h"
#include "sys/holders.h"
#include "ux/commit.h"
#include "ux/path.h"

/* What is to be committed. All of it is borrowed. */
struct commit_request {
    struct store *store;
    const struct record *transaction;
    struct image *image; /* a sealed generation. Resolving conflicts alters it */
    const struct ux_commit_options *options;
    struct intent intent;
};

/* A file of the transaction's that does not commit, because the workspace's version stays. */
struct yielded {
    int64_t time; /* when the transaction wrote it */
    bool is_same; /* both have the same bytes */
    char path[];
};

/* What a commit has learnt. It lasts through all tries, as the edits to the image do. */
struct validation {
    const struct commit_request *request;
    struct ux_commit_result *result;
    int top; /* of the image, in the workspace itself */
    struct derived *derived;
    struct volatiles *volatiles;
    GPtrArray *yielded;
    GPtrArray *unheld; /* the paths of the displaced files that no process held, in this try */
    struct git_work *git;
    const struct git_outcome *outcome; /* of that, in this try */
    GPtrArray *undone;                 /* this and the next are as in struct git_request */
    GHashTable *written;
};

/* validation.c. To begin takes the locks and unfinished files that git has left out of the image.
 */
int validation_begin(const struct commit_request *request, bool is_dry,
                     struct ux_commit_result *result, struct validation *ret);
void validation_clear(struct validation *validation);
bool validation_is_reversal(const struct validation *validation); /* an undo or a restore */

uint64_t validation_first_reversed(const struct validation *validation); /* by one of those */

bool validation_is_remote(const struct validation *validation, const char *path); /* in a source */

/* conflict.c: settles what can be settled, and lists the rest in the result. */
int conflict_find(struct validation *validation, struct base *live);

/* busy.c: opens a file for openers_describe(); and whether this command itself prints to FD. */
int busy_open(int directory, const char *relative);
bool busy_is_own_output(int fd);
