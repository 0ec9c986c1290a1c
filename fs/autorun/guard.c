/* Compares a settings file before and after the commit, and words the hold for what is new. */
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

static bool is_active(const struct guard *guard, const struct trace_file *file)
{
    return file->mode && (!guard->needs_exec || file->mode & 0111);
}

/* Returns whether FILE could be parsed. A missing or inactive file has no entries. */
static bool read_entries(const struct guard *guard, const struct trace_file *file,
                         GPtrArray *entries)
{
    return !is_active(guard, file) ||
           (file->text && entries_read(guard->kind, file->text, entries));
}

/*
 * Describes the entries that the commit adds, or else a restriction that it removes. Returns NULL
 * if there is neither.
 */
static char *describe_difference(const struct survey *survey, const struct trace *trace,
                                 const struct guard *guard, GPtrArray *before, GPtrArray *after)
{
    g_autoptr(GHashTable) had = set_of(before), has = set_of(after);
    g_autoptr(GString) difference = g_string_new(NULL);
    unsigned omitted = 0;

    EACH (char, entry, after) {
        if (entries_match(guard->kind->restrictions, entry) || !g_hash_table_add(had, entry) ||
            (guard->is_harmless_here && guard->is_harmless_here(survey, trace, entry)))
            continue;
        g_autofree char *shown = difference->len < SHOWN_MAX ? describe(entry) : NULL;

        if (shown)
            g_string_append_printf(difference, "%s%s", difference->len ? "; " : "", shown);
        omitted += !shown;
    }
    if (omitted)
        g_string_append_printf(difference, "; and %u more", omitted);
    if (difference->len)
        return g_strconcat(": ", difference->str, NULL);
    EACH (const char, entry, before) {
        if (entries_match(guard->kind->restrictions, entry) && !g_hash_table_contains(has, entry)) {
            g_autofree char *shown = describe(entry);
            return g_strconcat(": no longer ", shown, NULL);
        }
    }
    return NULL;
}

/* Holds the commit for an unsafe change. Returns whether there is one, even if a rule allows it. */
static bool compare_versions(const struct survey *survey, const struct trace *trace,
                             const struct guard *guard, const struct trace_file *now,
                             GPtrArray *after, bool is_understood)
{
    const struct kind *kind = guard->kind;
    AUTO(trace_file_clear) struct trace_file old = trace_read_old(survey, trace);
    g_autoptr(GPtrArray) before = ux_list_new();

    if (now->text && g_strcmp0(now->text, old.text) == 0 && !(now->mode & ~old.mode & 0111)) {
        if (old.is_template && strcmp(trace->path, trace->real) == 0)
            g_hash_table_add(survey->reviewer->excused, g_strdup(trace->path));
        return false;
    }
    if (!read_entries(guard, &old, before))
        g_ptr_array_set_size(before, 0);
    g_autofree char *difference =
        is_understood ? describe_difference(survey, trace, guard, before, after) : NULL;

    /* Even removing a line can make a program do something new. */
    if (difference || (kind->syntax == SYNTAX_PROGRAM && is_active(guard, now)))
        trace_hold(survey, trace, guard->rule_word, "%s%s", kind->description, difference ?: "");
    else if (!is_understood)
        trace_hold(survey, trace, guard->rule_word, "%s, in a file that cannot be checked",
                   kind->description);
    else
        return false;
    return true;
}

void autorun_check_file(const struct survey *survey, const struct trace *trace,
                        const struct guard *guard, GPtrArray *commands)
{
    const struct kind *kind = guard->kind;
    const bool is_affected = trace_is_affected(survey, trace);
    const bool follows = guard->project && (kind->automatic || kind->modules);

    if (trace->link && trace->escapes) {
        trace_hold(survey, trace, guard->rule_word, "%s, by a link that leads elsewhere",
                   kind->description);
        return;
    }
    if (!is_affected && !follows)
        return;
    AUTO(trace_file_clear) struct trace_file now = trace_read(survey, trace);
    g_autoptr(GPtrArray) entries = ux_list_new();
    const bool is_understood = read_entries(guard, &now, entries);
    const bool is_held =
        is_affected && compare_versions(survey, trace, guard, &now, entries, is_understood);

    /* Trying each word of a large file as a path is slow, and adds little if the file is held. */
    if (!follows || !now.text || (is_held && strlen(now.text) > LARGE_FILE))
        return;
    if (!is_understood)
        g_ptr_array_add(commands, g_strdup(now.text));
    EACH (const char, entry, entries)
        if (entries_match(kind->automatic, entry))
            g_ptr_array_add(commands, g_strdup(entries_value(entry)));
        else if (entries_match(kind->modules, entry))
            g_ptr_array_add(commands, g_strconcat("node ", entries_value(entry), NULL));
}
