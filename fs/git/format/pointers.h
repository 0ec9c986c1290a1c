/*
 * The files by which a work tree and its git directory point to each other. A job may have written
 * them, so their text is untrusted. A relative path starts from the directory that contains the
 * file.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    POINTER_MAX = 1 << 20 /* git reads no larger .git file */
};

enum pointer_kind {
    POINTER_NONE,
    POINTER_DOT_GIT,  /* a .git file, which names a git directory */
    POINTER_BACK,     /* worktrees/NAME/gitdir, which names a linked work tree's .git file */
    POINTER_SETTINGS, /* config or config.worktree, in which core.worktree names a work tree */
};

/* The kind of pointer that a file with this NAME is, if it is in the right directory. */
enum pointer_kind git_pointer_kind_of(const char *name);

/*
 * Whether the path of DIRECTORY shows it to be the right directory for that KIND. A config file
 * also counts beside any HEAD, which the caller must test for.
 */
bool git_pointer_belongs_in(enum pointer_kind kind, const char *directory);

/* The path in TEXT as git would read it, or NULL if there is none. TEXT may be NULL. */
char *git_pointer_read(enum pointer_kind kind, GBytes *text);

/*
 * A copy of TEXT with PATH in place of its old path. git_pointer_read() must find a path in TEXT.
 */
GBytes *git_pointer_replace(enum pointer_kind kind, GBytes *text, const char *path);

/* Whether SETTINGS, a config file or NULL, says that the repository is not bare. */
bool git_pointer_is_expected(GBytes *settings);
