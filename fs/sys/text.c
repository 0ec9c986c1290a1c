#include "ux/text.h"

#include <stdbool.h>
#include <string.h>

static bool is_harmless(gunichar c)
{
    bool reorders = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return g_unichar_validate(c) && !g_unichar_iscntrl(c) && !reorders;
}

/* Bytes in LITERAL pass as they are, and bytes in QUOTED get a backslash. */
static GString *escape(const char *text, size_t size, const char *literal, const char *quoted)
{
    GString *out = g_string_sized_new(size + 2);

    for (const char *at = text, *end = text + size; at < end;) {
        if (*at && strchr(quoted, *at))
            g_string_append_c(out, '\\');
        if (is_harmless(g_utf8_get_char_validated(at, end - at)) || (*at && strchr(literal, *at))) {
            const char *next = g_utf8_next_char(at);
            g_string_append_len(out, at, next - at);
            at = next;
            continue;
        }
        if (*at == '\n' || *at == '\t')
            g_string_append(out, *at == '\n' ? "\\n" : "\\t");
        else
            g_string_append_printf(out, "\\%03o", (unsigned char)*at);
        at++;
    }
    return out;
}

char *ux_text_escape(const char *text)
{
    return g_string_free(escape(text, strlen(text), "", ""), false);
}

char *ux_text_escape_lines(const char *text, size_t size)
{
    return g_string_free(escape(text, size, "\n\t", ""), false);
}

char *ux_text_quote(const char *path)
{
    GString *out = escape(path, strlen(path), "", "\"\\");

    if (out->len != strlen(path) || strstr(path, " -> "))
        g_string_append_c(g_string_prepend_c(out, '"'), '"');
    return g_string_free(out, false);
}

void ux_text_add_word(GString *line, const char *word)
{
    bool plain = *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_")];
    g_autofree char *quoted = plain ? NULL : g_shell_quote(word);

    g_string_append(g_string_append(line, line->len ? " " : ""), quoted ?: word);
}

size_t ux_text_whole_characters(const char *bytes, size_t size)
{
    const char *last = size ? g_utf8_find_prev_char(bytes, bytes + size) : NULL;

    return last && *last && g_utf8_get_char_validated(last, bytes + size - last) == (gunichar)-2
               ? (size_t)(last - bytes)
               : size;
}
