/* What the files of uxrun share. Errors are described. */
#pragma once

#include "cli/cli.h"
#include "ux/job.h"

/* ask.c */

/* Whether uxrun is in the foreground of a terminal. */
bool ask_is_possible(void);

enum ask_answer {
    ASK_UNANSWERED,
    ASK_YES,
    ASK_NO
};

/* Asks until the user answers, or ends the input. An empty line means USUAL, if that is ASK_YES. */
enum ask_answer ask_yes_or_no(const char *question, enum ask_answer usual);

/* The `ask` and `approve` callbacks of struct ux_job_options. */
enum ux_choice ask_user(const struct ux_job_result *so_far, struct ux_changes *changes);
enum ux_choice ask_approval(const struct ux_job_result *so_far, struct ux_changes *changes);

/* start.c. A job's options point into this. It starts out zeroed. */
struct start {
    bool is_off; /* by --no-profile */
    char *profile, *transaction;
    char **command; /* in place of the user's, or NULL */
};

/*
 * Adds to PROFILES the profile that JOB's command calls for. An agent is also
 * offered its interrupted transaction, and its project's registries.
 */
int start_follow_command(struct start *start, struct ux_job_options *job, GPtrArray *profiles);
void start_clear(struct start *start);

/* interrupted.c: sets *RET to the name of a transaction of AGENT, if the user is to resume one. */
int interrupted_offer(struct ux_workspace *workspace, const struct ux_job_options *job,
                      const char *agent, char **ret);

/* registries.c: adds to PROFILES those that WORKSPACE calls for and that the user agrees to. */
int registries_offer(const struct ux_job_options *job, const char *workspace, GPtrArray *profiles);

/* lock_files.c: the profiles for the lock files near WORKSPACE and START. The names are static. */
GPtrArray *lock_files_profiles(const char *workspace, const char *start);

/* The executable of tools/helper, which the build turns into C. */
extern const unsigned char helper_image[];
extern const size_t helper_image_size;

/* report.c */
char *report_ending(const struct ux_job_result *result); /* as in "exited with status 1" */
void report_summary(const struct ux_job_result *result, const struct ux_job_options *options);

/* result_file.c. The file is located before the job runs, so that the job cannot redirect it. */
struct result_file {
    const char *given;
    int fd; /* the file itself if `is_stream`, and otherwise its directory */
    bool is_stream;
};

json_t *result_file_encode(const struct ux_job_result *result);
int result_file_open(const char *path, struct result_file *ret);
int result_file_write(struct result_file *file, const struct ux_job_result *result);

/*
 * detach.c: returns true in a child, which is to run the job. Here it returns false once the job
 * has started or has failed to, and gives the exit STATUS.
 */
int detach_fork(struct ux_job_options *options, int *status);
