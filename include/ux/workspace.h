/*
 * Workspaces and their transactions, whether or not another process is serving them.
 *
 * Opening a workspace first recovers from any crash: it rolls back an unfinished commit and clears
 * dead mounts, and reports what it did through ux_notify(). A process opens a workspace only once
 * and uses it from one thread at a time. An open workspace does not survive fork(). These functions
 * take the store's lock themselves. Errors are described.
 */
#pragma once

#include "ux/change.h"
#include "ux/commit.h"
#include "ux/host_action.h"
#include "ux/json.h"
#include "ux/scope.h"

struct ux_workspace;

/* Opens the workspace that is exactly DIRECTORY, and makes its store if it has none. */
int ux_workspace_open(const char *directory, struct ux_workspace **ret);

/*
 * Checks a directory that a user named as a job's workspace or, if IS_EXTRA, as an extra directory.
 * Gives its canonical path.
 */
int ux_workspace_check_directory(const char *given, bool is_extra, char **ret);

/*
 * Opens the nearest workspace that contains DIRECTORY, or the workspace of the view that DIRECTORY
 * is in. Fails with UX_NO_WORKSPACE if there is none.
 */
int ux_workspace_find(const char *directory, struct ux_workspace **ret);

/* Gives the path of that workspace's store, without opening or recovering the store. */
int ux_workspace_locate(const char *directory, char **ret);

/* The paths of this user's stores. */
GPtrArray *ux_workspace_stores(void);

/* Opens the workspace of the store at that path, even if the workspace's directory is gone. */
int ux_workspace_open_store(const char *store, struct ux_workspace **ret);

void ux_workspace_close(struct ux_workspace *workspace);
DEFINE_OWNED(ux_workspace, ux_workspace_close)

const char *ux_workspace_path(const struct ux_workspace *workspace);
const char *ux_workspace_store(const struct ux_workspace *workspace);

/*
 * Turns a path that a user gave, perhaps from inside a view, into a canonical path. Fails if the
 * path is outside the workspace, its external git directory and its extra directories.
 */
int ux_workspace_resolve(const struct ux_workspace *workspace, const char *given, char **ret);

/*
 * The nearest workspace or git work tree that contains the canonical DIRECTORY, or else DIRECTORY.
 * It skips HOME, the directories above HOME, and shared directories such as /tmp.
 */
char *ux_workspace_around(const char *directory);

/* The external git directory that commits with the canonical WORKSPACE, or NULL. */
char *ux_workspace_gitdir(const char *workspace);

/*
 * The paths outside the canonical DIRECTORY that git must read to work in it, whether or not they
 * commit: the enclosing work tree, the git directories, and their alternate object directories.
 * Free the list with g_strfreev().
 */
char **ux_workspace_git_places(const char *directory);

/* What ux_workspace_init() found or did: not Btrfs, already a subvolume, or made one. */
enum ux_init {
    UX_INIT_LIVE,
    UX_INIT_SUBVOLUME,
    UX_INIT_CONVERTED
};

/* Creates DIRECTORY if need be, and on Btrfs makes it a subvolume. Returns enum ux_init. */
int ux_workspace_init(const char *directory, struct ux_workspace **ret);

/*
 * What a transaction's runs require of its commit, whichever command makes that commit. A string
 * that was not given is empty or NULL.
 */
struct ux_requirements {
    char *check, *verify, *message;
    bool review;
    char *directory; /* where the check runs */
    /* NAME=VALUE for each variable that the run inherited because it is not a secret. */
    char **settings;
};

/* What has become of an agent's turn. The values are stored on disk. */
enum ux_turn {
    UX_NO_TURN,
    UX_TURN_RUNNING, /* or it was interrupted, which an agent does not report */
    UX_TURN_ENDED,
    UX_TURN_ACCEPTED,
    UX_TURN_TAKEN_BACK,
    UX_TURN_STATES
};

/* The word for each state in JSON. UX_NO_TURN has NULL. */
extern const char *const ux_turn_names[];

struct ux_savepoint {
    const char *label;
    int64_t time;       /* seconds since the epoch, or 0 if it is not known */
    enum ux_turn turn;  /* of the turn that starts here */
    const char *prompt; /* of that turn, or NULL */
};

/* A description of a transaction, or of an entry of the trash. Its fields are read-only. */
struct ux_transaction {
    char *name;
    const char *state;    /* open, mounted, running, interrupted, refused, waiting or dropped */
    int64_t begun;        /* seconds since the epoch */
    uint64_t serial;      /* a later transaction of the same name has another */
    bool was_interrupted; /* even if `state` is something else, such as refused */
    bool has_failed_check;
    const char *held; /* "refused" or "waiting" if it is, whatever its state; otherwise NULL */
    bool was_shown;   /* its user has been shown changes to approve */
    char *parent;     /* the transaction that it is a fork of, or empty */
    bool frozen;      /* its base is a snapshot */
    char *why_live, *mountpoint, *command, *agent; /* empty where they do not apply */
    GArray *savepoints;                            /* of struct ux_savepoint, oldest first */
    GPtrArray *host_actions;
    uint64_t bytes;              /* the size of its stage, without any snapshot */
    char **extras;               /* the directories that commit with the workspace */
    char **allowed, **variables; /* its last run's --allow-net rules, and --env names */
    char **passed;  /* the names of the variables that its last run had without --env */
    char **secrets; /* the fingerprints of its secret variables, by which they are masked */
    struct ux_requirements requirements;
    struct {
        uint64_t id;           /* 0 unless it is an entry of the trash */
        int64_t time, expires; /* seconds since the epoch */
        char *cause;
        bool is_scratch; /* the entry has only writes outside the workspace */
    } trash;
};

void ux_transaction_free(struct ux_transaction *transaction);
DEFINE_OWNED(ux_transaction, ux_transaction_free)

/*
 * Fills in whichever of *CHECK, *VERIFY and *MESSAGE are NULL from TRANSACTION's requirements, and
 * reports each command so taken through ux_notify(). The strings are borrowed from TRANSACTION.
 * CHECK itself may be NULL. Returns whether *CHECK was filled in.
 */
bool ux_transaction_take_requirements(const struct ux_transaction *transaction, const char **check,
                                      const char **verify, const char **message);

/*
 * As ux_mask(), but also masks the secrets of the transaction's runs. A command that is stored to
 * be run later is stored unmasked, so show it through this.
 */
char *ux_transaction_mask(const struct ux_transaction *transaction, const char *text);

/* Fails unless NAME is a valid name for a transaction. */
int ux_transaction_check_name(const char *name);

/* Lists all transactions as struct ux_transaction, sorted by name. */
int ux_transaction_list(struct ux_workspace *workspace, GPtrArray **ret);

/* Lists the interrupted transactions and the transaction NAME. NAME may be NULL. */
int ux_transaction_list_resumable(struct ux_workspace *workspace, const char *name,
                                  GPtrArray **ret);

/*
 * Describes the transaction NAME. If NAME is NULL, describes the transaction through whose view the
 * workspace was found, or else the workspace's only transaction.
 */
int ux_transaction_choose(struct ux_workspace *workspace, const char *name,
                          struct ux_transaction **ret);

/*
 * Lists the transaction's changes to the workspace, or its SCRATCH. The list does not change
 * afterwards, even if the transaction's job or mount goes on writing.
 */
int ux_transaction_changes(struct ux_workspace *workspace, const char *name, bool scratch,
                           struct ux_changes **ret);

/*
 * Finds the violations and holds in CHANGES, which must be a workspace list from
 * ux_transaction_changes() to which no renames have been added yet. Pass IS_SHOWN if the user sees
 * the list in full: their next approval then applies to exactly these changes.
 */
int ux_transaction_review(struct ux_workspace *workspace, struct ux_changes *changes, bool is_shown,
                          struct ux_review *ret);

/* Gives the digest of such a list. */
int ux_changes_digest(struct ux_changes *changes, char ret[UX_DIGEST_SIZE]);

/* Records a check's exit STATUS. A failure refuses the transaction until a later check passes. */
int ux_transaction_note_check(struct ux_workspace *workspace, const char *name, int status);

/* The answer to a question that a running job is waiting on. */
struct ux_answer {
    bool yes;
    const char *by;
    const char *destination; /* NULL if the job has only one question */
};
int ux_transaction_answer(struct ux_workspace *workspace, const char *name,
                          const struct ux_answer *answer, char **answered);

/* These three fail with -ESRCH unless a job is running. The last returns once it has ended. */
int ux_transaction_allow(struct ux_workspace *workspace, const char *name, const char *action,
                         const char *target);
int ux_transaction_publish(struct ux_workspace *workspace, const char *name, const char *port);
int ux_transaction_stop(const char *directory, const char *name);

/*
 * The result of the method `describe`, for the caller to release. NULL if no job is running, or if
 * it does not answer within a second.
 */
json_t *ux_transaction_describe_job(const struct ux_workspace *workspace, const char *name);

/*
 * Returns a connection to the server of NAME, in the workspace that contains DIRECTORY. This is
 * quick, since it neither opens nor locks the store.
 */
int ux_transaction_connect(const char *directory, const char *name);

/* What the user decided about paths outside the workspace. Each list is canonical, or NULL. */
struct ux_outside {
    char *const *extras;   /* directories that commit with the workspace */
    char *const *given_up; /* where writes may be dropped without a question */
};

/* Adds OUTSIDE to the lists of a transaction. One that is served can gain no extra directory. */
int ux_transaction_widen(struct ux_workspace *workspace, const char *name,
                         const struct ux_outside *outside);

/*
 * Works out the tree that a commit with OPTIONS would make now, and returns true. If the commit
 * would have conflicts, returns false and gives a *RET that matches no tree.
 */
int ux_transaction_settle(struct ux_workspace *workspace, const char *name,
                          const struct ux_commit_options *options, struct ux_settled *ret);

/*
 * Gives the RESULT that a commit with OPTIONS would have now, and the changes that it would make.
 * This changes and records nothing. RESULT has the conflicts even if the review objects.
 */
int ux_transaction_preview(struct ux_workspace *workspace, const char *name,
                           const struct ux_commit_options *options, struct ux_commit_result *result,
                           struct ux_changes **ret);

/*
 * A quicker preview, for a list from ux_transaction_changes(): adds to RESULT the conflicts and
 * what would happen in git. It contacts no remote, and returns how many sources it skipped for that
 * reason.
 */
int ux_changes_foresee(struct ux_changes *changes, const struct ux_commit_options *options,
                       struct ux_commit_result *result);

/* Commits the transaction and ends it. It goes on if it is served, or if only a part commits. */
int ux_transaction_commit(struct ux_workspace *workspace, const char *name,
                          const struct ux_commit_options *options,
                          const struct ux_postcommit_plan *after_commit,
                          struct ux_commit_result *result);

/*
 * Takes into the transaction what has changed in the workspace, merging as a commit with `merge`
 * would. Of OPTIONS, only `ours` and `theirs` count. If RESULT has conflicts, nothing has changed.
 */
int ux_transaction_update(struct ux_workspace *workspace, const char *name,
                          const struct ux_commit_options *options, struct ux_commit_result *result);

/* Makes the transaction FORK of NAME as it is now, or as it was at the savepoint LABEL. */
int ux_transaction_fork(struct ux_workspace *workspace, const char *name, const char *label,
                        const char *fork);

struct ux_abort_options {
    const char *rejecter; /* the person who is rejecting an approval, or NULL */
    bool destroys;        /* destroy the changes, and do not put them in the trash */
};

/*
 * Aborts the transaction and ends it. It goes on, empty, if it is served. *DROPPED is the id of
 * the new entry of the trash, or 0.
 */
int ux_transaction_abort(struct ux_workspace *workspace, const char *name,
                         const struct ux_abort_options *options, uint64_t *dropped);

/* Records the transaction's current state under LABEL. An existing LABEL is moved. */
int ux_transaction_savepoint(struct ux_workspace *workspace, const char *name, const char *label);

/*
 * Moves all that was staged since the savepoint to the trash, later savepoints included. *DROPPED
 * is the id of the new entry, or 0.
 */
int ux_transaction_rewind(struct ux_workspace *workspace, const char *name, const char *label,
                          uint64_t *dropped);

/* Lists the trash as struct ux_transaction, newest first. */
int ux_trash_list(struct ux_workspace *workspace, GPtrArray **ret);

/* Lists the changes in one entry of the trash. */
int ux_trash_changes(struct ux_workspace *workspace, uint64_t id, struct ux_changes **ret);

/* Turns an entry back into a transaction, and gives its name. NAME may be NULL. */
int ux_trash_recover(struct ux_workspace *workspace, uint64_t id, const char *name, char **ret);

enum {
    UX_TRASH_DAYS = 7
};

/*
 * The limits that gc applies. Ages are in seconds. SIZE applies separately to the history and to
 * the refused and interrupted transactions.
 */
struct ux_retention {
    uint64_t revisions, age, size;
    uint64_t transactions, transaction_age; /* for refused and interrupted transactions */
    uint64_t trash_age;                     /* ux_retention_set() does not store this */
};
int ux_retention_get(struct ux_workspace *workspace, struct ux_retention *ret);
int ux_retention_set(struct ux_workspace *workspace, const struct ux_retention *limits);

struct ux_gc_result {
    uint64_t first, revisions; /* the first revision removed, and how many were */
    GPtrArray *transactions;   /* names of those moved to the trash, or NULL; the caller frees it */
    uint64_t dropped;          /* entries of the trash that were removed */
    uint64_t bytes;
    bool is_blocked; /* stopped at a revision that a transaction or source may need */
};
int ux_gc(struct ux_workspace *workspace, const struct ux_retention *limits, bool is_dry,
          struct ux_gc_result *result);

struct ux_fsck {
    unsigned transactions, revisions;
    GPtrArray *faults;  /* of struct ux_error */
    GPtrArray *rescued; /* the paths of the files that a rollback had nowhere else to put */
};

/* Opens and recovers the workspace that contains DIRECTORY, and checks all of its store. */
int ux_fsck(const char *directory, struct ux_fsck *ret);

/* Unmounts a view, and returns once all its changes are durable. */
int ux_unmount(const char *mountpoint);

/* If MOUNTPOINT has a view of this user's whose server has died, unmounts it. */
void ux_clear_dead_view(const char *mountpoint);

/* Checks for `uxfs doctor`. */
int ux_check_fuse(void);
bool ux_is_on_btrfs(const char *path);
