/*
 * Workspaces and their transactions, whether or not another process is serving them.
 *
 * Opening a workspace first finishes what a crash left: it rolls back a commit, and clears dead
 * mounts. What the user should know of that goes to ux_notify(). A workspace is for one thread,
 * does not survive fork, and is open once in a process. Errors are described.
 */
#pragma once

#include "ux/change.h"
#include "ux/commit.h"
#include "ux/host_action.h"
#include "ux/scope.h"

struct ux_workspace;

/* The workspace that is exactly DIRECTORY. Makes its store if it has none. */
int ux_workspace_open(const char *directory, struct ux_workspace **ret);

/* The canonical path of a directory that a user GAVE as a job's workspace, or as an extra one. */
int ux_workspace_check_directory(const char *given, bool is_extra, char **ret);

/* The nearest workspace that holds DIRECTORY, which may also be in a view. Or UX_NO_WORKSPACE. */
int ux_workspace_find(const char *directory, struct ux_workspace **ret);

/* The path of its store, which is neither opened nor recovered. */
int ux_workspace_locate(const char *directory, char **ret);

/* The paths of this user's stores, each for ux_workspace_open_store(). */
GPtrArray *ux_workspace_stores(void);
int ux_workspace_open_store(const char *store, struct ux_workspace **ret);

void ux_workspace_close(struct ux_workspace *workspace);
DEFINE_OWNED(ux_workspace, ux_workspace_close)

const char *ux_workspace_path(const struct ux_workspace *workspace);
const char *ux_workspace_store(const struct ux_workspace *workspace);

/* The canonical path in the workspace for one that a user gave, perhaps from inside a view. */
int ux_workspace_resolve(const struct ux_workspace *workspace, const char *given, char **ret);

/*
 * The nearest workspace or git work tree that holds the canonical DIRECTORY, or else DIRECTORY.
 * HOME, what is above it, and shared directories such as /tmp are passed over.
 */
char *ux_workspace_around(const char *directory);

/* What a transaction commits besides the canonical WORKSPACE: its git directory. Or NULL. */
char *ux_workspace_gitdir(const char *workspace);

/*
 * What git reads outside the canonical DIRECTORY to work in it, whether or not that commits: the
 * work tree that holds it, the git directories, and the objects that they borrow. The list ends
 * with NULL.
 */
char **ux_workspace_git_places(const char *directory);

enum ux_init {
    UX_INIT_LIVE,
    UX_INIT_SUBVOLUME,
    UX_INIT_CONVERTED
};

/* Creates DIRECTORY if need be, and on Btrfs makes it a subvolume. Returns enum ux_init. */
int ux_workspace_init(const char *directory, struct ux_workspace **ret);

/* What its runs asked of a transaction's commit, which holds whatever command makes that. A text
 * that was not given is empty or NULL. */
struct ux_requirements {
    char *check, *verify, *message;
    bool review;
    char *directory; /* where the check runs */
    char **settings; /* NAME=VALUE: the variables that reached its run because they are no secret */
};

struct ux_transaction {
    char *name;
    const char *state;    /* open, mounted, running, interrupted, refused, waiting or dropped */
    int64_t begun;        /* seconds since the epoch */
    bool was_interrupted; /* whatever its state says */
    bool has_failed_check;
    bool frozen;                                   /* its base is a snapshot */
    char *why_live, *mountpoint, *command, *agent; /* empty where they do not apply */
    char **savepoints;                             /* their labels, oldest first */
    GPtrArray *host_actions;
    uint64_t bytes; /* that its stage takes up, but for any snapshot */
    char **extras;  /* the directories that commit with the workspace */
    char **allowed,
        **variables; /* its last run's network rules, and the names given to its --env */
    char **passed;   /* the names of the variables that it had without --env */
    char **secrets;  /* the fingerprints of its secret variables, by which they are masked */
    struct ux_requirements requirements;
    struct {
        uint64_t id;           /* 0 unless it is an entry of the trash */
        int64_t time, expires; /* seconds since the epoch */
        char *cause;
        bool is_scratch; /* it has only what was written outside the workspace */
    } trash;
};

void ux_transaction_free(struct ux_transaction *transaction);
DEFINE_OWNED(ux_transaction, ux_transaction_free)

/* Fills in what is NULL of the three from TRANSACTION's terms, and tells ux_notify(). CHECK may be
 * NULL. Returns whether it has filled in that one. */
bool ux_transaction_take_requirements(const struct ux_transaction *transaction, const char **check,
                                      const char **verify, const char **message);

/* ux_mask(), with the secrets of its runs too: a stored command has to stay as it was given. */
char *ux_transaction_mask(const struct ux_transaction *transaction, const char *text);

int ux_transaction_check_name(const char *name);
int ux_transaction_list(struct ux_workspace *workspace, GPtrArray **ret);

/* Those that were interrupted, and NAME, which may be NULL. */
int ux_transaction_list_resumable(struct ux_workspace *workspace, const char *name,
                                  GPtrArray **ret);

/* NAME; if that is NULL, the one whose view the workspace was found by, or else the only one. */
int ux_transaction_choose(struct ux_workspace *workspace, const char *name,
                          struct ux_transaction **ret);

/* The list stays as it is, though the transaction's job or mount goes on. */
int ux_transaction_changes(struct ux_workspace *workspace, const char *name, bool scratch,
                           struct ux_changes **ret);

/*
 * These take a list from there, of the workspace, before renames are added to it. If it IS_SHOWN to
 * the user in full, then it is what they next approve.
 */
int ux_transaction_review(struct ux_workspace *workspace, struct ux_changes *changes, bool is_shown,
                          struct ux_review *ret);
int ux_changes_digest(struct ux_changes *changes, char ret[UX_DIGEST_SIZE]);

/* A check whose STATUS is not 0 refuses the transaction, until another passes. */
int ux_transaction_note_check(struct ux_workspace *workspace, const char *name, int status);

/* To a question that a running job is waiting on. */
struct ux_answer {
    bool yes;
    const char *by;
    const char *destination; /* NULL for the only one */
};
int ux_transaction_answer(struct ux_workspace *workspace, const char *name,
                          const struct ux_answer *answer, char **answered);

/* What the user says of places outside the workspace. Lists of canonical paths, or NULL. */
struct ux_outside {
    char *const *extras;   /* directories that commit with it */
    char *const *given_up; /* where writes may be dropped without a question */
};

/* Adds to those of a transaction that no one is serving. */
int ux_transaction_widen(struct ux_workspace *workspace, const char *name,
                         const struct ux_outside *outside);

/* Works out the tree that a commit with OPTIONS would make now, and returns whether there is one.
 * If it has conflicts instead, *RET is like no tree. */
int ux_transaction_settle(struct ux_workspace *workspace, const char *name,
                          const struct ux_commit_options *options, struct ux_settled *ret);

/*
 * What a commit with OPTIONS would answer now, and the changes that it would make. It changes and
 * records nothing. RESULT has the conflicts even if the review objects.
 */
int ux_transaction_preview(struct ux_workspace *workspace, const char *name,
                           const struct ux_commit_options *options, struct ux_commit_result *result,
                           struct ux_changes **ret);

/*
 * A quicker look, for a list of a transaction's: adds to RESULT the conflicts and git's lines. It
 * asks no remote, and returns how many sources it has passed over for that reason.
 */
int ux_changes_foresee(struct ux_changes *changes, const struct ux_commit_options *options,
                       struct ux_commit_result *result);

/* Each ends the transaction, unless it is mounted, or only a part commits: then it goes on. */
int ux_transaction_commit(struct ux_workspace *workspace, const char *name,
                          const struct ux_commit_options *options,
                          const struct ux_postcommit_plan *after_commit,
                          struct ux_commit_result *result);

struct ux_abort_options {
    const char *rejecter; /* who thereby says no to an approval, or NULL */
    bool destroys;        /* in place of putting its changes in the trash */
};

/* In these, *DROPPED is the id in the trash of what was given up, or 0. */
int ux_transaction_abort(struct ux_workspace *workspace, const char *name,
                         const struct ux_abort_options *options, uint64_t *dropped);

/* A rewind gives up all that was staged since the savepoint, later savepoints too. */
int ux_transaction_savepoint(struct ux_workspace *workspace, const char *name, const char *label);
int ux_transaction_rewind(struct ux_workspace *workspace, const char *name, const char *label,
                          uint64_t *dropped);

/* The trash, newest first, as struct ux_transaction; and what one entry changed. */
int ux_trash_list(struct ux_workspace *workspace, GPtrArray **ret);
int ux_trash_changes(struct ux_workspace *workspace, uint64_t id, struct ux_changes **ret);

/* Makes a transaction of an entry again, and gives its name. NAME may be NULL. */
int ux_trash_recover(struct ux_workspace *workspace, uint64_t id, const char *name, char **ret);

enum {
    UX_TRASH_DAYS = 7
};

/* What gc keeps, at most. Ages are in seconds. SIZE holds for each of the two kinds by itself. */
struct ux_retention {
    uint64_t revisions, age, size;
    uint64_t transactions, transaction_age; /* of those that were refused or interrupted */
    uint64_t trash_age;                     /* which is never saved */
};
int ux_retention_get(struct ux_workspace *workspace, struct ux_retention *ret);
int ux_retention_set(struct ux_workspace *workspace, const struct ux_retention *limits);

struct ux_gc_result {
    uint64_t first, revisions; /* that many were removed, from that one on */
    GPtrArray *transactions;   /* those moved to the trash, or NULL. The caller frees it */
    uint64_t dropped;          /* entries of the trash that were removed */
    uint64_t bytes;
    bool is_held_back; /* an open transaction may need the next revision */
};
int ux_gc(struct ux_workspace *workspace, const struct ux_retention *limits, bool is_dry,
          struct ux_gc_result *result);

struct ux_fsck {
    unsigned transactions, revisions;
    GPtrArray *faults;  /* of struct ux_error */
    GPtrArray *rescued; /* the paths of the files that a rollback had nowhere else to put */
};

/* Checks all that is in the store of the workspace that holds DIRECTORY, and recovers it. */
int ux_fsck(const char *directory, struct ux_fsck *ret);

/* Unmounts a view, and returns once all its changes are durable. */
int ux_unmount(const char *mountpoint);

/* If MOUNTPOINT has a view of this user's whose server has died, unmounts it. */
void ux_clear_dead_view(const char *mountpoint);

/* What doctor asks. */
int ux_check_fuse(void);
bool ux_is_on_btrfs(const char *path);
