/*
 * Two files of git's that change without anyone meaning it. Editors run `git status` all the time,
 * which takes the index's lock and may rewrite the index with nothing new but file times.
 */
#pragma once

#include "sys/files.h"

#define GIT_LOCK_SUFFIX ".lock"

/* PATH may be relative to the top of the workspace. */
bool git_is_index(const char *path);
bool git_is_index_lock(const char *path);

/* A fingerprint of an index's entries, which a refresh leaves alone. Unknown if it is no index. */

struct fingerprint git_index_fingerprint_file(int fd, uint64_t size);

/* That if PATH is an index, and otherwise the fingerprint of its bytes. Unknown on any error. */
struct fingerprint git_fingerprint(const char *path, GBytes *bytes);
struct fingerprint git_fingerprint_file(const char *path, int fd, uint64_t size);

/*
 * git_directory.c. If WORK_TREE is a linked work tree or a submodule, the directory outside it in
 * which git keeps its objects, refs and index. Otherwise NULL.
 */
char *git_directory_outside(const char *work_tree);
