#include "job/environment.h"

#include <fnmatch.h>
#include <string.h>

#include "sandbox/sandbox.h"
#include "ux/error.h"

/* clang-format off */
static const char *const inherited[] = {
    /* who and where */
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "SUDO_[UG]ID", "SUDO_USER", "TZ", "CI",
    "XDG_*_HOME", "XDG_*_DIRS",
    /* locale and terminal */
    "LANG", "LANGUAGE", "LC_*", "TERM", "TERMINFO*", "COLORTERM", "COLUMNS", "LINES", "NO_COLOR",
    "EDITOR", "VISUAL", "PAGER",
    /* whom TLS trusts */
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO", "PIP_CERT",
    /* toolchains */
    "CC", "CXX", "AR", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH",
    "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "SOURCE_DATE_EPOCH", "MANPATH",
    "GIT_AUTHOR_*", "GIT_COMMITTER_*", "EMAIL",
    "NVM_DIR", "NVM_BIN", "NVM_INC", "NODE_PATH", "NODE_ENV", "PNPM_HOME", "VOLTA_HOME",
    "BUN_INSTALL",
    "CARGO_HOME", "CARGO_TARGET_DIR", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUSTFLAGS",
    "VIRTUAL_ENV", "PYTHONPATH", "PYTHONHOME", "PYENV_ROOT", "PYENV_VERSION", "CONDA_PREFIX",
    "GOPATH", "GOROOT", "GOBIN", "GOCACHE", "GOMODCACHE", "JAVA_HOME", "GRADLE_USER_HOME",
    "SDKMAN_DIR", "GEM_HOME", "GEM_PATH", "RBENV_ROOT", "ASDF_DIR", "ASDF_DATA_DIR", "PERL5LIB",
    "DOTNET_ROOT",
};
/* clang-format on */

/* These are inherited unless they have a login in them. */
static const char *const mirrors[] = {"npm_config_registry", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL",
                                      "GOPROXY", NULL};

/* The first letter spares most calls of fnmatch(), which is slow in a UTF-8 locale. */
static bool is_inherited(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(inherited); i++)
        if (*name == *inherited[i] && fnmatch(inherited[i], name, 0) == 0)
            return true;
    return g_strv_contains(mirrors, name) && !strchr(g_getenv(name), '@');
}

int environment_build(const struct ux_job_options *options, const char *directory,
                      bool defers_units, char ***ret)
{
    g_auto(GStrv) names = g_listenv();
    g_auto(GStrv) built = g_environ_setenv(NULL, "PWD", directory, true);

    for (char **name = names; *name; name++)
        if (is_inherited(*name))
            built = g_environ_setenv(built, *name, g_getenv(*name), true);
    if (options->net.ssh_agent)
        built = g_environ_setenv(built, "SSH_AUTH_SOCK", SANDBOX_AGENT, true);
    if (defers_units)
        built = g_environ_setenv(built, "SYSTEMD_OFFLINE", "1", true);
    for (char *const *extra = options->variables; extra && *extra; extra++) {
        g_autofree char *name = g_strndup(*extra, strcspn(*extra, "="));
        const char *value = (*extra)[strlen(name)] ? *extra + strlen(name) + 1 : g_getenv(name);

        if (!*name)
            return ux_remedy(ux_refuse(-EINVAL, "--env was given no variable's name"),
                             "write --env NAME or --env NAME=VALUE");
        if (value)
            built = g_environ_setenv(built, name, value, true);
    }

    /* The real sudo cannot work with a single id, and drops that variable, so then ours comes
     * first. */
    const char *usual = g_environ_getenv(built, "PATH") ?: "/usr/local/bin:/usr/bin:/bin";
    g_autofree char *path = (options->root && geteuid() != 0) || defers_units
                                ? g_strconcat(SANDBOX_BIN ":", usual, NULL)
                                : g_strconcat(usual, ":" SANDBOX_BIN, NULL);
    *ret = g_environ_setenv(g_steal_pointer(&built), "PATH", path, true);
    return 0;
}

char **environment_secrets(const struct ux_job_options *options, char **built)
{
    char **secrets = g_new0(char *, 1);

    for (char *const *extra = options->variables; extra && *extra; extra++) {
        g_autofree char *name = g_strndup(*extra, strcspn(*extra, "="));
        secrets = g_environ_setenv(secrets, name, g_environ_getenv(built, name) ?: "", true);
    }
    return secrets;
}
