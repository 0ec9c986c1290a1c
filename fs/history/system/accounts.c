/*
 * Merging users and groups. An account is a line in each of two files, and is removed from both or
 * from neither. An account that an install added stays if it is still in use, since the next new
 * account would otherwise get its id.
 */

#include "history/system/internal.h"

enum {
    NAME_FIELD = 0,
    ID_FIELD = 2,
    GROUP_FIELD = 3, /* a user's primary group */
};

static char *field(const char *line, unsigned index)
{
    g_auto(GStrv) fields = g_strsplit(line, ":", -1);
    return g_strdup(index < g_strv_length(fields) ? fields[index] : "");
}

static void *id_in(const char *line, unsigned index)
{
    g_autofree char *number = field(line, index);
    return GSIZE_TO_POINTER(g_ascii_strtoull(number, NULL, 10));
}

static char *name_of(const char *line)
{
    return field(line, NAME_FIELD);
}

/* Cuts the last field, which lists a group's members, off LINE, and returns it. */
static const char *cut_members(char *line)
{
    char *colon = line ? strrchr(line, ':') : NULL;

    if (!colon)
        return NULL;
    *colon = '\0';
    return colon + 1;
}

static bool merge_members(const struct three_texts *record, char **ret)
{
    g_autofree char *before = g_strdup(record->before), *after = g_strdup(record->after),
                    *now = g_strdup(record->now);
    const struct three_texts members = {cut_members(before), cut_members(after), cut_members(now)};

    if (!members.before || !members.after || !members.now || strcmp(before, after) != 0)
        return false;
    g_autoptr(GString) merged = records_merge(&(struct record_format){","}, &members, NULL, NULL);

    *ret = g_strdup_printf("%s:%.*s", now, (int)MAX(merged->len, 1) - 1, merged->str);
    return true;
}

static const struct record_format users = {"\n", 1, name_of};
static const struct record_format groups = {"\n", 1, name_of, merge_members};

struct kind {
    const char *files[2]; /* the account file, which has the ids, and its shadow */
    const struct record_format *format;

    /* Which word names such an account, in a line of dpkg's statoverride. */
    unsigned override_word;
};

/*
 * Adds to RETAINED the accounts in PATH that have changed since, or whose ids are in IDS, if given.
 */
static int retain_used(struct system_undo *undo, const char *path, GHashTable *ids,
                       GHashTable *retained)
{
    AUTO(system_files_clear) struct system_files files = {0};

    if (!TRY(system_read_texts(undo, path, &files)))
        return 0;
    AUTO(records_clear)
    struct records after = records_parse(&users, files.texts.after),
                   now = records_parse(&users, files.texts.now);

    EACH (const char, name, now.keys) {
        const char *line = g_hash_table_lookup(now.by_key, name);

        if (g_strcmp0(line, g_hash_table_lookup(after.by_key, name)) != 0 ||
            (ids && g_hash_table_contains(ids, id_in(line, ID_FIELD))))
            g_hash_table_add(retained, g_strdup(name));
    }
    return 0;
}

/* dpkg refuses to run if an override names an account that does not exist. */
static int retain_overriders(struct system_undo *undo, unsigned word, GHashTable *retained)
{
    AUTO(system_files_clear) struct system_files files = {0};

    if (!TRY(system_read_texts(undo, "/var/lib/dpkg/statoverride", &files)))
        return 0;
    g_autoptr(GString) merged =
        records_merge(&(struct record_format){"\n"}, &files.texts, NULL, NULL);

    EACH_PIECE (line, merged->str, "\n") {
        g_auto(GStrv) words = g_strsplit(line, " ", 3);

        if (word < g_strv_length(words))
            g_hash_table_add(retained, g_strdup(words[word]));
    }
    return 0;
}

/* An account that comes back must not share its id with one that was made since its removal. */
static int check_ids(struct system_undo *undo, const char *path)
{
    AUTO(system_files_clear) struct system_files files = {0};

    if (!TRY(system_read_texts(undo, path, &files)))
        return 0;
    AUTO(records_clear)
    struct records before = records_parse(&users, files.texts.before),
                   now = records_parse(&users, files.texts.now),
                   after = records_parse(&users, files.texts.after);
    g_autoptr(GHashTable) new_accounts = g_hash_table_new(NULL, NULL);

    EACH (char, name, now.keys)
        if (!g_hash_table_contains(before.by_key, name))
            g_hash_table_insert(new_accounts,
                                id_in(g_hash_table_lookup(now.by_key, name), ID_FIELD), name);
    EACH (const char, name, before.keys) {
        const char *other = g_hash_table_lookup(
            new_accounts, id_in(g_hash_table_lookup(before.by_key, name), ID_FIELD));

        if (other && !g_hash_table_contains(after.by_key, name) &&
            !g_hash_table_contains(after.by_key, other))
            system_refuse(undo, path, "%s would come back, and %s has taken its id since", name,
                          other);
    }
    return 0;
}

/* RETAINED gains the names of the accounts that stay whatever the revision did. */
static int merge_kind(struct system_undo *undo, const struct kind *kind, GHashTable *ids,
                      GHashTable *retained)
{
    if (g_hash_table_contains(undo->changed, DPKG_STATUS)) {
        TRY(retain_used(undo, kind->files[0], ids, retained));
        TRY(retain_used(undo, kind->files[1], NULL, retained));
        TRY(retain_overriders(undo, kind->override_word, retained));
    }
    TRY(check_ids(undo, kind->files[0]));
    for (size_t i = 0; i < G_N_ELEMENTS(kind->files); i++)
        if (g_hash_table_contains(undo->changed, kind->files[i]) &&
            !g_hash_table_contains(undo->settled, kind->files[i]))
            TRY(databases_merge_as(undo, kind->files[i], kind->format, retained));
    return 0;
}

static int add_primary_groups(struct system_undo *undo, GHashTable *names)
{
    g_autoptr(GString) text = NULL;

    TRY(system_read_now(undo, "/etc/passwd", &text));
    AUTO(records_clear) struct records now = records_parse(&users, text ? text->str : NULL);

    EACH (const char, name, now.keys)
        if (g_hash_table_contains(names, name))
            g_hash_table_add(undo->groups,
                             id_in(g_hash_table_lookup(now.by_key, name), GROUP_FIELD));
    return 0;
}

int accounts_merge(struct system_undo *undo)
{
    static const struct kind user = {{"/etc/passwd", "/etc/shadow"}, &users, 0},
                             group = {{"/etc/group", "/etc/gshadow"}, &groups, 1};
    g_autoptr(GHashTable) retained_users = ux_table_new(NULL), retained_groups = ux_table_new(NULL);
    bool is_changed = false;

    for (size_t i = 0; i < G_N_ELEMENTS(user.files); i++)
        is_changed |= g_hash_table_contains(undo->changed, user.files[i]) ||
                      g_hash_table_contains(undo->changed, group.files[i]);
    if (!is_changed || !ux_path_below("/etc", undo->past->workspace))
        return 0;
    TRY(merge_kind(undo, &user, undo->users, retained_users));
    TRY(add_primary_groups(undo, retained_users));
    return merge_kind(undo, &group, undo->groups, retained_groups);
}
