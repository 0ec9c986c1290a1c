#include "git/format/wildcard.h"

#include <fnmatch.h>
#include <locale.h>
#include <string.h>

#include <glib.h>

bool wildcard_is_in(const char *text)
{
    return strpbrk(text, "*?[\\");
}

static bool spans_names(const char *part)
{
    return part[0] == '*' && part[1] == '*' && !part[strspn(part, "*")];
}

/* Only the latest `**` is ever backtracked to, so no pattern takes exponential time. */
static bool match_names(char **parts, char **names, int flags)
{
    char **after_span = NULL, **spanned = NULL;

    while (*names) {
        if (*parts && spans_names(*parts)) {
            if (!parts[1])
                return true;
            after_span = ++parts;
            spanned = names;
        } else if (*parts && fnmatch(*parts, *names, flags) == 0) {
            parts++;
            names++;
        } else if (after_span) {
            parts = after_span;
            names = ++spanned;
        } else {
            return false;
        }
    }
    return !*parts;
}

static bool match(const char *pattern, const char *path, unsigned flags)
{
    const int folds = flags & WILDCARD_ANY_CASE ? FNM_CASEFOLD : 0;

    if (!(flags & WILDCARD_BY_NAME))
        return fnmatch(pattern, path, folds) == 0;
    if (!strstr(pattern, "**"))
        return fnmatch(pattern, path, folds | FNM_PATHNAME) == 0;

    g_auto(GStrv) parts = g_strsplit(pattern, "/", -1), names = g_strsplit(path, "/", -1);
    return match_names(parts, names, folds);
}

bool wildcard_match(const char *pattern, const char *path, unsigned flags)
{
    /* glibc has this locale built in, and allocates nothing for it. */
    locale_t bytewise = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t usual = uselocale(bytewise);
    const bool matches = match(pattern, path, flags);

    uselocale(usual);
    if (bytewise)
        freelocale(bytewise);
    return matches;
}
