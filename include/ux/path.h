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

/* Whether PATH is within one of TOPS. TOPS is a NULL-terminated list, or NULL for none. */
bool ux_path_within_any(const char *path, const char *const *tops);

/* The length of the longest of TOPS that PATH is within, or 0. */
size_t ux_path_longest(const char *path, const char *const *tops);

/* Whether either path is within the other. */
bool ux_path_overlaps(const char *a, const char *b);

/* Whether PATH overlaps one of OTHERS. OTHERS is a NULL-terminated list, or NULL for none. */
bool ux_path_overlaps_any(const char *path, const char *const *others);

/* Resolves the symbolic links in as much of the absolute PATH as exists. Free with g_free(). */
char *ux_path_resolve(const char *path);

/* The relative path from the directory FROM to PATH, which may have `..`. Free with g_free(). */
char *ux_path_between(const char *from, const char *path);

/* The last component of PATH. The result points into PATH. */
const char *ux_path_name(const char *path);

/* Gives the canonical path of a directory that a user named. Errors are described. */
int ux_path_directory(const char *given, char **ret);

/*
 * Opens RELATIVE beneath DIRECTORY and returns a close-on-exec descriptor. It follows no symbolic
 * link and cannot leave DIRECTORY. An empty RELATIVE opens DIRECTORY itself again. A file that it
 * creates has mode 0600.
 */
int ux_path_open(int directory, const char *relative, int flags);

/* The path of FD in /proc/self/fd, for system calls that refuse an O_PATH descriptor. */
struct file_fd_path {
    char text[32];
};
struct file_fd_path file_fd_path(int fd);

/* Whether anything is at PATH, even a dangling link. */
bool ux_path_exists(const char *path);

/* Whether NAME in DIRECTORY leads to a file, with links followed. */
bool ux_path_exists_in(const char *directory, const char *name);
