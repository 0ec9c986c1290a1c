#include "git/format/fingerprint.h"

#include <string.h>

#include "git/format/index_file.h"
#include "git/format/layout.h"

/* These extensions only cache what git can work out again. */
static bool is_cache(const char *name)
{
    static const char *const caches[] = {"TREE", "UNTR", "FSMN", "EOIE", "IEOT"};

    for (size_t i = 0; i < G_N_ELEMENTS(caches); i++)
        if (memcmp(name, caches[i], 4) == 0)
            return true;
    return false;
}

/* Stores keep these fingerprints, so the bytes that count and their order must stay the same. */
static struct fingerprint fingerprint_entries(GBytes *index, size_t id_size)
{
    struct index_file file = index_file_open(index, id_size);
    g_autoptr(GByteArray) counted = g_byte_array_new();
    struct index_cursor body;

    if (!file.rest.is_damaged)
        g_byte_array_append(counted, g_bytes_get_data(index, NULL), INDEX_HEADER);
    for (struct index_file_entry entry; index_file_next_entry(&file, &entry);) {
        const uint8_t *id = entry.start + INDEX_STAT_SIZE, *after_flags = id + id_size + 2,
                      *end = (const uint8_t *)entry.name + strlen(entry.name) + 1;

        g_byte_array_append(counted, id, after_flags - id);
        g_byte_array_append(counted, entry.start + INDEX_MODE_OFFSET, 4);
        g_byte_array_append(counted, after_flags, end - after_flags);
    }
    for (const char *name; (name = index_file_next_extension(&file, &body));)
        if (!is_cache(name))
            g_byte_array_append(counted, body.at, body.end - body.at);
    return file.rest.is_damaged ? (struct fingerprint){0}
                                : fingerprint_of(counted->data, counted->len);
}

struct fingerprint git_index_fingerprint(GBytes *index)
{
    /* The index does not say whether its repository uses SHA-1 or SHA-256. Only one will fit. */
    const struct fingerprint print = fingerprint_entries(index, 20);
    return fingerprint_known(print) ? print : fingerprint_entries(index, 32);
}

struct fingerprint git_index_fingerprint_file(int fd, uint64_t size)
{
    g_autoptr(GBytes) index = NULL;

    if (size > INDEX_LARGEST || file_read_start(fd, size, &index) < 0)
        return (struct fingerprint){0};
    return git_index_fingerprint(index);
}

struct fingerprint git_fingerprint(const char *path, GBytes *bytes)
{
    return git_is_index(path)
               ? git_index_fingerprint(bytes)
               : fingerprint_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

struct fingerprint git_fingerprint_file(const char *path, int fd, uint64_t size)
{
    struct fingerprint print = {0};

    if (git_is_index(path))
        return git_index_fingerprint_file(fd, size);
    fingerprint_file(fd, size, &print);
    return print;
}
