/* The calls between the files that watch a job's system calls. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include "watch/watch.h"

/* Compiled from sandbox/filters.c when the project is built. The calls end with a NULL name. */
struct watched_call {
    unsigned architecture;
    int number;
    const char *name;
};
extern const struct watched_call watched_calls[];
extern const struct sock_fprog filter_watched;

/* findings.c */
void watch_send_finding(int findings, const struct ux_event *event);

/* programs.c: judges and reports an execve(2) or an execveat(2). */
enum ux_verdict watch_judge_program(const struct watcher *watcher, const struct seccomp_notif *call,
                                    bool is_at);

/* With the pass, setns(2) on this descriptor announces an exec that its caller has judged itself.
 */
enum {
    WATCH_NO_NAMESPACE = -1
};
