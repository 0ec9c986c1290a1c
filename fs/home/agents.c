#include "home/agents.h"

#include <string.h>

#include "ux/containers.h"
#include "ux/path.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct agent opencode_directories[] = {
    {
        .name = "opencode-config",
        .directory = ".config/opencode",
        .variable = "XDG_CONFIG_HOME",
        .variable_is_parent = true,
        .set_up = LIST("AGENTS.md", "config.json", "opencode.json", "opencode.jsonc", "tui.json",
                       "tui.jsonc", "agent", "agents", "command", "commands", "lib", "mode",
                       "modes", "plugin", "plugins", "prompts", "skill", "skills", "themes", "tool",
                       "tools", "node_modules", "package.json", "package-lock.json"),
        .searched = LIST("config.json", "opencode.json", "opencode.jsonc", "tui.json", "tui.jsonc"),
        .with_keys = LIST("config.json", "opencode.json", "opencode.jsonc"),
    },
    {
        .name = "opencode-state",
        .directory = ".local/state/opencode",
        .variable = "XDG_STATE_HOME",
        .variable_is_parent = true,
        .locks = "locks",
    },
    /* A job starts with what OpenCode has downloaded for the user, such as ripgrep and plugins. */
    {
        .name = "opencode-cache",
        .directory = ".cache/opencode",
        .variable = "XDG_CACHE_HOME",
        .variable_is_parent = true,
        .set_up = LIST("bin", "models.json", "packages", "skills"),
    },
    {0},
};

/* An agent may be installed in its own directory: Claude Code in `local`, Codex in `packages`. */
static const struct agent agents[] = {
    {
        .name = "claude",
        .continuation = "--continue",
        .directory = ".claude",
        .variable = "CLAUDE_CONFIG_DIR",
        .logins = LIST(".credentials.json"),
        .settings = ".claude.json",
        .set_up = LIST("CLAUDE.md", "settings.json", "settings.local.json", "keybindings.json",
                       "agents", "commands", "hooks", "local", "output-styles", "plugins", "rules",
                       "scripts", "skills", "themes", "workflows"),
        .searched = LIST("CLAUDE.md", "settings.json", "plugins/known_marketplaces.json"),
        .with_keys = LIST("settings.json"),
        .inherited = LIST("CLAUDE.md", "CLAUDE.local.md"),
        .projects = "projects",
        .has_old_places = true,
    },
    {
        .name = "codex",
        .continuation = "resume --last",
        .directory = ".codex",
        .variable = "CODEX_HOME",
        .logins = LIST("auth.json"),
        .set_up =
            LIST("AGENTS.md", "AGENTS.override.md", "config.toml", "hooks.json", "agents", "bin",
                 "hooks", "packages", "plugins", "prompts", "rules", "skills", "themes"),
        .searched = LIST("AGENTS.md", "config.toml", "hooks.json"),
        .other_set_up = "~/.agents/skills ~/.agents/plugins",
        .sessions = "sessions",
        .has_old_places = true,
    },
    {
        .name = "gemini",
        .continuation = "--resume",
        .directory = ".gemini",
        .variable = "GEMINI_CLI_HOME",
        .variable_is_parent = true,
        .logins = LIST("oauth_creds.json", "google_accounts.json", "gemini-credentials.json",
                       "mcp-oauth-tokens.json", "a2a-oauth-tokens.json"),
        .set_up = LIST("GEMINI.md", "AGENTS.md", "settings.json", "keybindings.json",
                       "mcp-server-enablement.json", "agents", "commands", "extensions", "hooks",
                       "policies", "skills"),
        .searched =
            LIST("GEMINI.md", "settings.json", "extensions/*/.gemini-extension-install.json"),
        .with_keys = LIST("settings.json"),
        .inherited = LIST("GEMINI.md"),
        .other_set_up = "~/.agents/skills",
        .trust = "trustedFolders.json",
        .projects = "tmp",
        .marker = ".project_root",
    },
    {
        .name = "opencode",
        .continuation = "--continue",
        .directory = ".local/share/opencode",
        .variable = "XDG_DATA_HOME",
        .variable_is_parent = true,
        .logins = LIST("auth.json", "mcp-auth.json"),
        .inherited = LIST("AGENTS.md", "CLAUDE.md"),
        .other_set_up = "~/.opencode ~/.opencode/opencode.json ~/.opencode/tui.json "
                        "~/.agents/skills ~/.claude/skills ~/.claude/CLAUDE.md",
        .further = opencode_directories,
    },
};

const struct agent *home_agent_find(const char *profile)
{
    for (size_t i = 0; i < G_N_ELEMENTS(agents); i++)
        if (strcmp(agents[i].name, profile) == 0)
            return &agents[i];
    return NULL;
}

const struct agent *home_agent_find_directory(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(agents); i++)
        for (const struct agent *further = agents[i].further; further && further->name; further++)
            if (strcmp(further->name, name) == 0)
                return further;
    return home_agent_find(name);
}

/* DIRECTORY/NAME, with no link followed. NULL if that overlaps a directory that commits. */
static char *entry_in(const struct home_job *job, const char *directory, const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);
    return visibility_overlaps_committed(job->visibility, path) ? NULL : g_steal_pointer(&path);
}

struct agent_place home_agent_locate(const struct agent *agent, const struct home_job *job)
{
    const char *moved = home_variable(job, agent->variable), *name = ux_path_name(agent->directory);
    g_autofree char *top = moved ? g_canonicalize_filename(moved, NULL) : NULL;
    g_autofree char *given =
        top ? g_build_filename(top, agent->variable_is_parent ? name : NULL, NULL)
            : ux_path_join(job->home, agent->directory);
    struct agent_place place = {visibility_predict(job->visibility, given)};

    if (place.directory && home_is_too_wide(job, place.directory))
        g_clear_pointer(&place.directory, g_free);
    /*
     * The usual directory may be a link into the workspace, as when the workspace has the user's
     * dotfiles. The job then gets a directory in place of the link.
     */
    if (!place.directory && (!moved || agent->variable_is_parent)) {
        g_autofree char *above = g_path_get_dirname(given), *real = ux_path_resolve(above);
        place.directory = entry_in(job, real, name);
    }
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

char *home_agent_project_name(const char *directory)
{
    g_autofree char *valid = g_utf8_make_valid(directory, -1);
    g_autofree gunichar2 *units = g_utf8_to_utf16(valid, -1, NULL, NULL, NULL);
    GString *name = g_string_new(NULL);

    for (const gunichar2 *unit = units; *unit; unit++)
        g_string_append_c(name, *unit < 0x80 && g_ascii_isalnum(*unit) ? (char)*unit : '-');
    return g_string_free(name, false);
}

char *home_agent_find_project(const struct agent *agent, const char *directory, const char *project)
{
    g_autofree char *projects = ux_path_join(directory, agent->projects);

    if (!agent->marker) {
        g_autofree char *name = home_agent_project_name(project);
        return ux_path_join(projects, name);
    }
    EACH_NAME_IN (name, projects) {
        g_autofree char *marker = g_build_filename(projects, name, agent->marker, NULL),
                        *text = NULL;

        if (g_file_test(marker, G_FILE_TEST_IS_REGULAR) &&
            g_file_get_contents(marker, &text, NULL, NULL) &&
            strcmp(g_strchomp(text), project) == 0)
            return ux_path_join(projects, name);
    }
    return NULL;
}
