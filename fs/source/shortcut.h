/*
 * The kernel walks every name of a path, so a visit to each level of a deep tree would take
 * quadratic time. A shortcut keeps a directory near the last deep path open, for some milliseconds.
 */
#pragma once

#include "source/base.h"

/* Starts out with an `fd` of -1. */
struct shortcut {
    const struct source *source;
    char *path;
    int fd;
    int64_t expires;
};

/* As source_open(), for a directory and with O_PATH. */
int shortcut_open(struct shortcut *shortcut, const struct source *source, const char *path);
void shortcut_clear(struct shortcut *shortcut);
