/* Following a path through a survey, link by link, and noting the changes that it meets. */
#pragma once

#include "autorun/survey.h"

/* Where a path leads. */
struct route {
    const char *start;  /* the directory that it was followed from; borrowed */
    char *path;         /* as it is named, but canonical */
    char *real;         /* with every link followed. It need not exist */
    uint32_t mode;      /* or 0 */
    const char *change; /* the last changed path on the way, or NULL */
    const char *link;   /* the last changed link on the way, or NULL */
    bool strays;        /* it takes a link where a survey from START would not see a change */
};

struct route route_begin(const char *directory);
struct route route_follow(const struct survey *survey, const struct route *from, const char *path);
void route_clear(struct route *route);

/* Whether the commit may change what is at the end of ROUTE, or make it count for the first time.
 */
bool route_is_affected(const struct survey *survey, const struct route *route);

/*
 * Visits what PATTERN matches below FROM, whether or not it exists, and each changed link to a
 * directory on the way. A name in PATTERN is for fnmatch(), or is `**` for any directories.
 */
typedef void route_visit(struct survey *survey, const struct route *route, const void *context);
void route_expand(struct survey *survey, const struct route *from, const char *pattern,
                  route_visit *visit, const void *context);

struct route_file {
    uint32_t mode;    /* 0 if there is no file, or only a directory */
    char *text;       /* NULL if it is not a regular file of text, small enough to read */
    bool is_template; /* it is the user's, which git copies into each new repository */
};

struct route_file route_read(const struct survey *survey, const struct route *route);
struct route_file route_read_old(const struct survey *survey, const struct route *route);
void route_file_clear(struct route_file *file);

/* Holds the commit for ROUTE, unless a rule that has WORD allows it. */
G_GNUC_PRINTF(4, 5)
void route_hold(const struct survey *survey, const struct route *route, const char *word,
                const char *format, ...);
