/* Which changes are in a git directory, and which of those are only git's own bookkeeping. */
#include <string.h>

#include "git/format/wildcard.h"
#include "outline/internal.h"

/* Paths in a git directory from which git runs nothing, and takes no setting. */
static const char *const routine[] = {"objects/[0-9a-f][0-9a-f]/*",
                                      "objects/pack/*",
                                      "objects/info/packs",
                                      "objects/info/commit-graph",
                                      "objects/info/commit-graphs/*",
                                      "refs/**",
                                      "logs/**",
                                      "reftable/*",
                                      "rr-cache/**",
                                      "lfs/objects/**",
                                      "index",
                                      "sharedindex.*",
                                      "packed-refs",
                                      "shallow",
                                      "HEAD",
                                      "*_HEAD",
                                      "*_EDITMSG",
                                      "*_MSG",
                                      "MERGE_MODE",
                                      "MERGE_RR",
                                      "AUTO_MERGE",
                                      "description",
                                      "gc.log",
                                      "info/refs",
                                      "hooks/*.sample",
                                      NULL};

/* A git directory that the changes create is not on disk yet, so its name must end in .git. */
static bool is_gitdir(const struct gitdirs *gitdirs, const char *directory)
{
    if (g_strcmp0(directory, gitdirs->gitdir) == 0)
        return true;
    if (ux_path_below(gitdirs->files->top, directory))
        return false;
    if (strcmp(ux_path_name(directory), ".git") == 0)
        return true;
    if (g_str_has_suffix(directory, ".git") &&
        outline_is_changed(gitdirs->files, directory, "HEAD"))
        return true;
    return ux_path_exists_in(directory, "HEAD") && ux_path_exists_in(directory, "objects") &&
           ux_path_exists_in(directory, "refs");
}

const char *gitdirs_find(struct gitdirs *gitdirs, const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    const char *found = NULL;

    if (g_hash_table_lookup_extended(gitdirs->found, directory, NULL, (void **)&found))
        return found;
    if (directory[1])
        found = gitdirs_find(gitdirs, directory);
    if (!found && is_gitdir(gitdirs, directory))
        found = directory;
    g_hash_table_insert(gitdirs->found, g_steal_pointer(&directory), (void *)found);
    return found;
}

static bool is_listed(const char *path)
{
    for (const char *const *pattern = routine; *pattern; pattern++)
        if (wildcard_match(*pattern, path, WILDCARD_BY_NAME))
            return true;
    return false;
}

/* A submodule may have any name, such as `refs`, so its own directory could begin at any slash. */
static bool is_routine_in_nested(const char *below)
{
    const char *name = ux_path_name(below);

    if (g_str_has_prefix(name, "config") || strcmp(name, "commondir") == 0 ||
        strstr(below, "/info/a") || strstr(below, "/rebase-") ||
        (strstr(below, "/hooks") && !g_str_has_suffix(name, ".sample")))
        return false;
    for (const char *slash = strchr(below, '/'); (slash = strchr(slash + 1, '/'));)
        if (is_listed(slash + 1))
            return true;
    return false;
}

bool gitdirs_is_routine(const char *below, bool is_directory)
{
    if (is_directory)
        return true; /* it is empty, or only its mode changes */
    if (g_str_has_prefix(below, "modules/") || g_str_has_prefix(below, "worktrees/"))
        return is_routine_in_nested(below);
    return is_listed(below);
}
