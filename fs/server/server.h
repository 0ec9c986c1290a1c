/* A served transaction. ux/server.h says which thread may use it. Errors are described. */
#pragma once

#include "fuse/session.h"
#include "ux/server.h"
#include "workspace/workspace.h"

/* The version of a job's stage that a follower shows. */
struct follower_position {
    uint64_t stage, base, version;
};

enum server_mode {
    SERVER_JOB,       /* serves a transaction as the root of a job */
    SERVER_TRIAL,     /* the same for a copy of a transaction, which can only be dropped */
    SERVER_MOUNT,     /* serves a transaction on a mount point */
    SERVER_FOLLOWING, /* shows a running job's transaction on a mount point, read-only */
    SERVER_PAST,      /* shows a revision on a mount point, read-only */
};

/*
 * Lock order: the store's lock, then the view's. For a view that has sources the order is the
 * reverse, since such a view may hold its lock while it waits for a remote.
 */
struct ux_server {
    enum server_mode mode;
    struct store *store;
    struct txn *txn;
    struct view *view;
    struct base *base; /* the view's */
    bool has_failed;   /* the view could not follow its stage, and takes no more changes */
    struct session *session;
    struct reading *original; /* what a trial is a copy of, or NULL */
    struct source_tree *past; /* the revision that is mounted, or NULL */

    struct ux_loop *loop;
    struct ux_rpc_service *control; /* NULL for a copy, and once the server has stopped */
    struct ux_loop_source unmounted;
    struct ux_loop_source refresh; /* a follower's timer */
    GPtrArray *guests;             /* the sessions of a job's view on the host, or NULL */
    uint64_t next_revision;        /* the first that a job's agent has not been told of, or 0 */
    struct ux_needs needs;         /* of a job */
    GPtrArray
        *old_policies; /* that a wider one has replaced, and that others still borrow; or NULL */

    struct follower_position seen;
    struct savepoint start; /* where the transaction was before this run */
    struct record *before;  /* its record before this run; NULL for a copy */

    /* These are taken from the view and the session when they are stopped. */
    uint64_t requests;
    struct ux_missed missed;
    bool has_work; /* something is staged that a commit would apply */
    bool met_limit;
};

/* Whether the server has a stage of its own, which cannot be committed. */
static inline bool server_is_copy(const struct ux_server *server)
{
    return server->mode != SERVER_JOB && server->mode != SERVER_MOUNT;
}

static inline bool server_has_mountpoint(const struct ux_server *server)
{
    return server->mode != SERVER_JOB && server->mode != SERVER_TRIAL;
}

int server_check_mountpoint(const struct store *store, const char *mountpoint);

/* Checks the options, and makes a server that has no transaction yet. */
int server_new(struct ux_workspace *workspace, enum server_mode mode,
               const struct ux_server_options *options, struct ux_server **ret);

/* Opens the view of the server's transaction, and mounts it if there is a mount point. */
int server_open_view(struct ux_server *server, const struct ux_server_options *options);

/* JOB is NULL for a mount, whose own mount point is masked in case it is inside the workspace. */
int server_open_base(const struct txn *txn, const struct ux_server_options *job, struct base **ret);

/*
 * Makes the transaction of a read-only mount. It has a copy of the stage of JOB, and no policy. If
 * JOB is NULL, its stage is empty.
 */
int server_copy_stage(struct store *store, const char *name, const char *mountpoint,
                      const struct txn *job, struct txn **ret);

/* Opens the control socket. Its clients are answered while the loop runs. */
int server_listen(struct ux_server *server);

/* Seals a generation, and pins it. The caller holds the view's lock. */
int server_seal(struct ux_server *server, uint32_t *ret);

/* The same for a caller that does not hold the lock. Mapped pages are written back first. */
int server_seal_now(struct ux_server *server, uint32_t *ret);

/* Has the kernel write back what programs changed through mappings, while the view still serves. */
void server_flush_mappings(struct ux_server *server);

/* Returns once the kernel has all notices so far, and no announcement keeps a mount busy. */
void server_settle_caches(struct ux_server *server);

/* guests.c: the method by which `uxfs mount --write` has a job's view served on the host. */
int server_on_attach(struct ux_rpc_call *call);

/* Records the workspace's external git directory in the transaction, if that has none yet. */
void server_adopt_gitdir(struct ux_server *server);

/* Finds the git directory that a mount is to show beside the workspace. *RET may be NULL. */
int server_prepare_gitdir(struct ux_server *server, const char *mountpoint, char **ret);

/* Makes the transaction NAME of the savepoint LABEL or, if that is NULL, of the view as it is. */
int server_fork(struct ux_server *server, const char *label, const char *name);

/* What the user can do about a view that has failed. */
const char *server_restart_remedy(const struct ux_server *server);

/* Opens the policy and the audit writer. It alters the record, which the caller then writes. */
int server_attach_policy(struct ux_server *server, const struct ux_server_options *options);

/* Writes the audit record that begins a run. */
int server_begin_audit(struct ux_server *server, const struct ux_server_options *options);

/* Copies the transaction, and makes the copy the one that the server serves. Claims nothing. */
int trial_begin(struct ux_server *server, struct ux_workspace *workspace,
                const struct ux_server_options *options);

/* Removes the copy, of a trial or of any other server that has one. */
int trial_end(struct ux_server *server);

/*
 * editing.c. After each of these the view goes on. *DROPPED gets the id in the trash of what is
 * given up, and CAUSE is as for txn_abort().
 */
int server_commit(struct ux_server *server, const struct ux_commit_options *options,
                  const struct ux_postcommit_plan *after_commit, struct ux_commit_result *result);
int server_update(struct ux_server *server, const struct ux_commit_options *options,
                  struct ux_commit_result *result);
int server_rewind(struct ux_server *server, const char *label, uint64_t *dropped);
int server_abort(struct ux_server *server, const char *cause, uint64_t *dropped);
