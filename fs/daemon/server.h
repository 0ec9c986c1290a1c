/* A served transaction. Private to fs/daemon. */
#pragma once

#include "daemon/workspace.h"
#include "fuse/session.h"
#include "ux/server.h"

/* How far an onlooker has got. */
struct onlooker_mark {
    uint64_t stage, version;
};

/* Lock order: the store's, then the view's; but see turn_over() for a view that has sources. */
struct ux_server {
    struct store *store;
    struct record *record;
    struct stage *stage;
    struct view *view;
    struct session *session;
    struct ux_policy *policy; /* NULL for a mount that has none */
    struct ux_trail *trail;
    struct reading *original; /* what a trial is a copy of, or NULL */
    ux_answer_taker *take_answer;
    void *taker;
    int claim, listener;
    int hold; /* on the snapshot of a revision that is mounted, or -1 */
    GArray *clients;
    int timer; /* an onlooker's, or -1 */
    struct onlooker_mark seen;
    uint64_t requests;
    uint32_t start;           /* the last generation from before this run */
    unsigned earlier_errands; /* how many it had then */
    bool mounted, resumed;
    bool is_unrecorded;   /* a trial, a past revision, or an onlooker */
    bool has_work;        /* once stopped: anything is staged in the workspace */
    bool met_limit;       /* once stopped */
    bool was_interrupted; /* before this run */
};

/* server.c: the first and the last part of ux_server_open(). */
int server_new(struct ux_workspace *workspace, const struct ux_server_options *options,
               struct ux_server **ret);
int server_open_view(struct ux_server *server, const struct ux_server_options *options);

/* savepoint.c */
int savepoint_serve_mark(struct ux_server *server, const char *label);
int savepoint_serve_rewind(struct ux_server *server, const char *label);

/* govern.c. The first alters the record, for the caller to write; the second needs the view. */
int govern(struct ux_server *server, const struct ux_server_options *options);
int govern_begin(struct ux_server *server, const struct ux_server_options *options);
struct claimed server_claimed(const struct ux_server *server);

/* trial.c: in place of claiming a transaction, and of ending its run. */
int trial_begin(struct ux_server *server, struct ux_workspace *workspace, const char *name);
int trial_end(struct ux_server *server);
int trial_new_stage(struct ux_server *server, const char *snapshot); /* under the store's lock */
char *trial_snapshot_of(const struct record *original);              /* as a copy's record has it */

/* onlooker.c */
void onlooker_refresh(struct ux_server *server);

/* requests.c */
GArray *requests_clients_new(void);

/* The mount's own mount point is masked, in case it is inside the workspace. */
int server_open_base(struct ux_server *server, const struct record *record,
                     const struct ux_server_options *job, struct base **ret);

/* Has the kernel write back what programs changed through mappings, while the view still serves. */
void server_flush_mappings(struct ux_server *server);
