/* Following a path through a survey, link by link, and noting the changes that it meets. */
#pragma once

#include "autorun/survey.h"

/* Where a path leads after the commit, and the changes that were met on the way. */
struct trace {
    const char *start;  /* the directory from which the path was followed; borrowed */
    char *path;         /* canonical, but with no link followed */
    char *real;         /* with every link followed. It need not exist */
    uint32_t mode;      /* of the file at `real`, or 0 if there is none */
    const char *change; /* the last changed path on the way, or NULL */
    const char *link;   /* the last changed link on the way, or NULL */
    bool escapes;       /* a link leads where a survey from `start` would miss a change */
};

/* A trace that stands at DIRECTORY, which it borrows. */
struct trace trace_begin(const char *directory);

/* A new trace that goes on from FROM along PATH, which may be relative or absolute. */
struct trace trace_follow(const struct survey *survey, const struct trace *from, const char *path);
void trace_clear(struct trace *trace);

/*
 * Whether the commit may change the file at the end of TRACE, or make git use it for the first
 * time.
 */
bool trace_is_affected(const struct survey *survey, const struct trace *trace);

/*
 * Visits each path that PATTERN matches below FROM, whether or not it exists. A changed link that
 * escapes the survey is visited in place of what is below it. Each name in PATTERN is for
 * fnmatch(), or is `**` for any number of directories.
 */
typedef void trace_visit(struct survey *survey, const struct trace *trace, const void *context);
void trace_expand(struct survey *survey, const struct trace *from, const char *pattern,
                  trace_visit *visit, const void *context);

struct trace_file {
    uint32_t mode;    /* 0 if there is no file, or only a directory */
    char *text;       /* NULL unless the file is regular, is text, and is small enough to read */
    bool is_template; /* the text is from the template that git copies into new repositories */
};

/* The file at the end of TRACE, as the commit would leave it. */
struct trace_file trace_read(const struct survey *survey, const struct trace *trace);

/*
 * The version to compare that file with. It is usually the file at the same path before the commit.
 * For a copy that git made in a new work tree or repository, it is the original.
 */
struct trace_file trace_read_old(const struct survey *survey, const struct trace *trace);
void trace_file_clear(struct trace_file *file);

/* Holds the commit for TRACE, unless a policy rule whose path has RULE_WORD allows the change. */
G_GNUC_PRINTF(4, 5)
void trace_hold(const struct survey *survey, const struct trace *trace, const char *rule_word,
                const char *format, ...);
