/*
 * Serving a transaction: on a mount point, or as the root of a job. While it is served, other
 * commands reach it through a control socket. Errors are described.
 */
#pragma once

#include <poll.h>

#include "ux/scope.h"
#include "ux/workspace.h"

struct ux_server;

/* Paths are canonical. Lists end with NULL. */
struct ux_server_options {
    const char *name; /* to begin or resume; NULL begins one with a made-up name */
    bool must_be_new;

    /* For a mount, which shows the workspace: */
    const char *mountpoint, *mount_options;

    /* For a job, which sees the host: */
    const char *command;
    const char *const *masked;  /* directories that start out empty */
    const char *const *exposed; /* shown even within those. Both kinds cannot be moved */
    const char *annex;    /* a directory outside the workspace that commits with it, or NULL */
    uint64_t most_staged; /* bytes, or 0 for no limit */
    const char *alias;    /* a further path that leads to the workspace */
};

/* Claims the transaction. A mount is served from here on; for a job, no thread is started yet. */
int ux_server_open(struct ux_workspace *workspace, const struct ux_server_options *options,
                   struct ux_server **ret);
const char *ux_server_name(const struct ux_server *server);
uint64_t ux_server_requests(const struct ux_server *server);

/* The transaction's annex, which is the one that it was begun with; or NULL. */
const char *ux_server_annex(const struct ux_server *server);

/* Whether an earlier run changed the scratch at or below PATH. */
bool ux_server_has_staged(struct ux_server *server, const char *path);

/* Serves a job's mount, taking its /dev/fuse descriptor. */
int ux_server_attach(struct ux_server *server, int fd, bool single_id);

/*
 * Answers other commands until one of FDS has an event, or a mount is unmounted, or MILLISECONDS
 * have passed with nothing to do. The arguments are those of poll(2).
 */
int ux_server_wait(struct ux_server *server, struct pollfd *fds, size_t count, int milliseconds);

/* Stops serving, unmounts, and seals the stage. The calls below come after this one. */
int ux_server_stop(struct ux_server *server);

int ux_server_changes(struct ux_server *server, struct ux_changes **ret);

/* Whether the limit on what is staged refused anything. */
bool ux_server_met_limit(const struct ux_server *server);

/* Whether the transaction was there before this run. */
bool ux_server_is_resumed(const struct ux_server *server);

/* The directories that the scratch has changes in, leaving out those within another. */
int ux_server_scratch_places(struct ux_server *server, GPtrArray **ret);

/* The ways for a run to end. A commit that fails or has conflicts is followed by another. */
int ux_server_commit(struct ux_server *server, const struct ux_commit_options *options,
                     struct ux_commit_result *result);
int ux_server_keep(struct ux_server *server, bool interrupted);
int ux_server_drop_run(struct ux_server *server); /* earlier runs' work stays */

void ux_server_close(struct ux_server *server);
DEFINE_OWNED(ux_server, ux_server_close)
