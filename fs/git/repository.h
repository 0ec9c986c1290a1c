/* One try at merging one repository. Private to fs/git. Errors are described. */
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
    MERGE_REFS,   /* three ways */
    TAKE_BACK,    /* by the records of earlier revisions */
    MOVE_AS_UNIT, /* its format cannot be merged */
    LAND_AS_BRANCH,
};

/* A git directory whose rows were taken out of the image. It lasts through all tries. */
struct target {
    struct gitdir *dir;
    enum strategy strategy;
    char *destination;    /* its path in the new tree */
    bool is_main;         /* the workspace is one of its work trees */
    GHashTable *verified; /* the set of its new objects and packs, by name, that are sound */
    int lock;
};

struct git_work {
    struct git_request request;
    const char *workspace;
    char *own, *common; /* the workspace's git directory and its repository's, or NULL */
    struct base *live;
    struct image *now;        /* the workspace as a tree */
    GPtrArray *targets;       /* NULL until the first try */
    GHashTable *repositories; /* the set of git directories that land as units */
    GHashTable *joined;       /* the id of a commit of the job's -> that of what it was joined in */

    /* For `branch`: all that the transaction changed, and the set of its paths; and by path, each
     * struct item that the branch of a nested repository changes. */
    struct ux_changes *edits;
    GHashTable *edited, *branched;

    struct git_outcome outcome, lasting; /* the second is what was settled for all tries */
    char *stale;
    bool has_scratch;
};

/* A work tree, with its HEAD and its index. A bare repository has one with no path. */
struct checkout {
    const char *prefix; /* of its files: "" or "worktrees/NAME/" */
    const char *head;   /* the name of that ref */
    const char *index_name;
    char *directory;
    char *work_tree;
    bool is_removed;              /* by this commit */
    bool is_left_alone;           /* it does not take on the state that the image has */
    struct gitindex **read;       /* each side's, once it has been read */
    const struct gitindex *index; /* the workspace's, once it is to be edited */
    struct gitindex *next;        /* NULL while that is the same */
    GBytes *next_bytes;           /* if that is the transaction's own file */
    int64_t mtime;
    GTree *excluded; /* path -> the struct item that the job's commits are to leave as it is */
    GTree *shared;   /* path -> struct shared_file */
};

/* A file that was changed by commits which both sides have pulled or merged. */
struct shared_file {
    struct item item;         /* as they left it */
    bool adds_nothing[SIDES]; /* that side's own commits leave it so */
};

/* Names and values of refs are interned, so equal ones are the same pointer. NULL is no ref. */
struct repository {
    struct git_work *work;
    struct target *target;
    struct gitdir *dir;
    const char *shown_path; /* the path that stands for it in a conflict */
    GStringChunk *strings;
    struct objects *objects;
    struct gittree_cache *trees;
    struct graph *graph;
    GPtrArray *checkouts;
    GHashTable *packed[SIDE_THEIRS]; /* once read */
    GHashTable *shallow;
    bool is_partial;
    bool is_submodule; /* so a superproject may name its commits */
    GPtrArray *tips;   /* the commits that the workspace's refs lead to, once they are needed */

    GTree *now;              /* every ref of the workspace's, HEADs included */
    GTree *changed;          /* the set of names that the transaction changed, and may land */
    GHashTable *done;        /* those of them that have been merged */
    GTree *moves;            /* name -> its next value, or "" */
    GHashTable *logs;        /* name -> a struct log_addition */
    GHashTable *pushed;      /* the set of remote-tracking refs that a push has moved */
    GHashTable *discardable; /* the set of commits that an undo takes back, and need not keep */
    GHashTable *replayed;    /* a commit of the job's -> the one that has taken its place */
    GPtrArray *stash,
        *next_stash; /* lines of its reflog, the oldest first. The second may be NULL */
    GBytes *next_config;
    const char *action; /* for reflogs */
    int64_t time;       /* in seconds. Nothing that is made is older */
    unsigned lines;
};

struct log_addition {
    GPtrArray *lines;
    unsigned floor; /* how many lines of the workspace's came before all of them */
};

/* repository.c */
int repository_open(struct git_work *work, struct target *target, struct repository **ret);
void repository_free(struct repository *repo);
DEFINE_OWNED(repository, repository_free)

const char *repository_intern(struct repository *repo, const char *text); /* NULL for "" or NULL */
const char *repository_hex(struct repository *repo, const struct commit *commit);

/* The value of a ref on one side. If it is damaged or not known, that is ref_unknown. */
extern const char ref_unknown[];
const char *repository_ref(struct repository *repo, enum git_side side, const char *name);
GHashTable *repository_packed(struct repository *repo, enum git_side side); /* or NULL */
const char *repository_next(struct repository *repo, const char *name);     /* after the commit */
void repository_move(struct repository *repo, const char *name, const char *value);

/* The ref that a commit in CHECKOUT would move if its HEAD had VALUE: a branch, or HEAD itself. */
const char *checkout_branch(struct repository *repo, const struct checkout *checkout,
                            const char *value);
struct commit *checkout_commit(struct repository *repo, const struct checkout *checkout,
                               enum git_side side);
struct commit *checkout_next_commit(struct repository *repo, const struct checkout *checkout);

/* What COMMIT, which may be NULL, has at PATH. */
struct item repository_item(struct repository *repo, const struct commit *commit, const char *path);

/* Lends one side's index. UX_DAMAGED or -ENODATA, undescribed, if it is damaged or not known. */
int checkout_read_index(struct repository *repo, const struct checkout *checkout,
                        enum git_side side, const struct gitindex **ret);
int checkout_load_index(struct repository *repo, struct checkout *checkout); /* sets `index` */
void checkout_edit_index(struct checkout *checkout, GTree *edits);

GPtrArray *repository_tips(struct repository *repo); /* borrowed */
void repository_add_stash(struct repository *repo, GPtrArray *commits, GPtrArray *stash);

/* Whether the repository will have all that VALUE leads to. Many are much quicker to secure at
 * once.
 */
void repository_ensure(struct repository *repo, GPtrArray *values);
bool repository_has(struct repository *repo, const char *value);

/* "NAME <EMAIL> TIME ZONE" for something that is made after COMMIT, which may be NULL. */
char *repository_signature(struct repository *repo, const struct commit *commit, int64_t time);

/* dispute.c. The options decide. If they do not, or pick ours when it CANNOT_WIN, it is a conflict.
 */
enum git_side git_conflict_winner(const struct git_work *work, const char *path);
enum git_side git_conflict_choose(struct repository *repo, const struct checkout *checkout,
                                  const char *relative);
void git_conflict_report(struct git_outcome *outcome, const char *path, bool cannot_win,
                         const char *reason);
enum git_side git_conflict_raise(struct repository *repo, bool cannot_win, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
char *repository_path(const struct repository *repo, const struct checkout *checkout,
                      const char *relative);

/*
 * Both sides changed the file RELATIVE, in CHECKOUT or, with NULL, on a branch that is in none.
 * Returns whether that is settled, as *RET.
 */
bool git_conflict_resolve(struct repository *repo, const struct checkout *checkout,
                          const char *relative, const struct item sides[SIDES], struct item *ret);

/* Adds a line to the outcome. */
void repository_say(struct repository *repo, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool repository_summary_is_full(const struct repository *repo);
struct counted {
    char text[48];
};
struct counted repository_count(unsigned count, const char *noun); /* as in "2 commits" */

/* join.c. Each reports the files that clash. It is -ENODATA, undescribed, if an object is missing.
 */
struct join {
    const struct checkout *checkout; /* or NULL */
    const char *name;
    struct commit *base, *ours, *theirs; /* the first may be NULL */
    bool only_replays;                   /* commits that must keep their ids stay as they are */
    const char *how;                     /* set: what was done, to follow "2 commits on main" */
};
/* *RET is NULL if the transaction's commits are not to land. */
int join_commits(struct repository *repo, struct join *join, struct commit **ret);

/* If both sides rebased the base's commits, as `git pull --rebase` does, goes back before those. */
void join_follow_rebase(struct repository *repo, struct join *join);

/* The newest commit from OLD to NEW that changed PATH, described. */
char *join_blame(struct repository *repo, struct commit *old, struct commit *new, const char *path);
char *repository_user_signature(struct repository *repo, const struct commit *tip);

/* incoming.c: the objects and packs that the transaction brings, and files that need no merge. */
int incoming_objects(struct repository *repo);
int incoming_add(struct gitdir *dir, const struct gitfile *file);
int incoming_files(struct gitdir *dir, bool with_caches);
int incoming_config(struct repository *repo);

/*
 * The list of a shallow clone's boundaries. The first comes after all commits are made, since it
 * cuts the graph where git will. The second is for a repository whose commits cannot be read.
 */
int incoming_shallow(struct repository *repo);
int incoming_shallow_unread(struct gitdir *dir);

/* landing.c */
int landing_run(struct repository *repo);
int landing_find_changes(struct repository *repo); /* fills `changed` */
void repository_give_up(struct repository *repo, const char *name);
int landing_merge_rest(struct repository *repo);

/* These two return whether the transaction's side has landed. CHECKOUT may be NULL. */
int landing_merge_ref(struct repository *repo, const struct checkout *checkout, const char *name);
int landing_join(struct repository *repo, struct join *join);

/* checkout.c: HEAD, and the branch that it is on; and whether a side changed entries of the index.
 */

/* A merge, a rebase or the like: the image's rows for one; and whether the workspace is in one, or
 * in one that IS_NEW since the transaction saw it. */
GPtrArray *operation_find_rows(struct repository *repo, const struct checkout *checkout);
int operation_is_in_progress(struct repository *repo, const struct checkout *checkout, bool is_new);

/* crossings.c: reports conflicts, or fills `withdrawn`. COMMITS are each side's HEAD. */
void interference_check(struct repository *repo, struct checkout *checkout,
                        struct commit *const commits[SIDES]);

/* Whether the workspace has ITEM at PATH, and had something else there during the transaction. */
bool interference_was_reverted(const struct git_work *work, const char *path,
                               const struct item *item);

/*
 * shared.c. The first comes once HEAD has landed, and fills `shared` and the outcome's `verdicts`.
 * The second gives the side whose entry of the index wins because the other's adds nothing.
 */
void git_shared_find(struct repository *repo, struct checkout *checkout);
enum git_side git_shared_winner(const struct checkout *checkout, const char *relative,
                                const struct item sides[SIDES]);

/* summary.c. CHECKOUT, or NULL, is on the ref. HOW, or NULL, follows "2 commits on main". */
void git_summarize_ref(struct repository *repo, const struct checkout *checkout, const char *name,
                       const char *base, const char *ours, const char *how);
void git_summarize_reversal(struct repository *repo, GTree *moved_back); /* a set of refs */
void git_summarize_operation(struct repository *repo, const struct checkout *checkout);

/* staging.c. The second says whether the repository will have the blobs of SLOT. */
bool git_contents_are_blob(const struct image *image, const struct image_node *node,
                           const char *path, const struct item *item);
bool git_contents_are_item(const struct image *image, const struct version *version,
                           const struct item *item);
int staging_merge(struct repository *repo, struct checkout *checkout);
bool staging_ensure(struct repository *repo, struct index_slot slot);

/* reflogs.c. The first adds the ids that the transaction's new entries name to VALUES. */
int reflogs_gather(struct repository *repo, GPtrArray *values);
void reflogs_drop_broken(struct repository *repo); /* once those are secured */
int reflogs_merge_stash(struct repository *repo);
void reflogs_edit_stash(struct repository *repo, GPtrArray *from,
                        GPtrArray *to); /* by that change */
GPtrArray *reflogs_subtract_stash(GPtrArray *lines, GPtrArray *others);
int reflogs_write(struct repository *repo);

/* reversal.c, branch.c: the other treatments. */
int git_reversal_run(struct repository *repo);
int branch_begin(struct git_work *work); /* leaves only the sites in the image */
int branch_run(struct repository *repo);

/* uncommitted.c: moves *TIP, which may be NULL, to a new commit if there is anything to add. */
int uncommitted_commit(struct repository *repo, const struct checkout *checkout,
                       struct commit **tip);

/* output.c: keeps G2, and puts all that was decided into the image. */
int git_output_write(struct repository *repo);

/* Refs are files, so `fix` and `fix/login` cannot both exist. Gives the other, or NULL. */
const char *git_output_ref_in_the_way(struct repository *repo, const char *name);

/* record.c. CONFIG is the workspace's. A RAW unit is committed file by file, objects and all. */
#define RECORDED_CHECKOUT "(ayayayayay)"
GVariant *git_record_of_repository(struct repository *repo, GBytes *config);
GVariant *git_record_of_unit(const struct git_work *work, const char *path, bool is_raw);

/* The records of the git directory at PATH that the request takes back, the newest first. */
GPtrArray *git_records_at(const struct git_work *work, const char *path);
char *git_record_path(const char *workspace, GVariant *record);
GBytes *git_record_bytes(GVariant *stored);
GPtrArray *git_record_lines(GVariant *stored);
bool git_record_has(GVariant *record, const char *flag);

/* Whether nothing but RECORDS has changed the refs at PATH, and the image goes back past them all.
 */
bool git_records_explain(const struct git_work *work, GPtrArray *records, const char *path);

/* Every ref of the git directory at PATH in a tree. One that is malformed has its text as its
 * value. SEER, unless NULL, notes each file before it is read.
 */
GTree *ref_scan(const struct image *image, const char *path, GStringChunk *strings,
                struct gitdir *observer);

/* unit.c: a repository that is made, deleted or replaced whole, or whose format is not known. */
bool git_unit_is_unsupported(const struct git_work *work, const char *path,
                             const char *destination);

/* Whether a file at or below PATH, in the git directory TOP, is not as the transaction saw it. */
bool git_unit_changed_outside(const struct git_work *work, const char *top, const char *path,
                              bool only_state);

enum unit_change {
    UNIT_MADE,
    UNIT_DELETED,
    UNIT_CHANGED,
    UNIT_GONE, /* from the workspace */
};

/* These two return whether it lands. If not, it has left the image. */
bool git_unit_check(struct git_work *work, const char *path, enum unit_change change);
int git_unit_check_unsupported(struct git_work *work, struct gitdir *dir);
void git_unit_preserve_work_trees(
    struct git_work *work); /* that the job removed, and that were used outside */
void git_unit_record(struct git_work *work, const char *path, bool is_raw);
int git_unit_land(struct git_work *work, struct gitdir *dir);

/* head.c. COMMON, unless NULL, gets the directory that its repository has. Each may be NULL. */
char *head_own_directory(struct base *base, const char *work_tree, char **common);
char *head_named_work_tree(const struct image *image, const char *own);
char *head_work_tree(const struct git_work *work, const char *own); /* or NULL */

/* The value of the workspace's HEAD, a newline, and the id that it leads to; or NULL. */
char *head_describe(struct base *base);
