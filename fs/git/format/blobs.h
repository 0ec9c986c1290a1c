/* The versions of a work tree's file that its repository has on disk now. Paths are canonical. */
#pragma once

#include "git/format/ignore.h"
#include "sys/attr.h"

enum git_place {
    GIT_IN_INDEX,
    GIT_IN_HEAD,
    GIT_IN_PARENT, /* the first parent of HEAD */
    GIT_PLACES,
};

/* What PLACE has for PATH, or NULL unless that is a blob of SIZE bytes. No filter is applied. */
GBytes *git_read_blob(struct git_trees *trees, const char *path, enum git_place place,
                      uint64_t size);

/* Whether the stat data in the index's entry for PATH is that of the file with ATTR. */
bool git_index_describes(struct git_trees *trees, const char *path, const struct attr *attr);
