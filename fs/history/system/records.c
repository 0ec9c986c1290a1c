#include "history/system/records.h"

#include "ux/scope.h"

/* Takes ownership of RECORD. */
static void add(struct records *records, const struct record_format *format, char *record)
{
    g_autofree char *plain = format->key ? format->key(record) : g_strdup(record);
    char *key = g_strdup(plain);

    for (unsigned count = 2; g_hash_table_contains(records->by_key, key); count++)
        ux_replace(&key, g_strdup_printf("%s (%u)", plain, count));
    g_ptr_array_add(records->keys, key);
    g_hash_table_insert(records->by_key, key, record);
}

struct records records_parse(const struct record_format *format, const char *text)
{
    struct records records = {g_ptr_array_new(), ux_table_new(g_free)};
    const size_t length = strlen(format->end);

    while (text && *text) {
        const char *end = strstr(text, format->end);

        for (unsigned i = 1; end && i < format->pieces; i++)
            end = strstr(end + length, format->end);
        add(&records, format, end ? g_strndup(text, end - text) : g_strchomp(g_strdup(text)));
        text = end ? end + length : NULL;
    }
    return records;
}

void records_clear(struct records *records)
{
    g_clear_pointer(&records->keys, g_ptr_array_unref);
    g_clear_pointer(&records->by_key, g_hash_table_unref);
}

bool records_prefer_later(const struct three_texts *record, char **ret)
{
    *ret = g_strdup(record->now);
    return true;
}

static bool merge_record(const struct record_format *format, const struct three_texts *record,
                         char **ret)
{
    if (g_strcmp0(record->after, record->now) == 0) {
        *ret = g_strdup(record->before);
        return true;
    }
    if (g_strcmp0(record->before, record->after) == 0 ||
        g_strcmp0(record->before, record->now) == 0)
        return records_prefer_later(record, ret);
    return format->settle && format->settle(record, ret);
}

/* The keys of NOW in order, with each key that only BEFORE has put after its old predecessor. */
static GPtrArray *order_keys(const struct records *before, const struct records *now)
{
    g_autoptr(GHashTable) successors = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *keys = g_ptr_array_new();
    char *previous = NULL, *first = NULL;

    EACH (char, key, before->keys) {
        const bool is_gone = !g_hash_table_contains(now->by_key, key);

        if (is_gone && previous)
            g_hash_table_insert(successors, previous, key);
        else if (is_gone)
            first = key;
        previous = key;
    }
    for (char *key = first; key; key = g_hash_table_lookup(successors, key))
        g_ptr_array_add(keys, key);
    EACH (char, present, now->keys)
        for (char *key = present; key; key = g_hash_table_lookup(successors, key))
            g_ptr_array_add(keys, key);
    return keys;
}

GString *records_merge(const struct record_format *format, const struct three_texts *texts,
                       GHashTable *retained, char **conflict)
{
    AUTO(records_clear)
    struct records before = records_parse(format, texts->before),
                   after = records_parse(format, texts->after),
                   now = records_parse(format, texts->now);
    g_autoptr(GPtrArray) keys = order_keys(&before, &now);
    g_autoptr(GString) merged = g_string_new(NULL);

    EACH (const char, key, keys) {
        const struct three_texts record = {g_hash_table_lookup(before.by_key, key),
                                           g_hash_table_lookup(after.by_key, key),
                                           g_hash_table_lookup(now.by_key, key)};
        g_autofree char *record_text = NULL;

        if (!record.before && retained && g_hash_table_contains(retained, key)) {
            record_text = g_strdup(record.now);
        } else if (!merge_record(format, &record, &record_text)) {
            if (conflict)
                *conflict = g_strdup(key);
            return NULL;
        }
        if (record_text)
            g_string_append(g_string_append(merged, record_text), format->end);
    }
    return g_steal_pointer(&merged);
}

char *records_first_line(const char *record)
{
    return g_strndup(record, strcspn(record, "\n"));
}

char *records_field(const char *paragraph, const char *name)
{
    const size_t length = strlen(name);

    for (const char *line = paragraph; *line; line += *line == '\n') {
        const char *end = strchrnul(line, '\n');

        if (strncmp(line, name, length) == 0 && line[length] == ':')
            return g_strstrip(g_strndup(line + length + 1, end - line - length - 1));
        line = end;
    }
    return g_strdup("");
}
