/*
 * Serving a transaction: on a mount point, or as the root of a job. While it is served, other
 * commands reach it through a control socket. Errors are described.
 */
#pragma once

#include <poll.h>

#include "ux/audit.h"
#include "ux/scope.h"
#include "ux/workspace.h"

struct ux_server;

/* Paths are canonical. Lists end with NULL. */
struct ux_server_options {
    const char *name; /* to begin or resume; NULL begins one with a made-up name */
    bool must_be_new;
    GVariant *policy_source; /* joins any that the transaction has. For a mount it may be NULL */

    /* For a mount, which shows the workspace: */
    const char *mountpoint, *mount_options;

    /* For a job, which sees the host: */
    const char *command;
    const char *const *masked;  /* directories that start out empty */
    const char *const *exposed; /* shown even within those. Both kinds cannot be moved */
    struct ux_outside outside;  /* these two join what the transaction has */
    char *const *scratch;       /* where its variables say that writes hold nothing */
    char *const *allowed, *const *variables,
                              *const *passed; /* to be remembered, should it be interrupted */
    struct ux_needs needs;                    /* but for its scratch, which the transaction has */
    struct ux_requirements requirements;
    uint64_t most_staged; /* bytes, or 0 for no limit */
    const char *alias;    /* a further path that leads to the workspace */
    char *const *secrets; /* NAME=VALUE: a commit that has one of these values waits */
    /* Unless NULL: run on a copy of NAME as this commit would leave it. It can only be dropped. */
    const struct ux_commit_options *trial;
};

/* Claims the transaction. A mount is served from here on; for a job, no thread is started yet. */
int ux_server_open(struct ux_workspace *workspace, const struct ux_server_options *options,
                   struct ux_server **ret);

/* In place of that, for a mount: shows the transaction as it goes on, read-only, and claims
 * nothing. */
int ux_server_follow(struct ux_workspace *workspace, const struct ux_server_options *given,
                     struct ux_server **ret);

const char *ux_server_name(const struct ux_server *server);
uint64_t ux_server_requests(const struct ux_server *server);

/* The policy is the view's to use from the time that it is served. */
const struct ux_policy *ux_server_policy(const struct ux_server *server);
struct ux_audit_writer *ux_server_audit(const struct ux_server *server);

/* ux_policy_on_name(), while it is served. */
struct ux_ruling ux_server_judge_name(struct ux_server *server, enum ux_action action,
                                      const char *name);

/* If git cannot work in the mount, a sentence with the cause and the remedy. Otherwise NULL. */
char *ux_server_explain_git(const struct ux_server *server);

/* The transaction's annex, which is the first that it was served with; or NULL. */
const char *ux_server_gitdir(const struct ux_server *server);
char *const *ux_server_extras(const struct ux_server *server); /* of this run and earlier ones */

/* Whether an earlier run changed the scratch at or below PATH. */
bool ux_server_has_staged(struct ux_server *server, const char *path);

/* Serves a job's mount, taking its /dev/fuse descriptor. */
int ux_server_attach(struct ux_server *server, int fd, bool single_id);

/* Takes the job's /proc. */
void ux_server_see_processes(struct ux_server *server, int directory);

/* A rename removes one name and changes another. */
enum ux_touch {
    UX_TOUCH_MADE,
    UX_TOUCH_CHANGED,
    UX_TOUCH_REMOVED,
};

/*
 * From now on, shows OBSERVE each change that the job makes, while the THREAD that makes it still
 * waits. That is an id in the job's namespace. OBSERVE runs on other threads, one at a time, and
 * must not use the view. NULL ends this.
 */
typedef void ux_change_observer(void *context, pid_t thread, const char *path, enum ux_touch touch);
void ux_server_observe(struct ux_server *server, ux_change_observer *observe, void *context);

/* The first of PATHS that is no mere by-product of a tool, such as a build's output; or NULL. */
const char *ux_server_find_work(const struct ux_server *server, GPtrArray *paths);

/* Holds the commit until a person approves it, or what this run does from here is dropped. */
int ux_server_hold_unfinished(struct ux_server *server, const char *path, const char *reason);

/* Who gets the answers that other commands bring, during ux_server_wait().
 * Its errors are theirs. */
typedef int ux_answer_taker(void *context, const struct ux_answer *answer, char **answered);
void ux_server_take_answers(struct ux_server *server, ux_answer_taker *take, void *context);

/*
 * Answers other commands until one of FDS has an event, or a mount is unmounted, or MILLISECONDS
 * have passed. The arguments are those of poll(2).
 */
int ux_server_wait(struct ux_server *server, struct pollfd *fds, size_t count, int milliseconds);

/* Writes all that is staged so far. If it cannot, the next batch reports that. */
void ux_server_checkpoint(struct ux_server *server);

/* Returns once the job can see all that has changed on the host so far. */
void ux_server_catch_up(struct ux_server *server);

/* The transaction's errands. Adding one is durable. An install is taken out if it
 * was never made. */
GPtrArray *ux_server_host_actions(const struct ux_server *server);
const char *ux_server_agent(const struct ux_server *server); /* may be empty */
int ux_server_add_host_action(struct ux_server *server, const struct ux_host_action *action);
int ux_server_remove_install(struct ux_server *server, const char *ticket);

/* Stops serving, and writes what is only in memory. After -ENOSPC it may be called again. */
int ux_server_save(struct ux_server *server);

/* The same for the last time, and unmounts. The calls below come after this one. */
int ux_server_stop(struct ux_server *server);

int ux_server_changes(struct ux_server *server, struct ux_changes **ret);

/* As ux_transaction_settle(). */
int ux_server_settle(struct ux_server *server, const struct ux_commit_options *options,
                     struct ux_settled *ret);

/* Whether a commit would do anything: change the workspace, if only a time, or keep an errand. */
bool ux_server_has_work(const struct ux_server *server);

/* Whether this run did anything that was denied. */
bool ux_server_is_violated(const struct ux_server *server);

/* What the user is about to be told. If it WAITS whatever the reasons, it has a digest all the
 * same. */
int ux_server_review(struct ux_server *server, bool waits, struct ux_review *ret);

/* Saves what persists for later jobs, unless the transaction is refused. If it IS_HELD for
 * approval, that is only what its policy says to keep. A commit does it by itself. */
int ux_server_save_persistent(struct ux_server *server, bool is_held);

struct ux_missed ux_server_take_missed(struct ux_server *server);

/* Whether one of its profiles is an agent's. */
bool ux_server_has_agent(const struct ux_server *server);

/* Whether the limit on what is staged refused anything. */
bool ux_server_met_limit(const struct ux_server *server);

/* Whether the transaction was there before this run. */
bool ux_server_is_resumed(const struct ux_server *server);

/* The ways for a run to end. A commit that fails or is stopped is followed by another. */
int ux_server_commit(struct ux_server *server, const struct ux_commit_options *options,
                     const struct ux_postcommit_plan *after_commit,
                     struct ux_commit_result *result);
int ux_server_keep(struct ux_server *server, bool interrupted);

/* Earlier runs' work stays. This run's goes to the trash with CAUSE, and *DROPPED is its id there
 * or 0; with no CAUSE it is destroyed. */
int ux_server_drop_run(struct ux_server *server, const char *cause, uint64_t *dropped);

void ux_server_close(struct ux_server *server);
DEFINE_OWNED(ux_server, ux_server_close)
