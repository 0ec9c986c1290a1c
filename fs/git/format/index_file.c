#include "git/format/index_file.h"

#include <string.h>

const uint8_t *index_file_take(struct index_cursor *cursor, size_t size)
{
    cursor->is_damaged |= size > (size_t)(cursor->end - cursor->at);
    if (cursor->is_damaged)
        return NULL;
    cursor->at += size;
    return cursor->at - size;
}

uint64_t index_file_number(struct index_cursor *cursor, size_t size)
{
    const uint8_t *bytes = index_file_take(cursor, size);
    uint64_t value = 0;

    for (size_t i = 0; bytes && i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

struct index_file index_file_open(GBytes *bytes, size_t id_size)
{
    const size_t size = g_bytes_get_size(bytes);
    const uint8_t *data = g_bytes_get_data(bytes, NULL);

    if (size < INDEX_HEADER + id_size || memcmp(data, "DIRC", 4) != 0)
        return (struct index_file){.rest.is_damaged = true};
    struct index_file file = {{data + 4, data + size - id_size}, id_size};

    file.version = index_file_number(&file.rest, 4);
    file.entries_left = index_file_number(&file.rest, 4);
    file.rest.is_damaged = file.version < 2 || file.version > 4;
    return file;
}

/* The number has seven bits in each byte. */
static size_t take_dropped(struct index_cursor *cursor)
{
    uint64_t byte = index_file_number(cursor, 1), value = byte & 0x7f;

    while (byte & 0x80) {
        byte = index_file_number(cursor, 1);
        value = (value + 1) << 7 | (byte & 0x7f);
    }
    return value;
}

bool index_file_next_entry(struct index_file *file, struct index_file_entry *ret)
{
    struct index_cursor *rest = &file->rest;

    if (rest->is_damaged || file->entries_left == 0)
        return false;
    file->entries_left--;
    ret->start = index_file_take(rest, INDEX_STAT_SIZE + file->id_size);
    ret->flags = index_file_number(rest, 2);
    ret->extended_flags = ret->flags & INDEX_EXTENDED ? index_file_number(rest, 2) : 0;
    ret->dropped = file->version == 4 ? take_dropped(rest) : 0;
    const size_t length = strnlen((const char *)rest->at, rest->end - rest->at);

    ret->name = (const char *)index_file_take(rest, length + 1);
    if (ret->start && file->version < 4) {
        rest->is_damaged |= MIN(length, INDEX_NAME_LENGTH) != (ret->flags & INDEX_NAME_LENGTH);
        index_file_take(rest, -(size_t)(rest->at - ret->start) % 8);
    }
    return !rest->is_damaged;
}

const char *index_file_next_extension(struct index_file *file, struct index_cursor *body)
{
    if (file->rest.at == file->rest.end)
        return NULL;
    const uint8_t *name = index_file_take(&file->rest, 4);
    const uint8_t *start = index_file_take(&file->rest, index_file_number(&file->rest, 4));

    *body = (struct index_cursor){start, file->rest.at};
    return start ? (const char *)name : NULL;
}
