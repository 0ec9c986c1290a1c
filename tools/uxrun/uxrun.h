/* What the files of uxrun share. Errors are described. */
#pragma once

#include "cli/cli.h"
#include "ux/job.h"

/* ask.c */

/* Whether uxrun is in the foreground of a terminal. */
bool ask_is_possible(void);

/* The `ask` and `approve` callbacks of struct ux_job_options. */
enum ux_choice ask_user(const struct ux_job_result *so_far, struct ux_changes *changes);
enum ux_choice ask_approval(const struct ux_job_result *so_far, struct ux_changes *changes);

/* report.c */
char *report_ending(const struct ux_job_result *result); /* as in "exited with status 1" */
void report_summary(const struct ux_job_result *result, const struct ux_job_options *options);

/* result_file.c. The file is located before the job runs, so that the job cannot redirect it. */
struct result_file {
    const char *given;
    int fd; /* the file itself if `is_stream`, and otherwise its directory */
    bool is_stream;
};

int result_file_open(const char *path, struct result_file *ret);
int result_file_write(struct result_file *file, const struct ux_job_result *result);

/*
 * detach.c: returns true in a child, which is to run the job. Here it returns false once the job
 * has started or has failed to, and gives the exit STATUS.
 */
int detach_fork(struct ux_job_options *options, int *status);
