/*
 * Watching the programs that a job runs, and its dangerous system calls, by seccomp notification.
 *
 * The job's init answers, since only it may safely read the job's memory and follow its paths: both
 * can wait on the view, which the supervisor serves. It sends each finding to the supervisor.
 */
#pragma once

#include "ux/audit.h"

struct watcher {
    const struct ux_policy *policy;
    int listener, findings;
};

/* In init: installs the filter, for itself and all that it starts. Described. */
int watch_begin(struct watcher *watcher);

/* In init, when the listener is readable. */
void watch_answer(const struct watcher *watcher);

/* In the supervisor: notes the findings that have come, and shows each to SEE. False once there
 * will be no more. */
bool watch_collect(int findings, struct ux_audit_writer *audit,
                   void (*see)(void *context, const struct ux_event *event), void *context);
