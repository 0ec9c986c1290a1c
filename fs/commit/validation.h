/*
 * Step 2 of a commit: conflicts, files that are in use, and the times that make will read. Private
 * to fs/commit. Errors are described.
 */
#pragma once

#include "change/derived.h"
#include "change/list.h"
#include "commit/plan.h"
#include "policy/volatiles.h"
#include "sys/holders.h"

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

struct report {
    enum ux_conflict_kind kind;
    char reason[];
};

/* One pass over the image. */
struct judge {
    struct validation *validation;
    struct image *image;
    struct base *live;
    const struct ux_commit_options *options;
    struct holders *holders;
    GTree *conflicts;      /* path -> struct report */
    GHashTable *databases; /* the set of paths that were judged as part of one */
    GHashTable *trees;     /* a derived tree that is disputed -> its enum winner */
    bool again;            /* the image was edited, so this pass does not count */
};

enum winner {
    NO_ONE,
    OURS,
    THEIRS
};

/* What is at stake at a path. */
enum dispute {
    DISPUTE_DIRECTORY = 1 << 0,
    DISPUTE_DELETION = 1 << 1,    /* the transaction deletes it */
    DISPUTE_ONLY_THEIRS = 1 << 2, /* the transaction's version cannot win */
    DISPUTE_PRECIOUS = 1 << 3,    /* it is not derived, wherever it is */
    DISPUTE_HELD = 1 << 4,        /* a process holds it */
};

/* judge.c: what the options say of PATH; whether it is volatile or derived; and who then wins. */
enum winner judge_ask_options(const struct judge *judge, const char *path);
bool judge_has_own_rule(const struct judge *judge, const char *path, unsigned dispute);
enum winner judge_choose_unasked(struct judge *judge, const char *path, unsigned dispute);

/*
 * Tries both of those, and reports a conflict if neither has a winner. If there is one, the caller
 * edits the image. DISPUTE is of enum dispute. The second is told what the options have ASKED for.
 */
enum winner judge_decide(struct judge *judge, const char *path, const char *reason,
                         unsigned dispute);
enum winner judge_decide_as(struct judge *judge, enum winner asked, const char *path,
                            const char *reason, unsigned dispute);
void judge_report(struct judge *judge, const char *path, const char *reason, unsigned dispute);

/* The workspace's version stays. To give up is to yield with a loss, which the result counts. */
void judge_yield(struct judge *judge, struct image_name *name, bool is_same);
void judge_give_up(struct judge *judge, struct image_name *name);
void judge_note_yielded(struct judge *judge, const struct image_name *name, bool is_same);
void judge_note_kept(struct judge *judge, const char *path); /* only counts it */

/* If all that the transaction did at and below NAME was to set times, drops that and returns true.
 */
bool judge_drop_times(struct judge *judge, struct image_name *name);

/*
 * trees.c: who gets all of the derived TREE, in which there is a dispute; and that the user gives
 * it to the workspace. Each that the workspace gets leaves the image when the pass is over.
 */
enum winner trees_choose(struct judge *judge, const char *tree, unsigned dispute);
void trees_concede(struct judge *judge, const char *tree);
void trees_give_up(struct judge *judge);

int judge_look(struct judge *judge, const char *path, struct attr *ret); /* in the workspace */

/* repositories.c. The second adds git's conflicts and lines to what the last pass has found. */
int repositories_begin(struct validation *validation, bool is_dry);
void repositories_report(struct judge *judge);

/* Who wins unasked by git's history, where both sides changed PATH and the workspace has NOW. */
enum winner repositories_choose(const struct judge *judge, const char *path,
                                const struct attr *now);

/* conflict.c */
bool judge_is_unchanged(struct judge *judge, const char *path, const struct witness *seen,
                        const struct attr *now);

/* If both sides have the same bytes, the workspace's file wins, unless ours has more to it. */
enum winner judge_same_work(struct judge *judge, const struct image_name *name, const char *path,
                            const struct attr *now);

/* Who wins unasked, where the workspace has the bytes that were seen or the transaction's own. */
enum winner judge_by_bytes(struct judge *judge, const struct image_name *name, const char *path,
                           const struct attr *now);

#define BUSY_REMEDY ", and cannot be replaced or deleted until that lets go of it"

/* busy.c: files that a process holds, and that would leave the workspace. */
int busy_judge(struct judge *judge);
char *busy_describe(struct judge *judge, const char *path); /* as holders_describe() does */

/* After the steps: -EAGAIN, with *RACED, if a process has taken hold of a displaced file since. */
int busy_check_again(const struct validation *validation, struct plan *plan, const char **raced);

/* database.c: if NAME is one of the files of an SQLite database, judges them all. Returns whether
 * that has dealt with NAME. */
int database_judge(struct judge *judge, struct image_name *name, const char *path,
                   const struct attr *now);

/* Whether the transaction wrote a log in or below DIRECTORY, but not the database that it is for.
 */
bool database_has_lone_log(struct judge *judge, const struct image_node *directory);

/* A file that the workspace will have, with other contents than those that the transaction used. */
struct stale_input {
    int64_t used; /* since when */
    struct attr attr;
    bool is_withheld; /* the transaction's version is dropped, or left for a later commit */
    bool is_read;     /* it was changed outside after the transaction had read it */
    char path[];
};

/* inputs.c: gives them by `used`. The mode of one that is gone is 0. */
int inputs_find_stale(const struct validation *validation, struct base *live, GPtrArray **ret);

/* times.c, timer.c: the times that were changed in the image. Starts out zeroed. */
struct times {
    GArray *originals;
    GArray *renewals; /* of struct renewal, for the revision */
    int64_t newest;
};

/* Chooses the files' times: in the image and CHANGES, or as touches of PLAN. Names stale inputs. */
int times_choose(const struct validation *validation, struct base *live, struct ux_changes *changes,
                 struct plan *plan, struct times *ret);
void times_clear(struct times *times); /* puts the image's back, for another try */
