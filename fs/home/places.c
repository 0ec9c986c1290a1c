/* Finds where this user has a tool's files, given their usual place, and shows paths to a job. */
#include <fcntl.h>
#include <string.h>

#include "git/format/layout.h"
#include "home/home.h"
#include "sys/files.h"

/*
 * Each variable moves everything at or below its usual place. If the place ends in a star, the
 * variable is the directory for the files whose names match.
 */
static const struct {
    const char *variable, *usual;
} relocations[] = {
    {"XDG_CONFIG_HOME", "~/.config"},
    {"XDG_CACHE_HOME", "~/.cache"},
    {"XDG_DATA_HOME", "~/.local/share"},
    {"XDG_STATE_HOME", "~/.local/state"},
    {"GIT_CONFIG_GLOBAL", "~/.gitconfig"},
    {"GIT_CONFIG_SYSTEM", "/etc/gitconfig"},
    {"ZDOTDIR", "~/.z*"},
    {"INPUTRC", "~/.inputrc"},
    {"RIPGREP_CONFIG_PATH", "~/.ripgreprc"},
    {"AWS_CONFIG_FILE", "~/.aws/config"},
    {"NPM_CONFIG_USERCONFIG", "~/.npmrc"},
    {"npm_config_userconfig", "~/.npmrc"},
    {"NPM_CONFIG_GLOBALCONFIG", "/etc/npmrc"},
    {"npm_config_globalconfig", "/etc/npmrc"},
    {"NPM_CONFIG_PREFIX", "/usr/local"},
    {"npm_config_prefix", "/usr/local"},
    {"NPM_CONFIG_CACHE", "~/.npm"},
    {"npm_config_cache", "~/.npm"},
    {"NVM_DIR", "~/.nvm"},
    {"FNM_DIR", "~/.fnm"},
    {"VOLTA_HOME", "~/.volta"},
    {"PNPM_HOME", "~/.local/share/pnpm"},
    {"PNPM_CONFIG_HOME", "~/.config/pnpm"},
    {"npm_config_store_dir", "~/.pnpm-store"},
    {"pnpm_config_store_dir", "~/.pnpm-store"},
    {"COREPACK_HOME", "~/.cache/node/corepack"},
    {"YARN_CACHE_FOLDER", "~/.cache/yarn"},
    {"YARN_GLOBAL_FOLDER", "~/.yarn/berry"},
    {"BUN_INSTALL", "~/.bun"},
    {"DENO_DIR", "~/.cache/deno"},
    {"PLAYWRIGHT_BROWSERS_PATH", "~/.cache/ms-playwright"},
    {"PYENV_ROOT", "~/.pyenv"},
    {"PIP_CONFIG_FILE", "~/.config/pip/pip.conf"},
    {"PIP_CACHE_DIR", "~/.cache/pip"},
    {"PIPX_HOME", "~/.local/share/pipx"},
    {"POETRY_HOME", "~/.local/share/pypoetry"},
    {"POETRY_CACHE_DIR", "~/.cache/pypoetry"},
    {"UV_CONFIG_FILE", "~/.config/uv/uv.toml"},
    {"UV_CACHE_DIR", "~/.cache/uv"},
    {"UV_PYTHON_INSTALL_DIR", "~/.local/share/uv/python"},
    {"UV_TOOL_DIR", "~/.local/share/uv/tools"},
    {"CONDARC", "~/.condarc"},
    {"CONDA_ENVS_PATH", "~/.conda/envs"},
    {"CONDA_ENVS_DIRS", "~/.conda/envs"},
    {"CONDA_PKGS_DIRS", "~/.conda/pkgs"},
    {"MAMBA_ROOT_PREFIX", "~/micromamba"},
    {"HF_HOME", "~/.cache/huggingface"},
    {"CARGO_HOME", "~/.cargo"},
    {"RUSTUP_HOME", "~/.rustup"},
    {"GOPATH", "~/go"},
    {"GOMODCACHE", "~/go/pkg/mod"},
    {"GOCACHE", "~/.cache/go-build"},
    {"GOENV", "~/.config/go/env"},
    {"SDKMAN_DIR", "~/.sdkman"},
    {"GRADLE_USER_HOME", "~/.gradle"},
    {"RBENV_ROOT", "~/.rbenv"},
    {"GEMRC", "~/.gemrc"},
    {"BUNDLE_USER_HOME", "~/.bundle"},
    {"BUNDLE_USER_CONFIG", "~/.bundle/config"},
    {"ASDF_DIR", "~/.asdf"},
    {"ASDF_DATA_DIR", "~/.asdf"},
    {"MISE_DATA_DIR", "~/.local/share/mise"},
    {"MISE_INSTALLS_DIR", "~/.local/share/mise/installs"},
    {"MISE_CONFIG_DIR", "~/.config/mise"},
    {"MISE_GLOBAL_CONFIG_FILE", "~/.config/mise/config.toml"},
    {"MISE_STATE_DIR", "~/.local/state/mise"},
    {"NUGET_PACKAGES", "~/.nuget/packages"},
    {"OPENCODE_CONFIG_DIR", "~/.opencode"},
    {"OPENCODE_CONFIG", "~/.opencode/opencode.json"},
    {"OPENCODE_TUI_CONFIG", "~/.opencode/tui.json"},
};

/* These directories contain the files of many programs, so none is shown whole. */
static const char *const shared_in_home[] = {
    ".cache", ".config", ".local", ".local/share", ".local/state", NULL,
};
static const char *const shared[] = {"/home", "/media", "/mnt",  "/run",     "/srv",
                                     "/tmp",  "/var",   "/root", "/var/tmp", NULL};

const char *home_variable(const struct home_job *job, const char *name)
{
    const char *value = g_environ_getenv((char **)job->environment, name);
    return value && *value ? value : NULL;
}

/*
 * The part of WORD to append to the value of the variable that moves USUAL. NULL if it is not
 * moved.
 */
static const char *rest_after(const char *word, const char *usual)
{
    const char *star = strchr(usual, '*');

    if (!star)
        return ux_path_below(word, usual);
    return strncmp(word, usual, star - usual) == 0 ? ux_path_name(word) : NULL;
}

static void add_moved(const char *value, const char *rest, GPtrArray *places)
{
    EACH_PIECE (top, value, ":")
        if (*top == '/')
            g_ptr_array_add(places, g_build_filename(top, rest, NULL));
}

GPtrArray *home_locate(const struct home_job *job, const char *words)
{
    GPtrArray *places = ux_list_new();

    EACH_PIECE (word, words, " ") {
        g_ptr_array_add(places, *word == '~' ? ux_path_join(job->home, word + 2) : g_strdup(word));
        for (size_t i = 0; i < G_N_ELEMENTS(relocations); i++) {
            const char *rest = rest_after(word, relocations[i].usual);
            const char *value = rest ? home_variable(job, relocations[i].variable) : NULL;

            if (value)
                add_moved(value, rest, places);
        }
    }
    return places;
}

bool home_is_too_wide(const struct home_job *job, const char *path)
{
    const char *in_home = ux_path_below(path, job->home);

    return ux_path_below(job->home, path) || ux_path_below(job->workspace, path) ||
           g_strv_contains(shared, path) || (in_home && g_strv_contains(shared_in_home, in_home));
}

char *home_show(const struct home_job *job, const char *path, enum visibility_extent extent)
{
    g_autofree char *real = visibility_resolve(job->visibility, path);

    if (real && home_is_too_wide(job, real))
        return NULL;
    visibility_show(job->visibility, path, extent);
    return g_steal_pointer(&real);
}

void home_show_tool(const struct home_job *job, const char *path)
{
    g_free(home_show(job, path, VISIBLE_TOOL));
}

void home_follow_links(const struct home_job *job, const char *directory, unsigned depth,
                       home_visitor *show)
{
    AUTO_FD fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GPtrArray) names = NULL;

    if (fd < 0 || file_list(fd, &names) < 0)
        return;
    EACH (const struct listed, listed, names) {
        if (listed->type == DT_REG)
            continue;
        g_autofree char *path = ux_path_join(directory, listed->name);

        if (listed->type != DT_DIR && g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            show(job, path);
        else if (depth > 0)
            home_follow_links(job, path, depth - 1, show);
    }
}

void home_visit_names(const struct home_job *job, const char *directory, const char *const *names,
                      home_visitor *show)
{
    for (; *names; names++) {
        g_autofree char *path = ux_path_join(directory, *names);
        show(job, path);
    }
}

void home_visit_above(const struct home_job *job, const char *const *names, home_visitor *show)
{
    g_autofree char *above = g_strdup(job->workspace);

    if (!ux_path_below(job->workspace, job->home))
        home_visit_names(job, job->home, names, show);
    while (git_path_up(above) && strcmp(above, "/") != 0)
        home_visit_names(job, above, names, show);
}
