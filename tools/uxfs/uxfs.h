/* What the commands of uxfs share. Errors are described. */
#pragma once

#include "cli/cli.h"
#include "uxfs/commands.h"

/* subject.c */

/* What a command acts on. It starts out zeroed. A command about history has no transaction. */
struct subject {
    struct ux_workspace *workspace;
    struct ux_transaction *transaction;
};

/* Opens the workspace here, and has ux_transaction_choose() find NAME, which may be NULL. */
int subject_find(const char *name, struct subject *ret);

/* The same for a WORD that may be NULL or TXN@LABEL. *LABEL points into it, or is NULL. */
int subject_find_at(const char *word, struct subject *ret, const char **label);

/* Opens the workspace that uxrun would choose in the current directory. */
int subject_open_around(struct subject *ret);

/* Finishes any host actions that were interrupted, and closes the workspace. */
void subject_clear(struct subject *subject);

/* Parses WORDS, which end with NULL, as a pathspec: in the workspace, or from `/` for SCRATCH. */
int subject_parse_paths(const struct subject *subject, bool scratch, char *const *words,
                        struct ux_pathspec **ret);

/* The facts that `list` and `status` both give as JSON. */
json_t *subject_json(const struct ux_workspace *workspace,
                     const struct ux_transaction *transaction);

/* Whether `approve` or `reject` is to answer a running job's question instead. */
bool subject_is_asked(const struct subject *subject, const char *destination);
int subject_answer(const struct subject *subject, const struct ux_answer *answer);

/*
 * The transaction's changes, with renames, and their review; see ux_transaction_review() for
 * IS_SHOWN. With SCRATCH, lists the writes outside the workspace instead, and leaves REVIEW alone.
 */
int subject_changes(const struct subject *subject, bool scratch, bool is_shown,
                    struct ux_changes **changes, struct ux_review *review);

/*
 * choice.c turns the user's pathspecs into lists of canonical paths. The caller frees the results,
 * even after a failure.
 */

/* The paths to commit. The list is empty, which means all, only if there are no WORDS. */
int choice_for_commit(const struct subject *subject, char *const *words, char ***ret);

/* The same for an undo or a restore. *NAMED gets the words, as ux_pathspec_spell() gives them. */
int choice_for_reversal(const struct subject *subject, const struct ux_reversal *reversal,
                        char *const *words, char ***ret, char ***named);

/* The paths for --ours and --theirs, which must differ. REVERSAL is NULL for a commit. */
int choice_of_winners(const struct subject *subject, const struct ux_reversal *reversal,
                      GPtrArray *given_ours, GPtrArray *given_theirs, char ***ours, char ***theirs);

/* committing.c */

/* The options of `commit`, `approve`, `undo` and `restore`. */
struct commit_flags {
    struct ux_commit_options commit;
    struct ux_verification verification;
    const char *check;
    bool is_check_stored; /* it comes from the transaction, and not from this command */
    bool is_dry, all_paths;
    bool keeps; /* an undo or a restore is only staged */
};

/* Commits the subject's transaction, reports the outcome, and returns the exit status. */
int committing_run(const struct subject *subject, const struct commit_flags *flags);

/* Reports that the subject's transaction stays staged instead. */
int committing_keep(const struct subject *subject, const struct ux_commit_result *result);

/* The exit status for RESULT, unless a verification fails afterwards. */
int committing_status(const struct ux_commit_result *result);

/* If CODE is a refused restart, reports that and returns the exit status. Else returns CODE. */
int committing_report_refusal(int code);

/*
 * Runs the post-commit actions unless the commit was stopped, prints any JSON, and returns the exit
 * status.
 */
int committing_conclude(const struct subject *subject, const struct commit_flags *flags,
                        struct ux_postcommit *postcommit, const struct ux_commit_result *result);

/* dry_run.c: says what committing_run() would do, and returns the status that it would have. */
int dry_run_commit(const struct subject *subject, const struct commit_flags *flags);

/* table.c: prints a row for each object of ARRAY. COLUMNS end with an element that has no key. */
struct table_column {
    const char *heading, *key;
};
int table_print(const json_t *array, const struct table_column *columns);

/* patches.c: prints changes as a patch, or as counts of lines. */
struct patches {
    struct cli_listing listing; /* its options must have `contents` and `paths` */
    bool stat;
    size_t json_budget;           /* the bytes of patches that `json` is to have too */
    json_t *json;                 /* an array that collects the counts instead, or NULL */
    const char *command, *lister; /* for hints: this command, and one that lists the changes */
    bool has_no_list;             /* the changes may include outside edits, which LISTER omits */
    const char *transaction;      /* the transaction's name, or NULL for a revision */
};
int patches_print(const struct patches *wanted);

/* logs.c */

/* Finds the store with USER's audit log, or with ours if USER is NULL. May drop root for good. */
int logs_find(const char *user, char **store);

/* Parses OPTION's value so that strcmp() can compare it with a record's time. NULL gives NULL. */
int logs_parse_time(const char *option, const char *text, char **ret);

/* inside.c: in a job, takes the place of cli_run_subcommand(). */
int inside_run(struct cli_command *command);

/* jobs.c. TRANSACTION is from subject_json(). These say what its job asks, and print what it runs.
 */
void jobs_say_questions(const json_t *transaction);
void jobs_print_processes(const json_t *transaction);
