/* What a commit and a reversal share when they choose the times of files. Private to fs/commit. */
#pragma once

#include "commit/internal.h"
#include "diff/outputs.h"
#include "git/format/layout.h"
#include "revision/record.h"

enum {
    TIME_STEP = 1000 /* nanoseconds between two new times. A double still tells them apart */
};

/* A regular file that the workspace will have. */
struct timed_file {
    int64_t time;            /* the one that it came with */
    const char *path;        /* in the new tree */
    const char *origin;      /* the file of the workspace that it is, or NULL if it is built anew */
    struct image_node *node; /* or NULL */
    bool is_chosen;          /* its time moves only with a file that has the same */
    bool is_moved;           /* onto another file. It was not written */
    bool is_yielded;         /* the workspace has the same bytes already */
};

struct timer {
    const struct validation *validation;
    struct image *image;
    struct base *live;
    struct plan *plan;
    struct outputs *outputs;
    struct times *times;
    GArray *files; /* by time */
    int64_t now;
    int64_t last_written; /* no file can have been made from what was first read after this */
    bool records_times;   /* some file has exact times of others in it */
    struct {
        bool is_done, has_any, has_output;
        int64_t since, budget;
    } outside; /* what was written in the workspace since the first of the files */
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
bool timer_is_output(const struct timer *timer, const struct timed_file *file);
bool timer_may_be_output(const struct timer *timer, const struct timed_file *file);

/* Returns a time that is later than the present, and than any that it has returned before. */
int64_t timer_next(struct timer *timer);

/* Gives FILE the TIME: in the image if the commit builds it, and as a touch of the plan if not. */
void timer_set(struct timer *timer, const struct timed_file *file, int64_t time);

/* Fills in `outside`. Only the first call looks. */
void timer_scan_workspace(struct timer *timer, int64_t since);

/* reversal_times.c */
int timer_time_reversal(struct timer *timer, const struct ux_changes *changes);
