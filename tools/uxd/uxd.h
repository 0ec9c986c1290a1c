/* The service that carries out host actions. Errors are described, with ux/privilege.h's codes. */
#pragma once

#include <sys/types.h>

#include "cli/cli.h"
#include "ux/privilege.h"

/* One call. Its names have been checked, and a string that does not apply is empty. */
struct task {
    const char *action; /* install, restart or undo */
    const char *target, *agent, *ticket;
    const char *sender;
    uid_t uid;
    bool only_asks, may_prompt;
    bool had_password; /* on this connection, for just this */
};

struct outcome {
    struct ux_error error;
    uint64_t revision;
    bool took_password;
};

/* service.c: answers on the system bus until it is stopped. */
int service_run(void);

/* task.c. Each runs in a process of its own, which gets SIGTERM if the caller goes away. */
int task_check(const struct task *task);
int task_run(const struct task *task, struct outcome *outcome);
void task_record(const struct task *task, const char *step, int code); /* in the journal */

/* polkit.c. Returns whether it took a password. */
int polkit_ask(const struct task *task);

/* install.c. *REVISION is that of `/`, or 0 if there was nothing to do. */
int install_run(const struct task *task, uint64_t *revision);

/* undo.c. An install is known by the name of its transaction. */
int undo_run(const struct task *task, uint64_t *revision);
char *undo_transaction_name(const struct task *task);

/* A package manager. To add one, write a file like apt.c, and list it in install.c. */
struct manager {
    const char *program; /* which a system that uses it has */
    const char *profile; /* with its mirrors, and what its scripts need */
    const char *script;  /* installs exactly "$1", and exits 0 if that is there already */
};
extern const struct manager manager_apt;
