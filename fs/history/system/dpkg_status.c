/*
 * Merging dpkg's status package by package, provided that the resulting packages can be installed
 * together.
 */

#include "history/system/internal.h"
#include "history/system/relations.h"

char *dpkg_status_key(const char *paragraph)
{
    g_autofree char *name = records_field(paragraph, "Package"),
                    *architecture = records_field(paragraph, "Architecture");

    return g_strconcat(name, ":", architecture, NULL);
}

static const struct record_format paragraphs = {"\n\n", 1, dpkg_status_key};

/*
 * Returns false, and reports a conflict, if the undo would break a relation of PARAGRAPH's. A
 * relation that is already broken does not count.
 */
static bool check_relations(struct system_undo *undo, const char *paragraph, bool is_present,
                            GHashTable *now, GHashTable *merged)
{
    static const char *const fields[] = {"Pre-Depends", "Depends", "Conflicts", "Breaks"};
    g_autofree char *name = records_field(paragraph, "Package");
    bool is_satisfied = true;

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const bool is_needed = g_str_has_suffix(fields[i], "Depends");
        g_autofree char *value = records_field(paragraph, fields[i]);

        EACH_PIECE (clause, value, ",") {
            g_strstrip(clause);
            if (relations_match(merged, paragraph, clause, is_needed) == is_needed ||
                (is_present && relations_match(now, paragraph, clause, is_needed) != is_needed))
                continue;
            is_satisfied = false;
            system_refuse(undo, DPKG_STATUS,
                          !is_needed ? "the package %s cannot be installed beside %s"
                          : is_present
                              ? "the package %s depends on %s, which would go"
                              : "the package %s would come back without %s, which it depends on",
                          name, clause);
        }
    }
    return is_satisfied;
}

static bool is_consistent(struct system_undo *undo, const struct records *now, const char *text)
{
    AUTO(records_clear) struct records merged = records_parse(&paragraphs, text);
    g_autoptr(GHashTable) old = relations_index(now), new = relations_index(&merged);
    bool is_satisfied = true;

    EACH (const char, key, merged.keys) {
        const char *paragraph = g_hash_table_lookup(merged.by_key, key);

        if (relations_is_installed(paragraph))
            is_satisfied &= check_relations(
                undo, paragraph, g_strcmp0(paragraph, g_hash_table_lookup(now->by_key, key)) == 0,
                old, new);
    }
    return is_satisfied;
}

/* The name of a package's file list has the architecture only if it is Multi-Arch: same. */
static int add_later_files(struct system_undo *undo, const char *key)
{
    g_autofree char *full = g_strdup_printf("/var/lib/dpkg/info/%s.list", key),
                    *plain = g_strdup_printf("/var/lib/dpkg/info/%.*s.list", (int)strcspn(key, ":"),
                                             key);
    g_autoptr(GString) list = NULL;

    TRY(system_read_now(undo, full, &list));
    if (!list)
        TRY(system_read_now(undo, plain, &list));
    for (char *rest = list ? list->str : NULL, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            g_hash_table_add(undo->later_files, system_resolve(line));
    return 0;
}

int dpkg_status_merge(struct system_undo *undo)
{
    AUTO(system_files_clear) struct system_files files = {0};
    g_autofree char *conflict = NULL;

    if (!TRY(system_read_texts(undo, DPKG_STATUS, &files)) ||
        g_strcmp0(files.texts.after, files.texts.now) == 0)
        return 0;
    AUTO(records_clear)
    struct records after = records_parse(&paragraphs, files.texts.after),
                   now = records_parse(&paragraphs, files.texts.now);
    g_autoptr(GString) merged = records_merge(&paragraphs, &files.texts, NULL, &conflict);

    EACH (const char, key, now.keys)
        if (g_strcmp0(g_hash_table_lookup(now.by_key, key),
                      g_hash_table_lookup(after.by_key, key)) != 0)
            TRY(add_later_files(undo, key));
    if (!merged)
        system_refuse(undo, DPKG_STATUS, "the package %s has been upgraded, held or removed since",
                      conflict);
    return merged && is_consistent(undo, &now, merged->str)
               ? system_write(undo, DPKG_STATUS, S_IFREG, merged)
               : 0;
}
