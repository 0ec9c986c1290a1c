#include "environment/variables.h"

#include <glib.h>
#include <string.h>

#include "ux/logins.h"
#include "ux/path.h"

enum {
    LONGEST_NUMBER = 10, /* of a duration */
    LONGEST_SHORT = 24,  /* of a value that is no path and no URL */
    LONGEST_TIME = 35,   /* with nanoseconds and a zone */
};

/* clang-format off */
/* These variables have free text, and are inherited unless the text shows a secret. */
static const char *const known[] = {
    /* who and where */
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "SUDO_UID", "SUDO_GID", "SUDO_USER", "TZ", "CI",
    "XDG_BIN_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
    "XDG_CONFIG_DIRS", "XDG_DATA_DIRS",
    /* locale and terminal */
    "LANG", "LANGUAGE", "LC_ALL", "LC_ADDRESS", "LC_COLLATE", "LC_CTYPE", "LC_IDENTIFICATION",
    "LC_MEASUREMENT", "LC_MESSAGES", "LC_MONETARY", "LC_NAME", "LC_NUMERIC", "LC_PAPER",
    "LC_TELEPHONE", "LC_TIME",
    "TERM", "TERMINFO", "TERMINFO_DIRS", "COLORTERM", "COLUMNS", "LINES", "NO_COLOR",
    "EDITOR", "VISUAL", "PAGER",
    /* whom TLS trusts */
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO", "PIP_CERT",
    /* toolchains */
    "CC", "CXX", "AR", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH",
    "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "SOURCE_DATE_EPOCH", "MANPATH",
    "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE", "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL", "GIT_COMMITTER_DATE", "EMAIL",
    "NVM_DIR", "NVM_BIN", "NVM_INC", "NODE_PATH", "NODE_ENV", "PNPM_HOME", "VOLTA_HOME",
    "BUN_INSTALL",
    "CARGO_HOME", "CARGO_TARGET_DIR", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUSTFLAGS",
    "VIRTUAL_ENV", "PYTHONPATH", "PYTHONHOME", "PYENV_ROOT", "PYENV_VERSION", "CONDA_PREFIX",
    "DJANGO_SETTINGS_MODULE", "FLASK_APP", "PYTEST_ADDOPTS",
    "GOPATH", "GOROOT", "GOBIN", "GOCACHE", "GOMODCACHE", "JAVA_HOME", "GRADLE_USER_HOME",
    "SDKMAN_DIR", "GEM_HOME", "GEM_PATH", "RBENV_ROOT", "ASDF_DIR", "ASDF_DATA_DIR", "PERL5LIB",
    "DOTNET_ROOT", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR", "OPENCODE_TUI_CONFIG", NULL,
};

/* These variables list URLs, and are inherited unless a URL may have a login or a token in it. */
static const char *const mirrors[] = {
    "npm_config_registry", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL",
    "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "GOPROXY", NULL,
};

/* These are matched against a name in capitals. They describe the host, and would mislead a job. */
static const char *const host_only[] = {
    /* the session, and its services */
    "DISPLAY", "WAYLAND_*", "WINDOWID", "DBUS_*", "XDG_*", "DESKTOP_*", "GNOME_*", "PULSE_*",
    "SSH_*", "GPG_*", "KRB5CCNAME", "DOCKER_HOST", "DOCKER_CONTEXT", "CONTAINER_HOST", "BROWSER",
    /* terminals and editors that a program would try to reach */
    "TMUX*", "STY", "ZELLIJ*", "KITTY_*", "WEZTERM_*", "VSCODE_*", "NVIM", "NVIM_LISTEN_ADDRESS",
    /* processes, descriptors and services' managers */
    "*SOCK", "*_SOCKET", "*_FD", "*_FDS", "*_PID", "*_TTY", "LISTEN_FDNAMES", "WATCHDOG_USEC",
    "JOURNAL_STREAM", "SYSTEMD_OFFLINE", "SUDO_*", "LD_PRELOAD", "LD_AUDIT", "FAKETIME*",
    /* a job has its own network, its own /tmp, and no store */
    "*_PROXY", "TMPDIR", "TMP", "TEMP", "TEMPDIR", "UXFS_*",
    /* git fails if it has these without their GIT_CONFIG_KEY_* */
    "GIT_CONFIG_COUNT", "GIT_CONFIG_VALUE_*",
    /* an agent that runs uxrun */
    "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CODEX_SANDBOX*",
    "GEMINI_CLI", "GEMINI_CLI_IDE_*", "OPENCODE", "OPENCODE_EDITOR_SSE_PORT",
    /* a shell's own */
    "_", "PWD", "OLDPWD", "SHLVL", NULL,
};

/* How a time begins, if each digit is made a zero. */
static const char *const time_shapes[] = {"0000-00-00[T ]00:00*", "00000000T0000*", NULL};
static const char *const time_units[] = {
    "second", "minute", "hour", "day", "week", "month", "year", NULL,
};
/* clang-format on */

/* Whether each part of TEXT, between SEPARATORS, passes TEST. */
static bool all_parts(const char *text, const char *separators, bool (*test)(const char *part))
{
    g_autofree char *copy = g_strdup(text);

    for (char *rest = copy, *part; (part = strsep(&rest, separators));)
        if (!test(part))
            return false;
    return true;
}

static bool is_words(const char *text)
{
    return !logins_has_token_prefix(text) && all_parts(text, "-_.,+*%~", logins_is_word);
}

/* The part of a path that exists may have any names, since a file's name is no secret. */
static bool is_path(const char *text)
{
    g_autofree char *known_part = g_strdup(text);
    char *slash;

    if (ux_path_below(text, "/run/user") || ux_path_below(text, "/var/run/user"))
        return false;
    while ((slash = strrchr(known_part, '/')) && is_words(slash + 1))
        *slash = '\0';
    return is_words(known_part) || ux_path_exists(known_part);
}

static bool is_listed_path(const char *text)
{
    return !*text || strcmp(text, ".") == 0 || (strchr(text, '/') && is_path(text));
}

/* HOST:PORT, IMAGE:1.2 and NAME:* are no login. Any other word after a colon may be a password. */
static bool is_short(const char *text)
{
    const char *colon = strchr(text, ':');

    return strlen(text) <= LONGEST_SHORT && all_parts(text, ":=", is_words) &&
           (!colon || !colon[strspn(colon, ":.*" G_CSET_DIGITS)]) &&
           !(strchr(text, '=') && logins_names_secret(text));
}

/*
 * Whether TEXT is harmless options. A word after an option is judged as that option's value. After
 * a short option such as `-p`, only a number or a path passes, since a word may be a password.
 */
static bool is_options(const char *text)
{
    g_autofree char *copy = g_strdup(text);
    const char *before = "";

    if (g_regex_match_simple("(?=.*(^| )-u).*(^| )-p[^ ]*[^ 0-9]", text, 0, 0))
        return false; /* a login, as mysql takes it */
    for (char *rest = copy, *word; (word = strsep(&rest, " ")); before = word) {
        const bool may_be_value =
            *before == '-' && !strchr(before, '=') &&
            (before[1] == '-' || !word[strspn(word, G_CSET_DIGITS)] || strchr(word, '/'));

        if (*word && ((*word != '-' && !may_be_value) || logins_names_secret(word) ||
                      !all_parts(word, "=", is_path)))
            return false;
    }
    return true;
}

/* REST is what follows the scheme. A URL with a login fails, since `@` is in no word. */
static bool is_plain_url(const char *rest)
{
    g_autofree char *small = g_ascii_strdown(rest, -1);
    g_autofree char *host = g_strndup(rest, strcspn(rest, "/?#"));
    const char *path = rest + strlen(host);

    return all_parts(host, ":[]", is_words) && !strstr(small, "hook") &&
           !logins_names_secret(path) && all_parts(path, "/?#&=", is_words);
}

/* Such as `2024-01-01T00:00:00Z` or `2024-01-01 12:30 UTC`. */
static bool is_time(const char *text)
{
    g_autofree char *shape = g_strdelimit(g_strdup(text), G_CSET_DIGITS, '0');

    return strlen(shape) <= LONGEST_TIME && !shape[strspn(shape, "0-+:. TZUCGM")] &&
           logins_matches_any(time_shapes, shape);
}

/* Such as `1 week` or `3 days ago`. */
static bool is_duration(const char *text)
{
    static const char *const endings[] = {"", "s", " ago", "s ago", NULL};
    const size_t digits = strspn(text, G_CSET_DIGITS);

    if (digits == 0 || digits > LONGEST_NUMBER || text[digits] != ' ')
        return false;
    for (const char *const *unit = time_units; *unit; unit++)
        if (g_str_has_prefix(text + digits + 1, *unit))
            return g_strv_contains(endings, text + digits + 1 + strlen(*unit));
    return false;
}

/*
 * Plain words with spaces between them may be a passphrase, but globs and existing files are not.
 */
static bool is_glob_or_file(const char *text)
{
    return (strchr(text, '*') && all_parts(text, "/?![]{}", is_words)) || ux_path_exists(text);
}

static bool is_plain(const char *value)
{
    const size_t scheme = strspn(value, G_CSET_a_2_z G_CSET_DIGITS "+:");

    if (scheme > 0 && g_str_has_prefix(value + scheme - 1, "://"))
        return !g_str_has_prefix(value, "unix:") && is_plain_url(value + scheme + 2);
    if (*value == '-')
        return is_options(value);
    if (g_str_has_prefix(value, "file:"))
        return is_plain_url(value + strlen("file:"));
    if (is_time(value) || is_duration(value) || all_parts(value, " ", is_glob_or_file))
        return true;
    if (strchr(value, '/'))
        return all_parts(value, ":", is_listed_path);
    return is_short(value) || ux_path_exists(value);
}

static bool lacks_token_shape(const char *text)
{
    return !logins_has_token_shape(text);
}

/*
 * A toolchain's directory may have a hash in its name, and need not exist yet. So an absolute path,
 * alone or after an option such as -I, is judged by how it begins.
 */
static bool is_tokenless(const char *text)
{
    const char *path = *text == '-' ? text + strspn(text, "-" G_CSET_A_2_Z G_CSET_a_2_z) : text;
    g_autofree char *top = *path == '/' ? g_strndup(path, 1 + strcspn(path + 1, "/")) : NULL;

    if (!all_parts(text, "/", lacks_token_shape))
        return ux_path_exists(path);
    return !logins_looks_like_token(text) || ux_path_exists(top ?: text) ||
           (top && is_words(top + 1));
}

/* Whether one word of free text is harmless, unlike `-DAPI_KEY=value`. */
static bool shows_no_secret(const char *word)
{
    const char *url = strstr(word, "://"), *equals = strchr(word, '=');
    g_autofree char *name = equals ? g_strndup(word, (size_t)(equals - word)) : NULL;

    if (url)
        return is_plain_url(url + strlen("://"));
    if (name && logins_names_secret(name) && !logins_is_boolean(equals + 1) &&
        !ux_path_exists(equals + 1))
        return false;
    return all_parts(word, ":=,;'\"", is_tokenless);
}

/* A mirror's host may have an account's number in it, and its path a word such as `private`. */
static bool is_plain_mirror(const char *text)
{
    const char *url = strstr(text, "://");

    if (!url)
        return is_plain(text);
    const char *rest = url + strlen("://"), *path = rest + strcspn(rest, "/?#");
    g_autofree char *host = g_strndup(rest, (size_t)(path - rest));
    const char *query = path + strcspn(path, "?#");

    if (strchr(host, '@') || logins_looks_like_token(host) || logins_names_secret(query))
        return false;
    return all_parts(path, "/?#&=", is_words) || (!*host && is_path(path));
}

bool variables_is_expected(const char *name)
{
    return g_strv_contains(known, name) || g_strv_contains(mirrors, name);
}

bool variables_is_harmless(const char *name, const char *value)
{
    if (g_strv_contains(known, name))
        return all_parts(value, " \t\n", shows_no_secret);
    if (g_strv_contains(mirrors, name))
        return all_parts(value, ",| ", is_plain_mirror);

    g_autofree char *capitals = g_ascii_strup(name, -1);
    return !capitals[strspn(capitals, G_CSET_A_2_Z G_CSET_DIGITS "_")] &&
           !logins_matches_any(host_only, capitals) &&
           (logins_is_boolean(value) || (!logins_names_secret(name) && is_plain(value)));
}

bool variables_is_automatic(const char *name)
{
    return g_strv_contains((const char *const[]){"_", "PWD", "OLDPWD", "SHLVL", NULL}, name) ||
           g_str_has_prefix(name, "SUDO_") || g_str_has_prefix(name, "BASH_FUNC_") ||
           g_str_has_prefix(name, "UXFS_");
}
