/*
 * A job chooses the text, and could hide its commands from the log by making them look like a
 * secret's value. So the text is read as a shell reads it: a value never reaches past its word or
 * past an operator, and a quoted word that may be a script is read again as a script.
 */
#include "secrets/syntax.h"

#include <string.h>

#include "secrets/words.h"
#include "ux/logins.h"
#include "ux/text.h"

#define LETTERS G_CSET_A_2_Z G_CSET_a_2_z
#define NAME_BYTES LETTERS G_CSET_DIGITS "_-."

enum {
    DEPTH_MAX = 8, /* layers of quotes, each of which reads the text once more */
    LONGEST_NAME = 128
};

/* What the previous word says that the current word is. */
enum expectation {
    EXPECT_NOTHING,
    EXPECT_SECRET,      /* after --token */
    EXPECT_LOGIN,       /* after curl's -u */
    EXPECT_HEADER,      /* after -H */
    EXPECT_CREDENTIALS, /* after Authorization: */
    EXPECT_VARIABLE,    /* after --env, or where a shell takes an assignment */
};

struct reader {
    struct words words;
    bool *hidden; /* for each byte of the outermost text */
    enum expectation expected;
    bool is_curl;
};

static const char *const schemes[] = {"basic", "bearer", "digest", "negotiate", "token", NULL};

/* The length of the name that TEXT starts with, if the byte AFTER follows it; otherwise 0. */
static size_t measure_name(const char *text, char after)
{
    const size_t length = strspn(text, NAME_BYTES);
    return length <= LONGEST_NAME && text[length] == after ? length : 0;
}

static bool starts_with_secret_name(const char *text, size_t length)
{
    g_autofree char *name = g_strndup(text, length);
    return length > 0 && logins_names_secret(name);
}

/*
 * Whether OPTION takes a secret as its value. The test is far narrower than the one for a
 * variable's name, because many options that mention secrets take no value: the word after --login
 * or --password-stdin may be the command that is run.
 */
static bool takes_secret(const char *option, size_t length)
{
    static const char *const endings[] = {
        "*token",      "*password",   "*passwd",      "*passphrase",  "*secret", "*-pass",
        "*-pwd",       "*-auth",      "*-bearer",     "*-cookie",     "*apikey", "*api-key",
        "*access-key", "*secret-key", "*private-key", "*license-key", NULL};
    static const char *const switches[] = {"--no-", "--ask-", "--with-", "--use-", "--skip-"};
    g_autofree char *name = g_strdelimit(g_ascii_strdown(option, (ssize_t)length), "_.", '-');

    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (g_str_has_prefix(name, switches[i]))
            return false;
    return logins_matches_any(endings, name);
}

/* Whether VALUE is only a reference to a variable, such as $TOKEN. */
static bool is_reference(const char *value)
{
    return *value == '$' && !g_ascii_isdigit(value[1]) &&
           strchr("&# ", value[1 + strspn(value + 1, G_CSET_A_2_Z G_CSET_DIGITS "_")]);
}

/* Whether VALUE is a boolean or a path, as in USE_AUTH=true or GIT_ASKPASS=./program. */
static bool is_setting(const char *value)
{
    const size_t top = *value == '/' ? strspn(value + 1, G_CSET_a_2_z) : 0;

    return logins_is_boolean(value) || g_str_has_prefix(value, "./") ||
           g_str_has_prefix(value, "../") || g_str_has_prefix(value, "~/") ||
           (top >= strlen("usr") && value[1 + top] == '/');
}

/*
 * Whether AT has shell syntax that can start a command. A `$` at the end of a word is what remains
 * of `$(`, since words end at a parenthesis.
 */
static bool may_run_something(const char *at)
{
    return strchr(";&|<>`\n", *at) || (*at == '$' && strchr("({", at[1]));
}

/* Hides the current word from VALUE up to END at most. Returns where it stopped. */
static const char *hide_up_to(struct reader *reader, const char *value, const char *end)
{
    const struct excerpt *word = &reader->words.word;
    const bool is_shown = is_reference(value);

    for (; value < end && !may_run_something(value); value++) {
        if (reader->words.is_ambiguous && strchr(WORDS_BLANKS, *value))
            break;
        reader->hidden[word->origins[value - word->text]] |= !is_shown;
    }
    return value;
}

/* As hide_up_to(), but up to the first of the characters in ENDS. */
static const char *hide(struct reader *reader, const char *value, const char *ends)
{
    const char *end = value;

    while (!strchr(ends, *end) && !may_run_something(end))
        end++;
    return hide_up_to(reader, value, end);
}

/* The user in ssh://git@host is no secret, but in other URLs a token may stand there. */
static void hide_logins(struct reader *reader)
{
    const char *word = reader->words.word.text;

    for (const char *at = word; (at = strstr(at, "://"));) {
        const bool is_ssh = at - word >= 3 && strncmp(at - 3, "ssh", 3) == 0;

        at += strlen("://");
        const char *end = memrchr(at, '@', strcspn(at, "/?#\\" WORDS_BLANKS));
        if (!end || (is_ssh && !memchr(at, ':', end - at)))
            continue;
        hide_up_to(reader, at, end);
    }
}

/*
 * Hides the value if TEXT is NAME=VALUE with a secret's name. Returns where the search continues.
 */
static const char *hide_assignment(struct reader *reader, const char *text, const char *ends)
{
    const size_t length = measure_name(text, '=');

    if (!starts_with_secret_name(text, length) || is_setting(text + length + 1))
        return text;
    return hide(reader, text + length + 1, ends);
}

static void hide_query(struct reader *reader)
{
    for (const char *at = reader->words.word.text; (at = strchr(at, '?'));)
        at = hide_assignment(reader, at + 1, "#");
}

/* Hides JSON members such as "password": "x", as in the body of a request. */
static void hide_members(struct reader *reader)
{
    for (const char *at = reader->words.word.text; (at = strchr(at, '"'));) {
        const size_t length = measure_name(++at, '"');
        const char *value = at + length + 1;

        if (length == 0 || *value != ':' || !starts_with_secret_name(at, length))
            continue;
        value += 1 + strspn(value + 1, " ");
        if (*value == '"' && !is_setting(value + 1))
            at = hide(reader, value + 1, "\"" WORDS_BLANKS);
    }
}

static void hide_password(struct reader *reader, const char *login)
{
    const char *colon = strchr(login, ':');

    if (colon)
        /* in `KEY:` the name is the secret */
        hide(reader, colon[1] ? colon + 1 : login, colon[1] ? "" : ":");
}

/* Each cookie's name stays, so what follows a semicolon can still be told from a command. */
static void hide_cookies(struct reader *reader, const char *at)
{
    for (at = hide(reader, at, WORDS_BLANKS); *at == ';';) {
        at += 1 + strspn(at + 1, WORDS_BLANKS);

        const size_t length = measure_name(at, '=');
        if (length > 0)
            at = hide(reader, at + length + 1, WORDS_BLANKS);
    }
}

/* IS_KNOWN says that TEXT is a header. Otherwise it may be prose, such as `auth: fix the form`. */
static void hide_header(struct reader *reader, const char *text, bool is_known)
{
    static const char *const cookies[] = {"cookie", "set-cookie", NULL};
    static const char *const logins[] = {"authorization", "proxy-authorization", NULL};
    const size_t length = measure_name(text, ':');

    if (length == 0)
        return;
    g_autofree char *name = g_strndup(text, length);
    const char *value = text + length + 1 + strspn(text + length + 1, WORDS_BLANKS);
    g_autofree char *first = g_strndup(value, strcspn(value, WORDS_BLANKS));

    if (ux_text_find(first, schemes) >= 0)
        value += strlen(first) + strspn(value + strlen(first), WORDS_BLANKS);
    if (ux_text_find(name, cookies) >= 0)
        hide_cookies(reader, value);
    else if (ux_text_find(name, logins) >= 0 ||
             ((is_known || g_ascii_strncasecmp(name, "x-", 2) == 0) && logins_names_secret(name)))
        hide(reader, value, "");
}

/* What follows -u in a word such as -u, -su or -uNAME:PASSWORD; or NULL. */
static const char *skip_user_option(const char *word)
{
    const char *letter = word + 1 + strspn(word + 1, "fgGiIkLNsSv");
    return *letter == 'u' || *letter == 'U' ? letter + 1 : NULL;
}

/* Hides a value that is joined to its option, or returns what to expect of the next word. */
static enum expectation read_option(struct reader *reader, const char *word)
{
    const size_t length = strcspn(word, "=");
    const char *value = word[length] ? word + length + 1 : NULL;
    g_autofree char *name = g_strndup(word, length);
    const char *login = reader->is_curl ? skip_user_option(word) : NULL;
    const bool takes_login = reader->is_curl && g_str_has_suffix(name, "-user");
    const bool takes_header = strcmp(name, "-H") == 0 || g_str_has_suffix(name, "-header");

    if (login && *login)
        hide_password(reader, login);
    else if (g_str_has_prefix(word, "-H") && word[2])
        hide_header(reader, word + 2, true);
    else if (value && takes_login)
        hide_password(reader, value);
    else if (value && takes_header)
        hide_header(reader, value, true);
    else if (value && !strpbrk(name, WORDS_BLANKS) && takes_secret(word, length))
        hide(reader, value, "");
    else if (value && !reader->words.is_script)
        hide_assignment(reader, strchr("De", word[1]) ? word + 2 : value, "");
    else if (login || takes_login)
        return EXPECT_LOGIN;
    else if (takes_header)
        return EXPECT_HEADER;
    else if (strcmp(word, "--env") == 0)
        return EXPECT_VARIABLE;
    /* One dash is not enough: to a shell, -secret is six options, and a script comes next. */
    else if (word[1] == '-' && !reader->words.is_script && takes_secret(word, length))
        return EXPECT_SECRET;
    return EXPECT_NOTHING;
}

/* Hides the secrets within WORD, and returns what to expect of the next word. */
static enum expectation read_operand(struct reader *reader, const char *word)
{
    const char *slash = strrchr(word, '/'), *program = slash ? slash + 1 : word;
    const char *header = strcasestr(word, ".extraheader="); /* a setting of git's */
    const char *label = strcasestr(word, "authorization:");
    const bool may_assign = reader->expected == EXPECT_VARIABLE;

    reader->is_curl |= strcmp(program, "curl") == 0;
    hide_header(reader, word, reader->expected == EXPECT_HEADER);
    if (header && header < word + strcspn(word, "=" WORDS_BLANKS WORDS_OPERATORS))
        hide_header(reader, strchr(header, '=') + 1, true);
    /*
     * Where no assignment is expected, 'TOKEN=x rm a' may be a script, in which only x is hidden.
     */
    if (may_assign || !reader->words.is_script)
        hide_assignment(reader, word, "");
    if (may_assign &&
        (measure_name(word, '=') || strcmp(program, "env") == 0 || strcmp(word, "export") == 0))
        return EXPECT_VARIABLE;
    return label && !strchr(word, '=') && !label[strlen("authorization:")] ? EXPECT_CREDENTIALS
                                                                           : EXPECT_NOTHING;
}

static enum expectation read_word(struct reader *reader)
{
    const char *word = reader->words.word.text;

    hide_logins(reader);
    hide_members(reader);
    if (!reader->words.is_script)
        hide_query(reader);
    if (*word == '-')
        return word[1] ? read_option(reader, word) : EXPECT_NOTHING;
    if (reader->expected == EXPECT_CREDENTIALS && ux_text_find(word, schemes) >= 0)
        return EXPECT_CREDENTIALS;
    if (reader->expected == EXPECT_SECRET || reader->expected == EXPECT_CREDENTIALS)
        hide(reader, word, "");
    else if (reader->expected == EXPECT_LOGIN)
        hide_password(reader, word);
    return read_operand(reader, word);
}

static void read_script(struct excerpt script, bool *hidden, int depth)
{
    struct reader reader = {words_begin(script), hidden};

    while (words_next(&reader.words)) {
        if (reader.words.starts_command) {
            reader.expected = EXPECT_VARIABLE;
            reader.is_curl = false;
        }
        reader.expected = read_word(&reader);
        if (reader.words.is_script && depth < DEPTH_MAX)
            read_script(reader.words.word, hidden, depth + 1);
    }
    words_clear(&reader.words);
}

char *secrets_mask_by_syntax(const char *text)
{
    if (!strpbrk(text, "=:") && !strstr(text, "--"))
        return g_strdup(text);

    g_autofree bool *hidden = g_new0(bool, strlen(text));
    GString *masked = g_string_new(NULL);

    read_script((struct excerpt){(char *)text}, hidden, 1);
    for (size_t i = 0; text[i]; i++)
        if (!hidden[i])
            g_string_append_c(masked, text[i]);
        else if (i == 0 || !hidden[i - 1])
            g_string_append(masked, "***");
    return g_string_free(masked, false);
}
