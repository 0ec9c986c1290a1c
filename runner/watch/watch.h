/*
 * Watches the programs that a job runs, and its dangerous system calls, by seccomp notification.
 *
 * The job's init answers the notifications. Reading the job's memory and following its paths can
 * both wait on the view, so the supervisor, which serves the view, could deadlock. Init sends each
 * finding to the supervisor over the socket `findings`.
 */
#pragma once

#include <sys/stat.h>

#include "ux/audit.h"

struct watcher {
    const struct ux_policy *policy;
    int listener, findings;
    uint64_t pass; /* a secret that marks init's own calls of setns(2), as their third argument */
    struct stat own[2]; /* the job's uxfs and helper, as they were before it started */
    GHashTable *judged; /* the set of the pids whose next exec has been judged already */
};

/* In init: installs the filter, for itself and all that it starts. Errors are described. */
int watch_begin(struct watcher *watcher);

/* In init, when the listener is readable: judges one call, and answers it. */
void watch_answer(const struct watcher *watcher);

/*
 * In a descendant of init that has not executed anything, and whose memory init may therefore not
 * read: judges and records its running PROGRAM with WORDS. Unless that fails, its next exec passes.
 */
int watch_announce_exec(const struct watcher *watcher, const char *program, char *const *words);

/*
 * In the supervisor: notes the findings that have arrived in AUDIT, and passes each to SEE. Returns
 * false once there will be no more.
 */
bool watch_collect(int findings, struct ux_audit *audit,
                   void (*see)(void *context, const struct ux_event *event), void *context);
