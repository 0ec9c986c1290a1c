/* One run of a command over a transaction's view, from plan to outcome. Errors are described. */
#pragma once

#include "ux/history.h"
#include "ux/net.h"
#include "ux/policy.h"
#include "ux/postcommit.h"
#include "ux/workspace.h"

/* Where a job has uxfs, and the program of tools/helper. */
#define UX_JOB_UXFS "/run/uxfs/bin/uxfs"
#define UX_JOB_HELPER "/run/uxfs/helper"

enum ux_status {
    UX_STATUS_REFUSED = 120,
    UX_STATUS_CONFLICT = 121,
    UX_STATUS_WAITING = 122,
    UX_STATUS_PENDING = 123, /* committed, but a source has yet to get it */
    UX_STATUS_TIMED_OUT = 124,
    UX_STATUS_FAILED = 125, /* Uncaged itself failed */
    UX_STATUS_CANNOT_RUN = 126,
    UX_STATUS_NOT_FOUND = 127,
    UX_STATUS_SIGNAL = 128, /* plus its number */
};

enum ux_choice {
    UX_BY_STATUS,
    UX_COMMIT,
    UX_KEEP,
    UX_DROP,
    UX_REVIEW
};

struct ux_job_options;
struct ux_job_result;

/* A limit of 0 is no limit. */
struct ux_job_limits {
    uint64_t microseconds, memory, tasks, staged;
    uint64_t answer;             /* microseconds to wait for an answer, or 0 for the default */
    const char *memory_as_given; /* for messages */
};

/* A command that must pass before a commit. It runs as a job, on the tree that the commit would
 * make. */
struct ux_check {
    const char *command;                        /* for the shell; NULL if there is no check */
    const struct ux_requirements *requirements; /* of the earlier run that asked for it, or NULL */
    const char *uxrun;                          /* the program that runs it; NULL to search PATH */
    char *const *variables, *const *allowed;    /* as for a job */
    bool root, ssh_agent;
    struct ux_job_limits limits;
};

/* The commit of a transaction, as every command makes it. */
struct ux_commit {
    struct ux_workspace *workspace;
    const char *name;
    const struct ux_commit_options *options;
    struct ux_postcommit *postcommit;
    struct ux_server *server; /* the stopped server that has claimed the transaction, or NULL */
    struct ux_check check;
    bool is_authorized;        /* the restarts are allowed */
    bool is_checked;           /* the check has been run */
    struct ux_settled checked; /* and this is the tree that it was run on */
};

/*
 * Runs the check, has polkit allow the restarts that are to follow, and commits. If the tree
 * changes while it is checked, the check is run again. A commit that the review has stopped may be
 * repeated with an approval, and is not checked again. Afterwards the caller runs
 * ux_postcommit_run().
 */
int ux_commit_run(struct ux_commit *commit, struct ux_commit_result *result);

/* The name by which uxrun is started for a check. Its standard input then has the job to run. */
#define UX_CHECK_NAME "uxrun-check"

/* Fills in OPTIONS from that input. What they point to lasts as long as the process. */
int ux_check_receive(struct ux_job_options *options);

struct ux_job_options {
    const char *directory; /* the workspace; NULL for the one around the current directory */
    struct ux_outside outside;
    const char *name; /* of the transaction; may be NULL */
    bool must_be_new;
    bool is_trial; /* run on a copy of NAME. The choice must be UX_DROP */
    struct ux_policy_source_options policy_source;
    bool root;
    char *const *command;
    char *const *variables; /* NAME or NAME=VALUE, ending with NULL; may be NULL */
    const char *uxfs;       /* the program to put on the job's PATH; may be NULL */
    GBytes *helper;         /* the executable to put at UX_JOB_HELPER; may be NULL */
    struct ux_net_options net;
    struct ux_job_limits limits;
    enum ux_choice choice;
    struct ux_commit_options commit;
    struct ux_verification verification; /* after the commit */

    /*
     * Unless NULL, this is called once the job has ended, to set the parts of `commit` that depend
     * on the CHANGES.
     */
    int (*complete_commit)(struct ux_job_options *options, const struct ux_job_result *so_far,
                           struct ux_changes *changes);

    /*
     * Shows CHANGES and returns UX_COMMIT, UX_KEEP or UX_DROP, or UX_REVIEW if no one is there to
     * ask. Called for a review and, if `approve` is set, before a failed run's changes are dropped.
     * The commit in SO_FAR is then only foreseen.
     */
    enum ux_choice (*ask)(const struct ux_job_result *so_far, struct ux_changes *changes);

    /* Shows why the commit's review objects, and chooses in the same way.
     * NULL if no one is there. */
    enum ux_choice (*approve)(const struct ux_job_result *so_far, struct ux_changes *changes);

    /*
     * Unless NULL, the job gets none of this process's streams, and may have an empty command. This
     * is called once it has started, with its transaction's NAME and the file that has its OUTPUT.
     */
    void (*detached)(const struct ux_job_options *options, const char *name, const char *output);

    struct ux_check check; /* The job's own rights and limits replace those in here. */
    const void *context;
};

enum ux_outcome {
    UX_OUTCOME_FAILED, /* see ux_error() */
    UX_OUTCOME_COMMITTED,
    UX_OUTCOME_UNCHANGED,
    UX_OUTCOME_KEPT,
    UX_OUTCOME_DROPPED,
    UX_OUTCOME_CONFLICT,
    UX_OUTCOME_WAITING,
    UX_OUTCOME_INTERRUPTED,
    UX_OUTCOME_REFUSED,
};

extern const char *const ux_outcome_names[];

struct ux_job_result {
    char *workspace, *transaction; /* NULL if it did not get that far */
    enum ux_outcome outcome;
    int status;     /* for uxrun to exit with */
    int job_status; /* the job's own, or -1 if it has none */
    bool kept;      /* the transaction still exists */
    struct ux_commit_result commit;
    char *verify; /* the command, which may be from an earlier run; or NULL */
    struct ux_verified verified;
    uint64_t dropped;  /* the id in the trash of a run that was dropped, or 0 */
    uint64_t requests; /* that the kernel sent to the view */
    bool timed_out;
    bool is_stopped; /* by `uxfs stop` */
    bool met_staging_limit;
    GPtrArray *network;      /* of struct ux_net_event, or NULL */
    uint64_t network_lost;   /* the number of events that `network` had no room for */
    struct ux_missed missed; /* what it was not shown, if that may be why it failed */
    char *typed;             /* lines from the terminal that the job did not read, or NULL */
};

/*
 * Runs a job, and commits, keeps or drops its changes. The caller must have no other thread. RESULT
 * is filled in whatever happens.
 */
void ux_job_run(const struct ux_job_options *given, struct ux_job_result *result);
void ux_job_result_clear(struct ux_job_result *result);

/* A further command in a job that is running. Lists end with NULL. */
struct ux_exec_options {
    char *const *command;
    char *const *variables; /* NAME or NAME=VALUE */
    const char *directory;  /* in the job; may be relative, or NULL */
    uint64_t microseconds;  /* its time limit, or 0 */
    bool only_reads;        /* so no revision is to name it */
};

/*
 * Runs the command with this process's streams or terminal, and returns its exit status. CONNECTION
 * is to the job's server.
 */
int ux_job_exec(int connection, const struct ux_exec_options *options);

/* The streams of a command that a program runs. */
struct ux_capture {
    GBytes *input; /* may be NULL */
    void (*output)(void *context, int stream, const char *bytes,
                   size_t size); /* STREAM is 1 or 2 */
    void *context;
    int cancel; /* the command is killed once this is readable; or -1 */

    bool has_timed_out;
    json_t *
        refusals; /* what the job was refused meanwhile, as in `uxfs why`; the caller releases it */
};

/*
 * As ux_job_exec(), with the streams of CAPTURE. Any thread may call it, with SIGPIPE ignored. What
 * the command leaves in the background can go on writing, and a thread throws that away.
 */
int ux_job_capture(int connection, const struct ux_exec_options *options,
                   struct ux_capture *capture);

/* What keeps a job running. */
struct ux_tie {
    int pipe, process;
};

/* Has the job stopped, as by `uxfs stop`, once this process closes the tie or dies. */
int ux_job_tie(int connection, struct ux_tie *ret);

/* Closes the tie, and returns once the job has ended. */
void ux_job_untie(struct ux_tie *tie);

/* Whether this process is in a job. */
bool ux_job_is_around(void);

/* From inside a job: calls a method of its supervisor. Takes PARAMS. The caller releases *RET. */
int ux_job_ask(const char *method, json_t *params, json_t **ret);

/* For a job to read: appends what a REFUSAL in the transaction NAME was, and how to ask for it. */
void ux_job_describe_refusal(GString *text, const json_t *refusal, const char *name);

/*
 * Each of these checks that this user can have something that a job needs, and gives the remedy if
 * not: namespaces, a firewall, and limits on memory and tasks.
 */
int ux_check_namespaces(void);
int ux_check_firewall(void);
int ux_check_scopes(void);
