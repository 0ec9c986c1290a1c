/*
 * The files by which a work tree and its git directory name each other. Their text is hostile.
 * A relative path in one starts from the directory that holds the file.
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

/* What a file with that NAME is, if it is in the right place. */
enum pointer_kind git_pointer_kind_of(const char *name);

/* Whether the path of DIRECTORY shows it to be such a place. Settings are also beside any HEAD. */
bool git_pointer_belongs_in(enum pointer_kind kind, const char *directory);

/* The path in TEXT as git would read it, or NULL if there is none. TEXT may be NULL. */
char *git_pointer_read(enum pointer_kind kind, GBytes *text);

/* TEXT, in which git_pointer_read() finds a path, with PATH in its place and all else as it was. */
GBytes *git_pointer_replace(enum pointer_kind kind, GBytes *text, const char *path);

/* Whether SETTINGS, which may be NULL, say that the repository has a work tree. */
bool git_pointer_is_expected(GBytes *settings);
