/*
 * What the files of this folder share, from the bottom up.
 *
 * find.c walks the image and judges each name. It asks compare.c whether the workspace's entry has
 * really changed, and resolve.c which side wins if it has. It then edits the image through
 * settle.h, and walks it again, until a pass makes no edit. The conflicts of that last pass are
 * reported.
 *
 * NOW is always the workspace's present entry at PATH, and FLAGS are of enum conflict_flag. Errors
 * are described.
 */
#pragma once

#include "conflict/settle.h"
#include "conflict/validation.h"

/* A conflict that is not resolved. */
struct report {
    enum ux_conflict_kind kind;
    char reason[];
};

/* The state of one search for conflicts. */
struct judge {
    struct validation *validation;
    struct image *image;
    struct base *live; /* the workspace as it is now */
    const struct ux_commit_options *options;
    struct openers *openers;
    GTree *conflicts;      /* path -> struct report, in this pass */
    GHashTable *databases; /* the set of files of the databases that conflict, in this pass */
    GHashTable *trees;     /* a derived tree with a conflict in it -> its enum winner */
    bool again;            /* the image was edited, so another pass is needed */
    struct kin *kin;       /* NULL unless the transaction is a fork, or has one */
};

enum winner {
    NO_ONE,
    OURS,  /* the transaction */
    THEIRS /* the workspace */
};

enum conflict_flag {
    CONFLICT_DIRECTORY = 1 << 0,
    CONFLICT_DELETION = 1 << 1,    /* the transaction deletes the entry */
    CONFLICT_ONLY_THEIRS = 1 << 2, /* the transaction's version cannot win */
    CONFLICT_NOT_DERIVED = 1 << 3, /* the rules for derived files do not apply, whatever the path */
    CONFLICT_IN_USE = 1 << 4,      /* a process has the file open */
};

/* ---- Recording what was decided: judge.c ---- */

/* Gives the workspace's entry at PATH. Its mode is 0 if there is none. */
int judge_stat(struct judge *judge, const char *path, struct attr *ret);

/* The side that --ours and --theirs choose for PATH. The longer path of the two decides. */
enum winner judge_ask_options(const struct judge *judge, const char *path);

/* Records an unresolved conflict, in place of any other at PATH. */
void judge_report(struct judge *judge, const char *path, const char *reason, unsigned flags);

/* Lets the workspace's version of NAME stay. IS_SAME says that both have the same bytes. */
void judge_yield(struct judge *judge, struct image_name *name, bool is_same);

/* As judge_yield(), where the transaction's work is lost, so that the user must be told. */
void judge_give_up(struct judge *judge, struct image_name *name);

/* Only adds NAME's file to the validation's `yielded`, for the choice of mtimes. */
void judge_note_yielded(struct judge *judge, const struct image_name *name, bool is_same);

/* Only adds PATH to the result's list of what was given up. */
void judge_count_yielded(struct judge *judge, const char *path);

/* If the transaction only set times at and below NAME, drops those changes and returns true. */
bool judge_drop_times(struct judge *judge, struct image_name *name);

/* ---- Comparing versions: compare.c ---- */

/* Whether NODE's contents, or with a NULL node the workspace's at PATH, have the known PRINT. */
bool conflict_has_content(struct judge *judge, const struct image_node *node, const char *path,
                          struct fingerprint print);

/* Whether NOW is still the entry that the transaction has SEEN. */
bool conflict_is_unchanged(struct judge *judge, const char *path, const struct baseline *seen,
                           const struct attr *now);

/*
 * Whether the transaction only rewrote NAME's file with its old bytes, as git does to each file
 * when it checks out another commit and then comes back.
 */
bool conflict_was_written_back(struct judge *judge, const struct image_name *name, const char *path,
                               const struct attr *now);

/*
 * The winner if both sides gave the file the same bytes. That is the workspace, unless the
 * transaction also changed something else, such as the mode or the links.
 */
enum winner conflict_resolve_same_change(struct judge *judge, const struct image_name *name,
                                         const char *path, const struct attr *now);

/* The same, but the transaction also wins if the workspace's file still has the old bytes. */
enum winner conflict_resolve_by_contents(struct judge *judge, const struct image_name *name,
                                         const char *path, const struct attr *now);

/* ---- Derived trees: trees.c ---- */

/* Chooses the side that gets all of the derived TREE, in which there is a conflict. */
enum winner trees_choose(struct judge *judge, const char *tree, unsigned flags);

/*
 * --theirs covers TREE, so the workspace gets all of it, if that is possible and still undecided.
 */
void trees_prefer_theirs(struct judge *judge, const char *tree);

/* At the end of a pass: drops the transaction's changes to each tree that the workspace won. */
void trees_give_up(struct judge *judge);

/* ---- Choosing the winner: resolve.c ---- */

/* Whether PATH is derived or volatile. */
bool conflict_has_rule(const struct judge *judge, const char *path, unsigned flags);

/* The winner by the rules for derived and volatile files alone. */
enum winner conflict_resolve_by_rule(struct judge *judge, const char *path, unsigned flags);

/*
 * The winner by the options, or else by those rules. The caller then edits the image to match. If
 * there is no winner, this reports a conflict with REASON.
 */
enum winner conflict_resolve(struct judge *judge, const char *path, const char *reason,
                             unsigned flags);

/* The same, with ASKED in place of what the options say of PATH. */
enum winner conflict_resolve_as(struct judge *judge, enum winner asked, const char *path,
                                const char *reason, unsigned flags);

/* ---- git repositories: repositories.c ---- */

/* Sets up the validation's `git`. */
int conflict_git_begin(struct validation *validation, bool is_dry);

/* The winner that git's history implies for a file that both sides changed, if any. */
enum winner conflict_git_choose(const struct judge *judge, const char *path,
                                const struct attr *now);

/* After the last pass: adds git's conflicts to the judge, and its summary to the result. */
void conflict_git_report(struct judge *judge);

/* ---- Files that are in use: busy.c ---- */

#define BUSY_REMEDY ", and cannot be replaced or deleted until that lets go of it"

/* Judges each entry that the commit would displace, and fills in the validation's `not_in_use`. */
int busy_judge(struct judge *judge);

/* As busy_describe_file(), for the workspace's file at PATH. */
char *busy_describe(struct judge *judge, const char *path);

/* ---- SQLite databases: database.c ---- */

/*
 * If NAME is a file of a database, judges all its files together. Returns whether that has dealt
 * with NAME.
 */
int conflict_database_judge(struct judge *judge, struct image_name *name, const char *path,
                            const struct attr *now);

/* Whether the transaction wrote a log in or below DIRECTORY, but not the log's main file. */
bool conflict_database_has_lone_log(struct judge *judge, const struct image_node *directory);

/* ---- Forks and their parents: kin.c ---- */

struct kin *kin_new(const struct commit_request *request);
void kin_free(struct kin *kin);
DEFINE_OWNED(kin, kin_free)

/* The entry as it was when the transaction parted from the one that has since committed it. */
struct parting {
    const struct image *image;
    const struct image_name *name; /* NULL if there is no such entry */
};

struct parting kin_find(struct judge *judge, const struct image_name *name, const char *path);

/* The side that alone has changed NAME since PARTING, if any. */
enum winner kin_choose(struct judge *judge, struct parting parting, const struct image_name *name,
                       const char *path, const struct attr *now);

/* Judges what the transaction has taken back since such a parting, and so has no name for. */
int kin_judge_withdrawn(struct judge *judge);

/* ---- --merge: merge.c ---- */

/*
 * Merges the workspace's changes into NAME's text file. Returns NULL, or the reason why it cannot.
 * The common ancestor is PARTING's file, if it has one.
 */
const char *conflict_merge_entry(const struct commit_request *request, struct base *live,
                                 struct parting parting, struct image_name *name, const char *path,
                                 const struct attr *now);
