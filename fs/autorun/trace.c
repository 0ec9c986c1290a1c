#include "autorun/trace.h"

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

struct trace trace_begin(const char *directory)
{
    return (struct trace){directory, g_strdup(directory), g_strdup(directory), S_IFDIR};
}

void trace_clear(struct trace *trace)
{
    g_free(trace->path);
    g_free(trace->real);
}

/*
 * Whether a later change at PATH would lead to a survey from the start of TRACE. Tops are surveyed
 * at every commit, but any other directory only when something below it changes.
 */
static bool is_surveyed(const struct survey *survey, const struct trace *trace, const char *path)
{
    return survey_is_top(survey, trace->start) ? survey_relative(survey, path)
                                               : ux_path_below(path, trace->start);
}

/* Moves TRACE along PATH in IMAGE. It goes on past missing names, which a job may yet create. */
static void advance(const struct survey *survey, const struct image *image, struct trace *trace,
                    const char *path, unsigned *links)
{
    if (*path == '/')
        trace->real[1] = '\0';
    for (const char *rest = path; *(rest += strspn(rest, "/"));) {
        g_autofree char *name = g_strndup(rest, strcspn(rest, "/"));
        g_autofree char *next = g_canonicalize_filename(name, trace->real);
        AUTO(tree_version_clear) struct version found = tree_find(image, next);
        const char *change = g_hash_table_lookup(survey->changed, next);
        const bool is_link = S_ISLNK(found.attr.mode) && ++*links <= FILE_LINKS_MAX;
        g_autofree char *target = is_link ? read_text(image, &found) : NULL;

        rest += strlen(name);
        trace->change = change ?: trace->change;
        trace->mode = found.attr.mode;
        if (target) {
            trace->link = change ?: trace->link;
            advance(survey, image, trace, target, links);
            trace->escapes |=
                !is_surveyed(survey, trace, next) || !is_surveyed(survey, trace, trace->real);
        } else if (strlen(next) < PATH_MAX) {
            ux_replace(&trace->real, g_steal_pointer(&next));
        } else {
            trace->escapes = true;
            return;
        }
    }
}

struct trace trace_follow(const struct survey *survey, const struct trace *from, const char *path)
{
    struct trace trace = *from;

    trace.path = g_canonicalize_filename(path, from->path);
    trace.real = g_strdup(from->real);
    advance(survey, survey->after, &trace, path, &(unsigned){0});
    return trace;
}

static bool is_in_new_repository(const struct survey *survey, const struct trace *trace)
{
    return survey->new_repository && ux_path_below(trace->path, survey->new_repository);
}

bool trace_is_affected(const struct survey *survey, const struct trace *trace)
{
    return trace->change || is_in_new_repository(survey, trace);
}

struct expansion {
    struct survey *survey;
    trace_visit *visit;
    const void *context;
    GHashTable *entered; /* the set of real directories that `**` has matched */
};

static void expand(const struct expansion *expansion, const struct trace *from, const char *pattern)
{
    struct survey *survey = expansion->survey;
    g_autofree char *first = g_strndup(pattern, strcspn(pattern, "/"));
    const char *rest = pattern + strlen(first) + (pattern[strlen(first)] == '/');
    const bool is_deep = strcmp(first, "**") == 0, has_escaped = from->link && from->escapes;

    if (!*pattern || has_escaped) {
        expansion->visit(survey, from, expansion->context);
        return;
    }
    if (!strpbrk(first, "*?[(")) {
        AUTO(trace_clear) struct trace next = trace_follow(survey, from, first);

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
        AUTO(trace_clear) struct trace next = trace_follow(survey, from, name);

        expand(expansion, &next, is_deep ? pattern : rest);
    }
}

void trace_expand(struct survey *survey, const struct trace *from, const char *pattern,
                  trace_visit *visit, const void *context)
{
    g_autoptr(GHashTable) entered = ux_table_new(NULL);

    expand(&(struct expansion){survey, visit, context, entered}, from, pattern);
}

static struct trace_file read_file(const struct image *image, const char *real)
{
    AUTO(tree_version_clear) struct version file = tree_find(image, real);
    const uint32_t mode = file.attr.mode;

    return (struct trace_file){S_ISDIR(mode) ? 0 : mode,
                               S_ISREG(mode) ? read_text(image, &file) : NULL};
}

struct trace_file trace_read(const struct survey *survey, const struct trace *trace)
{
    return trace->mode ? read_file(survey->after, trace->real) : (struct trace_file){0};
}

static bool is_new_work_tree(const struct survey *survey, const char *directory)
{
    g_autofree char *pointer = ux_path_join(directory, ".git");

    if (!g_hash_table_contains(survey->changed, pointer) || tree_has(survey->before, directory))
        return false;
    g_autofree char *linked = git_directory_named(&survey->git, directory);
    g_autofree char *workspace =
        git_directory_named(&survey->git, base_workspace(survey->after->base));

    return linked && g_strcmp0(linked, workspace) == 0;
}

/*
 * A new linked work tree has a copy of the workspace's files. Returns the original of PATH, or
 * NULL. A copy that is part of a new repository has no original, since in the workspace it may have
 * been a plain file that was never checked.
 */
static char *find_original(const struct survey *survey, const char *path)
{
    g_autofree char *directory = g_strdup(path);

    for (char *slash; (slash = strrchr(directory, '/')) && slash > directory;) {
        *slash = '\0';
        if (!is_new_work_tree(survey, directory))
            continue;
        if (survey->new_repository && (strcmp(survey->new_repository, directory) != 0 ||
                                       hooks_is_git_directory(survey->after, directory)))
            break;
        return ux_path_join(base_workspace(survey->after->base), ux_path_below(path, directory));
    }
    return NULL;
}

/* git copies the user's template into each new repository. Returns the hook's original, or NULL. */
static char *find_template(const struct survey *survey, const struct trace *trace)
{
    const char *hook = g_strrstr(trace->path, "/hooks/");

    if (!survey->template || !hook ||
        (tree_has(survey->before, trace->path) && !is_in_new_repository(survey, trace)))
        return NULL;
    return g_strconcat(survey->template, hook, NULL);
}

struct trace_file trace_read_old(const struct survey *survey, const struct trace *trace)
{
    g_autofree char *copied = find_original(survey, trace->path);
    g_autofree char *template = copied ? NULL : find_template(survey, trace);
    const char *original = copied ?: template;
    AUTO(trace_clear) struct trace old = trace_begin("/");

    if (!original && is_in_new_repository(survey, trace))
        return (struct trace_file){0};
    advance(survey, survey->before, &old, original ?: trace->path, &(unsigned){0});

    struct trace_file file = read_file(survey->before, old.real);
    file.is_template = template;
    return file;
}

void trace_file_clear(struct trace_file *file)
{
    g_free(file->text);
}

void trace_hold(const struct survey *survey, const struct trace *trace, const char *rule_word,
                const char *format, ...)
{
    const struct git_reviewer *reviewer = survey->reviewer;
    const char *path = trace->change ?: trace->path;

    if (policy_lifts(reviewer->policy, trace->path, rule_word) ||
        policy_lifts(reviewer->policy, path, rule_word))
        return;
    g_autofree char *reason = FORMATTED(format);

    g_autofree char *whole = g_strconcat(UX_REASON_BUILT_IN, reason, NULL);

    reviewer->hold(reviewer->context, path, whole);
}
