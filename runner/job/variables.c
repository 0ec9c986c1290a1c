#include "job/variables.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "ux/path.h"

enum {
    LONGEST_WORD = 15,
    LONGEST_NUMBER = 10, /* a time in seconds, but not the number of a card */
    LONGEST_SHORT = 24,  /* of a value that is no path and no URL */
};

/* clang-format off */
/* These pass whatever they hold. */
static const char *const known[] = {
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
    "DOTNET_ROOT", NULL,
};

/* These pass unless they have a login in them. */
static const char *const mirrors[] = {
    "npm_config_registry", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL", "GOPROXY", NULL,
};

/* The lists below are matched against a name in capitals. These would lead a job astray. */
static const char *const of_the_host[] = {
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
    /* an agent that runs uxrun, and where it keeps its login */
    "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CONFIG_DIR",
    "CODEX_HOME", "CODEX_SANDBOX*",
    /* a shell's own */
    "_", "PWD", "OLDPWD", "SHLVL", NULL,
};

/* A secret's name has one of these anywhere in it, or one of the next as a word of its own. */
static const char *const secret_parts[] = {
    "PASS", "PSWD", "PWD", "PHRASE", "SECRET", "TOKEN", "KEY", "CRED", "AUTH", "LOGIN", "PRIVATE",
    "COOKIE", "SESSION", "BEARER", "SIGNATURE", "WEBHOOK", "MNEMONIC", "LICENSE", "PINCODE", "TOTP",
    "ACCESS_CODE", "RECOVERY_CODE", "BACKUP_CODE", "SECURITY_CODE", "UNLOCK", NULL,
};
static const char *const secret_words[] = {
    "PIN", "PUK", "PW", "PAT", "PSK", "SK", "OTP", "MFA", "2FA", "JWT", "SIG", "HMAC", "SALT",
    "PEPPER", "NONCE", "DSN", "CVV", "CVC", "SSN", "TOK", "PRIV", NULL,
};

/* Words that only happen to have one of those parts in them. */
static const char *const innocent_words[] = {
    "AUTHOR", "AUTHORS", "BYPASS", "COMPASS", "PASSES", "PASSIVE", "PASSTHROUGH", "KEYBOARD",
    "KEYMAP", "KEYWORD", "KEYWORDS", "MONKEY", "TOKENIZER", "TOKENIZERS", NULL,
};

/* How the tokens of well-known services begin. */
static const char *const token_shapes[] = {
    "sk[-_]*", "[pr]k_live_*", "gh[pousr]_*", "github_pat_*", "glpat-*", "xox?-*", "hf_*", "AKIA*",
    "ASIA????*", "AIza*", "eyJ*", NULL,
};
/* clang-format on */

/* A pattern that starts with a star has no other wildcard. fnmatch() is slow in a UTF-8 locale. */
static bool matches_any(const char *const *patterns, const char *text)
{
    for (; *patterns; patterns++)
        if (**patterns == '*'
                ? g_str_has_suffix(text, *patterns + 1)
                : (**patterns == *text || **patterns == '[') && fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

/* Whether each part of TEXT, between SEPARATORS, passes TEST. */
static bool all_parts(const char *text, const char *separators, bool (*test)(const char *part))
{
    g_autofree char *copy = g_strdup(text);

    for (char *rest = copy, *part; (part = strsep(&rest, separators));)
        if (!test(part))
            return false;
    return true;
}

static bool names_secret(const char *text)
{
    g_autofree char *capitals =
        g_strcanon(g_ascii_strup(text, -1), G_CSET_A_2_Z G_CSET_DIGITS, '_');
    g_autoptr(GString) suspect = g_string_new(NULL);

    for (char *rest = capitals, *word; (word = strsep(&rest, "_"));) {
        if (!g_strv_contains(innocent_words, word))
            g_string_append_c(g_string_append(suspect, word), '_');
        for (char *end = strchr(word, '\0'); end > word && g_ascii_isdigit(end[-1]);)
            *--end = '\0';
        if (g_strv_contains(secret_words, word))
            return true;
    }
    for (const char *const *part = secret_parts; *part; part++)
        if (strstr(suspect->str, *part))
            return true;
    return false;
}

/*
 * A number, or a word such as `release`, `RelWithDebInfo` or `ppc64le`. What is made at random is
 * longer, or changes more often between small letters, capitals and digits.
 */
static bool is_word(const char *word)
{
    const size_t length = strlen(word);
    size_t digits = 0, numbers = 0, syllables = 0;

    for (size_t i = 0; i < length; i++) {
        const char before = i ? word[i - 1] : '0';

        if (!g_ascii_isalnum(word[i]))
            return false;
        digits += g_ascii_isdigit(word[i]);
        if (g_ascii_isdigit(word[i]))
            numbers += i == 0 || !g_ascii_isdigit(before);
        else
            syllables +=
                g_ascii_isdigit(before) || (g_ascii_isupper(word[i]) && g_ascii_islower(before));
    }
    if (digits == length)
        return length <= LONGEST_NUMBER;
    return length <= 4 || (length <= LONGEST_WORD && numbers <= 1 && digits <= 4 &&
                           (syllables <= 2 || syllables * 3 <= length - digits));
}

static bool is_words(const char *text)
{
    return !matches_any(token_shapes, text) && all_parts(text, "-_.,+*%~", is_word);
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* The names in a path may be of any kind for as far as they exist: no secret is a file's name. */
static bool is_path(const char *text)
{
    g_autofree char *known_part = g_strdup(text);
    char *slash;

    if (ux_path_below(text, "/run/user") || ux_path_below(text, "/var/run/user"))
        return false;
    while ((slash = strrchr(known_part, '/')) && is_words(slash + 1))
        *slash = '\0';
    return is_words(known_part) || exists(known_part);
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
           !(strchr(text, '=') && names_secret(text));
}

static bool is_option(const char *text)
{
    return !*text || (*text == '-' && !names_secret(text) && all_parts(text, "=", is_path));
}

/* REST is what follows the scheme. A login has an `@`, which is in no word. */
static bool is_plain_url(const char *rest)
{
    g_autofree char *small = g_ascii_strdown(rest, -1);
    g_autofree char *host = g_strndup(rest, strcspn(rest, "/?#"));
    const char *path = rest + strlen(host);

    return all_parts(host, ":[]", is_words) && !strstr(small, "hook") && !names_secret(path) &&
           all_parts(path, "/?#&=", is_words);
}

static bool is_plain(const char *value)
{
    const size_t scheme = strspn(value, G_CSET_a_2_z G_CSET_DIGITS "+:");

    if (scheme > 0 && g_str_has_prefix(value + scheme - 1, "://"))
        return !g_str_has_prefix(value, "unix:") && is_plain_url(value + scheme + 2);
    if (*value == '-')
        return all_parts(value, " ", is_option);
    if (strchr(value, '/'))
        return all_parts(value, ":", is_listed_path);
    return is_short(value) || exists(value);
}

bool variable_is_harmless(const char *name, const char *value)
{
    if (matches_any(known, name))
        return true;
    if (g_strv_contains(mirrors, name))
        return !strchr(value, '@');

    g_autofree char *capitals = g_ascii_strup(name, -1);
    return !capitals[strspn(capitals, G_CSET_A_2_Z G_CSET_DIGITS "_")] &&
           !matches_any(of_the_host, capitals) && !names_secret(name) && is_plain(value);
}

bool variable_is_automatic(const char *name)
{
    return g_strv_contains((const char *const[]){"_", "PWD", "OLDPWD", "SHLVL", NULL}, name) ||
           g_str_has_prefix(name, "SUDO_") || g_str_has_prefix(name, "BASH_FUNC_") ||
           g_str_has_prefix(name, "UXFS_");
}
