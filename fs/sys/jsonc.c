/* Comments and trailing commas are blanked, and jansson parses the rest. */
#include "sys/jsonc.h"

#include <glib.h>
#include <string.h>

static char *skip_string(char *quote)
{
    char *at = quote + 1;

    while (*at && *at != '"')
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == '"');
}

/* Returns the end of the comment, or NULL if it has none or parsers disagree on where it ends. */
static char *blank_comment(char *start)
{
    char *end = start[1] == '*' ? strstr(start + 2, "*/") : strchrnul(start, '\n');

    if (!end)
        return NULL;
    if (start[1] == '*')
        end += strlen("*/");
    for (char *at = start; at < end; at++) {
        if (start[1] == '/' && ((*at == '\r' && at + 1 < end) || !strncmp(at, "\u2028", 3) ||
                                !strncmp(at, "\u2029", 3)))
            return NULL;
    }
    return (char *)memset(start, ' ', end - start) + (end - start);
}

json_t *jsonc_read(const char *text)
{
    g_autofree char *plain = g_strdup(text);
    char *comma = NULL;

    for (char *at = plain; *at;) {
        if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
            if (!(at = blank_comment(at)))
                return NULL;
            continue;
        }
        if (comma && (*at == '}' || *at == ']'))
            *comma = ' ';
        if (!g_ascii_isspace(*at))
            comma = *at == ',' ? at : NULL;
        at = *at == '"' ? skip_string(at) : at + 1;
    }
    return *g_strstrip(plain) ? json_loads(plain, JSON_REJECT_DUPLICATES, NULL) : json_object();
}
