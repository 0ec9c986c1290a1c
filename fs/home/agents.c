#include "home/agents.h"

#include <string.h>
#include <sys/stat.h>

#include "ux/path.h"

/* An agent may be installed in its own directory: Claude Code in `local`, Codex in `packages`. */
static const struct agent agents[] = {
    {
        .name = "claude",
        .directory = ".claude",
        .variable = "CLAUDE_CONFIG_DIR",
        .login = ".credentials.json",
        .settings = ".claude.json",
        .set_up = (const char *const[]){"CLAUDE.md", "settings.json", "settings.local.json",
                                        "keybindings.json", "agents", "commands", "hooks", "local",
                                        "output-styles", "plugins", "rules", "scripts", "skills",
                                        "themes", "workflows", NULL},
        .searched = (const char *const[]){"CLAUDE.md", "settings.json",
                                          "plugins/known_marketplaces.json", NULL},
        .inherited = (const char *const[]){"CLAUDE.md", "CLAUDE.local.md", NULL},
        .projects = "projects",
    },
    {
        .name = "codex",
        .directory = ".codex",
        .variable = "CODEX_HOME",
        .login = "auth.json",
        .set_up = (const char *const[]){"AGENTS.md", "AGENTS.override.md", "config.toml",
                                        "hooks.json", "agents", "bin", "hooks", "packages",
                                        "plugins", "prompts", "rules", "skills", "themes", NULL},
        .searched = (const char *const[]){"AGENTS.md", "config.toml", "hooks.json", NULL},
        .other_set_up = "~/.agents/skills ~/.agents/plugins",
        .sessions = "sessions",
    },
};

enum {
    IMPORT_DEPTH_MAX = 5, /* as far as Claude Code follows imports */
    SEARCHED_SIZE_MAX = 1 << 20,
};

/* A plugin may store data about other projects here, so jobs do not see it. */
#define PLUGIN_DATA "plugins/data"

static const char *const shell_endings[] = {".sh", ".bash", NULL};
static const char *const script_endings[] = {".sh",  ".bash", ".py", ".js",  ".mjs",
                                             ".cjs", ".ts",   ".rb", ".jar", NULL};

const struct agent *home_agent_find(const char *profile)
{
    for (size_t i = 0; i < G_N_ELEMENTS(agents); i++)
        if (strcmp(agents[i].name, profile) == 0)
            return &agents[i];
    return NULL;
}

/* DIRECTORY/NAME, with no link followed. NULL if that overlaps a directory that commits. */
static char *entry_in(const struct home_job *job, const char *directory, const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);
    return visibility_overlaps_committed(job->visibility, path) ? NULL : g_steal_pointer(&path);
}

struct agent_place home_agent_locate(const struct agent *agent, const struct home_job *job)
{
    const char *moved = home_variable(job, agent->variable);
    g_autofree char *given =
        moved ? g_canonicalize_filename(moved, NULL) : ux_path_join(job->home, agent->directory);
    struct agent_place place = {visibility_predict(job->visibility, given)};

    if (place.directory && home_is_too_wide(job, place.directory))
        g_clear_pointer(&place.directory, g_free);
    /*
     * The usual directory may be a link into the workspace, as when the workspace has the user's
     * dotfiles. The job then gets a directory in place of the link.
     */
    if (!place.directory && !moved)
        place.directory = entry_in(job, job->home, agent->directory);
    visibility_show(job->visibility, given, VISIBLE_ENTRY);
    if (place.directory && agent->settings)
        place.settings = entry_in(job, moved ? place.directory : job->home, agent->settings);
    return place;
}

void home_agent_place_clear(struct agent_place *place)
{
    g_free(place->directory);
    g_free(place->settings);
}

/* A file of the set-up, whose words may name further files. */
struct source_file {
    const char *directory; /* where imports start, in instructions; NULL in settings and scripts */
    unsigned depth;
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
        job->blank_script(job->context, real);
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

static void show_word(const struct home_job *job, const char *word, struct source_file source)
{
    const bool is_import = source.directory && *word == '@';
    g_autofree char *path =
        is_import || !source.directory ? expand(job, word + is_import, source.directory) : NULL;
    g_autofree char *catalog = path ? ux_path_join(path, ".claude-plugin/marketplace.json") : NULL;

    if (!path)
        return;
    if (is_import || g_str_has_suffix(path, ".md")) {
        home_show_file(job, path);
        if (g_str_has_suffix(path, ".md"))
            read_named(job, path, source.depth + 1);
    } else if (access(catalog, F_OK) == 0) {
        home_show_setting(job, path);
    } else if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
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

    show_words(job, text, (struct source_file){imports ? target : NULL, depth});
    if (imports && strcmp(beside, target) != 0)
        show_words(job, text, (struct source_file){beside, depth});
}

void home_agent_show_named(const struct home_job *job, const char *text)
{
    show_words(job, text, (struct source_file){0});
}

static void show_instructions(const struct home_job *job, const char *path)
{
    home_show_file(job, path);
    read_named(job, path, 0);
}

void home_agent_show_set_up(const struct agent *agent, const struct home_job *job,
                            const char *directory)
{
    g_autofree char *data = ux_path_join(directory, PLUGIN_DATA);
    g_autoptr(GPtrArray) others = home_locate(job, agent->other_set_up ?: "");

    EACH (const char, path, others)
        home_show_setting(job, path);
    home_visit_names(job, directory, agent->set_up, home_show_setting);
    visibility_conceal(job->visibility, data);
    for (const char *const *name = agent->searched; *name; name++) {
        g_autofree char *path = ux_path_join(directory, *name);
        read_named(job, path, 0);
    }
    if (agent->inherited)
        home_visit_above(job, agent->inherited, show_instructions);
}

char *home_agent_project_name(const char *directory)
{
    g_autofree char *valid = g_utf8_make_valid(directory, -1);
    g_autofree gunichar2 *units = g_utf8_to_utf16(valid, -1, NULL, NULL, NULL);
    GString *name = g_string_new(NULL);

    for (const gunichar2 *unit = units; *unit; unit++)
        g_string_append_c(name, *unit < 0x80 && g_ascii_isalnum(*unit) ? (char)*unit : '-');
    return g_string_free(name, false);
}
