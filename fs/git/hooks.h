/* Finds the directories from which git, on the host, would take its hooks, settings and objects. */
#pragma once

#include "diff/list.h"
#include "git/format/directory.h"
#include "policy/policy.h"

struct git_reviewer {
    struct ux_changes *changes;
    const struct ux_policy *policy;
    void (*hold)(void *context, const char *path, const char *reason);
    void *context;
    GHashTable *excused; /* gains the paths of new hooks that only copy the user's own */
};

/* Whether git could be made to take DIRECTORY for a git directory. */
bool hooks_is_git_directory(const struct image *image, const char *directory);

/*
 * Whether the git DIRECTORY has a `commondir` file other than the usual one of a linked work tree.
 * git would then take its hooks and settings from the directory that the file names.
 */
bool hooks_come_from_elsewhere(const struct image *image, const char *directory);

/*
 * Whether WORK_TREE's .git is a directory with no link, `commondir` or alternates that could lead
 * to another repository. This test is quicker than following them.
 */
bool hooks_is_self_contained(const struct image *image, const char *work_tree);

/*
 * Fills the empty PLACES with REPOSITORY's object directory and its alternates, at any depth. An
 * alternate that cannot be followed is added as a description, which does not start with a slash.
 */
void hooks_collect_objects(const struct git_reader *reader, const char *repository,
                           GPtrArray *places);

/*
 * Puts a hold on the commit if WORK_TREE's .git now leads to a repository outside the directories
 * that commit, and did not lead there in BEFORE. Later jobs would be shown that repository.
 */
void hooks_review_pointers(const struct git_reviewer *reviewer, const struct image *before,
                           const char *work_tree);
