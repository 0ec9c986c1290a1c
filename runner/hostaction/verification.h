/* Running the command of --verify on the host. */
#pragma once

/* Our variables as ux_postcommit_plan has them: of one that may be a secret, only the name. For
 * g_free(). */
char *verification_save_variables(void);

/* Lists those that were SAVED by name and that this process lacks, for g_free(); or NULL. */
char *verification_find_missing(const char *saved);

/*
 * Runs COMMAND in DIRECTORY with the variables that were SAVED, and our values where they have
 * none. Returns its status, or -EINTR, not described, if this process was told to end: that is no
 * verdict. The signals that a commit holds must be blocked.
 */
int verification_run(const char *command, const char *directory, const char *saved, int output);

/* SIGTERM or SIGHUP if it waits for this process, which does not ignore it; or 0. */
int verification_pending_signal(void);
