/* What the files in a git directory are for (gitrepository-layout(5)). Paths are canonical. */
#pragma once

#include <stdbool.h>

#define GIT_LOCK_SUFFIX ".lock"

/*
 * Cuts the last name off PATH, in place. Returns false if nothing is above it: PATH is `/`, or is
 * relative and has only one name.
 */
bool git_path_up(char *path);

/*
 * Whether PATH is an index. This goes by names alone, so it misses the index of a git directory
 * whose name does not end with .git.
 */
bool git_is_index(const char *path);

/* How one git process may replace or remove a file while another is reading it. */
enum git_turnover {
    GIT_TURNOVER_NONE,
    GIT_TURNOVER_LOCKED, /* the file is replaced under a lock */
    GIT_TURNOVER_LOOSE,  /* an object, which is removed once it is packed */
    GIT_TURNOVER_PACKED, /* a pack or its index, which a reader maps until it exits */
};

/* The turnover of the entry NAME in DIRECTORY, which may be NULL. */
enum git_turnover git_turnover_of(const char *directory, const char *name);

/*
 * Whether PATH is one of git's locks, in a .git or in GITDIR, the external git directory, which may
 * be NULL.
 */
bool git_is_lock(const char *path, const char *gitdir);

/* Whether PATH is in a directory that is named .git. */
bool git_is_in_repository(const char *path);

/* Whether PATH is a Jujutsu repository, going by its name. */
bool git_is_jj(const char *path);

/* Whether PATH is an object or an index. git relies on the mtimes of those files. */
bool git_relies_on_mtime(const char *path);

/* Whether NAME is one that git gives to a lock, or to a file that it has not finished writing. */
bool git_is_transient_name(const char *name);

/*
 * Whether PATH is such a lock or file, in a git directory. EXISTS says whether the tree has an
 * entry at a path.
 */
bool git_is_transient(const char *path, bool (*exists)(void *context, const char *path),
                      void *context);

/* Whether DIRECTORY has what makes it a git directory, or that of a linked work tree. */
bool git_is_directory(const char *directory, bool (*exists)(void *context, const char *path),
                      void *context);

/*
 * Refs, reflogs, objects, the index and the like make sense only together. If PATH is such a file,
 * gives its outermost git directory at or below TOP. Otherwise NULL.
 */
char *git_directory_containing(const char *path, const char *top,
                               bool (*exists)(void *context, const char *path), void *context);

/* What an entry of a git directory is for, which decides how it is merged. */
enum git_part {
    GIT_PART_OTHER,   /* an ordinary file, such as a hook */
    GIT_PART_OBJECTS, /* named by its contents, and so only ever added */
    GIT_PART_REFS,
    GIT_PART_LOGS,
    GIT_PART_INDEX,
    GIT_PART_CONFIG,
    GIT_PART_LIST,      /* a set of lines that the objects depend on */
    GIT_PART_CACHE,     /* a file such as FETCH_HEAD, whose later version wins */
    GIT_PART_OPERATION, /* the state of a merge, a rebase or the like that is in progress */
};

/* RELATIVE is a path from a git directory, and may lead into that of a linked work tree. */
enum git_part git_part_of(const char *relative);

/* The length of the "worktrees/NAME/" with which RELATIVE starts, or 0. */
unsigned git_checkout_length(const char *relative);

/*
 * Whether PATH is in the reflogs of a linked work tree. `git gc` rewrites those, so a change there
 * does not show that the work tree was used.
 */
bool git_is_linked_reflog(const char *path);

/* Whether a change to PART changes which commits a repository has, or is about to make. */
static inline bool git_part_is_state(enum git_part part)
{
    return part == GIT_PART_REFS || part == GIT_PART_INDEX || part == GIT_PART_OPERATION;
}

/* The namespace in which a commit gets a ref if it would otherwise be left with none. */
#define GIT_KEPT_REFS "refs/uxfs"
