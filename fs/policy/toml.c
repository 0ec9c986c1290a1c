/* Parses enough of TOML to tell which key has which value. */
#include "policy/toml.h"

#include <stdbool.h>
#include <string.h>

#define BARE_KEY G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"

enum {
    DEPTH_MAX = 64
};

static bool take(const char **at, const char *token)
{
    *at += strspn(*at, " \t");
    if (strncmp(*at, token, strlen(token)) != 0)
        return false;
    *at += strlen(token);
    return true;
}

static void skip_blank_lines(const char **at)
{
    while (*(*at += strspn(*at, " \t\r\n")) == '#')
        *at += strcspn(*at, "\r\n");
}

/* *AT is just past the backslash. */
static bool read_escape(const char **at, GString *text)
{
    static const char letters[] = "btnfr\"\\", meanings[] = "\b\t\n\f\r\"\\";
    const char letter = **at, *known = letter ? strchr(letters, letter) : NULL;
    gunichar code = 0;

    if (g_ascii_isspace(letter)) {
        *at += strspn(*at, " \t\r\n");
        return true;
    }
    if (!known && letter != 'u' && letter != 'U')
        return false;
    ++*at;
    for (int digits = letter == 'u' ? 4 : 8; !known && digits > 0; digits--, ++*at) {
        if (!g_ascii_isxdigit(**at))
            return false;
        code = code << 4 | g_ascii_xdigit_value(**at);
    }
    code = known ? (gunichar)meanings[known - letters] : code;
    g_string_append_unichar(text, code);
    return code && g_unichar_validate(code);
}

static char *read_string(const char **at)
{
    const char quote = **at;
    const size_t width = (*at)[1] == quote && (*at)[2] == quote ? 3 : 1;
    g_autoptr(GString) text = g_string_new(NULL);

    for (*at += width; **at && (width == 3 || **at != '\n');) {
        const size_t quotes = strspn(*at, (char[]){quote, '\0'});

        if (quotes >= width) {
            const size_t inner = width == 3 ? MIN(quotes - width, 2) : 0;

            g_string_append_len(text, *at, (gssize)inner);
            *at += inner + width;
            return g_strdup(text->str);
        }
        const char c = *(*at)++;

        if (c != '\\' || quote == '\'')
            g_string_append_c(text, c);
        else if (!read_escape(at, text))
            return NULL;
    }
    return NULL;
}

/* A string in quotes, or else a run of the characters in BARE. */
static char *read_word(const char **at, const char *bare)
{
    const char *start = *at += strspn(*at, " \t");

    if (*start == '"' || *start == '\'')
        return read_string(at);
    *at += strspn(start, bare);
    return *at > start ? g_strndup(start, *at - start) : NULL;
}

/* The table NAME in TABLE, created if it is missing. For an array of tables, the last of them. */
static json_t *enter(json_t *table, const char *name)
{
    if (!json_object_get(table, name))
        json_object_set_new(table, name, json_object());
    json_t *inner = json_object_get(table, name);

    if (json_is_array(inner))
        inner = json_array_get(inner, json_array_size(inner) - 1);
    return json_is_object(inner) ? inner : NULL;
}

/*
 * Reads a dotted key. Returns its last name, and moves *TABLE to the table that contains the name.
 */
static char *read_key(const char **at, json_t **table, unsigned *depth)
{
    while (*table && ++*depth < DEPTH_MAX) {
        g_autofree char *name = read_word(at, BARE_KEY);

        if (!name || !take(at, "."))
            return g_steal_pointer(&name);
        *table = enter(*table, name);
    }
    return NULL;
}

static json_t *read_value(const char **at, unsigned depth);

static bool read_pair(const char **at, json_t *table, unsigned depth)
{
    g_autofree char *name = read_key(at, &table, &depth);

    return name && take(at, "=") && !json_object_get(table, name) &&
           json_object_set_new(table, name, read_value(at, depth)) == 0;
}

static json_t *read_value(const char **at, unsigned depth)
{
    const bool is_array = take(at, "[");

    if (!is_array && !take(at, "{")) {
        g_autofree char *word = read_word(at, BARE_KEY "+.:");
        return json_string(word);
    }
    json_auto_t *members = is_array ? json_array() : json_object();

    for (bool may_go_on = depth < DEPTH_MAX;; may_go_on = take(at, ",")) {
        skip_blank_lines(at);
        if (take(at, is_array ? "]" : "}"))
            return json_incref(members);
        if (!may_go_on || (is_array ? json_array_append_new(members, read_value(at, depth + 1)) < 0
                                    : !read_pair(at, members, depth)))
            return NULL;
        skip_blank_lines(at);
    }
}

/* *AT is just past the first bracket. Returns the table that the heading begins. */
static json_t *read_heading(const char **at, json_t *table)
{
    const bool is_array = take(at, "[");
    g_autofree char *name = read_key(at, &table, &(unsigned){0});

    if (!name || !take(at, is_array ? "]]" : "]"))
        return NULL;
    if (is_array && !json_object_get(table, name))
        json_object_set_new(table, name, json_array());
    if (is_array && json_array_append_new(json_object_get(table, name), json_object()) < 0)
        return NULL;
    return enter(table, name);
}

json_t *toml_read(const char *text)
{
    json_auto_t *root = json_object();
    json_t *table = root;

    for (skip_blank_lines(&text); *text; skip_blank_lines(&text)) {
        if (take(&text, "["))
            table = read_heading(&text, root);
        else if (!read_pair(&text, table, 0))
            return NULL;
        if (!table || !strchr("#\r\n", text[strspn(text, " \t")]))
            return NULL;
    }
    return json_incref(root);
}
