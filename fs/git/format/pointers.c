#include "git/format/pointers.h"

#include <string.h>

#include "git/format/settings.h"

enum pointer_kind git_pointer_kind_of(const char *name)
{
    if (strcmp(name, ".git") == 0)
        return POINTER_DOT_GIT;
    if (strcmp(name, "gitdir") == 0)
        return POINTER_BACK;
    if (strcmp(name, "config") == 0 || strcmp(name, "config.worktree") == 0)
        return POINTER_SETTINGS;
    return POINTER_NONE;
}

bool git_pointer_belongs_in(enum pointer_kind kind, const char *directory)
{
    g_autofree char *above = g_path_get_dirname(directory);

    if (kind == POINTER_BACK)
        return g_str_has_suffix(above, "/worktrees");
    return kind == POINTER_DOT_GIT || g_str_has_suffix(directory, "/.git") ||
           strstr(directory, "/.git/modules/");
}

/* git follows no include for core.worktree. The other kinds have nothing after their path. */
static struct git_value find_path(enum pointer_kind kind, GBytes *file)
{
    const char *prefix = kind == POINTER_DOT_GIT ? "gitdir: " : "";
    struct git_value path = {.start = strlen(prefix)};
    const char *text = file ? g_bytes_get_data(file, &path.end) : NULL;

    if (kind == POINTER_SETTINGS)
        return git_settings_find(file, "core.worktree");
    if (!text || path.end < path.start || memcmp(text, prefix, path.start) != 0)
        return (struct git_value){0};
    while (path.end > path.start && (text[path.end - 1] == '\n' || text[path.end - 1] == '\r'))
        path.end--;
    path.text = g_strndup(text + path.start, path.end - path.start);
    return path;
}

char *git_pointer_read(enum pointer_kind kind, GBytes *text)
{
    const struct git_value found = find_path(kind, text);
    g_autofree char *path = found.text;

    return found.end > found.start && *path && strlen(path) < PATH_MAX ? g_steal_pointer(&path)
                                                                       : NULL;
}

static void append_value(GString *text, const char *value)
{
    const bool needs_quotes =
        strpbrk(value, "#;\r") || *value == ' ' || g_str_has_suffix(value, " ");

    g_string_append(text, needs_quotes ? "\"" : "");
    for (; *value; value++) {
        if (*value == '\n')
            g_string_append(text, "\\n");
        else if (*value == '\t')
            g_string_append(text, "\\t");
        else if (*value == '"' || *value == '\\')
            g_string_append_c(g_string_append_c(text, '\\'), *value);
        else
            g_string_append_c(text, *value);
    }
    g_string_append(text, needs_quotes ? "\"" : "");
}

GBytes *git_pointer_replace(enum pointer_kind kind, GBytes *text, const char *path)
{
    const struct git_value found = find_path(kind, text);
    const char *old = g_bytes_get_data(text, NULL);
    GString *new = g_string_new_len(old, (ssize_t)found.start);

    g_free(found.text);
    if (kind == POINTER_SETTINGS)
        append_value(new, path);
    else
        g_string_append(new, path);
    g_string_append_len(new, old + found.end, (ssize_t)(g_bytes_get_size(text) - found.end));
    return g_string_free_to_bytes(new);
}

bool git_pointer_is_expected(GBytes *settings)
{
    g_autofree char *bare = git_settings_find(settings, "core.bare").text;

    return g_strcmp0(bare, "false") == 0;
}
