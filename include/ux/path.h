/* Canonical paths: absolute, with no `.`, `..`, or doubled or trailing slash. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* DIRECTORY/NAME, to be freed with g_free(). */
char *ux_path_join(const char *directory, const char *name);

/* The rest of PATH below TOP, "" if they are the same, or NULL if PATH is not within TOP. */
const char *ux_path_below(const char *path, const char *top);

/* As ux_path_below(), for a PATH known to be within TOP, with "." for TOP itself. */
const char *ux_path_relative(const char *path, const char *top);

/* Whether PATH is within one of TOPS, which ends with NULL, and may be NULL. */
bool ux_path_within_any(const char *path, const char *const *tops);

/* The length of the longest of TOPS that PATH is within, or 0. */
size_t ux_path_longest(const char *path, const char *const *tops);

/* Whether one of the two is within the other. */
bool ux_path_overlaps(const char *a, const char *b);

/* Resolves the links in as much of the absolute PATH as exists. For g_free(). */
char *ux_path_resolve(const char *path);

/* The way from the directory FROM to PATH, with `..` where it takes that. For g_free(). */
char *ux_path_between(const char *from, const char *path);

/* The last name of PATH, pointing into it. */
const char *ux_path_name(const char *path);

/* The canonical form of a directory that a user named. Describes its errors. */
int ux_path_directory(const char *given, char **ret);

/* Opens RELATIVE beneath DIRECTORY, close-on-exec, following no link. "" is DIRECTORY itself. */
int ux_path_open(int directory, const char *relative, int flags);

/* A path that leads to what FD holds, for calls that refuse an O_PATH descriptor. */
struct file_fd_path {
    char text[32];
};
struct file_fd_path file_fd_path(int fd);
