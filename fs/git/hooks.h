/* Which directories git, on the host, would take its hooks, settings and objects from. */
#pragma once

#include "diff/list.h"
#include "git/format/directory.h"
#include "policy/policy.h"

struct git_reviewer {
    struct ux_changes *changes;
    const struct ux_policy *policy;
    void (*hold)(void *context, const char *path, const char *reason);
    void *context;
    GHashTable *excused; /* gains the new hooks that are only copies of the user's own */
};

/* Whether git could be made to take DIRECTORY for a git directory. */
bool hooks_is_git_directory(const struct image *image, const char *directory);

/* Whether the git DIRECTORY has a commondir other than a linked work tree's. */
bool hooks_come_from_elsewhere(const struct image *image, const char *directory);

/* Whether WORK_TREE's .git is a directory that leads nowhere else. That is quicker than following
 * it. */
bool hooks_is_self_contained(const struct image *image, const char *work_tree);

/* Fills the empty PLACES with REPOSITORY's directory of objects, and those that it borrows from.
 * One that cannot be followed is there in words, and is no absolute path. */
void hooks_collect_objects(const struct git_reader *reader, const char *repository,
                           GPtrArray *places);

/*
 * Holds a change by which WORK_TREE leads to a repository outside what commits, to which it did not
 * lead BEFORE. Later jobs would be shown that repository.
 */
void hooks_review_pointers(const struct git_reviewer *reviewer, const struct image *before,
                           const char *work_tree);
