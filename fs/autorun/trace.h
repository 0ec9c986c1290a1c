/* Following a path through a survey, link by link, and noting the changes that it meets. */
#pragma once

#include "autorun/survey.h"

/* Where a path leads. */
struct trace {
    const char *start;  /* the directory that it was followed from; borrowed */
    char *path;         /* as it is named, but canonical */
    char *real;         /* with every link followed. It need not exist */
    uint32_t mode;      /* or 0 */
    const char *change; /* the last changed path on the way, or NULL */
    const char *link;   /* the last changed link on the way, or NULL */
    bool escapes;       /* it takes a link where a survey from START would not see a change */
};

struct trace trace_begin(const char *directory);
struct trace trace_follow(const struct survey *survey, const struct trace *from, const char *path);
void trace_clear(struct trace *trace);

/* Whether the commit may change what is at the end of ROUTE, or make it count for the first time.
 */
bool trace_is_affected(const struct survey *survey, const struct trace *trace);

/*
 * Visits what PATTERN matches below FROM, whether or not it exists, and each changed link to a
 * directory on the way. A name in PATTERN is for fnmatch(), or is `**` for any directories.
 */
typedef void trace_visit(struct survey *survey, const struct trace *trace, const void *context);
void trace_expand(struct survey *survey, const struct trace *from, const char *pattern,
                  trace_visit *visit, const void *context);

struct trace_file {
    uint32_t mode;    /* 0 if there is no file, or only a directory */
    char *text;       /* NULL if it is not a regular file of text, small enough to read */
    bool is_template; /* it is the user's, which git copies into each new repository */
};

struct trace_file trace_read(const struct survey *survey, const struct trace *trace);
struct trace_file trace_read_old(const struct survey *survey, const struct trace *trace);
void trace_file_clear(struct trace_file *file);

/* Holds the commit for ROUTE, unless a rule that has WORD allows it. */
G_GNUC_PRINTF(4, 5)
void trace_hold(const struct survey *survey, const struct trace *trace, const char *rule_word,
                const char *format, ...);
