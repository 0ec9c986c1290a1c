/* Finds the parts of a value that are secrets, going by its key or by its own form. */
#include "logins/scan.h"

enum {
    SHORTEST_TOKEN = 20,
    LONGEST_NAME = 80,    /* only this much of the end of a name is examined */
    LONGEST_SAMPLE = 256, /* only this much of the start of a value is tested for its shape */
    MOST_NESTED = 8,      /* how deeply settings may nest in a value that is no secret */
};

/* clang-format off */
/* These lists are matched against a name in lower case, with `_` between its words. */
static const char *const certain_names[] = {
    "*password", "*passwd", "*passphrase", "*secret", "*token", "*apikey", "*api_key",
    "*access_key", "*access_key_id", "*secret_key", "*authident", "*auth_ident", "*authorization",
    "*cookie", "*_auth", "*_pass", "pass", "*smtppass", "*_pwd", "*_pw", "*_psw", "*_pat", NULL,
};
/* Under one of these names, a value that is a path only says where the secret is. */
static const char *const likely_names[] = {
    "*private_key", "*credentials", "*credential", "*_creds", "*_dsn", "*_webhook",
    "*_webhook_url", NULL,
};
static const char *const harmless_names[] = {
    "*public_key", "*pubkey", "*keyid", "*_id", "*fingerprint", "*file", "*path",
    "*dir", "*helper", "*command", "*cmd", "*process", "*_var", "*_env", "*_url", "*_uri", "*_arn",
    "*_sock", "*algorithms", "*types", "*_name", "*_session", "goprivate", "*smtp_auth",
    "*proactive_auth", "*empty_auth", NULL,
};
/*
 * Bundler names a login after its host, with `__` for a dot. These names have `__` but are no
 * login.
 */
static const char *const bundler_settings[] = {
    "bundle_build__*", "bundle_local__*", "bundle_mirror__*", "bundle_gem__*", "bundle_github__https", NULL,
};
/* clang-format on */

/* Which values count as secrets under a given key. */
enum suspicion {
    SUSPECT_NOTHING,
    SUSPECT_RANDOM, /* only a value that looks like a token */
    SUSPECT_ALL_BUT_PATHS,
    SUSPECT_ALL,
};

/* `smtpPass2` and `SMTP-PASS` both become `smtp_pass`. */
static void normalize_name(struct span key, char name[2 * LONGEST_NAME + 1])
{
    while (key.end > key.start && !g_ascii_isalpha(key.end[-1]))
        key.end--;
    for (const char *at = key.end - MIN(span_size(key), LONGEST_NAME); at < key.end; at++) {
        if (at > key.start && g_ascii_isupper(*at) && g_ascii_islower(at[-1]))
            *name++ = '_';
        *name++ = g_ascii_isalnum(*at) ? g_ascii_tolower(*at) : '_';
    }
    *name = '\0';
}

static enum suspicion suspect(struct span key)
{
    char name[2 * LONGEST_NAME + 1];

    if (span_size(key) == 0)
        return SUSPECT_NOTHING;
    normalize_name(key, name);
    const bool is_harmless = logins_matches_any(harmless_names, name);

    if (g_str_has_suffix(name, "access_key_id") ||
        (!is_harmless && logins_matches_any(certain_names, name)))
        return SUSPECT_ALL;
    if (g_str_has_prefix(name, "bundle_") && strstr(name, "__"))
        return logins_matches_any(bundler_settings, name) ? SUSPECT_NOTHING : SUSPECT_ALL;
    /* In a variable's name `_KEY` means a secret, but an editor's `_key` is one on the keyboard. */
    if (logins_matches_any(likely_names, name) ||
        (!is_harmless && g_str_has_suffix(name, "_key") && key.end[-1] == 'Y'))
        return SUSPECT_ALL_BUT_PATHS;
    return !is_harmless && logins_names_secret(name) ? SUSPECT_RANDOM : SUSPECT_NOTHING;
}

/* Whether VALUE only says where a secret comes from, as `${TOKEN}` does. */
static bool is_reference(const struct scan *scan, struct span value)
{
    static const char capitals[] = G_CSET_A_2_Z G_CSET_DIGITS "_";
    const char *name = value.start + 1;

    if (span_starts(value, "${") || span_starts(value, "$(") || span_starts(value, "{{") ||
        span_starts(value, "{env:") || span_is(value, "%s"))
        return true;
    if (scan->syntax == LOGIN_SCRIPT && span_size(value) > 1 && value.start[-1] != '\'' &&
        is_among(*value.start, "$`("))
        return true;
    return span_size(value) > 1 && *value.start == '$' &&
           skip_over(name, value.end, capitals) == value.end;
}

static char *sample_of(struct span span)
{
    return g_strndup(span.start, MIN(span_size(span), LONGEST_SAMPLE));
}

static bool is_secret(const struct scan *scan, enum suspicion suspicion, struct span value)
{
    static const char *const paths[] = {"/*", "~/*", "./*", "../*", NULL};
    const char *space = skip_until(value.start, value.end, " ");

    if (suspicion == SUSPECT_NOTHING || span_size(value) == 0)
        return false;
    g_autofree char *sample = sample_of(value);

    /* The reference may also follow a first word, as in `Bearer ${TOKEN}`. */
    if (logins_is_boolean(sample) || strcmp(sample, "null") == 0 || is_reference(scan, value) ||
        (space < value.end && is_reference(scan, (struct span){space + 1, value.end})))
        return false;
    if (suspicion == SUSPECT_ALL || span_has(value, "PRIVATE KEY"))
        return true;
    if (logins_matches_any(paths, sample))
        return false;
    return suspicion == SUSPECT_ALL_BUT_PATHS ||
           (!strpbrk(sample, " ,") && !strstr(sample, "://") && logins_looks_like_token(sample));
}

/* Returns the secret's end. */
static const char *add_secret(struct scan *scan, struct span secret)
{
    g_array_append_val(scan->secrets, secret);
    return secret.end;
}

/*
 * Adds the login of a URL whose authority starts at AT, and returns where its host starts. A user
 * name with no password counts only with TAKES_TOKEN, for schemes in which it may be a token.
 */
static const char *find_login(struct scan *scan, const char *at, const char *end, bool takes_token)
{
    const char *stops = scan->syntax == LOGIN_SCRIPT ? "/ \t\r\n\"'" : "/ \t\r\n";
    const char *start = at, *sign = NULL;

    for (; at < end && !is_among(*at, stops); at++) {
        if (*at == '@')
            sign = at;
        else if (*at == '\\')
            at = skip_over(at + 1, end, "\r\n") - 1;
    }
    if (!sign)
        return start;
    const char *colon = skip_until(start, sign, ":");
    const struct span secret = {colon + 1 < sign ? colon + 1 : start,
                                colon + 1 < sign ? sign : colon};

    if ((colon == sign && !takes_token) || is_reference(scan, secret))
        return start;
    return add_secret(scan, (struct span){start, sign + 1});
}

/* A proxy's URL needs no scheme. */
static bool names_proxy(struct span key)
{
    return span_size(key) >= strlen("proxy") &&
           span_is((struct span){key.end - strlen("proxy"), key.end}, "proxy");
}

/* A walk through free text, such as a command. */
struct reader {
    struct scan *scan;
    struct span text;
    const char *limit; /* how far a quoted secret may run */
    char quote;        /* the quote that is open, or 0 */
    bool is_setting;   /* the command takes a name and a value, as `setenv` does */
    size_t examined;   /* bytes of values so far, to bound the work on nested values */
};

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
}

static struct span word_at(const char *at, const char *end)
{
    struct span word = {at, at};

    while (word.end < end && is_word_character(*word.end))
        word.end++;
    return word;
}

bool logins_is_known_token(struct span word)
{
    g_autofree char *sample = sample_of(word);
    return logins_has_token_shape(sample) && strpbrk(sample, G_CSET_A_2_Z G_CSET_DIGITS);
}

static bool is_token(struct span word, struct span text)
{
    const struct span before = {MAX(word.start - 3, text.start), word.start};

    if (span_size(word) < SHORTEST_TOKEN ||
        span_starts((struct span){word.end, text.end}, "@openssh"))
        return false;
    /* conda and some tool servers take a token as a part of the URL's path. */
    if (!span_is(before, "/t/") && !span_is(before, "/s/"))
        return logins_is_known_token(word);
    g_autofree char *sample = sample_of(word);

    return logins_looks_like_token(sample);
}

/*
 * The text inside the quotes at AT, which may be escaped quotes. The span's start is NULL if AT has
 * no quote, or has the one that closes OPEN.
 */
static struct span quoted_at(const char *at, const char *end, const char *limit, char open)
{
    if (span_starts((struct span){at, end}, "\\\"") && open != '\\')
        return (struct span){at + 2, memmem(at + 2, (size_t)(end - at - 2), "\\\"", 2) ?: end};
    if (!is_among(*at, "\"'") || *at == open)
        return (struct span){0};
    const char *close = closing_quote(at, limit);

    return (struct span){at + 1, close < limit ? close : end};
}

/* The innermost quote that is open after NAME, or a backslash for an escaped one. */
static char open_quote(const struct reader *reader, struct span name)
{
    const ptrdiff_t before = name.start - reader->text.start;

    if (is_among(*name.end, "\"'\\"))
        return '\0'; /* the name is in quotes of its own */
    if (before == 0 || !is_among(name.start[-1], "\"'"))
        return reader->quote;
    return before > 1 && name.start[-2] == '\\' ? '\\' : name.start[-1];
}

static struct span bare_at(const struct reader *reader, const char *at, const char *stops)
{
    const char *end = at, *limit = reader->text.end;

    if (span_starts((struct span){at, limit}, "${") || span_starts((struct span){at, limit}, "$("))
        return (struct span){at, at};
    while (end < limit && !is_among(*end, stops)) {
        if (*end == '\\' && (reader->quote || end + 1 == limit || end[1] == '"'))
            break;
        end += *end == '\\' ? 2 : 1;
    }
    return (struct span){at, end};
}

/* A word that starts bare may go on in quotes. */
static struct span shell_word_at(const struct reader *reader, const char *at)
{
    static const char stops[] = " \t\r\n\"';&|)<>";
    const char *limit = reader->text.end;
    struct span word = bare_at(reader, at, stops);

    while (!reader->quote && word.end > at && word.end < limit && is_among(*word.end, "\"'")) {
        const char *close = closing_quote(word.end, limit);

        if (close == limit)
            break;
        word.end = bare_at(reader, close + 1, stops).end;
    }
    return word;
}

/* The value that the text gives to NAME. It is empty if there is none. */
static struct span value_after(const struct reader *reader, struct span name)
{
    const char *end = reader->text.end;
    const char *after = span_starts((struct span){name.end, end}, "\\\"")
                            ? name.end + 2
                            : name.end + (name.end < end && is_among(*name.end, "\"'"));
    const char *sign = skip_over(after + (after < end && *after == ']'), end, " \t");
    /* The comma is that of setenv("NAME", "value"). */
    const bool is_assigned =
        sign < end && is_among(*sign, reader->is_setting && after > name.end ? "=:," : "=:");
    const char *at = is_assigned ? skip_over(sign + 1, end, " \t") : sign;
    const bool is_tight = is_assigned && *sign == '=' && at == name.end + 1;
    const bool starts_text = name.start == reader->text.start;
    const bool takes_word =
        span_starts(name, "--") ||
        (reader->is_setting && (span_has(name, "_") || g_ascii_isupper(*name.start)));

    if (at == end ||
        (!is_assigned && (sign == name.end || after > name.end || *at == '-' || !takes_word)))
        return (struct span){0};
    if (name.start - reader->text.start >= 2 && name.start[-2] == '$' && name.start[-1] == '{')
        return *sign == ':' && is_among(*at, "-=")
                   ? span_unquote((struct span){at + 1, skip_until(at, end, "}")})
                   : (struct span){0};
    const struct span quoted =
        quoted_at(at + (is_tight && span_starts((struct span){at, end}, "$'")), end,
                  is_tight ? reader->limit : end, open_quote(reader, name));

    if (quoted.start)
        return quoted;
    /* The value of a header runs to the end of its string. */
    if (is_assigned && *sign == ':' && sign == name.end &&
        (starts_text || span_is(name, "authorization") || span_has(name, "-")))
        return span_trim(bare_at(reader, at, "\"'\r\n"));
    if (is_assigned && *sign == ':' && reader->scan->syntax == LOGIN_YAML)
        return span_trim(bare_at(reader, at, ",}]\r\n"));
    if (is_tight && reader->quote && name.start[-1] == reader->quote)
        return bare_at(reader, at, (char[]){reader->quote, '\0'});
    return is_tight || !is_assigned ? shell_word_at(reader, at) : (struct span){0};
}

/* Adds any secret that WORD is or introduces. Returns where reading continues. */
static const char *read_word(struct reader *reader, struct span word)
{
    struct scan *scan = reader->scan;
    const struct span rest = {word.end, reader->text.end};

    if (span_starts(rest, "://"))
        return find_login(scan, word.end + strlen("://"), rest.end, span_starts(word, "http"));
    if (scan->syntax == LOGIN_URLS)
        return word.end;
    if (is_token(word, reader->text))
        return add_secret(scan, word);
    reader->is_setting |=
        span_is(word, "set") || span_is(word, "setenv") || span_is(word, "vim.fn.setenv");
    if (word.start > reader->text.start && is_among(word.start[-1], "$/"))
        return word.end;
    if ((span_is(word, "--user") || span_is(word, "-u")) && span_starts(rest, " ")) {
        const struct span login = shell_word_at(reader, rest.start + 1);
        const char *colon = skip_until(login.start, login.end, ":");
        const struct span password = {MIN(colon + 1, login.end), login.end};

        /* This is curl's NAME:PASSWORD. Docker's `--user 1000:1000` is not a login. */
        if (skip_over(password.start, password.end, G_CSET_DIGITS) < password.end &&
            !span_starts(password, "/") && is_secret(scan, SUSPECT_ALL, password))
            return add_secret(scan, login);
    }
    if (names_proxy(word) && span_starts(rest, "=")) {
        const char *at = rest.start + 1 + (span_size(rest) > 1 && is_among(rest.start[1], "\"'"));
        const char *host = find_login(scan, at, skip_until(at, rest.end, "= /"), false);

        return host > at ? host : word.end;
    }
    const enum suspicion suspicion = suspect(word);
    const struct span value = suspicion ? value_after(reader, word) : (struct span){0};

    reader->examined += span_size(value);
    if (span_size(value) == 0 || (reader->examined <= MOST_NESTED * span_size(reader->text) &&
                                  !is_secret(scan, suspicion, value)))
        return word.end;
    if (is_among(*word.end, "\"'"))
        reader->quote = '\0';
    if (!reader->quote && is_among(value.start[-1], "\"'") && value.start[-2] != '\\')
        reader->quote = value.start[-1];
    return add_secret(scan, value);
}

const char *logins_find_in_line(struct scan *scan, struct span line, const char *limit)
{
    struct reader reader = {scan, line, limit};
    const char *at = line.start;

    while (at < reader.text.end) {
        if (is_word_character(*at)) {
            at = read_word(&reader, word_at(at, reader.text.end));
            if (at > reader.text.end)
                reader.text.end = skip_until(at, limit, "\r\n");
            continue;
        }
        if (*at == reader.quote)
            reader.quote = '\0';
        else if (!reader.quote && is_among(*at, "\"'"))
            reader.quote = *at;
        at += *at == '\\' && at + 1 < reader.text.end ? 2 : 1;
    }
    return reader.text.end;
}

void logins_find_in_value(struct scan *scan, struct span key, struct span value)
{
    struct span inner = span_unquote(value);

    /* git's signingKey only says which key to use. */
    if (!(scan->syntax == LOGIN_GIT && span_is(key, "signingKey")) &&
        is_secret(scan, suspect(key), inner)) {
        add_secret(scan, inner);
        return;
    }
    if (names_proxy(key))
        inner.start = find_login(scan, inner.start, inner.end, false);
    logins_find_in_line(scan, inner, inner.end);
}
