/* Guards what git would run, going by the settings of each work tree and git directory. */
#include <string.h>

#include "autorun/guard.h"
#include "git/format/directory.h"
#include "git/format/layout.h"
#include "git/format/settings.h"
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

/* The settings that are not known to be harmless, from some files and all that they include. */
struct config {
    GPtrArray *settings;
    GPtrArray *files; /* for each setting, the file that it is in */
    GHashTable *seen; /* the set of files that were read */
    unsigned includes;
};

static struct config config_new(void)
{
    return (struct config){ux_list_new(), ux_list_new(), ux_table_new(NULL)};
}

static void config_clear(struct config *config)
{
    g_ptr_array_unref(config->settings);
    g_ptr_array_unref(config->files);
    g_hash_table_unref(config->seen);
}

/*
 * Whether SETTING is the core.worktree that git sets for a submodule. The .git of that work tree
 * points back to the repository, unless the work tree has been removed.
 */
static bool is_own_work_tree(const struct survey *survey, const struct trace *file,
                             const char *setting)
{
    if (!g_str_has_prefix(setting, "core.worktree\n"))
        return false;
    g_autofree char *directory = g_path_get_dirname(file->path);
    AUTO(trace_clear) struct trace start = trace_begin(directory);
    AUTO(trace_clear) struct trace named = trace_follow(survey, &start, entries_value(setting));
    g_autofree char *own = git_directory_own(&survey->git, named.real);

    return survey_relative(survey, named.real) && !strstr(named.real, "/.git/") &&
           (named.mode ? g_strcmp0(own, directory) == 0 : strstr(directory, "/modules/") != NULL);
}

static bool is_include(const char *setting)
{
    return entries_match("include(if\\.[^\n]*)?\\.path\n", setting);
}

/*
 * Guards the file at PATH, and adds its settings to CONFIG. The condition of an includeIf is
 * assumed to be true, since a job can change the branch or the remote that it tests.
 */
static void add_file(struct survey *survey, struct config *config, const struct trace *from,
                     const char *path, const char *rule_word)
{
    g_autofree char *directory = g_path_get_dirname(path);
    AUTO(trace_clear) struct trace trace = trace_follow(survey, from, path);
    g_autoptr(GPtrArray) settings = ux_list_new();

    if (!g_hash_table_add(config->seen, g_strdup(trace.path)))
        return;
    autorun_guard_file(
        survey, &trace,
        &(struct guard){&settings_kind, rule_word, .is_harmless_here = is_own_work_tree});
    AUTO(trace_file_clear) struct trace_file file = trace_read(survey, &trace);

    entries_read(&settings_kind, file.text ?: "", settings);
    EACH (const char, setting, settings) {
        if (!is_include(setting)) {
            g_ptr_array_add(config->settings, g_strdup(setting));
            g_ptr_array_add(config->files, g_strdup(trace.path));
        } else if (++config->includes <= INCLUDES_MAX) {
            g_autofree char *included = git_settings_expand_path(entries_value(setting));
            g_autofree char *name = g_path_get_basename(included);
            AUTO(trace_clear) struct trace beside = trace_follow(survey, from, directory);

            add_file(survey, config, &beside, included, name);
        } else {
            trace_hold(survey, &trace, rule_word, "git's settings include too many files to check");
            break;
        }
    }
}

static void add_settings(struct survey *survey, struct config *config, const char *directory,
                         const char *path)
{
    AUTO(trace_clear) struct trace start = trace_begin(directory);
    add_file(survey, config, &start, path, "config");
}

static void guard_hooks(struct survey *survey, const char *work_tree, const char *value)
{
    g_autofree char *path = git_settings_expand_path(value);

    /* husky's generated hooks only run the user's hooks, which are one directory up. */
    if (g_str_has_suffix(path, ".husky/_"))
        path[strlen(path) - strlen("/_")] = '\0';
    AUTO(trace_clear) struct trace start = trace_begin(work_tree);
    AUTO(trace_clear) struct trace hooks = trace_follow(survey, &start, path);
    const char *rule_word = ux_path_name(hooks.path);

    /* Any number of settings may name one large directory, which is walked only once. */
    if (hooks.link)
        trace_hold(survey, &hooks, rule_word, "%s", moved_hook_kind.description);
    else if (!survey_relative(survey, hooks.real) ||
             g_hash_table_add(
                 survey->guarded,
                 g_strdup_printf("%d%s", trace_is_affected(survey, &hooks), hooks.real)))
        trace_expand(survey, &hooks, moved_hook_kind.patterns, autorun_guard_file,
                     &(struct guard){&moved_hook_kind, rule_word, work_tree});
}

/* Guards the hooks and scripts that CONFIG names, for a git that runs in WORK_TREE. */
static void guard_named(struct survey *survey, const struct config *config, const char *work_tree)
{
    for (unsigned i = 0; i < config->settings->len; i++) {
        const char *setting = config->settings->pdata[i], *value = entries_value(setting);

        if (!g_str_has_prefix(setting, "core.hookspath\n"))
            autorun_guard_scripts(survey, work_tree, config->files->pdata[i], value);
        else if (*value)
            guard_hooks(survey, work_tree, value);
    }
}

/* OWN and SHARED are git directories, which differ for a linked work tree. Either may be NULL. */
static void guard_repository(struct survey *survey, const struct config *user_config,
                             const char *own, const char *shared, const char *work_tree)
{
    AUTO(config_clear) struct config config = config_new();

    if (own)
        add_settings(survey, &config, own, "config.worktree");
    if (shared) {
        AUTO(trace_clear) struct trace start = trace_begin(shared);

        add_settings(survey, &config, shared, "config");
        trace_expand(survey, &start, hook_kind.patterns, autorun_guard_file,
                     &(struct guard){&hook_kind, "hooks", work_tree, .needs_exec = true});
    }
    guard_named(survey, user_config, work_tree);
    guard_named(survey, &config, work_tree);
}

static void guard_work_tree(struct survey *survey, const struct config *user_config,
                            const char *directory)
{
    g_autofree char *dot_git = ux_path_join(directory, ".git");
    const bool is_top = survey_is_top(survey, directory);

    /* A top needs no .git yet: the user's settings apply as soon as it becomes a repository. */
    if (!is_top && !tree_has((void *)survey->after, dot_git))
        return;
    const bool is_plain = hooks_is_self_contained(survey->after, directory);
    g_autofree char *own =
        is_plain ? g_strdup(dot_git) : git_directory_own(&survey->git, directory);
    g_autofree char *shared =
        is_plain || !own ? NULL : git_directory_named(&survey->git, directory);

    if (is_top && !is_plain)
        hooks_review_pointers(survey->reviewer, survey->before, directory);
    survey->new_repository = is_top || tree_has(survey->before, dot_git) ? NULL : directory;
    guard_repository(survey, user_config, own, shared ?: own, directory);
    survey->new_repository = NULL;
}

static void guard_git_directory(struct survey *survey, const struct config *user_config,
                                const char *directory)
{
    if (!hooks_is_git_directory(survey->after, directory))
        return;
    AUTO(trace_clear) struct trace start = trace_begin(directory);
    AUTO(trace_clear) struct trace hooks = trace_follow(survey, &start, "hooks");
    AUTO(trace_clear) struct trace common = trace_follow(survey, &start, "commondir");

    survey->new_repository = hooks_is_git_directory(survey->before, directory) ? NULL : directory;
    guard_repository(survey, user_config, directory, directory, directory);
    for (size_t i = 0; i < G_N_ELEMENTS(rebase_kinds); i++)
        trace_expand(survey, &start, rebase_kinds[i].patterns, autorun_guard_file,
                     &(struct guard){&rebase_kinds[i], "rebase-merge"});
    if (hooks.link)
        trace_hold(survey, &hooks, "hooks", "%s", hook_kind.description);
    if (trace_is_affected(survey, &common) && hooks_come_from_elsewhere(survey->after, directory))
        trace_hold(survey, &common, "commondir", "it makes git take its hooks from elsewhere");
    survey->new_repository = NULL;
}

/* The built-in protections also cover git settings that are not this user's, as in other homes. */
static void guard_protected_settings(struct survey *survey, struct config *user_config)
{
    const struct git_reviewer *reviewer = survey->reviewer;
    AUTO(config_clear) struct config others = config_new();

    EACH (const struct change, change, reviewer->changes->list) {
        const char *path = change->new ? change->new->path : NULL;

        if (path && !g_hash_table_contains(user_config->seen, path) &&
            ux_policy_on_path(reviewer->policy, UX_WRITE, path, 0).manner == UX_BY_SETTING)
            add_settings(survey, &others, "/", path);
    }
}

void autorun_review_git(struct survey *survey)
{
    AUTO(config_clear) struct config user_config = config_new();
    g_autoptr(GPtrArray) files = git_settings_user_files();
    g_autofree char *above = g_strdup(base_workspace(survey->after->base));

    EACH (const char, file, files)
        add_settings(survey, &user_config, "/", file);
    EACH (const char, setting, user_config.settings)
        if (g_str_has_prefix(setting, "init.templatedir\n"))
            ux_replace(&survey->template, git_settings_expand_path(entries_value(setting)));
    EACH (const char, directory, survey->directories) {
        guard_git_directory(survey, &user_config, directory);
        guard_work_tree(survey, &user_config, directory);
    }
    /* The workspace may be only a part of a work tree. */
    while (git_path_up(above) && strcmp(above, "/") != 0)
        guard_work_tree(survey, &user_config, above);
    guard_protected_settings(survey, &user_config);
}
