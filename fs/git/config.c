#include "git/config.h"

#include <string.h>

#include "git/ref.h"

struct setting {
    char *section; /* the heading of its section, as it is written */
    char *name;    /* the heading and the key in lower case; a comment's key is its whole text */
    char *line;
    bool is_heading;
};

static void setting_free(struct setting *setting)
{
    g_free(setting->section);
    g_free(setting->name);
    g_free(setting->line);
    g_free(setting);
}

/*
 * Gives a struct setting for each line. Clears *IS_PLAIN if git might not read each line as one
 * heading or one setting, as when a line is continued.
 */
static GPtrArray *parse(GBytes *file, bool *is_plain)
{
    GPtrArray *settings = ux_list_of(setting_free);
    g_autoptr(GPtrArray) lines = ref_lines(file);
    const char *section = "";

    EACH (const char, line, lines) {
        g_autofree char *bare = g_strstrip(g_strdup(line));
        g_autofree char *key = g_ascii_strdown(
            bare, g_ascii_isalpha(*bare) ? (gssize)strcspn(bare, "= \t") : (gssize)strlen(bare));
        struct setting *setting = NEW(setting, g_strdup(*bare == '[' ? bare : section),
                                      .line = g_strdup(line), .is_heading = *bare == '[');

        section = setting->section;
        setting->name = g_strconcat(section, " ", setting->is_heading ? "" : key, NULL);
        g_ptr_array_add(settings, setting);
        if (setting->is_heading
                ? strcspn(bare, "]") + 1 != strlen(bare)
                : g_str_has_suffix(bare, "\\") || (!g_ascii_isalpha(*bare) && !strchr("#;", *bare)))
            *is_plain = false;
    }
    return settings;
}

/* A table from the name of each setting to all the lines that set it, joined. */
static GHashTable *gather(GPtrArray *settings)
{
    GHashTable *values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

    EACH (const struct setting, setting, settings)
        g_hash_table_insert(values, setting->name,
                            setting->is_heading
                                ? g_strdup("")
                                : g_strconcat(g_hash_table_lookup(values, setting->name) ?: "",
                                              setting->line, "\n", NULL));
    return values;
}

struct merger {
    GHashTable *base, *ours, *theirs;
    bool ours_wins;
    char **conflict;
};

static bool takes_ours(const struct merger *merger, const struct setting *setting)
{
    const char *base = g_hash_table_lookup(merger->base, setting->name),
               *ours = g_hash_table_lookup(merger->ours, setting->name),
               *theirs = g_hash_table_lookup(merger->theirs, setting->name);

    if (g_strcmp0(base, ours) == 0 || g_strcmp0(ours, theirs) == 0)
        return false;
    if (g_strcmp0(base, theirs) == 0)
        return true;
    if (!*merger->conflict)
        *merger->conflict = g_strdup(setting->name);
    return merger->ours_wins;
}

static void add_ours(const struct merger *merger, GPtrArray *ours, const char *section,
                     GPtrArray *lines)
{
    EACH (struct setting, setting, ours)
        if (!setting->is_heading && strcmp(setting->section, section) == 0 &&
            takes_ours(merger, setting))
            g_ptr_array_add(lines, setting->line);
}

/*
 * Adds the merged form of their lines to LINES. Our settings go where their section last appears. A
 * heading that we removed is dropped once its section is empty.
 */
static void merge_theirs(const struct merger *merger, GPtrArray *ours, GPtrArray *theirs,
                         GPtrArray *lines)
{
    g_autoptr(GHashTable) ends = g_hash_table_new(g_str_hash, g_str_equal);
    const struct setting *heading = NULL;

    EACH (struct setting, setting, theirs)
        g_hash_table_insert(ends, setting->section, setting);
    EACH (struct setting, setting, theirs) {
        heading = setting->is_heading ? setting : heading;
        if (setting->is_heading || !takes_ours(merger, setting))
            g_ptr_array_add(lines, setting->line);
        if (g_hash_table_lookup(ends, setting->section) != setting)
            continue;
        add_ours(merger, ours, setting->section, lines);
        if (heading && lines->pdata[lines->len - 1] == heading->line && takes_ours(merger, heading))
            g_ptr_array_set_size(lines, (int)lines->len - 1);
    }
}

GBytes *config_merge(GBytes *base, GBytes *ours, GBytes *theirs, bool ours_wins, char **conflict)
{
    enum {
        MOST_LINES = 10000
    };
    bool is_plain = true;
    g_autoptr(GPtrArray) old = parse(base, &is_plain), own = parse(ours, &is_plain),
                         other = parse(theirs, &is_plain), lines = g_ptr_array_new();

    *conflict = NULL;
    if (ux_bytes_equal(base, theirs) || ux_bytes_equal(base, ours) || !is_plain ||
        own->len > MOST_LINES) {
        const bool both = !ux_bytes_equal(base, theirs) && !ux_bytes_equal(base, ours) &&
                          !ux_bytes_equal(ours, theirs);
        GBytes *chosen = ux_bytes_equal(base, theirs) || (both && ours_wins) ? ours : theirs;

        *conflict = both ? g_strdup("file") : NULL;
        return chosen ? g_bytes_ref(chosen) : g_bytes_new(NULL, 0);
    }
    g_autoptr(GHashTable) first = gather(old), second = gather(own), third = gather(other);
    const struct merger merger = {first, second, third, ours_wins, conflict};

    merge_theirs(&merger, own, other, lines);
    EACH (struct setting, setting, own) {
        const unsigned before = lines->len;

        if (!setting->is_heading || g_hash_table_contains(third, setting->name))
            continue;
        g_ptr_array_add(lines, setting->line);
        add_ours(&merger, own, setting->section, lines);
        if (lines->len == before + 1)
            g_ptr_array_set_size(lines, (int)before);
        g_hash_table_insert(third, setting->name, g_strdup(""));
    }
    return ref_join_lines(lines);
}

static void drop_sections(GBytes **file, GPtrArray *settings, GHashTable *sections)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();

    EACH (const struct setting, setting, settings)
        if (!g_hash_table_contains(sections, setting->section) &&
            !g_str_has_suffix(setting->name, "] repositoryformatversion"))
            g_ptr_array_add(lines, setting->line);
    g_bytes_unref(*file);
    *file = ref_join_lines(lines);
}

bool config_strip_promisors(GBytes **old, GBytes **new)
{
    g_autoptr(GPtrArray) before = parse(*old, &(bool){true}), after = parse(*new, &(bool){true});
    g_autoptr(GHashTable) known = gather(before),
                          sections = g_hash_table_new(g_str_hash, g_str_equal);

    EACH (const struct setting, setting, after)
        if (g_str_has_suffix(setting->name, "] promisor") &&
            !g_hash_table_contains(known, setting->name))
            g_hash_table_add(sections, setting->section);
    if (g_hash_table_size(sections) == 0)
        return false;
    drop_sections(old, before, sections);
    drop_sections(new, after, sections);
    return true;
}
