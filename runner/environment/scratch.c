#include "environment/scratch.h"

#include <string.h>

#include "ux/path.h"
#include "ux/scope.h"

/* clang-format off */
static const char *const variables[] = {
    "TMPDIR", "TMP", "TEMP", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
    "ANDROID_HOME", "CARGO_HOME", "CARGO_TARGET_DIR", "CCACHE_DIR", "CONDA_PREFIX", "FNM_DIR",
    "GOCACHE", "GOMODCACHE", "GRADLE_USER_HOME", "HF_HOME", "MISE_DATA_DIR", "NVM_DIR",
    "PIP_CACHE_DIR", "PNPM_HOME", "PYENV_ROOT", "RUSTUP_HOME", "SCCACHE_DIR", "SDKMAN_DIR",
    "UV_CACHE_DIR", "YARN_CACHE_FOLDER", "NPM_CONFIG_CACHE", "npm_config_cache",
};
/* clang-format on */

struct finder {
    GStrvBuilder *found;
    const char *home, *workspace;
};

static void add(const struct finder *finder, const char *directory, const char *below)
{
    g_autofree char *given =
        directory && *directory == '/' ? g_canonicalize_filename(below, directory) : NULL;
    g_autofree char *path = given ? ux_path_resolve(given) : NULL;

    if (path && !ux_path_overlaps(path, finder->workspace) &&
        !ux_path_below(finder->home ?: "/", path))
        g_strv_builder_add(finder->found, path);
}

/*
 * The parent of a `bin` on PATH is a toolchain. If the parent is a git repository it is someone's
 * work, and only `bin/cache` counts, which Flutter writes to.
 */
static void add_toolchains(const struct finder *finder, const char *path)
{
    EACH_PIECE (each, path ?: "", ":") {
        g_autofree char *git = g_canonicalize_filename("../.git", *each == '/' ? each : "/");

        if (strcmp(ux_path_name(each), "bin") == 0)
            add(finder, each, access(git, F_OK) < 0 ? ".." : "cache");
    }
}

char **scratch_find(char **environment, const char *home, const char *workspace)
{
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    const struct finder finder = {found, home, workspace};
    const char *go = g_environ_getenv(environment, "GOPATH");

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        add(&finder, g_environ_getenv(environment, variables[i]), ".");
    /* Only GOPATH's pkg counts, since its src has projects. */
    add(&finder, go ?: home, go ? "pkg" : "go/pkg");
    add(&finder, home, "snap");
    add_toolchains(&finder, g_environ_getenv(environment, "PATH"));
    return g_strv_builder_end(found);
}
