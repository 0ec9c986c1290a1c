/* Shows an agent's set-up, and the instructions, scripts and extensions that it names. */
#include <string.h>
#include <sys/stat.h>

#include "home/agents.h"
#include "ux/path.h"

enum {
    IMPORT_DEPTH_MAX = 5, /* as far as Claude Code follows imports */
    SEARCHED_SIZE_MAX = 1 << 20,
};

/* A plugin may store data about other projects here, so jobs do not see it. */
#define PLUGIN_DATA "plugins/data"

#define MARKETPLACE ".claude-plugin/marketplace.json"

/* Gemini CLI's record of where an extension is, and the extension's manifest. */
#define INSTALL_RECORD ".gemini-extension-install.json"
#define EXTENSION "gemini-extension.json"

static const char *const shell_endings[] = {".sh", ".bash", NULL};
static const char *const script_endings[] = {".sh",  ".bash", ".py", ".js",  ".mjs",
                                             ".cjs", ".ts",   ".rb", ".jar", NULL};

/* A file of the set-up, whose words may name further files. */
struct source_file {
    const char *directory; /* where relative paths start, or NULL */
    bool has_imports;      /* it has instructions, in which only a word after `@` is a path */
    unsigned depth;
    const char *manifest; /* a directory that it names is shown only if it has this file */
};

static void read_named(const struct home_job *job, const char *path, unsigned depth);

static bool has_ending(const char *path, const char *const *endings)
{
    return g_strv_contains(endings, strrchr(ux_path_name(path), '.') ?: "");
}

static void show_code(const struct home_job *job, const char *path)
{
    g_autofree char *real = visibility_resolve(job->visibility, path);

    if (real && has_ending(path, shell_endings))
        job->blank_file(job->context, LOGIN_SCRIPT, real);
    home_show_program(job, path);
}

/* A script may import the files beside it by name, so those with its extension are shown too. */
static void show_script(const struct home_job *job, const char *path, unsigned depth)
{
    g_autofree char *real = visibility_resolve(job->visibility, path);

    if (!real || visibility_has_all(job->visibility, real))
        return;
    g_autofree char *directory = g_path_get_dirname(real);
    const bool is_new = !visibility_has(job->visibility, real, false);
    const char *const ending[] = {strrchr(ux_path_name(real), '.'), NULL};
    g_autoptr(GDir) listing = is_new && *ending && !home_is_too_wide(job, directory)
                                  ? g_dir_open(directory, 0, NULL)
                                  : NULL;

    show_code(job, path);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *neighbour = ux_path_join(directory, name);

        if (has_ending(name, ending))
            show_code(job, neighbour);
    }
    if (has_ending(path, shell_endings))
        read_named(job, path, depth + 1);
}

/* The path that WORD stands for, or NULL. */
static char *expand(const struct home_job *job, const char *word, const char *directory)
{
    static const char *const homes[] = {"~/", "$HOME/", "${HOME}/"};

    for (size_t i = 0; i < G_N_ELEMENTS(homes); i++)
        if (g_str_has_prefix(word, homes[i]))
            return ux_path_join(job->home, word + strlen(homes[i]));
    return *word == '/'         ? g_strdup(word)
           : directory && *word ? ux_path_join(directory, word)
                                : NULL;
}

static bool show_extension(const struct home_job *job, const char *path, const char *manifest)
{
    g_autofree char *file = ux_path_join(path, manifest);

    if (access(file, F_OK) < 0)
        return false;
    job->blank_file(job->context, LOGIN_JSON, file);
    home_show_setting(job, path);
    return true;
}

/*
 * The path that WORD names in settings or a script, or NULL. OpenCode's {file:PATH} may also bring
 * in a key, so it counts only for Markdown.
 */
static char *path_in_settings(const struct home_job *job, const char *word, const char *directory)
{
    if (g_str_has_prefix(word, "{file:") && g_str_has_suffix(word, ".md}")) {
        g_autofree char *inner =
            g_strndup(word + strlen("{file:"), strlen(word) - strlen("{file:}"));
        return expand(job, inner, directory);
    }
    return expand(job, word + (g_str_has_prefix(word, "file://") ? strlen("file://") : 0), NULL);
}

static void show_word(const struct home_job *job, const char *word, struct source_file source)
{
    const bool is_import = source.has_imports && *word == '@';
    g_autofree char *path = is_import            ? expand(job, word + 1, source.directory)
                            : source.has_imports ? NULL
                                                 : path_in_settings(job, word, source.directory);

    if (!path)
        return;
    if (is_import || g_str_has_suffix(path, ".md")) {
        home_show_file(job, path);
        if (g_str_has_suffix(path, ".md"))
            read_named(job, path, source.depth + 1);
    } else if (!show_extension(job, path, source.manifest) &&
               g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
               (has_ending(path, script_endings) || g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))) {
        show_script(job, path, source.depth);
    }
}

/* A permission such as Read(~/notes.sh) shows no file, since that word does not start as a path. */
static void show_words(const struct home_job *job, const char *text, struct source_file source)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n\"'\\,;[]", -1);

    for (char **word = words; *word; word++)
        show_word(job, *word, source);
}

/*
 * Shows the files that the file at PATH names. If PATH is a link, a relative import may be beside
 * the link or beside its target.
 */
static void read_named(const struct home_job *job, const char *path, unsigned depth)
{
    g_autofree char *real = visibility_resolve(job->visibility, path), *text = NULL;
    struct stat status;

    if (depth > IMPORT_DEPTH_MAX || !real || stat(real, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size > SEARCHED_SIZE_MAX || !g_file_get_contents(real, &text, NULL, NULL))
        return;
    g_autofree char *beside = g_path_get_dirname(path), *target = g_path_get_dirname(real);
    const bool imports = g_str_has_suffix(path, ".md");
    const char *manifest = g_str_has_suffix(path, INSTALL_RECORD) ? EXTENSION : MARKETPLACE;

    show_words(job, text, (struct source_file){target, imports, depth, manifest});
    if (strcmp(beside, target) != 0)
        show_words(job, text, (struct source_file){beside, imports, depth, manifest});
}

void home_agent_show_named(const struct home_job *job, const char *text)
{
    show_words(job, text, (struct source_file){.manifest = MARKETPLACE});
}

static void show_instructions(const struct home_job *job, const char *path)
{
    home_show_file(job, path);
    read_named(job, path, 0);
}

/* Calls read_named() for each file in DIRECTORY that PATTERN matches. */
static void search(const struct home_job *job, const char *directory, const char *pattern)
{
    g_auto(GStrv) parts = g_strsplit(pattern, "/*/", 2);
    g_autofree char *path = ux_path_join(directory, parts[0]);

    if (!parts[1]) {
        read_named(job, path, 0);
        return;
    }
    EACH_NAME_IN (name, path) {
        g_autofree char *inner = ux_path_join(path, name);
        search(job, inner, parts[1]);
    }
}

void home_agent_show_set_up(const struct agent *agent, const struct home_job *job,
                            const char *directory)
{
    g_autofree char *data = ux_path_join(directory, PLUGIN_DATA);
    g_autoptr(GPtrArray) others = home_locate(job, agent->other_set_up ?: "");

    EACH (const char, path, others)
        home_show_setting(job, path);
    if (agent->set_up)
        home_visit_names(job, directory, agent->set_up, home_show_setting);
    visibility_conceal(job->visibility, data);
    for (const char *const *name = agent->searched; name && *name; name++)
        search(job, directory, *name);
    if (agent->inherited)
        home_visit_above(job, agent->inherited, show_instructions);
}
