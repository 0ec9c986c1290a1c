#include "git/line_ends.h"

#include <string.h>

#include "git/attributes.h"

enum conversion {
    UNSPECIFIED,
    NEVER,
    IF_TEXT,
    ALWAYS,
};

static enum conversion read_attribute(GHashTable *states, const char *name)
{
    const char *word = g_hash_table_lookup(states, name) ?: "",
               *value = attributes_value(states, name);

    if (strcmp(word, name) == 0 || strcmp(value, "input") == 0)
        return ALWAYS;
    return *word == '-' ? NEVER : strcmp(value, "auto") == 0 ? IF_TEXT : UNSPECIFIED;
}

static enum conversion choose(GHashTable *states, bool has_autocrlf)
{
    const enum conversion stated = read_attribute(states, "text") ?: read_attribute(states, "crlf");
    const char *eol = attributes_value(states, "eol");

    if (stated != UNSPECIFIED)
        return stated;
    return strcmp(eol, "lf") == 0 || strcmp(eol, "crlf") == 0 ? ALWAYS
           : has_autocrlf                                     ? IF_TEXT
                                                              : NEVER;
}

static bool is_crlf(const char *at, const char *end)
{
    return *at == '\r' && at + 1 < end && at[1] == '\n';
}

/* Text has no null byte and no lone CR, and few control characters. A Ctrl-Z may end it. */
static bool is_text_with_crlf(GBytes *bytes)
{
    enum {
        PRINTABLE_PER_CONTROL = 128,
        CTRL_Z = 0x1a,
    };
    size_t size, printable = 0, controls = 0, pairs = 0;
    const char *at = g_bytes_get_data(bytes, &size) ?: "", *end = at + size;

    for (end -= size > 0 && end[-1] == CTRL_Z; at < end; at++) {
        if (is_crlf(at, end))
            pairs++;
        else if (*at == '\r' || *at == '\0')
            return false;
        else if (!g_ascii_iscntrl(*at) || strchr("\b\t\f\033", *at))
            printable++;
        else
            controls += *at != '\n';
    }
    return pairs > 0 && controls <= printable / PRINTABLE_PER_CONTROL;
}

GBytes *line_ends_convert(GBytes *bytes, GHashTable *states, bool has_autocrlf, GBytes *staged)
{
    const enum conversion conversion = choose(states, has_autocrlf);

    if (conversion == NEVER || (conversion == IF_TEXT && (!is_text_with_crlf(bytes) ||
                                                          (staged && is_text_with_crlf(staged)))))
        return g_bytes_ref(bytes);
    size_t size;
    const char *at = g_bytes_get_data(bytes, &size) ?: "", *end = at + size;
    GString *out = g_string_sized_new(size);

    for (; at < end; at++)
        if (!is_crlf(at, end))
            g_string_append_c(out, *at);
    return g_string_free_to_bytes(out);
}
