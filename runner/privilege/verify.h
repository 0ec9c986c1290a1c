/* Running the command of --verify on the host. */
#pragma once

/* The variables of ours that may be kept on disk for it, as ux_order has them. For g_free(). */
char *verify_save_variables(void);

/*
 * Runs COMMAND in DIRECTORY, with our variables and those that were SAVED, which may be NULL.
 * Returns its status, or -EINTR, not described, if this process was told to end: that is no
 * verdict. The signals that a commit holds must be blocked.
 */
int verify_run(const char *command, const char *directory, const char *saved, int output);

/* SIGTERM or SIGHUP if it waits for this process, which does not ignore it; or 0. */
int verify_pending_end(void);
