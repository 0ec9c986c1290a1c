/*
 * The dynamic linker's cache, merged library by library. Running ldconfig afterwards would give the
 * same entries, but not as part of the commit. glibc's dl-cache.h has the layout.
 */

#include "history/system/internal.h"

#define MAGIC "glibc-ld.so.cache1.1"

struct header {
    char magic[sizeof MAGIC - 1];
    uint32_t count, strings_size;
    uint8_t flags, padding[3];
    uint32_t extension, unused[3];
};

struct entry {
    uint32_t flags, name, path; /* `name` and `path` are offsets in the file */
    uint32_t os_version;
    uint64_t capabilities;
};

/*
 * Gives a line for each entry, with its name, flags and path. NULL for another format, or if a
 * library is built for certain processors, since such an entry points into the file's extension.
 */
static char *decode(const GString *file)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct header header;
    struct entry entry;

    if (!file || file->len < sizeof header || !g_str_has_prefix(file->str, MAGIC))
        return NULL;
    memcpy(&header, file->str, sizeof header);
    if (header.count > (file->len - sizeof header) / sizeof entry)
        return NULL;
    for (size_t i = 0; i < header.count; i++) {
        memcpy(&entry, file->str + sizeof header + i * sizeof entry, sizeof entry);
        if (entry.capabilities || MAX(entry.name, entry.path) >= file->len ||
            strpbrk(file->str + entry.name, "\t\n") || strchr(file->str + entry.path, '\n'))
            return NULL;
        g_string_append_printf(text, "%s\t%u\t%s\n", file->str + entry.name, entry.flags,
                               file->str + entry.path);
    }
    return g_string_free(g_steal_pointer(&text), false);
}

/*
 * The order of _dl_cache_libcmp(), by which the linker bisects: numbers by value, and after text.
 */
static int compare_names(const char *a, const char *b)
{
    while (*a || *b) {
        if (g_ascii_isdigit(*a) != g_ascii_isdigit(*b))
            return g_ascii_isdigit(*a) ? 1 : -1;
        if (g_ascii_isdigit(*a)) {
            const uint64_t first = g_ascii_strtoull(a, (char **)&a, 10),
                           second = g_ascii_strtoull(b, (char **)&b, 10);

            if (first != second)
                return first < second ? -1 : 1;
        } else if (*a++ != *b++) {
            return a[-1] - b[-1];
        }
    }
    return 0;
}

/* A and B each point to the fields of a line. The greatest name comes first. */
static int compare_entries(const void *a, const void *b)
{
    return compare_names(**(char **const *)b, **(char **const *)a);
}

static GString *encode(char *text, const GString *like)
{
    g_autoptr(GPtrArray) entries = ux_list_of(g_strfreev);
    g_autoptr(GString) strings = g_string_new(NULL);
    GString *file = g_string_new(NULL);
    struct header header;

    for (char *line; (line = strsep(&text, "\n")) && *line;)
        g_ptr_array_add(entries, g_strsplit(line, "\t", 3));
    /* The sort is stable, so the paths of one name stay in their order. */
    g_ptr_array_sort(entries, compare_entries);

    const size_t start = sizeof header + entries->len * sizeof(struct entry);
    for (unsigned i = 0; i < entries->len; i++) {
        char **fields = entries->pdata[i];
        const struct entry entry = {g_ascii_strtoull(fields[1], NULL, 10), start + strings->len,
                                    start + strings->len + strlen(fields[0]) + 1};

        g_string_append_len(file, (const char *)&entry, sizeof entry);
        g_string_append_printf(strings, "%s%c%s%c", fields[0], '\0', fields[2], '\0');
    }
    memcpy(&header, like->str, sizeof header);
    header.count = entries->len;
    header.strings_size = strings->len;
    header.extension = 0;
    g_string_prepend_len(file, (const char *)&header, sizeof header);
    return g_string_append_len(file, strings->str, strings->len);
}

/*
 * The set of the lines whose libraries still exist after the undo. The revision's ldconfig may have
 * added libraries that were installed before it.
 */
static GHashTable *find_existing(struct image *image, const char *text)
{
    GHashTable *existing = ux_table_new(NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line && **line; line++) {
        g_autofree char *path = system_resolve(strchr(strchr(*line, '\t') + 1, '\t') + 1);

        if (tree_has(image, path))
            g_hash_table_add(existing, g_strdup(*line));
    }
    return existing;
}

/*
 * A cache that cannot be merged is left alone, since the linker skips an entry whose file is gone.
 */
int ldcache_merge(struct system_undo *undo, const char *path)
{
    AUTO(system_files_clear) struct system_files files = {0};
    const bool is_known = TRY(system_read(undo, path, &files));
    g_autofree char *before = decode(files.before), *after = decode(files.after),
                    *now = decode(files.now);

    if (!is_known || !before || !after || !now)
        return system_write(undo, path, S_IFREG, files.now);

    g_autoptr(GHashTable) existing = find_existing(undo->past->editor->image, now);
    g_autoptr(GString) text = records_merge(
        &(struct record_format){"\n"}, &(struct three_texts){before, after, now}, existing, NULL);
    g_autoptr(GString) file = encode(text->str, files.now);

    return system_write(undo, path, S_IFREG, file);
}
