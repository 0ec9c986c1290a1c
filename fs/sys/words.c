/* Finding a user's word among those that are known. */
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "ux/text.h"

enum {
    LONGEST = 64,
    LISTED = 32
};

int ux_text_find(const char *word, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(word, choices[i]) == 0)
            return i;
    return -1;
}

/* The edit distance: how many letters must be added, dropped, changed or swapped. */
static size_t distance(const char *a, const char *b)
{
    const size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    size_t cost[LONGEST + 1][LONGEST + 1] = {0};

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            cost[i][j] = i + j;
            if (i > 0 && j > 0)
                cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *ux_text_closest(const char *word, const char *const *choices)
{
    g_autofree char *lower = g_ascii_strdown(word, -1);
    size_t least = strlen(word + strspn(word, "-")) / 3 + 1;
    const char *best = NULL;

    for (size_t i = 0; choices[i]; i++) {
        size_t each = g_str_has_prefix(lower, choices[i]) ? 0 : distance(lower, choices[i]);
        if (each < least) {
            least = each;
            best = choices[i];
        }
    }
    return best;
}

char *ux_text_suggest(const char *word, const char *const *choices)
{
    const char *best = ux_text_closest(word, choices);

    if (best)
        return g_strdup_printf("did you mean '%s'?", best);

    GString *list = g_string_new("use one of:");
    for (size_t i = 0; i <= LISTED && choices[i]; i++)
        g_string_append_printf(list, "%s %s", i ? "," : "", i < LISTED ? choices[i] : "...");
    return g_string_free(list, false);
}
