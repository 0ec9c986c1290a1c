/*
 * Serving a transaction, on a mount point or as the root of a job. While it is served, other
 * commands reach it through a control socket.
 *
 * One thread uses a server at a time. While the server's loop runs, that is the loop's worker;
 * before and after, it is the thread that opened the server. Errors are described.
 */
#pragma once

#include "ux/audit.h"
#include "ux/loop.h"
#include "ux/rpc.h"
#include "ux/scope.h"
#include "ux/workspace.h"

struct ux_server;

/* Paths are canonical. Lists end with NULL. */
struct ux_server_options {
    const char *name; /* to begin or resume; NULL begins one with a made-up name */
    bool must_be_new;
    GVariant *policy_source; /* is added to any that the transaction has. May be NULL for a mount */

    /* For a mount, which shows the workspace: */
    const char *mountpoint, *mount_options;

    /* For a job, which sees the host: */
    const char *command;
    const char *const *masked;  /* directories that start out empty */
    const char *const *exposed; /* shown even within those. A job can move neither kind */
    struct ux_outside outside;  /* this and `scratch` add to what the transaction has */
    char *const *scratch;       /* where, by its variables, a write does not hold the commit */
    /* These three are recorded, so that an interrupted run can be resumed with them. */
    char *const *allowed, *const *variables, *const *passed;
    struct ux_needs needs; /* its `scratch` is ignored: the transaction has that */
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

/* Opens a follower: a read-only mount of a transaction whose job is running. It claims nothing. */
int ux_server_follow(struct ux_workspace *workspace, const struct ux_server_options *given,
                     struct ux_server **ret);

/*
 * Lends the server's event loop. Other commands are answered only while the caller runs it. It
 * exits by itself when a mount is unmounted.
 */
struct ux_loop *ux_server_loop(const struct ux_server *server);

const char *ux_server_name(const struct ux_server *server);

/* The number of FUSE requests so far. */
uint64_t ux_server_requests(const struct ux_server *server);

const struct ux_policy *ux_server_policy(const struct ux_server *server);
struct ux_audit *ux_server_audit(const struct ux_server *server);

/* If git cannot work in the mount, a sentence with the cause and the remedy. Otherwise NULL. */
char *ux_server_explain_git(const struct ux_server *server);

/* The transaction's external git directory, which is the first that it was served with; or NULL. */
const char *ux_server_gitdir(const struct ux_server *server);
char *const *ux_server_extras(const struct ux_server *server); /* of this run and earlier ones */

/* Whether an earlier run changed the scratch at or below PATH. */
bool ux_server_has_staged(struct ux_server *server, const char *path);

/* Serves a job's mount, taking its /dev/fuse descriptor. */
int ux_server_attach(struct ux_server *server, int fd, bool single_id);

/*
 * Takes two descriptors from the job's init: its /proc, in which the view looks up who sends a
 * request, and the socket on which it serves as the helper of ux/announce.h.
 */
void ux_server_join_init(struct ux_server *server, int directory, int announcer);

/* A rename removes one name and changes another. */
enum ux_touch {
    UX_TOUCH_MADE,
    UX_TOUCH_CHANGED,
    UX_TOUCH_REMOVED,
};

/*
 * From now on, calls OBSERVE for each change that the job makes, while the THREAD that makes it
 * still waits. THREAD is an id in the job's namespace. OBSERVE runs on the FUSE threads, one at a
 * time, and must not use the view. NULL ends the observing.
 */
typedef void ux_change_observer(void *context, pid_t thread, const char *path, enum ux_touch touch);
void ux_server_observe(struct ux_server *server, ux_change_observer *observe, void *context);

/* The first of PATHS that is no mere by-product of a tool, such as a build's output; or NULL. */
const char *ux_server_find_work(const struct ux_server *server, GPtrArray *paths);

/*
 * Holds the commit until a person approves it, or until the changes since the latest savepoint or
 * the start of this run are dropped.
 */
int ux_server_hold_unfinished(struct ux_server *server, const char *path, const char *reason);

/* Adds a job's own METHODS to the control socket, or with NULL removes them. The loop is not
 * running. */
void ux_server_add_methods(struct ux_server *server, const struct ux_rpc_method *methods,
                           void *context);

/* Writes to the audit log that the person BY lets the job do more. */
int ux_server_record_allowance(struct ux_server *server, const char *action, const char *target,
                               const char *by);

/*
 * Once the job may connect to DESTINATION: remembers that, and clears the violations and holds that
 * its RULES cover. It adds the policy's refusals to RULES.
 */
int ux_server_note_connect(struct ux_server *server, const char *destination, GPtrArray *rules);

/* Shows the job the canonical PATH from now on, as --read does, and records that. */
int ux_server_allow_read(struct ux_server *server, const char *path, const char *by);

/* Notes for the audit log and for history that `uxfs exec` has started COMMAND. */
void ux_server_note_joined(struct ux_server *server, const char *directory, const char *command);

/* Adds to the `secrets` of the options. */
int ux_server_add_secrets(struct ux_server *server, char *const *secrets);

/* Returns a descriptor that appends to the file for a detached job's output, and gives its path. */
int ux_server_open_output(const struct ux_server *server, char **path);

/*
 * For the job itself: adds to OBJECT its `changes`, or those at exactly PATHS, each perhaps with
 * its `patch`. What the job may not read is left out.
 */
int ux_server_describe_changes(struct ux_server *server, bool has_patches, const char *const *paths,
                               json_t *object);

/* What the job was lately refused, for it to read: those after the first *SEEN, which then counts
 * all. */
json_t *ux_server_list_refusals(const struct ux_server *server, uint64_t *seen);

/*
 * For the job itself: adds to OBJECT the `violations`, `holds` and `conflicts` that would stop a
 * commit. This is quick, and does not look into the directories of builds and packages.
 */
int ux_server_describe_obstacles(struct ux_server *server, json_t *object);

/* These mark the start of an agent's turn with a savepoint, and its end. Not for a trial. */
int ux_server_begin_turn(struct ux_server *server, const char *prompt);
void ux_server_end_turn(struct ux_server *server);

/*
 * An array of sentences about what the user has done to the agent's work since it was last told.
 * SESSION is the id of its conversation, or empty.
 */
json_t *ux_server_take_news(struct ux_server *server, const char *session);

/* Whether the transaction has the profile of that coding agent. */
bool ux_server_has_profile_of(const struct ux_server *server, const char *agent);

/*
 * Before the job starts: shows it a file with TEXT at PATH, beside the host's files in that
 * directory. Nothing is staged, and the host does not change.
 */
int ux_server_show_system_file(struct ux_server *server, const char *path, const char *text);

/* Records the view as it is now under LABEL. One that IS_JOBS cannot replace the user's. */
int ux_server_add_savepoint(struct ux_server *server, const char *label, bool is_jobs);

/* Writes all that is staged so far. If it cannot, the next batch reports that. */
void ux_server_checkpoint(struct ux_server *server);

/* Returns once the job can see all that has changed on the host so far. */
void ux_server_catch_up(struct ux_server *server);

/* Lends the list of the transaction's host actions. */
GPtrArray *ux_server_host_actions(const struct ux_server *server);

/* The agent whose rules the transaction has. It may be empty. */
const char *ux_server_agent(const struct ux_server *server);

/* Records a host action, durably. */
int ux_server_add_host_action(struct ux_server *server, const struct ux_host_action *action);

/* Forgets an install that was never made. */
int ux_server_remove_install(struct ux_server *server, const char *ticket);

/* Stops serving, and writes what is only in memory. After -ENOSPC it may be called again. */
int ux_server_save(struct ux_server *server);

/* Saves for the last time, and unmounts. The functions below may be called only after this one. */
int ux_server_stop(struct ux_server *server);

int ux_server_changes(struct ux_server *server, struct ux_changes **ret);

/* As ux_transaction_settle(). */
int ux_server_settle(struct ux_server *server, const struct ux_commit_options *options,
                     struct ux_settled *ret);

/*
 * Whether a commit would do anything: change the workspace, if only a timestamp, or record a host
 * action.
 */
bool ux_server_has_work(const struct ux_server *server);

/* Whether this run did anything that was denied. */
bool ux_server_is_violated(const struct ux_server *server);

/*
 * Works out the review to show the user. If the transaction WAITS for approval whatever the
 * reasons, the review has a digest even when it has no objection.
 */
int ux_server_review(struct ux_server *server, bool waits, struct ux_review *ret);

/*
 * Saves the persistent state for later jobs, unless the transaction is refused. If the transaction
 * IS_HELD for approval, only the policy's `keep` paths are saved. A commit does this by itself.
 */
int ux_server_save_persistent(struct ux_server *server, bool is_held);

/* What the job looked for and was not shown. The caller clears it. */
struct ux_missed ux_server_take_missed(struct ux_server *server);

/* Whether one of the transaction's profiles is an agent's. */
bool ux_server_has_agent(const struct ux_server *server);

/* Whether the limit on what is staged refused anything. */
bool ux_server_met_limit(const struct ux_server *server);

/* Whether the transaction was there before this run. */
bool ux_server_is_resumed(const struct ux_server *server);

/*
 * A run ends by one of the next three calls. After a commit that fails or is stopped, another must
 * follow.
 */
int ux_server_commit(struct ux_server *server, const struct ux_commit_options *options,
                     const struct ux_postcommit_plan *after_commit,
                     struct ux_commit_result *result);
int ux_server_keep(struct ux_server *server, bool interrupted);

/*
 * Drops this run's changes, and leaves those of earlier runs. They go to the trash with CAUSE, and
 * *DROPPED gets their id there, or 0. With no CAUSE they are destroyed.
 */
int ux_server_drop_run(struct ux_server *server, const char *cause, uint64_t *dropped);

void ux_server_close(struct ux_server *server);
DEFINE_OWNED(ux_server, ux_server_close)

/* A writable mount of the view of a job that is running, which the job's own server serves. */
struct ux_guest;

/* Of OPTIONS, only the name, the mount point and the mount options count. */
int ux_guest_open(struct ux_workspace *workspace, const struct ux_server_options *options,
                  struct ux_guest **ret);

/* Returns once the view is unmounted, the job has ended, or SIGNALS is readable. */
void ux_guest_run(struct ux_guest *guest, int signals);

void ux_guest_close(struct ux_guest *guest); /* and unmounts, if need be */
DEFINE_OWNED(ux_guest, ux_guest_close)
