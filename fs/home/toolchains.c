/* Shows the programs that a job may run, and the files that they need. */
#include <string.h>

#include "home/home.h"
#include "ux/path.h"

/*
 * If a version manager's directory also has a login or other private files, only its other parts
 * are listed.
 */
static const char toolchains[] =
    "~/.nvm ~/.config/nvm ~/.fnm ~/.local/share/fnm ~/.volta ~/.nodenv ~/.bun/bin "
    "~/.bun/install/global ~/.deno/bin ~/.local/share/pnpm/global ~/.local/share/pnpm/.tools "
    "~/.local/share/pnpm/nodejs ~/.config/yarn/global "
    "~/.pyenv ~/.local/share/uv/tools ~/.local/share/pipx ~/.local/pipx "
    "~/.local/share/pypoetry/venv ~/.local/share/virtualenvs ~/.virtualenvs ~/miniconda3 "
    "~/anaconda3 ~/miniforge3 ~/mambaforge ~/micromamba ~/.local/share/mamba ~/.conda/envs "
    "~/.conda/environments.txt ~/.pixi/bin ~/.pixi/envs "
    "~/.rustup ~/.cargo/bin ~/.cargo/env ~/.cargo/.crates.toml ~/.cargo/.crates2.json ~/go/bin "
    "~/.sdkman ~/.jdks ~/.rbenv ~/.rvm ~/.rubies ~/.gem/ruby ~/.local/share/gem/ruby ~/.ghcup "
    "~/.opam ~/.asdf ~/.local/share/mise ~/.local/share/mise/installs "
    "~/.local/state/mise/trusted-configs "
    "~/.local/bin ~/.local/lib ~/.local/libexec ~/.local/include ~/.local/share/man";

/* Each of these variables lists files or directories that a toolchain reads. */
static const char *const directory_variables[] = {
    "ANDROID_HOME",
    "ANDROID_SDK_ROOT",
    "CPATH",
    "CURL_CA_BUNDLE",
    "DOTNET_ROOT",
    "GEM_HOME",
    "GEM_PATH",
    "GIT_SSL_CAINFO",
    "GIT_EXEC_PATH",
    "GOROOT",
    "JAVA_HOME",
    "LD_LIBRARY_PATH",
    "LIBRARY_PATH",
    "MANPATH",
    "NODE_EXTRA_CA_CERTS",
    "NODE_PATH",
    "PERL5LIB",
    "PIP_CERT",
    "PKG_CONFIG_PATH",
    "PYTHONPATH",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "TERMINFO",
    "TERMINFO_DIRS",
    NULL,
};
static const char *const prefix_variables[] = {
    "CMAKE_PREFIX_PATH", "CONDA_PREFIX",   "NPM_CONFIG_PREFIX", "npm_config_prefix",
    "PYTHONHOME",        "PYTHONUSERBASE", "VIRTUAL_ENV",       NULL,
};
static const char *const program_variables[] = {
    "AR", "CC", "CONDA_EXE", "CXX", "EDITOR", "MAMBA_EXE", "PAGER", "SHELL", "VISUAL", NULL};

/*
 * The parent of a `bin` may be a project, or may contain a login. So a job sees all of it only if
 * it has one of these markers of an installed toolchain. Otherwise the job sees `prefix_parts`.
 */
static const char *const toolchain_markers[] = {
    "bin/cache/dart-sdk", "bin/m2.conf", "Cellar", "conda-meta", "lib/modules", "pkg/tool",
};
static const char *const prefix_parts[] = {"lib", "lib32", "lib64", "libexec",    "include",
                                           "bin", "sbin",  "man",   "pyvenv.cfg", NULL};

static const char *const system_programs[] = {"/usr/bin", "/usr/sbin", "/bin", "/sbin", NULL};

static bool is_installed_toolchain(const char *prefix)
{
    for (size_t i = 0; i < G_N_ELEMENTS(toolchain_markers); i++) {
        g_autofree char *sign = ux_path_join(prefix, toolchain_markers[i]);

        if (access(sign, F_OK) == 0)
            return true;
    }
    return false;
}

static void show_prefix(const struct home_job *job, const char *path)
{
    g_autofree char *prefix = visibility_resolve(job->visibility, path);

    if (!prefix || visibility_has_all(job->visibility, prefix))
        return;
    const bool is_shared = home_is_too_wide(job, prefix);

    if (!is_shared && is_installed_toolchain(prefix)) {
        home_show_tool(job, path);
        return;
    }
    home_visit_names(job, path, prefix_parts, home_show_tool);
    /* In a directory that many programs use, such as HOME, `share` may contain anything. */
    if (!is_shared)
        home_visit_names(job, path, (const char *const[]){"share", NULL}, home_show_tool);
}

/* A program in a Node.js package imports what is beside it. Returns whether DIRECTORY is one. */
static bool show_package(const struct home_job *job, const char *directory)
{
    static const char *const parts[] = {"package.json", "node_modules", "build", "dist",
                                        "lib",          "src",          NULL};
    g_autofree char *manifest = ux_path_join(directory, parts[0]);

    if (home_is_too_wide(job, directory) || access(manifest, F_OK) < 0)
        return false;
    home_visit_names(job, directory, parts, home_show_tool);
    return true;
}

/* Shows the other files that the programs in the canonical DIRECTORY need. */
static void show_surroundings(const struct home_job *job, const char *directory)
{
    static const char packages[] = "/node_modules/";
    g_autofree char *inside = g_strconcat(directory, "/", NULL);
    g_autofree char *above = g_path_get_dirname(directory);
    char *end = strstr(inside, packages);

    if (end) {
        end[strlen(packages)] = '\0';
        home_show_tool(job, inside);
    } else if (g_str_has_suffix(directory, "/bin") || g_str_has_suffix(directory, "/sbin")) {
        show_prefix(job, above);
    }
}

void home_show_program(const struct home_job *job, const char *path)
{
    g_autofree char *real = visibility_resolve(job->visibility, path);

    if (!real) {
        home_show_tool(job, path); /* it may be a link into the workspace */
        return;
    }
    g_autofree char *directory = g_path_get_dirname(real);
    const bool is_new = !visibility_has(job->visibility, real, false);

    if (!g_file_test(real, G_FILE_TEST_IS_REGULAR))
        return;
    home_show_tool(job, path);
    if (!is_new)
        return;
    g_autofree char *above = g_path_get_dirname(directory);

    show_surroundings(job, directory);
    if (!show_package(job, directory))
        show_package(job, above);
}

static void show_programs(const struct home_job *job, const char *directory)
{
    g_autofree char *real = g_strv_contains(system_programs, directory)
                                ? NULL
                                : home_show(job, directory, VISIBLE_TOOL);

    if (!real)
        return;
    show_surroundings(job, real);
    home_follow_links(job, real, 0, home_show_program);
}

static void show_each(const struct home_job *job, const char *const *variables,
                      home_visitor *show_one)
{
    for (; *variables; variables++) {
        EACH_PIECE (path, home_variable(job, *variables) ?: "", ":")
            if (*path == '/')
                show_one(job, path);
    }
}

void home_show_toolchains(const struct home_job *job)
{
    g_autoptr(GPtrArray) known = home_locate(job, toolchains);

    EACH (const char, path, known)
        home_show_tool(job, path);
    show_each(job, directory_variables, home_show_tool);
    show_each(job, prefix_variables, show_prefix);
    show_each(job, program_variables, home_show_program);
    show_each(job, (const char *const[]){"PATH", NULL}, show_programs);
}
