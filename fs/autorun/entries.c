#include "autorun/entries.h"

#include <string.h>

#include "autorun/documents.h"
#include "git/format/settings.h"
#include "policy/toml.h"
#include "sys/jsonc.h"
#include "ux/scope.h"

enum {
    KEY_MAX = 1024,
    VALUES_MAX = 50000,
};

struct reader {
    const struct kind *kind;
    GPtrArray *entries;
    unsigned values;
};

/* Each expression is compiled when it is first needed, and lasts as long as the process. */
static const GRegex *compile(const char *expression)
{
    static GHashTable *compiled;
    static GMutex lock;

    LOCKED(&lock);
    compiled = compiled ?: g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(compiled, expression))
        g_hash_table_insert(compiled, (void *)expression,
                            g_regex_new(expression,
                                        G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY, 0,
                                        NULL));
    return g_hash_table_lookup(compiled, expression);
}

bool entries_match(const char *expression, const char *text)
{
    return expression && g_regex_match(compile(expression), text, G_REGEX_MATCH_ANCHORED, NULL);
}

const char *entries_value(const char *entry)
{
    return strchr(entry, '\n') + 1;
}

/* A name is escaped, so that it cannot pass for several names, or for a name and a value. */
static char *key_below(const char *key, const char *name)
{
    g_autofree char *escaped = g_uri_escape_string(name, " !\"#$&'()*+,:;<=>?@[]{}|", true);
    return g_strconcat(key, *key ? "/" : "", escaped, NULL);
}

static char *entry_of(const char *key, const json_t *value, bool is_whole)
{
    if (json_is_string(value))
        return g_strconcat(key, "\n", json_string_value(value), NULL);
    if (!is_whole && (json_is_object(value) || json_is_array(value)))
        return g_strconcat(key, "\n{", NULL);
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS);

    return g_strconcat(key, "\n", text, NULL);
}

/* Returns a copy of VALUE without what is harmless, or NULL if all of it is. */
static json_t *prune(struct reader *reader, const char *key, json_t *value)
{
    g_autofree char *entry = entry_of(key, value, false);
    const char *name;
    json_t *member;
    size_t i;

    reader->values += strlen(key) > KEY_MAX ? VALUES_MAX : 1;
    if (reader->values > VALUES_MAX || (*key && entries_match(reader->kind->harmless, entry)))
        return NULL;
    if (!json_is_object(value) && !json_is_array(value))
        return json_incref(value);
    json_t *rest = json_is_array(value) ? json_array() : json_object();

    json_array_foreach (value, i, member)
        if (reader->values <= VALUES_MAX)
            json_array_append_new(rest, prune(reader, key, member));
    json_object_foreach (value, name, member) {
        g_autofree char *below = reader->values <= VALUES_MAX ? key_below(key, name) : NULL;

        if (below)
            json_object_set_new(rest, name, prune(reader, below, member));
    }
    return rest;
}

static void flatten(const struct reader *reader, const char *key, json_t *value)
{
    g_autofree char *entry = entry_of(key, value, false);
    const bool is_grouped = entries_match(reader->kind->grouped, entry);
    const char *name;
    json_t *member;
    size_t i;

    /* Any other array may be the words of a command, whose order matters, so it is one entry. */
    if (json_is_array(value) &&
        (is_grouped || json_array_size(value) == 0 || json_is_object(json_array_get(value, 0)))) {
        json_array_foreach (value, i, member)
            flatten(reader, key, member);
    } else if (json_is_object(value) && !is_grouped) {
        json_object_foreach (value, name, member) {
            g_autofree char *below = key_below(key, name);
            flatten(reader, below, member);
        }
    } else {
        g_ptr_array_add(reader->entries, entry_of(key, value, true));
    }
}

/* Takes ownership of DOCUMENT, which is NULL if parsing failed. */
static bool add_document(struct reader *reader, json_t *document)
{
    json_auto_t *whole = document;
    json_auto_t *rest = whole ? prune(reader, "", whole) : NULL;

    if (!rest || reader->values > VALUES_MAX)
        return false;
    flatten(reader, "", rest);
    return true;
}

/* Takes ownership of ENTRY. Returns false once the file has too many values. */
static bool add_entry(struct reader *reader, char *entry)
{
    if (entries_match(reader->kind->harmless, entry))
        g_free(entry);
    else
        g_ptr_array_add(reader->entries, entry);
    return ++reader->values <= VALUES_MAX;
}

static bool add_lines(struct reader *reader, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", VALUES_MAX + 1);

    for (char **line = lines; *line; line++)
        if (!add_entry(reader, g_strconcat("line\n", g_strstrip(*line), NULL)))
            return false;
    return true;
}

static bool add_git_settings(struct reader *reader, const char *text)
{
    g_autoptr(GPtrArray) settings = ux_list_new();
    const bool is_whole = git_settings_parse(text, settings);

    EACH (const char, setting, settings)
        if (!entries_match(git_settings_harmless, setting))
            g_ptr_array_add(reader->entries, g_strdup(setting));
    return is_whole;
}

/*
 * Agents accept front matter that is not valid YAML, such as a description that contains a colon.
 * Such front matter passes only if each of its lines is harmless by itself.
 */
static bool add_front_matter(struct reader *reader, const char *matter)
{
    g_auto(GStrv) lines = g_strsplit_set(matter, "\r\n", VALUES_MAX);

    if (add_document(reader, yaml_read(matter)))
        return true;
    for (char **line = lines; *line; line++) {
        g_autofree char *entry = g_strdelimit(g_strdup(*line), ":", '\n');

        if (**line && (strchr(*line, '\n') || !entries_match(reader->kind->harmless, entry)))
            return false;
    }
    return true;
}

/*
 * Adds the text between each OPENING and CLOSING as a command. A `!` that only ends a word, as in
 * `println!`, opens no command.
 */
static bool add_commands(struct reader *reader, const char *text, const char *opening,
                         const char *closing)
{
    for (const char *at = text; (at = strstr(at, opening));) {
        const bool ends_word =
            *opening == '!' && at > text && (g_ascii_isalnum(at[-1]) || at[-1] == '`');
        const char *end = strstr(at += strlen(opening), closing);

        if (!end)
            break;
        if (!ends_word && !add_entry(reader, g_strdup_printf("!\n%.*s", (int)(end - at), at)))
            return false;
    }
    return true;
}

static bool add_markdown(struct reader *reader, const char *text)
{
    const char *start = text + strspn(text, " \t\r\n");

    if (g_str_has_prefix(start, "---")) {
        const char *end = strstr(start += strlen("---"), "\n---"), *early = strstr(start, "---");
        g_autofree char *matter = end ? g_strndup(start, end + 1 - start) : g_strdup(start);
        g_autofree char *part =
            early && (!end || early < end) ? g_strndup(start, early - start) : NULL;

        /* Some parsers end the front matter at the first dashes, even within a line. */
        if (part)
            add_front_matter(reader, part);
        if (early && !add_front_matter(reader, matter))
            return false;
    }
    return add_commands(reader, text, "!`", "`") && add_commands(reader, text, "```!", "```");
}

bool entries_read(const struct kind *kind, const char *text, GPtrArray *entries)
{
    struct reader reader = {kind, entries};

    text += g_str_has_prefix(text, "\ufeff") ? strlen("\ufeff") : 0;
    if (kind->trigger && !g_regex_match(compile(kind->trigger), text, 0, NULL))
        return true;
    switch (kind->syntax) {
    case SYNTAX_GIT:
        return add_git_settings(&reader, text);
    case SYNTAX_JSON:
        return add_document(&reader, jsonc_read(text));
    case SYNTAX_TOML:
        return add_document(&reader, toml_read(text));
    case SYNTAX_YAML:
        return add_document(&reader, yaml_read(text));
    case SYNTAX_XML:
        return add_document(&reader, xml_read(text));
    case SYNTAX_MARKDOWN:
        return add_markdown(&reader, text);
    default:
        return add_lines(&reader, text);
    }
}
