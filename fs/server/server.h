/* A served transaction. Private to fs/daemon. */
#pragma once

#include "fuse/session.h"
#include "ux/server.h"
#include "workspace/workspace.h"

/* How far an onlooker has got. */
struct follower_position {
    uint64_t stage, version;
};

enum server_mode {
    SERVER_JOB,       /* serves a transaction as the root of a job */
    SERVER_TRIAL,     /* the same for a copy of a transaction, which can only be dropped */
    SERVER_MOUNT,     /* serves a transaction on a mount point */
    SERVER_FOLLOWING, /* shows a running job's transaction on a mount point, read-only */
    SERVER_PAST,      /* shows a revision on a mount point, read-only */
};

/* Lock order: the store's, then the view's; but see turn_over() for a view that has sources. */
struct ux_server {
    enum server_mode mode;
    struct store *store;
    struct txn *txn;
    struct txn *stranded; /* an old stage that a view which failed could not leave, or NULL */
    struct view *view;
    struct session *session;
    struct reading *original; /* what a trial is a copy of, or NULL */
    ux_answer_taker *take_answer;
    void *taker;
    int listener;
    struct source_tree *past; /* the state that is mounted, or NULL */
    GArray *clients;
    int timer; /* an onlooker's, or -1 */
    struct follower_position seen;
    uint64_t requests;
    struct savepoint start;  /* where the transaction was before this run */
    struct record *before;   /* and its record then. NULL for a copy */
    struct ux_missed missed; /* once stopped */
    bool has_work;           /* once stopped: anything is staged in the workspace */
    bool met_limit;          /* once stopped */
};

/* server.c: the first and the last part of ux_server_open(). */
int server_new(struct ux_workspace *workspace, enum server_mode mode,
               const struct ux_server_options *options, struct ux_server **ret);
int server_open_view(struct ux_server *server, const struct ux_server_options *options);

/* Whether it is a trial, a past revision, or an onlooker. */
static inline bool server_is_copy(const struct ux_server *server)
{
    return server->mode != SERVER_JOB && server->mode != SERVER_MOUNT;
}

static inline bool server_has_mountpoint(const struct ux_server *server)
{
    return server->mode != SERVER_JOB && server->mode != SERVER_TRIAL;
}

/* Seals a generation, and pins it. The caller holds the view's lock. */
int server_seal(struct ux_server *server, uint32_t *ret);

/* annex.c. The first gives the record the workspace's annex, if it has none yet. The second finds
 * the git directory that a mount is to show beside the workspace, or NULL. */
void server_adopt_gitdir(struct ux_server *server);
int server_prepare_gitdir(struct ux_server *server, const char *mountpoint, char **ret);

/* savepoint.c */
int savepoint_serve_mark(struct ux_server *server, const char *label);
int savepoint_serve_rewind(struct ux_server *server, const char *label, uint64_t *dropped);

/* govern.c. The first alters the record, for the caller to write; the second needs the view. */
int server_attach_policy(struct ux_server *server, const struct ux_server_options *options);
int server_begin_audit(struct ux_server *server, const struct ux_server_options *options);

/* trial.c: in place of claiming a transaction, and of ending its run. */
int trial_begin(struct ux_server *server, struct ux_workspace *workspace,
                const struct ux_server_options *options);
int trial_end(struct ux_server *server);

/* rotation.c: commits a mounted view, or with no OPTIONS aborts it, and moves it to a new stage.
 * CAUSE is as for txn_abort(). */
int rotation_run(struct ux_server *server, const struct ux_commit_options *options,
                 const struct ux_postcommit_plan *after_commit, const char *cause,
                 struct ux_commit_result *result);

/* onlooker.c */
void follower_refresh(struct ux_server *server);

/* requests.c */
GArray *server_requests_clients_new(void);
void server_requests_close_clients(struct ux_server *server);

/* The mount's own mount point is masked, in case it is inside the workspace. */
int server_open_base(const struct txn *txn, const struct ux_server_options *job, struct base **ret);

/* Has the kernel write back what programs changed through mappings, while the view still serves. */
void server_flush_mappings(struct ux_server *server);
