/* One pass over an image, in search of conflicts. Errors are described. */
#pragma once

#include "conflict/validation.h"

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
    struct openers *openers;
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
void judge_count_yielded(struct judge *judge, const char *path); /* only counts it */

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
int conflict_git_begin(struct validation *validation, bool is_dry);
void conflict_git_report(struct judge *judge);

/* Who wins unasked by git's history, where both sides changed PATH and the workspace has NOW. */
enum winner conflict_git_choose(const struct judge *judge, const char *path,
                                const struct attr *now);

/* conflict.c */
bool judge_is_unchanged(struct judge *judge, const char *path, const struct baseline *seen,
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
char *busy_describe(struct judge *judge, const char *path); /* as openers_describe() does */

/* database.c: if NAME is one of the files of an SQLite database, judges them all. Returns whether
 * that has dealt with NAME. */
int conflict_database_judge(struct judge *judge, struct image_name *name, const char *path,
                            const struct attr *now);

/* Whether the transaction wrote a log in or below DIRECTORY, but not the database that it is for.
 */
bool conflict_database_has_lone_log(struct judge *judge, const struct image_node *directory);

/* merge.c: gives NAME's file what both sides did to it. Returns why not, or NULL. */
const char *conflict_merge_entry(const struct commit_request *request, struct base *live,
                                 struct image_name *name, const char *path, const struct attr *now);

/* settle.c: edits to the image that settle a conflict */
void settle_for_workspace(struct image *image, struct image_name *name);
void settle_follow_move(struct image *image, struct image_name *name);
void settle_revive(struct image *image, struct image_node *directory);
void settle_merge(struct image *image, struct image_name *name, const struct attr *found);
void settle_uproot(struct image *image, struct image_node *directory);
bool settle_can_copy(const struct image *image, const struct image_node *node);
bool settle_idle_link(struct image_name *name, const struct attr *now);
void settle_rebase(struct image_node *node, const struct attr *now);
int settle_copy_moved(struct image *image, struct image_node *node);
bool settle_return_moved(struct image *image);
