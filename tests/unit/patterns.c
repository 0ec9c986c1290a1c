/* The matcher of a policy's path patterns, by itself. scenarios/language.sh has the rest. */
#include <criterion/criterion.h>
#include <fnmatch.h>
#include <glib.h>
#include <stdio.h>

#include "policy/patterns.h"
#include "ux/scope.h"

static bool matches_slowly(char **glob, char **names)
{
    if (*glob && strcmp(*glob, "**") == 0)
        return matches_slowly(glob + 1, names) || (*names && matches_slowly(glob, names + 1));
    if (!*glob || !*names)
        return !*glob && !*names;
    return fnmatch(*glob, *names, 0) == 0 && matches_slowly(glob + 1, names + 1);
}

static char *random_path(GRand *random, const char *const *names, int count)
{
    GString *path = g_string_new(NULL);

    for (int left = g_rand_int_range(random, 1, 5); left > 0; left--)
        g_string_append_printf(path, "%s%s", path->len ? "/" : "",
                               names[g_rand_int_range(random, 0, count)]);
    return g_string_free(path, false);
}

Test(patterns, patterns_match_together_as_each_would_alone)
{
    static const char *const words[] = {"a", "b", "ab", "aab", "ba", "*", "a*", "*b", "*a*b", "**"};
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(GPtrArray) globs = ux_list_new();
    struct patterns *patterns = patterns_new();

    for (int i = 0; i < 300; i++) {
        g_ptr_array_add(globs, random_path(random, words, G_N_ELEMENTS(words)));
        patterns_add(patterns, "/t*p", globs->pdata[i], globs->pdata[i], 0);
    }
    for (int round = 0; round < 300; round++) {
        g_autofree char *path = random_path(random, words, 5),
                        *whole = g_strconcat("/t*p/", path, NULL);
        g_autoptr(GPtrArray) found = g_ptr_array_new();
        g_auto(GStrv) names = g_strsplit(path, "/", -1);

        patterns_match(patterns, "/top/a", found);
        cr_assert_eq(found->len, 0, "a star in the literal part is no wildcard");
        patterns_match(patterns, whole, found);
        for (unsigned i = 0; i < globs->len; i++) {
            g_auto(GStrv) glob = g_strsplit(globs->pdata[i], "/", -1);
            cr_assert_eq(g_ptr_array_find(found, globs->pdata[i], NULL),
                         matches_slowly(glob, names), "seed 6: %s against %s",
                         (char *)globs->pdata[i], path);
        }
    }
    patterns_free(patterns);
}
