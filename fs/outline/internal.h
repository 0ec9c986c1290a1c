/* What the parts of an outline share. Paths are canonical. */
#pragma once

#include "git/format/ignore.h"
#include "ux/outline.h"

/* files.c: the files that the changes touch, by path. */
struct files {
    const char *top;
    const struct ux_outline_options *options;
    GHashTable *changes;   /* path -> its struct ux_change, under both paths of a rename */
    GHashTable *old, *new; /* path -> struct version, if there are contents */
};

void files_init(struct files *files, const char *top, const struct ux_outline_options *options);
void files_clear(struct files *files);
bool files_is_changed(const struct files *files, const char *directory, const char *name);

/* A regular file of up to MOST bytes, after the changes or before. NULL if it cannot be had. */
GBytes *files_read(const struct files *files, const char *path, bool is_after, size_t most);

/* Where a path belongs. */
struct place_in_outline {
    const char *directory; /* of the fold, or of the package's system. NULL if it is in no fold */
    const char *package;
    enum ux_fold_kind kind;
    bool by_own_rules;
    bool is_ignored; /* though it may be in no fold */
};

/* ignored.c: what git ignores and tracks, with the changes taken into account. */
struct ignored;
struct ignored *ignored_new(const struct files *files, struct git_trees *git);
void ignored_free(struct ignored *ignored);
DEFINE_OWNED(ignored, ignored_free)
bool ignored_may_be_tracked(struct ignored *ignored, const char *path, bool is_added);
struct place_in_outline ignored_find(struct ignored *ignored, const char *path, bool is_directory,
                                     bool is_added);

/* gitdirs.c: the git directories that the changes are in. */
struct gitdirs;
struct gitdirs *gitdirs_new(const struct files *files, const char *gitdir);
void gitdirs_free(struct gitdirs *gitdirs);
DEFINE_OWNED(gitdirs, gitdirs_free)
const char *gitdirs_find(struct gitdirs *gitdirs, const char *path); /* the outermost, or NULL */
bool gitdirs_is_routine(const char *below, bool is_directory);       /* a path from that */

/* packages.c: the files of the packages whose lists the changes touch. */
struct packages;
struct packages *packages_new(const struct files *files);
void packages_free(struct packages *packages);
DEFINE_OWNED(packages, packages_free)
struct place_in_outline packages_find(const struct packages *packages, const char *path,
                                      bool is_added);
