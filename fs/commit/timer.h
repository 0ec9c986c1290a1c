/*
 * What times.c, for a commit, and reversal_times.c, for an undo or a restore, share when they
 * choose the mtimes of files.
 */
#pragma once

#include "commit/internal.h"
#include "diff/outputs.h"
#include "git/format/layout.h"
#include "revision/record.h"

enum {
    TIME_STEP = 1000 /* nanoseconds between two new times; a double still tells them apart */
};

/* A regular file that the workspace will have. */
struct timed_file {
    int64_t time;            /* its mtime before any was chosen */
    const char *path;        /* in the new tree */
    const char *origin;      /* its path in the base, or NULL if the transaction created it */
    struct image_node *node; /* or NULL */
    /* A program set the time, so it moves only with a file that has the same time. */
    bool is_chosen;
    bool is_moved;   /* it was not written, but renamed over another file */
    bool is_yielded; /* the workspace has the same bytes already */
};

struct timer {
    const struct validation *validation;
    struct image *image;
    struct base *live;
    struct plan *plan;
    struct outputs *outputs;
    struct times *times;
    GArray *files; /* of struct timed_file, sorted by time */
    int64_t now;
    int64_t last_written; /* nothing that the job wrote depends on a file first read after this */
    bool records_times;   /* the job wrote a file, such as a .pyc, that records exact mtimes */
    struct {
        bool is_done, has_any, has_output;
        int64_t since, budget;
    } outside; /* what timer_scan_workspace() found to be written outside */
};

/* What a node had before timer_set() changed it. */
struct original {
    struct image_node *node;
    int64_t mtime;
    uint32_t changed;
};

struct timed_file *timer_file(const struct timer *timer, unsigned index);
struct timed_file timer_file_of(const struct version *version);
void timer_sort(struct timer *timer);

/* Whether VERSION is a file whose time may be changed at all. */
bool timer_covers(const struct timer *timer, const struct version *version);

/* Returns a time that is later than the present, and than any that it has returned before. */
int64_t timer_next(struct timer *timer);

/* Gives FILE the TIME: in the image if the commit builds it, and as a touch of the plan if not. */
void timer_set(struct timer *timer, const struct timed_file *file, int64_t time);

/*
 * Searches the workspace for files written since SINCE, and fills in `outside`. Only the first call
 * searches.
 */
void timer_scan_workspace(struct timer *timer, int64_t since);

/* In reversal_times.c: chooses and sets all the times for an undo or a restore. */
int timer_time_reversal(struct timer *timer, const struct ux_changes *changes);
