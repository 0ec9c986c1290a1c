/* What git would run, by the settings that are in effect in each work tree and git directory. */
#include <string.h>

#include "autorun/guard.h"
#include "git/format/directory.h"
#include "git/settings.h"
#include "ux/path.h"

enum {
    INCLUDES_MAX = 200 /* for one repository */
};

static const struct kind settings_kind = {"a git setting that is not known to be harmless",
                                          .syntax = SYNTAX_GIT};
static const struct kind hook_kind = {"a git hook", "hooks/!(*.sample)", SYNTAX_PROGRAM,
                                      COMMENT_LINE, .automatic = ""};
static const struct kind moved_hook_kind = {"a git hook, by core.hooksPath", "**/*", SYNTAX_PROGRAM,
                                            COMMENT_LINE, .automatic = ""};
static const struct kind rebase_kinds[] = {
    {"a command in a rebase", "rebase-merge/git-rebase-todo", SYNTAX_LINES,
     "line\n(#|$|(p|pick|r|reword|e|edit|s|squash|f|fixup|d|drop|l|label|t|reset|m|merge|u|"
     "update-ref|b|break|noop)(\\s|$))"},
    {"a rebase's own strategy", "rebase-merge/strategy", SYNTAX_LINES,
     "line\n(ort|recursive|resolve|octopus|ours|subtree|)$"},
};

/* The settings of some files and of all that they include, but for the harmless ones. */
struct effect {
    GPtrArray *settings;
    GPtrArray *files; /* the file that has each of those */
    GHashTable *seen; /* the set of files that were read */
    unsigned includes;
};

static struct effect effect_new(void)
{
    return (struct effect){g_ptr_array_new_with_free_func(g_free),
                           g_ptr_array_new_with_free_func(g_free), tree_names_new()};
}

static void effect_clear(struct effect *effect)
{
    g_ptr_array_unref(effect->settings);
    g_ptr_array_unref(effect->files);
    g_hash_table_unref(effect->seen);
}

/* git sets core.worktree for a submodule, whose .git leads back unless it has been removed. */
static bool is_own_work_tree(const struct survey *survey, const struct route *file,
                             const char *setting)
{
    if (!g_str_has_prefix(setting, "core.worktree\n"))
        return false;
    g_autofree char *directory = g_path_get_dirname(file->path);
    AUTO(route_clear) struct route start = route_begin(directory);
    AUTO(route_clear) struct route named = route_follow(survey, &start, entries_value(setting));
    g_autofree char *own = git_directory_own(&survey->git, named.real);

    return survey_relative(survey, named.real) && !strstr(named.real, "/.git/") &&
           (named.mode ? g_strcmp0(own, directory) == 0 : strstr(directory, "/modules/") != NULL);
}

static bool is_include(const char *setting)
{
    return entries_match("include(if\\.[^\n]*)?\\.path\n", setting);
}

/*
 * Judges the file at PATH, and adds its settings to EFFECT. The condition of an includeIf is taken
 * to hold, since a job can change the branch or the remote that it asks about.
 */
static void add_file(struct survey *survey, struct effect *effect, const struct route *from,
                     const char *path, const char *word)
{
    g_autofree char *directory = g_path_get_dirname(path);
    AUTO(route_clear) struct route route = route_follow(survey, from, path);
    g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);

    if (!g_hash_table_add(effect->seen, g_strdup(route.path)))
        return;
    autorun_guard_file(survey, &route,
                       &(struct guard){&settings_kind, word, .excuses = is_own_work_tree});
    AUTO(route_file_clear) struct route_file file = route_read(survey, &route);

    entries_read(&settings_kind, file.text ?: "", settings);
    EACH (const char, setting, settings) {
        if (!is_include(setting)) {
            g_ptr_array_add(effect->settings, g_strdup(setting));
            g_ptr_array_add(effect->files, g_strdup(route.path));
        } else if (++effect->includes <= INCLUDES_MAX) {
            g_autofree char *included = settings_expand_path(entries_value(setting));
            g_autofree char *name = g_path_get_basename(included);
            AUTO(route_clear) struct route beside = route_follow(survey, from, directory);

            add_file(survey, effect, &beside, included, name);
        } else {
            route_hold(survey, &route, word, "git's settings include too many files to check");
            break;
        }
    }
}

static void add_settings(struct survey *survey, struct effect *effect, const char *directory,
                         const char *path)
{
    AUTO(route_clear) struct route start = route_begin(directory);
    add_file(survey, effect, &start, path, "config");
}

static void guard_hooks(struct survey *survey, const char *work_tree, const char *value)
{
    g_autofree char *path = settings_expand_path(value);

    /* The hooks that husky makes only run those that are one level up. */
    if (g_str_has_suffix(path, ".husky/_"))
        path[strlen(path) - strlen("/_")] = '\0';
    AUTO(route_clear) struct route start = route_begin(work_tree);
    AUTO(route_clear) struct route hooks = route_follow(survey, &start, path);
    const char *word = ux_path_name(hooks.path);

    /* Any number of settings may name one large directory, which is walked only once. */
    if (hooks.link)
        route_hold(survey, &hooks, word, "%s", moved_hook_kind.what);
    else if (!survey_relative(survey, hooks.real) ||
             g_hash_table_add(
                 survey->judged,
                 g_strdup_printf("%d%s", route_is_affected(survey, &hooks), hooks.real)))
        route_expand(survey, &hooks, moved_hook_kind.patterns, autorun_guard_file,
                     &(struct guard){&moved_hook_kind, word, work_tree});
}

/* Guards what the settings name, for a git that runs in WORK_TREE. */
static void guard_named(struct survey *survey, const struct effect *effect, const char *work_tree)
{
    for (unsigned i = 0; i < effect->settings->len; i++) {
        const char *setting = effect->settings->pdata[i], *value = entries_value(setting);

        if (!g_str_has_prefix(setting, "core.hookspath\n"))
            autorun_guard_scripts(survey, work_tree, effect->files->pdata[i], value);
        else if (*value)
            guard_hooks(survey, work_tree, value);
    }
}

/* OWN and SHARED are git directories, which differ for a linked work tree. Either may be NULL. */
static void guard_repository(struct survey *survey, const struct effect *users, const char *own,
                             const char *shared, const char *work_tree)
{
    AUTO(effect_clear) struct effect effect = effect_new();

    if (own)
        add_settings(survey, &effect, own, "config.worktree");
    if (shared) {
        AUTO(route_clear) struct route start = route_begin(shared);

        add_settings(survey, &effect, shared, "config");
        route_expand(survey, &start, hook_kind.patterns, autorun_guard_file,
                     &(struct guard){&hook_kind, "hooks", work_tree, .needs_exec = true});
    }
    guard_named(survey, users, work_tree);
    guard_named(survey, &effect, work_tree);
}

static void guard_work_tree(struct survey *survey, const struct effect *users,
                            const char *directory)
{
    g_autofree char *dot_git = ux_path_join(directory, ".git");
    const bool is_top = survey_is_top(survey, directory);

    /* The user's own settings hold for a top as soon as it becomes a repository. */
    if (!is_top && !tree_has((void *)survey->after, dot_git))
        return;
    const bool is_plain = hooks_is_self_contained(survey->after, directory);
    g_autofree char *own =
        is_plain ? g_strdup(dot_git) : git_directory_own(&survey->git, directory);
    g_autofree char *shared =
        is_plain || !own ? NULL : git_directory_named(&survey->git, directory);

    if (is_top && !is_plain)
        hooks_review_pointers(survey->reviewer, survey->before, directory);
    survey->unjudged = is_top || tree_has(survey->before, dot_git) ? NULL : directory;
    guard_repository(survey, users, own, shared ?: own, directory);
    survey->unjudged = NULL;
}

static void guard_git_directory(struct survey *survey, const struct effect *users,
                                const char *directory)
{
    if (!hooks_is_git_directory(survey->after, directory))
        return;
    AUTO(route_clear) struct route start = route_begin(directory);
    AUTO(route_clear) struct route hooks = route_follow(survey, &start, "hooks");
    AUTO(route_clear) struct route common = route_follow(survey, &start, "commondir");

    survey->unjudged = hooks_is_git_directory(survey->before, directory) ? NULL : directory;
    guard_repository(survey, users, directory, directory, directory);
    for (size_t i = 0; i < G_N_ELEMENTS(rebase_kinds); i++)
        route_expand(survey, &start, rebase_kinds[i].patterns, autorun_guard_file,
                     &(struct guard){&rebase_kinds[i], "rebase-merge"});
    if (hooks.link)
        route_hold(survey, &hooks, "hooks", "%s", hook_kind.what);
    if (route_is_affected(survey, &common) && hooks_come_from_elsewhere(survey->after, directory))
        route_hold(survey, &common, "commondir", "it makes git take its hooks from elsewhere");
    survey->unjudged = NULL;
}

/* The protections know of more files than this user's, such as those in other homes. */
static void guard_protected_settings(struct survey *survey, struct effect *users)
{
    const struct git_reviewer *reviewer = survey->reviewer;
    AUTO(effect_clear) struct effect others = effect_new();

    EACH (const struct change, change, reviewer->changes->list) {
        const char *path = change->new ? change->new->path : NULL;

        if (path && !g_hash_table_contains(users->seen, path) &&
            ux_policy_on_path(reviewer->policy, UX_WRITE, path, 0).manner == UX_BY_SETTING)
            add_settings(survey, &others, "/", path);
    }
}

void autorun_review_git(struct survey *survey)
{
    AUTO(effect_clear) struct effect users = effect_new();
    g_auto(GStrv) files = settings_user_files();
    g_autofree char *above = g_strdup(base_workspace(survey->after->base));

    for (char **file = files; *file; file++)
        add_settings(survey, &users, "/", *file);
    EACH (const char, setting, users.settings)
        if (g_str_has_prefix(setting, "init.templatedir\n")) {
            g_free(survey->template);
            survey->template = settings_expand_path(entries_value(setting));
        }
    EACH (const char, directory, survey->directories) {
        guard_git_directory(survey, &users, directory);
        guard_work_tree(survey, &users, directory);
    }
    /* The workspace may be only a part of a work tree. */
    for (char *slash; (slash = strrchr(above, '/')) > above;) {
        *slash = '\0';
        guard_work_tree(survey, &users, above);
    }
    guard_protected_settings(survey, &users);
}
