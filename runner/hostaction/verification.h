/* Running the command of --verify on the host. */
#pragma once

/*
 * This process's variables, in the form that struct ux_postcommit_plan stores. For a variable that
 * may be a secret, only the name is saved. For g_free().
 */
char *verification_save_variables(void);

/*
 * Lists the variables that were SAVED by name only and that this process lacks, for g_free().
 * Returns NULL if there are none.
 */
char *verification_find_missing(const char *saved);

/*
 * Runs COMMAND in DIRECTORY with the SAVED variables. One that was saved by name only gets this
 * process's value. Returns the exit status, or an undescribed -EINTR if SIGTERM or SIGHUP arrived,
 * in which case the command has neither passed nor failed. Call ux_commit_block_signals() first.
 */
int verification_run(const char *command, const char *directory, const char *saved, int output);

/* Returns SIGTERM or SIGHUP if that signal is pending and is not ignored. Otherwise 0. */
int verification_pending_signal(void);
