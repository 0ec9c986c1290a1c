/*
 * The event loop of a server, on sd-event, and the worker threads that do its slow work.
 *
 * A handler runs on the loop's thread and must never wait: not for the view's lock, the store's
 * lock, a disk, a remote, a terminal or standard error. It submits such work as a task instead, so
 * that nothing can delay a signal or a time limit.
 *
 * All functions here are for the thread that made the loop. Errors are described.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

struct ux_loop;

/* Loads libsystemd. Starts no thread. */
int ux_loop_new(struct ux_loop **ret);
void ux_loop_free(struct ux_loop *loop);

/*
 * Calls handlers until ux_loop_exit(), finishes the tasks of the loop's worker, and returns the
 * exit code. PREPARE, unless NULL, is called before each wait. A loop runs only once.
 */
int ux_loop_run(struct ux_loop *loop, void (*prepare)(void *context), void *context);

/* Ends the loop when the current handler returns. A negative CODE must have been described. */
void ux_loop_exit(struct ux_loop *loop, int code);

/*
 * A reason to call HANDLE: a descriptor that is ready, a time that has come, or either. The owner
 * sets the first three fields, zeroes the rest, and calls ux_loop_remove() before the struct goes.
 */
struct ux_loop_source {
    struct ux_loop *loop;
    void (*handle)(void *context);
    void *context;
    struct sd_event_source *io, *timer;
};

/*
 * Calls the handler whenever FD has one of poll(2)'s EVENTS, or hangs up. The event may be over by
 * then, so the handler must not block on FD. Replaces the source's earlier descriptor; a negative
 * FD only removes that. If the kernel refuses, the loop exits with the error.
 */
void ux_loop_watch(struct ux_loop_source *source, int fd, short events);

/* Calls the handler once, at the monotonic TIME. Replaces an earlier time, and 0 means never. */
void ux_loop_wake_at(struct ux_loop_source *source, int64_t time);

/* Removes both the descriptor and the time. */
void ux_loop_remove(struct ux_loop_source *source);

/*
 * A task has two halves, and either may be NULL. WORK runs on a worker. DONE is then a handler, and
 * gets the result with the worker's ux_error(). A worker takes its tasks one at a time and in
 * order, and begins the next only after DONE has returned.
 *
 * WORK always runs: once the loop has exited, on the loop's own thread. DONE is skipped from then
 * on, so it must not be what frees CONTEXT.
 */
typedef int ux_task_work(void *context);
typedef void ux_task_done(void *context, int result);

/* Submits a task to the loop's own worker, which has the store and the transaction to itself. */
void ux_loop_submit(struct ux_loop *loop, ux_task_work *work, ux_task_done *done, void *context);

/* ux_notify() by way of the worker, since standard error may block. Takes TEXT. */
void ux_loop_notify(struct ux_loop *loop, char *text);

/* A further worker, for waits that must not delay the loop's own. NAME names its thread, which
 * starts with the first task and inherits the signal mask. */
struct ux_worker;
int ux_worker_new(struct ux_loop *loop, const char *name, struct ux_worker **ret);
void ux_worker_submit(struct ux_worker *worker, ux_task_work *work, ux_task_done *done,
                      void *context);

/* Finishes the worker's tasks. Call it after the loop has exited, and before that is freed. */
void ux_worker_free(struct ux_worker *worker);

/* For an assertion before a fork whose child allocates: a lock that another thread held at the fork
 * would never be released there. */
bool ux_is_single_threaded(void);
