/* Each command returns its exit status, or an error that is described. */
#pragma once

#include "cli/cli.h"
#include "ux/workspace.h"

int command_abort(int argc, char **argv);
int command_approve(int argc, char **argv);
int command_audit(int argc, char **argv);
int command_commit(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_fsck(int argc, char **argv);
int command_init(int argc, char **argv);
int command_list(int argc, char **argv);
int command_mount(int argc, char **argv);
int command_policy(int argc, char **argv);
int command_reject(int argc, char **argv);
int command_stats(int argc, char **argv);
int command_status(int argc, char **argv);
int command_sudo(int argc, char **argv); /* when uxfs is called by that name */
int command_unmount(int argc, char **argv);

/* The transaction that a command is about. Starts out zeroed. */
struct subject {
    struct ux_workspace *workspace;
    struct ux_transaction *transaction;
};

/* NAME may be NULL. */
int subject_find(const char *name, struct subject *ret);
void subject_clear(struct subject *subject);

/* The workspace's canonical paths for what the user GAVE, which ends with NULL. */
int subject_resolve(const struct subject *subject, char *const *given, char ***ret);

/* The facts that `list` and `status` both give as JSON. */
json_t *subject_json(const struct ux_workspace *workspace,
                     const struct ux_transaction *transaction);

/* Whether `approve` or `reject` is meant for a question of its job's; and giving that answer. */
bool subject_is_asked(const struct subject *subject, const char *destination);
int subject_answer(const struct subject *subject, const struct ux_answer *answer);

/* Its changes, with renames. The SCRATCH has no review. See ux_transaction_review(). */
int subject_changes(const struct subject *subject, bool scratch, bool is_shown,
                    struct ux_changes **changes, struct ux_review *review);

/* logs.c: the store with USER's log, or with ours if that is NULL. May give up root for good. */
int logs_find(const char *user, char **store);

/* *RET compares with a record's time as a string. It is NULL if TEXT is. */
int logs_parse_time(const char *option, const char *text, char **ret);
