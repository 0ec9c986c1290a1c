#include "autorun/survey.h"

#include <fnmatch.h>
#include <string.h>

#include "git/format/layout.h"
#include "ux/path.h"

const char *survey_relative(const struct survey *survey, const char *path)
{
    const struct base *base = survey->after->base;
    const char *rest = ux_path_below(path, base_workspace(base));

    for (const char *const *extra = base_extras(base); !rest && extra && *extra; extra++)
        rest = ux_path_below(path, *extra);
    return rest;
}

bool survey_is_top(const struct survey *survey, const char *directory)
{
    return g_strcmp0(survey_relative(survey, directory), "") == 0;
}

bool survey_is_in_package(const struct survey *survey, const char *path)
{
    /* clang-format off */
    static const char *const places[] = {
        "node_modules", "bower_components", "jspm_packages", ".pnpm-store", ".yarn", ".npm",
        "site-packages", "dist-packages", "__pypackages__", ".venv", "venv", ".tox", ".nox",
        ".pixi", "vendor", ".bundle", ".cargo", ".rustup", "_deps", ".terraform", ".cache", NULL};
    /* clang-format on */

    EACH_PIECE (name, survey_relative(survey, path) ?: "", "/")
        if (g_strv_contains(places, name) || fnmatch("?*@v[0-9]*.*", name, 0) == 0)
            return true;
    return false;
}

static void add_directory(struct survey *survey, const char *path, GHashTable *known)
{
    char *directory = g_strdup(path);

    g_ptr_array_add(survey->directories, directory);
    g_hash_table_add(known, directory);
}

static void add_change(struct survey *survey, const struct version *version, GHashTable *known)
{
    if (!version || S_ISDIR(version->attr.mode))
        return;
    g_autofree char *path = g_strdup(version->path);

    g_hash_table_add(survey->changed, version->path);
    while (git_path_up(path) && !g_hash_table_contains(known, path) &&
           survey_relative(survey, path))
        add_directory(survey, path, known);
}

/* A top may be only a tool's directory, such as .claude or .git/hooks. Add the project above it. */
static void add_enclosing_projects(struct survey *survey, const char *top, GHashTable *known)
{
    g_autofree char *path = g_strdup(top);

    for (char *slash; (slash = strrchr(path, '/')) > path;) {
        const bool is_hidden = slash[1] == '.';

        *slash = '\0';
        if ((is_hidden || g_str_has_suffix(path, ".git")) && !g_hash_table_contains(known, path))
            add_directory(survey, path, known);
    }
}

void survey_init(struct survey *survey, const struct git_reviewer *reviewer)
{
    const struct image *image = reviewer->changes->image;
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);

    *survey = (struct survey){reviewer,
                              image,
                              image_new(image->base, image->top),
                              g_hash_table_new(g_str_hash, g_str_equal),
                              ux_list_new(),
                              ux_table_new(NULL),
                              .tree = {image, image}};
    survey->git = job_tree_git_reader(&survey->tree);
    add_directory(survey, base_workspace(image->base), known);
    for (const char *const *extra = base_extras(image->base); extra && *extra; extra++)
        add_directory(survey, *extra, known);
    for (unsigned i = survey->directories->len; i-- > 0;)
        add_enclosing_projects(survey, survey->directories->pdata[i], known);
    EACH (const struct change, change, reviewer->changes->list) {
        add_change(survey, change->new, known);
        add_change(survey, change->old, known);
    }
}

void survey_clear(struct survey *survey)
{
    image_free(survey->before);
    g_free(survey->template);
    g_hash_table_unref(survey->changed);
    g_hash_table_unref(survey->guarded);
    g_ptr_array_unref(survey->directories);
}

GPtrArray *survey_list(const struct survey *survey, const char *directory)
{
    AUTO(tree_version_clear) struct version found = tree_find(survey->after, directory);
    g_autoptr(GHashTable) names = ux_table_new(NULL);

    /* If the directory cannot be listed, this still gives the names that the job changed. */
    if (S_ISDIR(found.attr.mode))
        tree_names(survey->after, &found, names);

    GPtrArray *list = ux_table_values(names);
    g_hash_table_steal_all(names); /* the list takes over the strings */
    g_ptr_array_set_free_func(list, g_free);
    return list;
}
