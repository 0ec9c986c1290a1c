#include "git/config.h"

#include <string.h>

#include "git/format/settings.h"
#include "ux/containers.h"
#include "ux/scope.h"

enum {
    MOST_PIECES = 10000
};

/* A heading, a setting or a comment. */
struct piece {
    char *text;    /* as it is written, with the blank lines before it */
    char *section; /* as git_settings_next() spells it */
    char *name;    /* a setting's key. For the others, the section and a comment's text */
    bool is_heading;
    bool shares_line; /* it follows a heading on that heading's line */
};

static void piece_free(struct piece *piece)
{
    g_free(piece->text);
    g_free(piece->section);
    g_free(piece->name);
    g_free(piece);
}

/*
 * The pieces of FILE, or NULL if it is too long or git would refuse it. The first is an empty
 * heading, so that each piece has one.
 */
static GPtrArray *parse(GBytes *file)
{
    g_autoptr(GPtrArray) pieces =
        g_ptr_array_new_null_terminated(0, (GDestroyNotify)piece_free, true);
    g_autoptr(GString) section = g_string_new(NULL), setting = g_string_new(NULL);
    const size_t size = file ? g_bytes_get_size(file) : 0;
    g_autoptr(GString) text = g_string_new_len(size ? g_bytes_get_data(file, NULL) : "", size);

    /* The blank line ends a last line that a backslash continues. */
    g_string_append(text, "\n\n");
    const char *top = text->str + (g_str_has_prefix(text->str, "\xef\xbb\xbf") ? 3 : 0);

    g_ptr_array_add(pieces, NEW(piece, g_strdup(""), g_strdup(""), g_strdup("["), true));
    for (const char *at = top, *start, *word; *(word = at + strspn(start = at, " \t\r\n"));) {
        if (!git_settings_next(&at, section, setting) || pieces->len > MOST_PIECES)
            return NULL;
        if (at[-1] != '\n' && at[strspn(at, " \t\r")] == '\n')
            at = strchr(at, '\n') + 1;
        if (setting->len == 0)
            g_string_printf(setting, "[%s%.*s", section->str, *word == '[' ? 0 : (int)(at - word),
                            word);
        g_ptr_array_add(pieces, NEW(piece, g_strndup(start, at - start), g_strdup(section->str),
                                    g_strndup(setting->str, strcspn(setting->str, "\n")),
                                    *word == '[', start > top && start[-1] != '\n'));
    }
    return strlen(text->str) == text->len ? g_steal_pointer(&pieces) : NULL;
}

static GBytes *join(GPtrArray *pieces)
{
    GString *text = g_string_new(NULL);

    EACH (const struct piece, piece, pieces) {
        if (text->len > 0 && text->str[text->len - 1] != '\n' && !piece->shares_line)
            g_string_append_c(text, '\n');
        g_string_append(text, piece->text);
    }
    return g_string_free_to_bytes(text);
}

static void free_values(void *values)
{
    g_string_free(values, true);
}

/* A table from each name to a GString with all the lines that set it. A heading counts once. */
static GHashTable *gather(GPtrArray *pieces)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_values);

    EACH (const struct piece, piece, pieces) {
        g_autofree char *text = g_strdup(piece->text);

        if (!g_hash_table_contains(table, piece->name))
            g_hash_table_insert(table, piece->name, g_string_new(NULL));
        if (!piece->is_heading)
            g_string_append_printf(g_hash_table_lookup(table, piece->name), "%s\n",
                                   g_strstrip(text));
    }
    return table;
}

struct merger {
    GHashTable *base, *ours, *theirs;
    bool ours_wins;
    char **conflict;
    GPtrArray *merged;
};

static bool agree(GHashTable *first, GHashTable *second, const char *name)
{
    const GString *a = g_hash_table_lookup(first, name), *b = g_hash_table_lookup(second, name);
    return a && b ? g_string_equal(a, b) : a == b;
}

static bool takes_ours(const struct merger *merger, const char *name)
{
    if (agree(merger->base, merger->ours, name) || agree(merger->ours, merger->theirs, name))
        return false;
    if (agree(merger->base, merger->theirs, name))
        return true;
    if (!*merger->conflict)
        *merger->conflict = g_strdup(name);
    return merger->ours_wins;
}

/* Moves *AT, unless it is NULL, to the next piece. Returns whether that is in the same section. */
static bool advance(struct piece ***at)
{
    const struct piece *next = *at ? *++*at : NULL;
    return next && !next->is_heading;
}

/*
 * Merges one section. OURS and THEIRS point to its heading in each side's pieces, or are NULL.
 * Returns where their next section starts.
 */
static struct piece **merge_section(const struct merger *merger, struct piece **ours,
                                    struct piece **theirs)
{
    struct piece *heading = *(theirs ?: ours);
    const bool is_needed = theirs && !takes_ours(merger, heading->name);

    g_ptr_array_add(merger->merged, heading);
    while (advance(&theirs))
        if (!takes_ours(merger, (*theirs)->name))
            g_ptr_array_add(merger->merged, *theirs);
    while (advance(&ours))
        if (takes_ours(merger, (*ours)->name))
            g_ptr_array_add(merger->merged, *ours);
    if (!is_needed && merger->merged->pdata[merger->merged->len - 1] == heading)
        g_ptr_array_remove_index(merger->merged, merger->merged->len - 1);
    return theirs;
}

/*
 * The order of sections decides whether a setting or an included file wins, and a section may
 * appear many times. So each of ours joins the next of theirs with its name, or else is put in
 * where the merge has got to, after any sections that only they have.
 */
static void merge_sections(const struct merger *merger, struct piece **ours, struct piece **theirs)
{
    for (; *ours; ours++) {
        struct piece **same = theirs;

        if (!(*ours)->is_heading)
            continue;
        while (*same && !((*same)->is_heading && g_str_equal((*same)->section, (*ours)->section)))
            same++;
        while (*same ? theirs < same
                     : *theirs && !g_hash_table_contains(merger->ours, (*theirs)->name))
            theirs = merge_section(merger, NULL, theirs);
        theirs = merge_section(merger, ours, *same ? same : NULL) ?: theirs;
    }
    while (*theirs)
        theirs = merge_section(merger, NULL, theirs);
}

GBytes *config_merge(GBytes *base, GBytes *ours, GBytes *theirs, bool ours_wins, char **conflict)
{
    const bool both = !ux_bytes_equal(base, theirs) && !ux_bytes_equal(base, ours) &&
                      !ux_bytes_equal(ours, theirs);
    g_autoptr(GPtrArray) old = both ? parse(base) : NULL, own = old ? parse(ours) : NULL,
                         other = own ? parse(theirs) : NULL, merged = g_ptr_array_new();

    *conflict = NULL;
    if (!other) {
        GBytes *chosen = ux_bytes_equal(base, theirs) || (both && ours_wins) ? ours : theirs;

        *conflict = both ? g_strdup("file, which is malformed or too long to merge,") : NULL;
        return chosen ? g_bytes_ref(chosen) : g_bytes_new(NULL, 0);
    }
    g_autoptr(GHashTable) first = gather(old), second = gather(own), third = gather(other);

    merge_sections(&(struct merger){first, second, third, ours_wins, conflict, merged},
                   (struct piece **)own->pdata, (struct piece **)other->pdata);
    return join(merged);
}

static void drop_sections(GBytes **file, GPtrArray *pieces, GHashTable *sections)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();

    EACH (struct piece, piece, pieces)
        if (!g_hash_table_contains(sections, piece->section) &&
            !g_str_equal(piece->name, "core.repositoryformatversion"))
            g_ptr_array_add(left, piece);
    g_bytes_unref(*file);
    *file = join(left);
}

bool config_strip_promisors(GBytes **old, GBytes **new)
{
    g_autoptr(GPtrArray) before = parse(*old), after = parse(*new);

    if (!before || !after)
        return false;
    g_autoptr(GHashTable) known = gather(before),
                          sections = g_hash_table_new(g_str_hash, g_str_equal);

    EACH (const struct piece, piece, after)
        if (*piece->name != '[' && g_str_has_suffix(piece->name, ".promisor") &&
            !g_hash_table_contains(known, piece->name))
            g_hash_table_add(sections, piece->section);
    if (g_hash_table_size(sections) == 0)
        return false;
    drop_sections(old, before, sections);
    drop_sections(new, after, sections);
    return true;
}
