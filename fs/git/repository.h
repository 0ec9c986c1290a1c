/*
 * The state of one try at merging one repository, and the steps that work on that state. A commit
 * makes a new try whenever the workspace changes under it. Errors are described.
 *
 * For each try, work.c opens a `struct repository` and runs one strategy on it: landing.c,
 * reversal.c or branch.c. A strategy records its decisions in that struct. output.c then turns the
 * decisions into rows of the image. Nothing here writes to the repository on disk.
 *
 * Recording a conflict is no error: the try goes on, so that the user learns of all conflicts at
 * once. A function that "returns whether" something is so, and has the type int, can also fail.
 */
#pragma once

#include "diff/list.h"
#include "git/gitdir.h"
#include "git/graph.h"
#include "git/index.h"
#include "git/ref.h"
#include "git/work.h"
#include "ux/error.h"

#define KEPT_REFS GIT_KEPT_REFS "/kept/"

enum strategy {
    MERGE_REFS,     /* merge the refs, the reflogs and the index three ways */
    TAKE_BACK,      /* reverse what the records of earlier revisions describe */
    MOVE_AS_UNIT,   /* take one side whole, since the repository's format cannot be merged */
    LAND_AS_BRANCH, /* put the transaction's work on a new branch */
};

/* A git directory whose rows were taken out of the image. A target lasts through all tries. */
struct target {
    struct gitdir *dir;
    enum strategy strategy;
    char *destination;    /* the directory's path after the commit */
    bool is_main;         /* the workspace is one of this repository's work trees */
    GHashTable *verified; /* the set of names of new objects and packs that match their contents */
    int lock;             /* the directory, opened for flock(); or -1 */
};

struct git_work {
    struct git_request request;
    const char *workspace;
    char *own;                /* the git directory that has the workspace's HEAD, or NULL */
    char *common;             /* the git directory that has its objects and refs, or NULL */
    struct base *live;        /* the workspace as it is during this try */
    struct image *now;        /* an empty image over `live`, for the functions that read images */
    GPtrArray *targets;       /* of struct target. NULL until the first try */
    GHashTable *repositories; /* the set of git directories that land as units */
    GHashTable *joined;       /* the id of a tip of the job's -> the id of the tip after the join */

    /* These three are filled only when landing as a branch. */
    struct ux_changes *edits; /* all that the transaction changed */
    GHashTable *edited;       /* the set of paths in `edits` */
    GHashTable *branched;     /* path -> the struct item on a nested repository's new branch */

    struct git_outcome outcome; /* of this try */
    struct git_outcome lasting; /* what was decided once, and is added to every try's outcome */
    char *stale;                /* the last result of git_work_find_stale() */
    bool has_scratch;           /* GIT_SCRATCH has been made */
};

/* A work tree, with its HEAD and its index. A bare repository has a checkout with no work tree. */
struct checkout {
    const char *prefix;           /* of its files in the git directory: "" or "worktrees/NAME/" */
    const char *head;             /* the prefix and "HEAD", interned */
    const char *index_name;       /* the prefix and "index" */
    char *directory;              /* the path of the directory that has those two files */
    char *work_tree;              /* NULL if there is none, or if it cannot be found */
    bool is_removed;              /* this commit deletes the checkout */
    bool is_left_alone;           /* it does not take the image's index, or its operation */
    struct gitindex **read;       /* each side's index, or NULL until that has been read */
    const struct gitindex *index; /* the workspace's index, after checkout_load_index() */
    struct gitindex *next;        /* the index after the commit. NULL while nothing is edited */
    GBytes *next_bytes;           /* the transaction's index file, if that can land as it is */
    int64_t mtime;                /* for the new index file, or 0 for the present time */
    GTree *excluded; /* path -> the struct item that replaces the job's in the joined commits */
    GTree *shared;   /* path -> struct shared_file */
};

/* A file that was changed by commits which both sides have pulled or merged. */
struct shared_file {
    struct item item;         /* the file as those commits left it */
    bool adds_nothing[SIDES]; /* that side's own commits do not change the file further */
};

/*
 * The names and values of refs are interned, so equal strings are the same pointer. A NULL value
 * means that the ref does not exist.
 */
struct repository {
    struct git_work *work;
    struct target *target;
    struct gitdir *dir;
    const char *shown_path; /* where its conflicts are reported: its work tree, if it has one */
    GStringChunk *strings;
    struct objects *objects;
    struct gittree_cache *trees;
    struct graph *graph;
    GPtrArray *checkouts;
    GHashTable *packed[SIDE_THEIRS]; /* see repository_packed() */
    GHashTable *shallow;             /* the set of ids, in hex, in either side's `shallow` file */
    bool is_partial;                 /* it is a partial clone, which may lack trees and blobs */
    bool is_submodule;               /* so a superproject may refer to its commits */
    GPtrArray *tips;                 /* see repository_tips() */

    GTree *now;              /* name -> value, for every ref of the workspace's, HEADs included */
    GTree *changed;          /* the set of refs that the transaction changed, and that may land */
    GHashTable *done;        /* the set of changed refs that have been merged */
    GTree *moves;            /* name -> the value after the commit, or "" to delete the ref */
    GHashTable *logs;        /* name -> struct log_addition */
    GHashTable *pushed;      /* the set of remote-tracking refs that a push has moved */
    GHashTable *discardable; /* the set of commits that an undo takes back, and that need no ref */
    GHashTable *replayed;    /* a commit of the job's -> the commit that has taken its place */
    GPtrArray *stash;        /* the lines of the workspace's stash reflog, the oldest first */
    GPtrArray *next_stash;   /* those lines after the commit, or NULL if they do not change */
    GBytes *next_config;     /* the config file after the commit, or NULL if it does not change */
    const char *action;      /* "commit", "undo" or the like, for new reflog entries */
    int64_t time;            /* the earliest time, in seconds, that a new signature may have */
    unsigned lines;          /* how many lines repository_say() has been given */
};

/* The entries that the transaction added to one reflog. */
struct log_addition {
    GPtrArray *lines;
    unsigned floor; /* how many lines of the workspace's reflog come before all of these */
};

/* repository.c */

/* Reads the workspace's refs and opens its objects. Call gitdir_begin() first. */
int repository_open(struct git_work *work, struct target *target, struct repository **ret);
void repository_free(struct repository *repo);
DEFINE_OWNED(repository, repository_free)

/* The interned copy of TEXT, which lives as long as REPO. NULL if TEXT is "" or NULL. */
const char *repository_intern(struct repository *repo, const char *text);

/* The interned id of COMMIT, or NULL if COMMIT is NULL. */
const char *repository_hex(struct repository *repo, const struct commit *commit);

/* The value of a ref on one side, or `ref_unknown` if that is damaged or cannot be read. */
const char *repository_ref(struct repository *repo, enum git_side side, const char *name);
extern const char ref_unknown[];

/* The base's or our packed refs, as values by name. Borrowed. NULL if they cannot be read. */
GHashTable *repository_packed(struct repository *repo, enum git_side side);

/* The value that a ref will have after the commit, going by the decisions so far. */
const char *repository_next(struct repository *repo, const char *name);

/* Decides that a ref gets VALUE, which is interned. NULL deletes the ref. */
void repository_move(struct repository *repo, const char *name, const char *value);

/* Leaves out the transaction's change to a ref, and its new entries in that ref's reflog. */
void repository_give_up(struct repository *repo, const char *name);

/* What COMMIT, which may be NULL, has at PATH. */
struct item repository_item(struct repository *repo, const struct commit *commit, const char *path);

/*
 * The canonical path of the file RELATIVE in CHECKOUT, which may be NULL. A job's tree can contain
 * any name, such as "..", so a path that would lead out of the work tree becomes that of its top.
 */
char *repository_path(const struct repository *repo, const struct checkout *checkout,
                      const char *relative);

/* The commits that the workspace's refs and stash entries point to. Borrowed. */
GPtrArray *repository_tips(struct repository *repo);

/* Adds to COMMITS the commit of each entry in STASH, which is the lines of a stash reflog. */
void repository_add_stash(struct repository *repo, GPtrArray *commits, GPtrArray *stash);

/*
 * Runs graph_ensure() on the commits that VALUES name, so that repository_has() can answer for
 * them. One call for many values is much quicker than a call for each.
 */
void repository_ensure(struct repository *repo, GPtrArray *values);

/* Whether the repository will have all objects that VALUE leads to. See repository_ensure(). */
bool repository_has(struct repository *repo, const char *value);

/* repository_ensure() and then repository_has(), for a single VALUE. */
bool repository_ensure_one(struct repository *repo, const char *value);

/*
 * "NAME <EMAIL> TIME ZONE", with the committer of COMMIT, or with the login name if COMMIT is NULL.
 * The time is the latest of TIME, the commit's and `repo->time`, so it is the same at every try.
 */
char *repository_signature(struct repository *repo, const struct commit *commit, int64_t time);

/*
 * A signature with the user's configured name and address, for a commit on TIP, which may be NULL.
 */
char *repository_user_signature(struct repository *repo, const struct commit *tip);

/* Adds a line to the summary that the user sees. After a dozen lines, further ones are dropped. */
void repository_say(struct repository *repo, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether repository_say() drops lines by now, so that there is no need to work them out. */
bool repository_summary_is_full(const struct repository *repo);

/* A number with its noun, as in "1 commit" or "2 commits". */
struct counted {
    char text[48];
};
struct counted repository_count(unsigned count, const char *noun);

/* checkout.c */

/* The ref that a commit in CHECKOUT would move if its HEAD had VALUE: a branch, or HEAD itself. */
const char *checkout_branch(struct repository *repo, const struct checkout *checkout,
                            const char *value);

/* The commit that HEAD leads to on one side, or NULL. */
struct commit *checkout_commit(struct repository *repo, const struct checkout *checkout,
                               enum git_side side);

/* The commit that HEAD will lead to, going by the decisions so far; or NULL. */
struct commit *checkout_next_commit(struct repository *repo, const struct checkout *checkout);

/* Lends one side's index. UX_DAMAGED or -ENODATA, undescribed, if it is damaged or not known. */
int checkout_read_index(struct repository *repo, const struct checkout *checkout,
                        enum git_side side, const struct gitindex **ret);

/* Sets `index` and `mtime` from the workspace's index, unless that has been done. */
int checkout_load_index(struct repository *repo, struct checkout *checkout);

/* Applies EDITS, as from index_edits_new(), to `next`. Call checkout_load_index() first. */
void checkout_edit_index(struct checkout *checkout, GTree *edits);

/* operation.c */

/* The image's rows for the files of an operation in CHECKOUT. Free the array, but not the rows. */
GPtrArray *operation_find_rows(struct repository *repo, const struct checkout *checkout);

/*
 * Returns whether the workspace has an operation in progress in CHECKOUT. With IS_NEW, an operation
 * counts only if it has begun or advanced since the transaction saw the repository.
 */
int operation_is_in_progress(struct repository *repo, const struct checkout *checkout, bool is_new);

/* Whether the repository will have the commits that the image's operation in CHECKOUT names. */
bool operation_ensure(struct repository *repo, const struct checkout *checkout);

/* conflict.c */

/* The side that --ours or --theirs names for PATH, or SIDE_NEITHER. The longer option wins. */
enum git_side git_conflict_winner(const struct git_work *work, const char *path);

/* The same for a file in CHECKOUT. If the workspace wins, notes that the job's work is given up. */
enum git_side git_conflict_choose(struct repository *repo, const struct checkout *checkout,
                                  const char *relative);

/* Records a conflict at PATH, unless it has one. CANNOT_WIN means that --ours cannot settle it. */
void git_conflict_report(struct git_outcome *outcome, const char *path, bool cannot_win,
                         const char *reason);

/*
 * Deals with a conflict over the repository itself, such as over a ref. Returns the side that the
 * options choose, and says so in the summary. If they choose neither, or choose ours although it
 * CANNOT_WIN, records the conflict and returns SIDE_NEITHER.
 */
enum git_side git_conflict_raise(struct repository *repo, bool cannot_win, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/*
 * Tries to resolve a file that both sides changed, in CHECKOUT or, with NULL, on a branch that is
 * not checked out. Returns whether *RET has the resolution. If not, the caller reports a conflict.
 */
bool git_conflict_resolve(struct repository *repo, const struct checkout *checkout,
                          const char *relative, const struct item sides[SIDES], struct item *ret);

/* contents.c */

/* Whether NODE, or with NULL the base's file at PATH, is a regular file with ITEM's contents. */
bool git_contents_are_blob(const struct image *image, const struct image_node *node,
                           const char *path, const struct item *item);

/* Whether VERSION has ITEM's contents, type and executable bit, or else both are missing. */
bool git_contents_are_item(const struct image *image, const struct version *version,
                           const struct item *item);

/* join.c */

/* A branch that both sides moved. */
struct join {
    const struct checkout *checkout; /* the checkout that is on the branch, or NULL */
    const char *name;
    struct commit *base, *ours, *theirs; /* `base` may be NULL */
    bool only_replays; /* if our commits cannot be replayed, give `ours` in place of a merge */
    const char *how;   /* the result: words for what was done, to follow "2 commits on main" */
};

/*
 * Replays our commits on top of theirs, or makes a merge commit, and reports each file that
 * conflicts. *RET is the new tip, or NULL if the transaction's commits are not to land. -ENODATA,
 * undescribed, if an object is missing.
 */
int join_commits(struct repository *repo, struct join *join, struct commit **ret);

/*
 * If both sides rebased the base's commits, as `git pull --rebase` does, moves `base` to their
 * merge base.
 */
void join_follow_rebase(struct repository *repo, struct join *join);

/* Describes the newest commit from OLD to NEW that changed PATH, or else NEW itself. */
char *join_blame(struct repository *repo, struct commit *old, struct commit *new, const char *path);

/* incoming.c */

/*
 * Verifies and adds the transaction's objects and packs, and removes files that its packs replace.
 */
int incoming_objects(struct repository *repo);

/* Adds FILE, which may be NULL, if it is a regular file and the workspace has none of that name. */
int incoming_add(struct gitdir *dir, const struct gitfile *file);

/* Lands LFS objects, shared indexes and alternates; and WITH_CACHES, FETCH_HEAD and the like. */
int incoming_files(struct gitdir *dir, bool with_caches);

/* Merges the config file into `next_config`. */
int incoming_config(struct repository *repo);

/*
 * Merges the `shallow` file. Call it after all commits are made, since it cuts the graph as git
 * will.
 */
int incoming_shallow(struct repository *repo);

/* Merges the `shallow` file as a plain list, for a repository whose commits cannot be read. */
int incoming_shallow_unread(struct gitdir *dir);

/* landing.c */

/* The strategy MERGE_REFS. */
int landing_run(struct repository *repo);

/* landing_refs.c */

/* Fills `changed`, `logs` and `pushed`. A ref that is damaged or lacks objects is a conflict. */
int landing_find_changes(struct repository *repo);

/*
 * Merges one ref, unless it is unchanged or merged already. CHECKOUT, which may be NULL, is on that
 * ref. Returns false if the transaction's change is left out, and otherwise true.
 */
int landing_merge_ref(struct repository *repo, const struct checkout *checkout, const char *name);

/*
 * Moves a branch to the result of join_commits(). Returns whether the transaction's commits land.
 */
int landing_join(struct repository *repo, struct join *join);

/* Merges the stash, each ref that has not been merged yet, and the config file. */
int landing_merge_rest(struct repository *repo);

/* interference.c */

/*
 * Reports conflicts, or fills `excluded` where --theirs settles them. COMMITS are each side's HEAD.
 */
void interference_check(struct repository *repo, struct checkout *checkout,
                        struct commit *const commits[SIDES]);

/* Whether the workspace has ITEM at PATH, but had something else there during the transaction. */
bool interference_was_reverted(const struct git_work *work, const char *path,
                               const struct item *item);

/* shared.c */

/*
 * Fills the checkout's `shared`, and adds resolutions to the outcome. Call it once HEAD has landed.
 */
void git_shared_find(struct repository *repo, struct checkout *checkout);

/* The side whose version of a file wins because the other side's adds nothing, or SIDE_NEITHER. */
enum git_side git_shared_winner(const struct checkout *checkout, const char *relative,
                                const struct item sides[SIDES]);

/* summary.c */

/*
 * Says how the ref NAME moves from BASE to OURS. CHECKOUT, which may be NULL, is on that ref. HOW,
 * which may be NULL, is as in struct join.
 */
void git_summarize_ref(struct repository *repo, const struct checkout *checkout, const char *name,
                       const char *base, const char *ours, const char *how);

/* Says what becomes of the stash, and of each ref in the set MOVED_BACK. */
void git_summarize_reversal(struct repository *repo, GTree *moved_back);

/* Says so if the transaction leaves an operation in progress in CHECKOUT. */
void git_summarize_operation(struct repository *repo, const struct checkout *checkout);

/* staging.c */

/* Merges the checkout's index. Call it once HEAD has landed. */
int staging_merge(struct repository *repo, struct checkout *checkout);

/* Whether the repository will have the blobs of SLOT. See git_objects_ensure(). */
bool staging_ensure(struct repository *repo, struct index_slot slot);

/* Whether the repository will have every object in index_cached_ids(). */
bool staging_has_cached(struct repository *repo, const struct gitindex *index);

/* worktrees.c */

/* Makes each new linked work tree name only objects that exist, or reports a conflict. */
void worktrees_check_new(struct repository *repo);

/* reflogs.c */

/* Fills `logs` and `pushed`, and adds to VALUES each id that the transaction's new entries name. */
int reflogs_gather(struct repository *repo, GPtrArray *values);

/* Drops from `logs` the entries whose objects are missing. Call repository_ensure() first. */
void reflogs_drop_broken(struct repository *repo);

/* Copies of those LINES of a reflog whose objects the repository will have. */
GPtrArray *reflogs_find_whole(struct repository *repo, GPtrArray *lines);

/* Makes the transaction's changes to the stash in `next_stash`. */
int reflogs_merge_stash(struct repository *repo);

/* Adds to `next_stash` the entries that only TO has, and drops those that only FROM has. */
void reflogs_edit_stash(struct repository *repo, GPtrArray *from, GPtrArray *to);

/* Copies of the stash entries in LINES that are not in OTHERS. */
GPtrArray *reflogs_subtract_stash(GPtrArray *lines, GPtrArray *others);

/* Puts every reflog that changes into the image. */
int reflogs_write(struct repository *repo);

/* reversal.c */

/* The strategy TAKE_BACK. */
int git_reversal_run(struct repository *repo);

/* branch.c */

/*
 * Checks the branch's name, lists the changes in `edits`, and leaves only the targets in the image.
 */
int branch_begin(struct git_work *work);

/* The strategy LAND_AS_BRANCH. */
int branch_run(struct repository *repo);

/* uncommitted.c */

/*
 * If the job left anything uncommitted, commits it on *TIP, which may be NULL, and moves *TIP
 * there.
 */
int uncommitted_commit(struct repository *repo, const struct checkout *checkout,
                       struct commit **tip);

/* output.c */

/*
 * Gives a ref to each commit that would lose its last (G2), and puts all decisions into the image.
 */
int git_output_write(struct repository *repo);

/*
 * Refs are files, so `fix` and `fix/login` cannot both exist. Gives a ref that blocks NAME, or
 * NULL.
 */
const char *git_output_ref_in_the_way(struct repository *repo, const char *name);

/* record.c */

#define RECORDED_CHECKOUT "(ayayayayay)"

/*
 * The record of what this try does to REPO. CONFIG is the workspace's file. The caller owns the
 * record.
 */
GVariant *git_record_of_repository(struct repository *repo, GBytes *config);

/*
 * The record of a repository that lands as a unit. A raw unit is committed file by file, objects
 * included.
 */
GVariant *git_record_of_unit(const struct git_work *work, const char *path, bool is_raw);

/*
 * The records for the git directory at PATH that the request takes back, the newest first. Free the
 * array.
 */
GPtrArray *git_records_at(const struct git_work *work, const char *path);

/* The canonical path of the git directory that RECORD is about. */
char *git_record_path(const char *workspace, GVariant *record);

/* A file that is STORED in a record. NULL if the file is empty, or if STORED is NULL. */
GBytes *git_record_bytes(GVariant *stored);

/* The lines of such a file. */
GPtrArray *git_record_lines(GVariant *stored);

/* Whether RECORD has a boolean field of this name that is true. */
bool git_record_has(GVariant *record, const char *flag);

/*
 * Whether RECORDS account for the whole difference between the workspace's refs at PATH and the
 * image's, so that putting the image in place loses no one else's work.
 */
bool git_records_explain(const struct git_work *work, GPtrArray *records, const char *path);

/* ref_scan.c */

/*
 * Every ref of the git directory at PATH in IMAGE, as values by name, all interned in STRINGS. A
 * malformed ref has a digest of its file as its value. If OBSERVER is given, gitdir_stat() is
 * called on it for each file before that is read, so that a later change to the file is noticed.
 */
GTree *ref_scan(const struct image *image, const char *path, GStringChunk *strings,
                struct gitdir *observer);

/* unit.c */

/*
 * Whether the repository at PATH, which will be at DESTINATION, has a format that cannot be merged.
 */
bool git_unit_is_unsupported(const struct git_work *work, const char *path,
                             const char *destination);

/*
 * Whether a file at or below PATH, in the git directory TOP, has changed since the transaction saw
 * it. Objects and caches never count. With ONLY_STATE, only what git_part_is_state() accepts does.
 */
bool git_unit_changed_outside(const struct git_work *work, const char *top, const char *path,
                              bool only_state);

/* What the transaction does to a repository that lands as a unit. */
enum unit_change {
    UNIT_MADE,
    UNIT_DELETED,
    UNIT_CHANGED,
    UNIT_GONE, /* the transaction used it, but it has since been removed from the workspace */
};

/* Returns whether the change to the repository at PATH lands. If not, takes it out of the image. */
bool git_unit_check(struct git_work *work, const char *path, enum unit_change change);

/* The same for a repository whose format cannot be merged. git_unit_land() then lands its files. */
int git_unit_check_unsupported(struct git_work *work, struct gitdir *dir);

/* With --theirs, leaves in place each work tree that the job removed and that was used outside. */
void git_unit_preserve_work_trees(struct git_work *work);

/* Adds the record of a unit to the lasting outcome, unless that has one for PATH. */
void git_unit_record(struct git_work *work, const char *path, bool is_raw);

/* The strategy MOVE_AS_UNIT. */
int git_unit_land(struct git_work *work, struct gitdir *dir);

/* head.c */

/*
 * The git directory that has WORK_TREE's HEAD and index, or NULL. *COMMON, unless COMMON is NULL,
 * gets the one that has its objects and refs, or NULL.
 */
char *head_own_directory(struct base *base, const char *work_tree, char **common);

/* The work tree that the git directory OWN names in its files in IMAGE, or NULL. */
char *head_named_work_tree(const struct image *image, const char *own);

/* The work tree that the git directory OWN has in the workspace, or NULL. */
char *head_work_tree(const struct git_work *work, const char *own);

/* The value of the workspace's HEAD, a newline, and the id that HEAD leads to; or NULL. */
char *head_describe(struct base *base);
