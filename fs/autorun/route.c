#include "autorun/route.h"

#include <fnmatch.h>
#include <string.h>

#include "sys/files.h"

enum {
    TEXT_MAX = 1 << 20,
};

/* The contents of a file, or the target of a link. */
static char *read_text(const struct image *image, const struct version *file)
{
    const struct job_tree tree = {image, image};
    g_autoptr(GBytes) contents = file->attr.size > TEXT_MAX ? NULL : job_tree_read(&tree, file);
    size_t size;

    if (!contents)
        return NULL;
    const char *bytes = g_bytes_get_data(contents, &size) ?: "";

    return memchr(bytes, '\0', size) ? NULL : g_strndup(bytes, size);
}

struct route route_begin(const char *directory)
{
    return (struct route){directory, g_strdup(directory), g_strdup(directory), S_IFDIR};
}

void route_clear(struct route *route)
{
    g_free(route->path);
    g_free(route->real);
}

/* Tops are surveyed at every commit, and any other directory only for a change below it. */
static bool is_in_sight(const struct survey *survey, const struct route *route, const char *path)
{
    return survey_is_top(survey, route->start) ? survey_relative(survey, path)
                                               : ux_path_below(path, route->start);
}

/* Moves ROUTE along PATH in IMAGE. It goes on past what is missing, which a job may yet make. */
static void advance(const struct survey *survey, const struct image *image, struct route *route,
                    const char *path, unsigned *links)
{
    if (*path == '/')
        route->real[1] = '\0';
    for (const char *rest = path; *(rest += strspn(rest, "/"));) {
        g_autofree char *name = g_strndup(rest, strcspn(rest, "/"));
        g_autofree char *next = g_canonicalize_filename(name, route->real);
        AUTO(tree_version_clear) struct version found = tree_find(image, next);
        const char *change = g_hash_table_lookup(survey->changed, next);
        const bool is_link = S_ISLNK(found.attr.mode) && ++*links <= FILE_LINKS_MAX;
        g_autofree char *target = is_link ? read_text(image, &found) : NULL;

        rest += strlen(name);
        route->change = change ?: route->change;
        route->mode = found.attr.mode;
        if (target) {
            route->link = change ?: route->link;
            advance(survey, image, route, target, links);
            route->strays |=
                !is_in_sight(survey, route, next) || !is_in_sight(survey, route, route->real);
        } else if (strlen(next) < PATH_MAX) {
            g_free(route->real);
            route->real = g_steal_pointer(&next);
        } else {
            route->strays = true;
            return;
        }
    }
}

struct route route_follow(const struct survey *survey, const struct route *from, const char *path)
{
    struct route route = *from;

    route.path = g_canonicalize_filename(path, from->path);
    route.real = g_strdup(from->real);
    advance(survey, survey->after, &route, path, &(unsigned){0});
    return route;
}

static bool is_unjudged(const struct survey *survey, const struct route *route)
{
    return survey->unjudged && ux_path_below(route->path, survey->unjudged);
}

bool route_is_affected(const struct survey *survey, const struct route *route)
{
    return route->change || is_unjudged(survey, route);
}

struct expansion {
    struct survey *survey;
    route_visit *visit;
    const void *context;
    GHashTable *entered; /* the set of real directories that `**` has matched */
};

static void expand(const struct expansion *expansion, const struct route *from, const char *pattern)
{
    struct survey *survey = expansion->survey;
    g_autofree char *first = g_strndup(pattern, strcspn(pattern, "/"));
    const char *rest = pattern + strlen(first) + (pattern[strlen(first)] == '/');
    const bool is_deep = strcmp(first, "**") == 0, is_lost = from->link && from->strays;

    if (!*pattern || is_lost) {
        expansion->visit(survey, from, expansion->context);
        return;
    }
    if (!strpbrk(first, "*?[(")) {
        AUTO(route_clear) struct route next = route_follow(survey, from, first);

        expand(expansion, &next, rest);
        return;
    }
    if (!S_ISDIR(from->mode) ||
        (is_deep && !g_hash_table_add(expansion->entered, g_strdup(from->real))))
        return;
    if (is_deep)
        expand(expansion, from, rest);
    if (is_deep && !survey_relative(survey, from->real))
        return;
    g_autoptr(GPtrArray) names = survey_list(survey, from->real);

    EACH (const char, name, names) {
        if (fnmatch(first, name, FNM_EXTMATCH) == FNM_NOMATCH)
            continue;
        AUTO(route_clear) struct route next = route_follow(survey, from, name);

        expand(expansion, &next, is_deep ? pattern : rest);
    }
}

void route_expand(struct survey *survey, const struct route *from, const char *pattern,
                  route_visit *visit, const void *context)
{
    g_autoptr(GHashTable) entered = tree_names_new();

    expand(&(struct expansion){survey, visit, context, entered}, from, pattern);
}

static struct route_file read_file(const struct image *image, const char *real)
{
    AUTO(tree_version_clear) struct version file = tree_find(image, real);
    const uint32_t mode = file.attr.mode;

    return (struct route_file){S_ISDIR(mode) ? 0 : mode,
                               S_ISREG(mode) ? read_text(image, &file) : NULL};
}

struct route_file route_read(const struct survey *survey, const struct route *route)
{
    return route->mode ? read_file(survey->after, route->real) : (struct route_file){0};
}

static bool is_new_work_tree(const struct survey *survey, const char *directory)
{
    g_autofree char *pointer = ux_path_join(directory, ".git");

    if (!g_hash_table_contains(survey->changed, pointer) || tree_has(survey->before, directory))
        return false;
    g_autofree char *its = git_directory_named(&survey->git, directory);
    g_autofree char *ours = git_directory_named(&survey->git, base_workspace(survey->after->base));

    return its && g_strcmp0(its, ours) == 0;
}

/*
 * A new linked work tree brings a copy of the workspace's files. Returns PATH's original, or NULL.
 * If the copy is part of a new repository, the original may have been a plain file, never judged.
 */
static char *find_original(const struct survey *survey, const char *path)
{
    g_autofree char *directory = g_strdup(path);

    for (char *slash; (slash = strrchr(directory, '/')) && slash > directory;) {
        *slash = '\0';
        if (!is_new_work_tree(survey, directory))
            continue;
        if (survey->unjudged && (strcmp(survey->unjudged, directory) != 0 ||
                                 hooks_is_git_directory(survey->after, directory)))
            break;
        return ux_path_join(base_workspace(survey->after->base), ux_path_below(path, directory));
    }
    return NULL;
}

/* git copies the user's template into each new repository. Returns the hook's original, or NULL. */
static char *find_template(const struct survey *survey, const struct route *route)
{
    const char *hook = g_strrstr(route->path, "/hooks/");

    if (!survey->template || !hook ||
        (tree_has(survey->before, route->path) && !is_unjudged(survey, route)))
        return NULL;
    return g_strconcat(survey->template, hook, NULL);
}

struct route_file route_read_old(const struct survey *survey, const struct route *route)
{
    g_autofree char *copied = find_original(survey, route->path);
    g_autofree char *template = copied ? NULL : find_template(survey, route);
    const char *original = copied ?: template;
    AUTO(route_clear) struct route old = route_begin("/");

    if (!original && is_unjudged(survey, route))
        return (struct route_file){0};
    advance(survey, survey->before, &old, original ?: route->path, &(unsigned){0});

    struct route_file file = read_file(survey->before, old.real);
    file.is_template = template;
    return file;
}

void route_file_clear(struct route_file *file)
{
    g_free(file->text);
}

void route_hold(const struct survey *survey, const struct route *route, const char *word,
                const char *format, ...)
{
    const struct git_reviewer *reviewer = survey->reviewer;
    const char *path = route->change ?: route->path;
    va_list arguments;

    if (policy_lifts(reviewer->policy, route->path, word) ||
        policy_lifts(reviewer->policy, path, word))
        return;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *whole = g_strconcat("built in: ", reason, NULL);

    reviewer->hold(reviewer->context, path, whole);
}
