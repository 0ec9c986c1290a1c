#include "git/format/layout.h"

#include <string.h>

#include <glib.h>

#include "ux/path.h"
#include "ux/scope.h"

bool git_path_up(char *path)
{
    char *slash = strrchr(path, '/');

    if (!slash || !path[1])
        return false;
    slash[slash == path] = '\0';
    return true;
}

/* The rest of PATH below the innermost directory that is named like a git directory, or NULL. */
static const char *below_repository(const char *path)
{
    const char *inside = g_strrstr(path, ".git/");
    return inside ? inside + strlen(".git/") : NULL;
}

static bool is_in_submodule(const char *relative)
{
    return g_str_has_prefix(relative + git_checkout_length(relative), "modules/");
}

/*
 * An index is in .git itself, or in the directory that .git has for a linked work tree or a
 * submodule.
 */
bool git_is_index(const char *path)
{
    const char *inside = strcmp(ux_path_name(path), "index") == 0 ? below_repository(path) : NULL;

    return inside && !strstr(inside, "/refs/") &&
           (git_part_of(inside) == GIT_PART_INDEX || is_in_submodule(inside));
}

/* Whether PATH is in a .git directory, and is merged by rules of its own. */
static bool is_merged(const char *path)
{
    return git_is_in_repository(path) && (git_part_of(below_repository(path)) != GIT_PART_OTHER ||
                                          is_in_submodule(below_repository(path)));
}

enum git_turnover git_turnover_of(const char *directory, const char *name)
{
    if (!directory)
        return GIT_TURNOVER_NONE;
    if (g_str_has_suffix(directory, "/objects/pack") ||
        g_str_has_suffix(directory, "/objects/info"))
        return GIT_TURNOVER_PACKED;
    if (strcmp(name, "packed-refs") == 0)
        return GIT_TURNOVER_LOCKED;
    g_autofree char *path = strstr(directory, ".git") ? ux_path_join(directory, name) : NULL;

    if (!path || !(git_is_index(path) || is_merged(path)))
        return GIT_TURNOVER_NONE;
    const char *inside = below_repository(path);

    return strstr(inside, "objects/") && !strstr(inside, "refs/") ? GIT_TURNOVER_LOOSE
                                                                  : GIT_TURNOVER_LOCKED;
}

bool git_is_in_repository(const char *path)
{
    return strstr(path, "/.git/");
}

bool git_is_jj(const char *path)
{
    return strcmp(ux_path_name(path), ".jj") == 0;
}

bool git_relies_on_mtime(const char *path)
{
    const char *inside = strstr(path, ".git/");

    return inside && (git_is_index(path) || strstr(inside, "/objects/"));
}

static bool is_lock_name(const char *name)
{
    return g_str_has_suffix(name, GIT_LOCK_SUFFIX) || strcmp(name, "gc.pid") == 0;
}

bool git_is_transient_name(const char *name)
{
    return is_lock_name(name) || g_str_has_prefix(name, "tmp_") || g_str_has_prefix(name, ".tmp-");
}

/*
 * Whether a transient name at this place in a git directory is git's own. Elsewhere, as in `hooks`,
 * a name such as yarn.lock is an ordinary file.
 */
static bool is_transient_below(const char *below)
{
    static const char *const places[] = {"refs/", "logs/", "info/", "reftable/", "rr-cache/"};
    const char *name = ux_path_name(below);

    if (g_str_has_prefix(below, "objects/"))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (g_str_has_prefix(below, places[i]))
            return g_str_has_suffix(name, GIT_LOCK_SUFFIX);
    return !strchr(below, '/') && is_lock_name(name);
}

bool git_is_lock(const char *path, const char *gitdir)
{
    if (!is_lock_name(ux_path_name(path)))
        return false;
    const char *named = g_strrstr(path, "/.git/");
    const char *inside = named    ? named + strlen("/.git/")
                         : gitdir ? ux_path_below(path, gitdir)
                                  : NULL;

    if (inside && is_in_submodule(inside))
        return strstr(inside, "/refs/") || g_str_has_suffix(inside, "/index" GIT_LOCK_SUFFIX) ||
               g_str_has_suffix(inside, "/HEAD" GIT_LOCK_SUFFIX);
    return inside && is_transient_below(inside + git_checkout_length(inside));
}

bool git_is_transient(const char *path, bool (*exists)(void *context, const char *path),
                      void *context)
{
    g_autofree char *directory = g_strdup(path);

    if (!git_is_transient_name(ux_path_name(path)))
        return false;
    while (git_path_up(directory) && strcmp(directory, "/") != 0)
        if (is_transient_below(ux_path_below(path, directory)) &&
            (strcmp(ux_path_name(directory), ".git") == 0 ||
             git_is_directory(directory, exists, context)))
            return true;
    return false;
}

bool git_is_directory(const char *directory, bool (*exists)(void *context, const char *path),
                      void *context)
{
    g_autofree char *head = ux_path_join(directory, "HEAD");
    g_autofree char *objects = ux_path_join(directory, "objects");
    g_autofree char *common = ux_path_join(directory, "commondir");

    return exists(context, head) && (exists(context, objects) || exists(context, common));
}

static bool is_interdependent(const char *relative)
{
    const enum git_part part = git_part_of(relative);
    return part == GIT_PART_OTHER ? ux_path_below(relative, "worktrees") != NULL
                                  : part != GIT_PART_CONFIG;
}

char *git_directory_containing(const char *path, const char *top,
                               bool (*exists)(void *context, const char *path), void *context)
{
    g_autofree char *directory = g_strdup(path);
    char *found = NULL;

    while (strcmp(directory, top) != 0 && git_path_up(directory) && strcmp(directory, "/") != 0) {
        if (is_interdependent(ux_path_below(path, directory)) &&
            git_is_directory(directory, exists, context)) {
            ux_replace(&found, g_strdup(directory));
        }
    }
    return found;
}

unsigned git_checkout_length(const char *relative)
{
    static const char all[] = "worktrees/";
    const char *end = g_str_has_prefix(relative, all) ? strchr(relative + strlen(all), '/') : NULL;

    return end ? end + 1 - relative : 0;
}

/*
 * The first row that matches decides. A name covers all that is below it, and may end with a star.
 */
static const struct {
    const char *names;
    enum git_part part;
} parts[] = {
    {"shallow objects/info/alternates", GIT_PART_LIST},
    {"objects/info/packs info/refs FETCH_HEAD ORIG_HEAD REBASE_HEAD AUTO_MERGE MERGE_MSG MERGE_RR "
     "SQUASH_MSG COMMIT_EDITMSG TAG_EDITMSG gc.log gitk.cache rr-cache",
     GIT_PART_CACHE},
    {"objects lfs/objects sharedindex.*", GIT_PART_OBJECTS},
    {"lfs", GIT_PART_CACHE},
    {"HEAD refs packed-refs reftable", GIT_PART_REFS},
    {"logs", GIT_PART_LOGS},
    {"index", GIT_PART_INDEX},
    {"config", GIT_PART_CONFIG},
    {"MERGE_HEAD MERGE_MODE MERGE_AUTOSTASH CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply "
     "sequencer BISECT_* NOTES_MERGE_*",
     GIT_PART_OPERATION},
};

static bool is_among(const char *relative, const char *names)
{
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        if (names[length - 1] == '*' ? strncmp(relative, names, length - 1) == 0
                                     : strncmp(relative, names, length) == 0 &&
                                           (!relative[length] || relative[length] == '/'))
            return true;
    }
    return false;
}

enum git_part git_part_of(const char *relative)
{
    relative += git_checkout_length(relative);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (is_among(relative, parts[i].names))
            return parts[i].part;
    return GIT_PART_OTHER;
}

bool git_is_linked_reflog(const char *path)
{
    const char *inside = g_strrstr(path, "/worktrees/");
    return inside && git_checkout_length(inside + 1) && git_part_of(inside + 1) == GIT_PART_LOGS;
}
