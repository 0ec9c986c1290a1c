/* The service that carries out host actions. Errors are described, with ux/privilege.h's codes. */
#pragma once

#include <sys/types.h>

#include "cli/cli.h"
#include "ux/privilege.h"

/* One call. task_check() checks its strings, and a string that does not apply is empty. */
struct task {
    const char *action; /* install, restart or undo */
    const char *target, *agent, *ticket;
    const char *sender;
    uid_t uid;
    bool only_asks, may_prompt;
    bool had_password; /* the caller gave one for this same task on this connection */
};

/* What a worker reports to the service, through shared memory. */
struct outcome {
    struct ux_error error;
    uint64_t revision;
    bool took_password;
};

/* service.c: answers on the system bus until it is stopped. */
int service_run(void);

/* task.c. Refuses a malformed action, target, agent or ticket. */
int task_check(const struct task *task);

/* Runs in a worker process, which gets SIGTERM if the caller goes away. */
int task_run(const struct task *task, struct outcome *outcome);

/* Writes STEP to the journal, with this thread's error if CODE is negative. */
void task_record(const struct task *task, const char *step, int code);

/* polkit.c: fails unless polkit allows TASK. Returns whether the user had to give a password. */
int polkit_ask(const struct task *task);

/* install.c. *REVISION gets the new revision of `/`, or 0 if there was nothing to do. */
int install_run(const struct task *task, uint64_t *revision);

/* undo.c. The name of its transaction identifies an install in the history of `/`. */
int undo_run(const struct task *task, uint64_t *revision);
char *undo_transaction_name(const struct task *task);

/* A package manager. To add one, write a file like apt.c, and list it in install.c. */
struct manager {
    const char *program; /* a system that has this file uses this manager */
    const char *profile; /* the policy profile for its mirrors and its scripts */
    const char *script;  /* installs exactly "$1", and exits 0 if that is installed already */
};
extern const struct manager apt_manager;
