/* What the parts of an outline share. Paths are canonical. */
#pragma once

#include "diff/list.h"
#include "git/format/ignore.h"
#include "ux/outline.h"

/* Where a path belongs in the outline. The strings are borrowed. */
struct placement {
    /*
     * The fold's directory or, for a package, the root of its system. NULL if the path is in no
     * fold.
     */
    const char *directory;
    const char *package;
    enum ux_fold_kind kind;
    bool by_own_rules; /* as in struct ux_fold */
    bool is_ignored;   /* the user's rules ignore the path, though it may be in no fold */
};

/* ---- The changed files, by path: files.c ---- */

struct files {
    const char *top;
    const struct ux_outline_options *options;
    GHashTable *changes;   /* path -> its struct ux_change, under both paths of a rename */
    GHashTable *old, *new; /* path -> struct version; empty unless the options have `contents` */
};

/* Borrows TOP and OPTIONS. */
void outline_files_init(struct files *files, const char *top,
                        const struct ux_outline_options *options);
void outline_files_clear(struct files *files);
bool outline_is_changed(const struct files *files, const char *directory, const char *name);

/*
 * Reads a regular file as it is after the changes, or before them. Returns NULL if it cannot be
 * read, or has more than MOST bytes.
 */
GBytes *outline_files_read(const struct files *files, const char *path, bool is_after, size_t most);

/* ---- What git ignores and tracks, with the changes taken into account: ignored.c ---- */

/* Borrows both arguments. */
struct ignored *ignored_new(const struct files *files, struct git_trees *git);
void ignored_free(struct ignored *ignored);
DEFINE_OWNED(ignored, ignored_free)

/* Whether PATH may be in a git index, either before the changes or after them. */
bool ignored_may_be_tracked(struct ignored *ignored, const char *path, bool is_added);

/* Places PATH by the ignore rules. IS_ADDED says that the changes create it. */
struct placement ignored_find(struct ignored *ignored, const char *path, bool is_directory,
                              bool is_added);

/* ---- The git directories that the changes are in: gitdirs.c ---- */

struct gitdirs {
    const struct files *files;
    const char *gitdir; /* the workspace's external git directory, or NULL */
    /*
     * A cache that owns its keys: directory -> the git directory that it is or is in, or NULL. Each
     * git directory is also a key.
     */
    GHashTable *found;
};

/* The outermost git directory that contains PATH, or NULL. It belongs to the cache. */
const char *gitdirs_find(struct gitdirs *gitdirs, const char *path);

/* Whether BELOW, a path relative to a git directory, is only git's bookkeeping. */
bool gitdirs_is_routine(const char *below, bool is_directory);

/*
 * ---- The files of the dpkg packages that the changes install, upgrade or remove: packages.c ----
 */

struct packages *outline_packages_new(const struct files *files);
void outline_packages_free(struct packages *packages);
DEFINE_OWNED(packages, outline_packages_free)

/* Places PATH in the fold of the package that owns it, if there is one. */
struct placement outline_packages_find(const struct packages *packages, const char *path,
                                       bool is_added);
