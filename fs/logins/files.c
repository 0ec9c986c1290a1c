/* Which syntax a file has, and which other files its settings name. */
#include <fcntl.h>
#include <sys/stat.h>

#include "logins/scan.h"
#include "sys/files.h"
#include "ux/scope.h"

enum {
    SEARCHED_SIZE_MAX = 1 << 20, /* how much of a file is searched for paths */
    MOST_INCLUDED = 256,
};

enum login_syntax logins_syntax_of(const char *path)
{
    /* clang-format off */
    static const struct {
        enum login_syntax syntax;
        const char *endings[24];
    } table[] = {
        {LOGIN_GIT, {"*gitconfig", "*git/config", "*/config.worktree", "*/.gitmodules"}},
        {LOGIN_INI, {"*npmrc", "*/.yarnrc", "*/pip.conf", "*/.aws/config", "*/go/env", "*/pnpm/rc",
                     "*.ini", "*.cfg"}},
        {LOGIN_PROPERTIES, {"*.properties"}},
        {LOGIN_YAML, {"*.yml", "*.yaml", "*condarc", "*gemrc", "*/.bundle/config"}},
        {LOGIN_TOML, {"*.toml", "*/.cargo/config"}},
        {LOGIN_JSON, {"*.json", "*.jsonc"}},
        {LOGIN_SCRIPT, {"*.sh", "*.bash", "*.zsh", "*.fish", "*.vim", "*.lua", "*.env", "*shrc",
                        "*profile", "*login", "*logout", "*/.bash_aliases", "*zshenv", "*vimrc",
                        "*/.ssh/config"}},
    };
    /* clang-format on */
    g_autofree char *rooted = g_strconcat("/", path, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (logins_matches_any(table[i].endings, rooted))
            return table[i].syntax;
    return LOGIN_NONE;
}

/* The result is empty unless PATH is a regular file that can be read. */
static GBytes *read_settings(const char *path)
{
    struct stat status;
    AUTO_FD fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                     ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                     : -1;
    GBytes *text = NULL;

    if (fd >= 0)
        file_read_start(fd, MIN(status.st_size, SEARCHED_SIZE_MAX), &text);
    return text ?: g_bytes_new(NULL, 0);
}

/* The path that VALUE names. A relative one starts at DIRECTORY, or gives NULL if there is none. */
static char *path_in(struct span value, const char *directory, const char *home)
{
    g_autoptr(GString) path = g_string_new(NULL);

    value = span_trim(value);
    for (const char *at = value.start; at < value.end; at++) {
        const bool is_escaped = *at == '\\' && at + 1 < value.end;

        at += is_escaped;
        if (*at != '\r' && *at != '\n' && (is_escaped || *at != '"'))
            g_string_append_c(path, *at);
    }
    if (g_str_has_prefix(path->str, "~/"))
        return g_canonicalize_filename(path->str + strlen("~/"), home);
    return *path->str == '/' || (directory && *path->str)
               ? g_canonicalize_filename(path->str, directory ?: "/")
               : NULL;
}

/* A setting whose value is a path. Only git's settings have a section. */
struct path_setting {
    const char *section, *key;
};

/*
 * Adds to PATHS the values that the file at PATH has for SETTINGS, which end with an empty entry.
 */
static void collect_paths(GPtrArray *paths, const char *path, const struct path_setting *settings,
                          const char *directory, const char *home)
{
    g_autoptr(GBytes) text = read_settings(path);
    AUTO(logins_scan_clear)
    struct scan scan = logins_scan_text(settings->section ? LOGIN_GIT : LOGIN_INI, text, true);

    for (unsigned i = 0; i < scan.values->len && paths->len < MOST_INCLUDED; i++) {
        const struct value *value = &g_array_index(scan.values, struct value, i);

        for (const struct path_setting *setting = settings; setting->key && !value->is_comment;
             setting++) {
            if (!span_is(value->key, setting->key) ||
                (setting->section && !span_is(value->section, setting->section)))
                continue;
            g_autofree char *named = path_in(value->text, directory, home);

            if (named && !g_ptr_array_find_with_equal_func(paths, named, g_str_equal, NULL))
                g_ptr_array_add(paths, g_steal_pointer(&named));
        }
    }
}

GPtrArray *logins_git_includes(const char *path, const char *home)
{
    static const struct path_setting includes[] = {{"include", "path"}, {"includeIf", "path"}, {0}};
    GPtrArray *paths = ux_list_new();

    g_ptr_array_add(paths, g_strdup(path));
    EACH (const char, each, paths) {
        g_autofree char *directory = g_path_get_dirname(each);
        collect_paths(paths, each, includes, directory, home);
    }
    g_ptr_array_remove_index(paths, 0);
    return paths;
}

GPtrArray *logins_git_named_files(const char *path, const char *home)
{
    static const struct path_setting settings[] = {
        {"core", "excludesFile"}, {"core", "attributesFile"},    {"core", "hooksPath"},
        {"commit", "template"},   {"init", "templateDir"},       {"http", "sslCAInfo"},
        {"http", "sslCAPath"},    {"gpg", "allowedSignersFile"}, {0},
    };
    g_autoptr(GPtrArray) included = logins_git_includes(path, home);
    GPtrArray *paths = ux_list_new();

    collect_paths(paths, path, settings, NULL, home);
    EACH (const char, each, included)
        collect_paths(paths, each, settings, NULL, home);
    return paths;
}

GPtrArray *logins_npm_named_files(const char *path, const char *home)
{
    GPtrArray *paths = ux_list_new();

    collect_paths(paths, path, (const struct path_setting[]){{NULL, "cafile"}, {0}}, NULL, home);
    return paths;
}
