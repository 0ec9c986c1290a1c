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
int command_pack(int argc, char **argv);
int command_gc(int argc, char **argv);
int command_init(int argc, char **argv);
int command_list(int argc, char **argv);
int command_log(int argc, char **argv);
int command_mount(int argc, char **argv);
int command_mount_helper(int argc, char **argv); /* when uxfs is called as mount.fuse.uxfs */
int command_policy(int argc, char **argv);
int command_recover(int argc, char **argv);
int command_reject(int argc, char **argv);
int command_request(int argc, char **argv);
int command_restore(int argc, char **argv);
int command_rewind(int argc, char **argv);
int command_savepoint(int argc, char **argv);
int command_show(int argc, char **argv);
int command_snapshot(int argc, char **argv);
int command_source(int argc, char **argv);
int command_stats(int argc, char **argv);
int command_status(int argc, char **argv);
int command_stores(int argc, char **argv);
int command_sudo(int argc, char **argv); /* when uxfs is called by that name */
int command_timeline(int argc, char **argv);
int command_undo(int argc, char **argv);
int command_unmount(int argc, char **argv);

/* What a command is about. Starts out zeroed. One about history has no transaction. */
struct subject {
    struct ux_workspace *workspace;
    struct ux_transaction *transaction;
};

/* NAME may be NULL. */
int subject_find(const char *name, struct subject *ret);
int subject_open_around(struct subject *ret); /* the workspace that uxrun would choose here */
void subject_clear(struct subject *subject);  /* first sees to any errands that are left over */

/* The pathspec that WORDS are, which end with NULL: in the workspace, or among what is SCRATCH. */
int subject_parse_paths(const struct subject *subject, char *const *words,
                        struct ux_pathspec **ret);
int subject_parse_scratch_paths(char *const *words, struct ux_pathspec **ret);

/* choice.c: canonical paths, of which there are none only if there are no WORDS. The caller frees
 * the results, whatever happens. */
int choice_for_commit(const struct subject *subject, char *const *words, char ***ret);
int choice_for_reversal(const struct subject *subject, const struct ux_reversal *reversal,
                        char *const *words, char ***ret, char ***named);
int choice_of_winners(const struct subject *subject, const struct ux_reversal *reversal,
                      GPtrArray *given_ours, GPtrArray *given_theirs, char ***ours, char ***theirs);

/* The facts that `list` and `status` both give as JSON. */
json_t *subject_json(const struct ux_workspace *workspace,
                     const struct ux_transaction *transaction);

/* Whether `approve` or `reject` is meant for a question of its job's; and giving that answer. */
bool subject_is_asked(const struct subject *subject, const char *destination);
int subject_answer(const struct subject *subject, const struct ux_answer *answer);

/* Its changes, with renames. The SCRATCH has no review. See ux_transaction_review(). */
int subject_changes(const struct subject *subject, bool scratch, bool is_shown,
                    struct ux_changes **changes, struct ux_review *review);

/* commit.c: what a command that commits was asked. */
struct commit_flags {
    struct ux_commit_options commit;
    struct ux_verification verification;
    const char *check;
    bool is_check_stored; /* it comes from the transaction, and not from this command */
    bool json;
    bool is_dry, all_paths;
};
int commit_carry_out(const struct subject *subject, const struct commit_flags *flags);

int commit_status(const struct ux_commit_result *result); /* before any verification */

/* preview.c: says what that would do, and returns the status that it would have. */
int preview_commit(const struct subject *subject, const struct commit_flags *flags);

/* If CODE says that a restart was refused, reports that and returns the exit status. Otherwise
 * returns CODE. */
int commit_report_refusal(int code);

/* Follows a commit up unless it was stopped, prints any JSON, and returns the exit status. */
int commit_conclude(const struct subject *subject, const struct commit_flags *flags,
                    struct ux_postcommit *postcommit, const struct ux_commit_result *result);

/* table.c: a row for each object of ARRAY. COLUMNS end with one that has no key. */
struct table_column {
    const char *heading, *key;
};
int table_print(const json_t *array, const struct table_column *columns);

/* patches.c */
struct patches {
    struct cli_listing listing; /* with its contents and its paths */
    bool stat;
    json_t *json;                 /* an array to collect the counts in instead, or NULL */
    const char *command, *lister; /* for messages: what shows these, and what lists them */
    bool has_no_list;             /* they may include outside edits, which LISTER lacks */
    const char *transaction;      /* its name, or NULL for a revision */
};
int patches_print(const struct patches *wanted);

/* logs.c: the store with USER's log, or with ours if that is NULL. May give up root for good. */
int logs_find(const char *user, char **store);

/* *RET compares with a record's time as a string. It is NULL if TEXT is. */
int logs_parse_time(const char *option, const char *text, char **ret);
