/*
 * Where a work tree's .git file leads (gitrepository-layout(5)). An earlier job may have written
 * that file, so it counts only if the directory that it names points back.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "git/directory.h"
#include "sys/attr.h"
#include "sys/files.h"
#include "ux/path.h"
#include "ux/scope.h"

enum {
    TEXT_MAX = 64 * 1024
};

/* The start of a regular file, or "". */
static char *read_text(const char *directory, const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);
    AUTO_FD fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct attr attr;

    if (fd < 0 || attr_read(fd, "", &attr, NULL) < 0 || !S_ISREG(attr.mode))
        return g_strdup("");
    char *text = g_malloc0(MIN(attr.size, TEXT_MAX) + 1);

    file_read(fd, text, MIN(attr.size, TEXT_MAX), 0);
    return text;
}

static char *resolve(const char *directory, char *written)
{
    g_autofree char *path = g_path_is_absolute(g_strstrip(written))
                                ? g_strdup(written)
                                : ux_path_join(directory, written);
    return *written ? realpath(path, NULL) : NULL;
}

static bool leads_to(const char *directory, char *written, const char *expected)
{
    g_autofree char *path = resolve(directory, written);
    return g_strcmp0(path, expected) == 0;
}

static bool is_repository(const char *directory)
{
    g_autofree char *objects = ux_path_join(directory, "objects");
    g_autofree char *head = read_text(directory, "HEAD");

    return *head && g_file_test(objects, G_FILE_TEST_IS_DIR);
}

static char *of_linked_tree(const char *own, const char *work_tree)
{
    g_autofree char *all = g_path_get_dirname(own);
    g_autofree char *back = read_text(own, "gitdir");
    g_autofree char *dot_git = ux_path_join(work_tree, ".git");

    return strcmp(ux_path_name(all), "worktrees") == 0 && leads_to(own, back, dot_git)
               ? g_path_get_dirname(all)
               : NULL;
}

/* By core.worktree, as git itself writes it. */
static char *of_submodule(const char *own, const char *work_tree)
{
    static const char key[] = "\n\tworktree = ";
    g_autofree char *config = read_text(own, "config");
    char *value = strstr(config, key);

    if (!value)
        return NULL;
    value += strlen(key);
    value[strcspn(value, "\n")] = '\0';
    g_autofree char *unquoted =
        *value == '"' ? g_shell_unquote(g_strchomp(value), NULL) : g_strcompress(value);
    return unquoted && leads_to(own, unquoted, work_tree) ? g_strdup(own) : NULL;
}

char *git_directory_outside(const char *work_tree)
{
    static const char key[] = "gitdir:";
    g_autofree char *pointer = read_text(work_tree, ".git");
    g_autofree char *own =
        g_str_has_prefix(pointer, key) ? resolve(work_tree, pointer + strlen(key)) : NULL;
    g_autofree char *shared =
        own ? of_linked_tree(own, work_tree) ?: of_submodule(own, work_tree) : NULL;

    if (!shared || ux_path_below(own, work_tree) || ux_path_below(shared, work_tree) ||
        !is_repository(shared))
        return NULL;
    return g_steal_pointer(&shared);
}
