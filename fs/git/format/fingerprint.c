/*
 * gitformat-index(5) has the layout. libgit2 could read it, but loading libgit2 would slow uxrun
 * down.
 */
#include "git/format/fingerprint.h"

#include <string.h>

#include "git/format/layout.h"

enum {
    INDEX_MAX = 256 << 20,
    HEADER = 12,
    STAT_DATA = 40,
    MODE_OFFSET = 24,
    EXTENDED = 0x4000,
    NAME_LENGTH = 0x0fff,
};

struct reader {
    const uint8_t *at, *end;
    GByteArray *significant;
};

/*
 * The next SIZE bytes, or NULL if there are fewer. They count for the fingerprint if they MATTER.
 */
static const uint8_t *take(struct reader *reader, size_t size, bool matter)
{
    const uint8_t *start = reader->at;

    if (size > (size_t)(reader->end - start))
        return NULL;
    if (matter)
        g_byte_array_append(reader->significant, start, size);
    reader->at += size;
    return start;
}

static uint32_t number(const uint8_t *bytes, size_t size)
{
    uint32_t value = 0;

    while (size-- > 0)
        value = value << 8 | *bytes++;
    return value;
}

static bool read_entry(struct reader *reader, uint32_t version, size_t hash)
{
    const uint8_t *start = take(reader, STAT_DATA, false);
    const uint8_t *id = start ? take(reader, hash + 2, true) : NULL;

    if (!id)
        return false;
    uint32_t flags = number(id + hash, 2);
    g_byte_array_append(reader->significant, start + MODE_OFFSET, 4);
    if (flags & EXTENDED && !take(reader, 2, true))
        return false;
    /*
     * Version 4 starts a name with how many bytes of the previous name to drop, seven bits a byte.
     */
    for (const uint8_t *byte; version == 4 && (byte = take(reader, 1, true)) && *byte & 0x80;)
        continue;

    size_t length = strnlen((const char *)reader->at, reader->end - reader->at);
    if (!take(reader, length + 1, true))
        return false;
    return version == 4 || (MIN(length, NAME_LENGTH) == (flags & NAME_LENGTH) &&
                            take(reader, -(size_t)(reader->at - start) % 8, false));
}

/* These extensions only cache what git can work out again. */
static bool is_cache(const uint8_t *signature)
{
    static const char *const caches[] = {"TREE", "UNTR", "FSMN", "EOIE", "IEOT"};

    for (size_t i = 0; i < G_N_ELEMENTS(caches); i++)
        if (memcmp(signature, caches[i], 4) == 0)
            return true;
    return false;
}

static bool read_index(struct reader *reader, size_t hash)
{
    const uint8_t *header = take(reader, HEADER, true);

    if (!header || memcmp(header, "DIRC", 4) != 0 || number(header + 4, 4) - 2 > 2)
        return false;
    for (uint32_t left = number(header + 8, 4); left > 0; left--)
        if (!read_entry(reader, number(header + 4, 4), hash))
            return false;
    while ((size_t)(reader->end - reader->at) > hash) {
        const uint8_t *extension = take(reader, 8, false);
        if (!extension || !take(reader, number(extension + 4, 4), !is_cache(extension)))
            return false;
    }
    return (size_t)(reader->end - reader->at) == hash;
}

struct fingerprint git_index_fingerprint(GBytes *index)
{
    /* The index does not say whether its repository uses SHA-1 or SHA-256. Only one will fit. */
    static const size_t hashes[] = {20, 32};
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(index, &size);

    for (size_t i = 0; bytes && i < G_N_ELEMENTS(hashes); i++) {
        g_autoptr(GByteArray) significant = g_byte_array_new();
        if (read_index(&(struct reader){bytes, bytes + size, significant}, hashes[i]))
            return fingerprint_of(significant->data, significant->len);
    }
    return (struct fingerprint){0};
}

struct fingerprint git_index_fingerprint_file(int fd, uint64_t size)
{
    g_autoptr(GBytes) index = NULL;

    if (size > INDEX_MAX || file_read_start(fd, size, &index) < 0)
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
