#include "autorun/guard.h"

#include <string.h>

#include "ux/text.h"

enum {
    SHOWN_MAX = 300,
    LARGE_FILE = 32 << 10,
};

/* ENTRY on one line that is safe to print. */
static char *describe(const char *entry)
{
    const char *value = entries_value(entry);
    g_autofree char *key = g_strndup(entry, MIN(value - 1 - entry, SHOWN_MAX));
    const bool is_bare = strcmp(key, "line") == 0 || strcmp(key, "!") == 0 || !*key;
    g_autofree char *line =
        g_strdup_printf("%s%s%.*s%s", is_bare ? "" : key, is_bare ? "" : " = ", SHOWN_MAX, value,
                        strlen(value) > SHOWN_MAX ? "..." : "");

    return ux_text_escape(line);
}

static GHashTable *set_of(GPtrArray *entries)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);

    EACH (char, entry, entries)
        g_hash_table_add(set, entry);
    return set;
}

static bool is_active(const struct guard *guard, const struct route_file *file)
{
    return file->mode && (!guard->needs_exec || file->mode & 0111);
}

/* Returns whether FILE was understood. One that is not there has no entries. */
static bool read_entries(const struct guard *guard, const struct route_file *file,
                         GPtrArray *entries)
{
    return !is_active(guard, file) ||
           (file->text && entries_read(guard->kind, file->text, entries));
}

/* What the commit adds, or else a restraint that it takes away. NULL if there is neither. */
static char *find_news(const struct survey *survey, const struct route *route,
                       const struct guard *guard, GPtrArray *before, GPtrArray *after)
{
    g_autoptr(GHashTable) had = set_of(before), has = set_of(after);
    g_autoptr(GString) news = g_string_new(NULL);
    unsigned untold = 0;

    EACH (char, entry, after) {
        if (entries_match(guard->kind->restraints, entry) || !g_hash_table_add(had, entry) ||
            (guard->excuses && guard->excuses(survey, route, entry)))
            continue;
        g_autofree char *shown = news->len < SHOWN_MAX ? describe(entry) : NULL;

        if (shown)
            g_string_append_printf(news, "%s%s", news->len ? "; " : "", shown);
        untold += !shown;
    }
    if (untold)
        g_string_append_printf(news, "; and %u more", untold);
    if (news->len)
        return g_strconcat(": ", news->str, NULL);
    EACH (const char, entry, before) {
        if (entries_match(guard->kind->restraints, entry) && !g_hash_table_contains(has, entry)) {
            g_autofree char *shown = describe(entry);
            return g_strconcat(": no longer ", shown, NULL);
        }
    }
    return NULL;
}

/* Returns whether there is anything to object to. */
static bool judge(const struct survey *survey, const struct route *route, const struct guard *guard,
                  const struct route_file *now, GPtrArray *after, bool is_understood)
{
    const struct kind *kind = guard->kind;
    AUTO(route_file_clear) struct route_file old = route_read_old(survey, route);
    g_autoptr(GPtrArray) before = g_ptr_array_new_with_free_func(g_free);

    if (now->text && g_strcmp0(now->text, old.text) == 0 && !(now->mode & ~old.mode & 0111)) {
        if (old.is_template && strcmp(route->path, route->real) == 0)
            g_hash_table_add(survey->reviewer->excused, g_strdup(route->path));
        return false;
    }
    if (!read_entries(guard, &old, before))
        g_ptr_array_set_size(before, 0);
    g_autofree char *news = is_understood ? find_news(survey, route, guard, before, after) : NULL;

    /* Even the loss of a line can make a program do something new. */
    if (news || (kind->syntax == SYNTAX_PROGRAM && is_active(guard, now)))
        route_hold(survey, route, guard->word, "%s%s", kind->what, news ?: "");
    else if (!is_understood)
        route_hold(survey, route, guard->word, "%s, in a file that cannot be checked", kind->what);
    else
        return false;
    return true;
}

void autorun_check_file(const struct survey *survey, const struct route *route,
                        const struct guard *guard, GPtrArray *commands)
{
    const struct kind *kind = guard->kind;
    const bool is_affected = route_is_affected(survey, route);
    const bool follows = guard->project && kind->automatic;

    if (route->link && route->strays) {
        route_hold(survey, route, guard->word, "%s, by a link that leads elsewhere", kind->what);
        return;
    }
    if (!is_affected && !follows)
        return;
    AUTO(route_file_clear) struct route_file now = route_read(survey, route);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    const bool is_understood = read_entries(guard, &now, entries);
    const bool objects = is_affected && judge(survey, route, guard, &now, entries, is_understood);

    /* Trying each word of a large file takes long, and adds little once the file itself waits. */
    if (!follows || !now.text || (objects && strlen(now.text) > LARGE_FILE))
        return;
    if (!is_understood)
        g_ptr_array_add(commands, g_strdup(now.text));
    EACH (const char, entry, entries)
        if (entries_match(kind->automatic, entry))
            g_ptr_array_add(commands, g_strdup(entries_value(entry)));
}
