#include "diff/derived.h"

#include <fcntl.h>
#include <string.h>

#include "git/format/ignore.h"
#include "sys/files.h"
#include "tree/sqlite.h"

#define TAG_NAME "CACHEDIR.TAG"
#define TAG_SIGNATURE "Signature: 8a477f597d28d172789f06886806bc55"

static const char *const build_directories[] = {
    "__pycache__",   ".pytest_cache", ".mypy_cache", ".ruff_cache",   ".tox",
    ".nox",          ".venv",         "venv",        "*.egg-info",    "htmlcov",
    "node_modules",  ".next",         ".nuxt",       ".svelte-kit",   ".turbo",
    ".parcel-cache", ".nyc_output",   "coverage",    "build",         "_build",
    "builddir",      "dist",          "target",      "obj",           ".gradle",
    "CMakeFiles",    "cmake-build-*", ".deps",       ".libs",         ".zig-cache",
    "zig-out",       ".dart_tool",    ".stack-work", "dist-newstyle", NULL};

static const char *const build_files[] = {
    "*.o",          "*.a",       "*.so",       "*.lo",        "*.la",    "*.gch", "*.pch",
    "*.gcda",       "*.gcno",    "*.pyc",      "*.pyo",       "*.class", "*.elc", "*.tsbuildinfo",
    ".eslintcache", ".coverage", ".ninja_log", ".ninja_deps", NULL};

static const char *const cache_directories[] = {
    "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".cache", ".vite", NULL};

static const char *const install_directories[] = {"node_modules", ".venv", "venv", NULL};

/* The files that a daemon writes for its own use, and the directories in which it puts them. */
static const char *const daemon_files[] = {".*",    "*.log",     "*.log.*", "*.pid", "*.lock",
                                           "*.tmp", "nohup.out", "log",     "logs",  "tmp",
                                           "temp",  "cache",     NULL};

/* People put these anywhere, so the name of their directory does not make them derived. */
static const char *const precious_files[] = {".env",   ".env.*", "*.env",     "*.db",
                                             "*.db-*", "*.db3*", "*.sqlite*", NULL};

struct derived {
    char *workspace;
    struct git_trees *git;
    GHashTable *distrusted; /* a set of paths */
    GHashTable *tagged;     /* directory -> whether it has a tag */
};

struct derived *derived_new(const char *workspace)
{
    return NEW(derived, g_strdup(workspace), git_trees_new(), ux_table_new(NULL),
               ux_table_new(NULL));
}

void derived_free(struct derived *derived)
{
    g_hash_table_unref(derived->tagged);
    g_hash_table_unref(derived->distrusted);
    git_trees_free(derived->git);
    g_free(derived->workspace);
    g_free(derived);
}

void derived_distrust(struct derived *derived, const char *path)
{
    g_hash_table_add(derived->distrusted, g_strdup(path));
}

static bool is_distrusted(const struct derived *derived, const char *directory, const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);
    return g_hash_table_contains(derived->distrusted, path);
}

/* A star may be at either end. This runs for each file of an undo, and fnmatch() is slow. */
static bool matches(const char *pattern, const char *name)
{
    if (*pattern != '*') {
        const size_t fixed = strcspn(pattern, "*");
        return strncmp(name, pattern, fixed) == 0 && (pattern[fixed] || !name[fixed]);
    }
    for (; (name = strchr(name, pattern[1])); name++)
        if (matches(pattern + 1, name))
            return true;
    return false;
}

static bool is_among(const char *const *patterns, const char *path)
{
    const char *name = ux_path_name(path);

    for (; *patterns; patterns++)
        if (matches(*patterns, name))
            return true;
    return false;
}

static bool has_tag(struct derived *derived, const char *directory)
{
    void *known;

    if (g_hash_table_lookup_extended(derived->tagged, directory, NULL, &known))
        return known;
    g_autofree char *path = ux_path_join(directory, TAG_NAME);
    AUTO_FD fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    char start[sizeof TAG_SIGNATURE] = "";
    const bool found = fd >= 0 && file_read(fd, start, sizeof start - 1, 0) > 0 &&
                       strcmp(start, TAG_SIGNATURE) == 0 &&
                       !is_distrusted(derived, directory, TAG_NAME);

    g_hash_table_insert(derived->tagged, g_strdup(directory), GINT_TO_POINTER(found));
    return found;
}

/* Whether the job wrote rules that say whether git ignores PATH. */
static bool has_own_rules(const struct derived *derived, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);

    return g_hash_table_size(derived->distrusted) > 0 &&
           (is_distrusted(derived, above, ".gitignore") ||
            is_distrusted(derived, above, ".git/info/exclude") ||
            (above[1] && has_own_rules(derived, above)));
}

/*
 * Whether DIRECTORY or one above it has a tag or, with BY_NAME, a build name. With ASKS_GIT, a name
 * counts only if git ignores all of the directory.
 */
static bool is_in_output(struct derived *derived, const char *directory, bool by_name,
                         bool asks_git)
{
    if (ux_path_below(derived->workspace, directory))
        return false;
    if (has_tag(derived, directory) && !(asks_git && has_own_rules(derived, directory)))
        return true;
    if (by_name && is_among(build_directories, directory) &&
        (!asks_git ||
         (git_ignores_entries(derived->git, directory) && !has_own_rules(derived, directory))))
        return true;

    g_autofree char *above = g_path_get_dirname(directory);
    return is_in_output(derived, above, by_name, asks_git);
}

/* A database may have any name, so this reads the start of the workspace's file. */
static bool is_database(const char *path)
{
    g_autofree char *main = sqlite_main_path(path);
    struct attr attr;

    if (attr_read(AT_FDCWD, main, &attr, NULL) < 0 || !sqlite_may_be_database(&attr))
        return false;
    AUTO_FD fd = open(main, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd >= 0 && sqlite_has_header(fd);
}

bool derived_covers(struct derived *derived, const char *path, bool is_directory)
{
    g_autofree char *directory = is_directory ? g_strdup(path) : g_path_get_dirname(path);
    const bool by_itself =
        !is_directory && is_among(build_files, path) && !has_own_rules(derived, path);

    if (!by_itself && !is_in_output(derived, directory, !is_among(precious_files, path), true))
        return false;
    if (!by_itself && !is_directory && !is_in_output(derived, directory, false, true) &&
        is_database(path))
        return false;
    return (is_directory ? git_ignores_entries(derived->git, path)
                         : git_ignores(derived->git, path)) &&
           !git_tracks(derived->git, path);
}

bool derived_is_cache(const char *directory)
{
    return is_among(cache_directories, directory);
}

bool derived_is_build_directory(const char *directory)
{
    return is_among(build_directories, directory);
}

char *derived_find_tree(struct derived *derived, const char *path, bool is_directory)
{
    g_autofree char *directory = is_directory ? g_strdup(path) : g_path_get_dirname(path);
    g_autofree char *tree = NULL;

    while (is_in_output(derived, directory, true, true)) {
        if (derived_is_cache(directory))
            return NULL;
        ux_replace(&tree, directory);
        directory = g_path_get_dirname(tree);
    }
    return g_steal_pointer(&tree);
}

bool derived_is_installed(const char *tree)
{
    g_autofree char *mark = ux_path_join(tree, "pyvenv.cfg");
    return is_among(install_directories, tree) || access(mark, F_OK) == 0;
}

bool derived_is_ignored(struct derived *derived, const char *path)
{
    return !is_among(precious_files, path) && git_ignores(derived->git, path) &&
           !git_tracks(derived->git, path);
}

bool derived_has_precious_name(const char *path)
{
    return is_among(precious_files, path);
}

bool derived_has_name(struct derived *derived, const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);

    return is_among(build_files, path) ||
           is_in_output(derived, directory, !is_among(precious_files, path), false);
}

bool derived_is_tracked(struct derived *derived, const char *path)
{
    return git_tracks(derived->git, path);
}

/* git refreshes its index even when it only reads, and file watchers create marker files. */
static bool is_bookkeeping(const char *path)
{
    return g_str_has_suffix(path, "/.git/index") || strstr(path, "/fsmonitor--daemon") ||
           g_str_has_prefix(ux_path_name(path), ".watchman-cookie-");
}

static bool has_daemon_name(const struct derived *derived, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);

    return !ux_path_below(derived->workspace, path) &&
           (is_among(daemon_files, path) || has_daemon_name(derived, above));
}

bool derived_is_byproduct(struct derived *derived, const char *path)
{
    if (is_bookkeeping(path))
        return true;
    if (is_among(precious_files, path))
        return derived_covers(derived, path, false);
    if (strstr(path, "/.git/")) /* a branch there may have a build name */
        return false;
    return (is_among(build_files, path) || is_in_output(derived, path, true, false) ||
            (has_daemon_name(derived, path) &&
             (git_ignores(derived->git, path) || git_ignores_entries(derived->git, path)))) &&
           !git_tracks(derived->git, path);
}
