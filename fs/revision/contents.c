#include "revision/contents.h"

#include <fcntl.h>

#include "sys/durable.h"
#include "sys/files.h"
#include "tree/foreign.h"

enum {
    CHUNK_MIN = 32 * 1024,
    CHUNK_MAX = 512 * 1024,
    CUT_BITS = 16, /* a chunk then has about 96 KiB on average */
    WINDOW = 8 * CHUNK_MAX,
};

/* A gear hash: each byte adds its own random number, and is shifted out 64 bytes later. */
static size_t find_cut(const uint64_t *gears, const uint8_t *data, size_t size)
{
    uint64_t hash = 0;

    size = MIN(size, CHUNK_MAX);
    for (size_t i = CHUNK_MIN; i < size; i++) {
        hash = (hash << 1) + gears[data[i]];
        if (hash >> (64 - CUT_BITS) == 0)
            return i + 1;
    }
    return size;
}

static int pack_extent(struct packs *packs, const struct content *content, uint64_t start,
                       uint64_t end, GArray *chunks)
{
    g_autofree uint8_t *window = g_malloc(MIN(end - start, WINDOW));
    uint64_t gears[UINT8_MAX + 1];

    for (unsigned i = 0; i < G_N_ELEMENTS(gears); i++)
        gears[i] = fingerprint_of(&(uint8_t){i}, 1).low;
    while (start < end) {
        const size_t size = MIN(end - start, WINDOW);
        const size_t last = start + size == end ? size : size - CHUNK_MAX;
        size_t at = 0;

        if ((size_t)TRY(content_read(content, window, size, start)) != size)
            return -ESTALE;
        while (at < last) {
            const size_t length = find_cut(gears, window + at, size - at);
            struct chunk chunk = {.end = start + at + length};

            TRY(packs_add(packs, window + at, length, &chunk.id));
            g_array_append_val(chunks, chunk);
            at += length;
        }
        start += at;
    }
    return 0;
}

/*
 * The next offset from AT on with data, or with a hole. Contents without a descriptor have no
 * holes.
 */
static uint64_t seek(const struct content *content, uint64_t at, int whence)
{
    const off_t found = content->fd < 0 ? -EINVAL : SYS(lseek(content->fd, (off_t)at, whence));

    if (found >= 0)
        return MIN((uint64_t)found, content->size);
    return whence == SEEK_HOLE || found == -ENXIO ? content->size : at;
}

static int pack_chunks(struct packs *packs, const struct content *content, struct digest *ret)
{
    g_autoptr(GArray) chunks = ux_array_of(struct chunk);

    for (uint64_t at = 0; at < content->size;) {
        const uint64_t data = seek(content, at, SEEK_DATA);

        if (data > at)
            g_array_append_vals(chunks, &(struct chunk){.end = data}, 1);
        if (data == content->size)
            break;
        at = MAX(seek(content, data, SEEK_HOLE), data + 1);
        TRY(pack_extent(packs, content, data, at, chunks));
    }
    return packs_add(packs, chunks->data, chunks->len * sizeof(struct chunk), ret);
}

static int pack_whole(struct packs *packs, const struct content *content, struct digest *ret)
{
    g_autofree void *data = g_malloc(content->size);

    if ((uint64_t)TRY(content_read(content, data, content->size, 0)) != content->size)
        return -ESTALE;
    return packs_add(packs, data, content->size, ret);
}

int contents_pack(struct packs *packs, const struct content *content, struct tree_entry *entry)
{
    const bool is_whole = content->size <= CONTENTS_WHOLE_MAX;
    struct digest id;

    TRY(is_whole ? pack_whole(packs, content, &id) : pack_chunks(packs, content, &id));
    tree_entry_set_storage(entry, is_whole ? STORAGE_OBJECT : STORAGE_CHUNKS, NULL, 0);
    entry->id = id;
    return 0;
}

int contents_fail(int code, const char *path)
{
    if (code != UX_DAMAGED)
        return ux_fail(code, "cannot read history's version of %s", path);
    return ux_remedy(ux_refuse(code, "history's version of %s is damaged", path),
                     "`uxfs fsck` lists all that is; restore the store from a backup, or leave "
                     "that path out");
}

struct chunk_reader {
    struct content_reader base;
    struct packs *packs;
    char *path;
    GBytes *list;
    const struct chunk *chunks;
    size_t count;
    size_t current; /* the chunk that was read last */
    GBytes *bytes;  /* the bytes of that chunk, or NULL */
};

static uint64_t start_of(const struct chunk_reader *reader, size_t index)
{
    return index > 0 ? reader->chunks[index - 1].end : 0;
}

static int load_chunk(struct chunk_reader *reader, size_t index)
{
    const struct chunk *chunk = &reader->chunks[index];

    if (reader->bytes && reader->current == index)
        return 0;
    g_clear_pointer(&reader->bytes, g_bytes_unref);
    int r = packs_read(reader->packs, &chunk->id, &reader->bytes);

    if (r == 0 && g_bytes_get_size(reader->bytes) != chunk->end - start_of(reader, index))
        r = UX_DAMAGED;
    reader->current = r < 0 ? SIZE_MAX : index;
    return contents_check(r, reader->path);
}

static size_t find_chunk(const struct chunk_reader *reader, uint64_t offset)
{
    size_t low = 0, high = reader->count;

    while (low < high) {
        const size_t middle = (low + high) / 2;

        if (reader->chunks[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int read_chunks(struct content_reader *base, void *buffer, size_t size, uint64_t offset)
{
    struct chunk_reader *reader = (struct chunk_reader *)base;
    char *to = buffer;

    for (size_t i = find_chunk(reader, offset); size > 0; i++) {
        const size_t length = MIN(size, reader->chunks[i].end - offset);

        if (digest_is_zero(&reader->chunks[i].id)) {
            memset(to, 0, length);
        } else {
            TRY(load_chunk(reader, i));
            const char *bytes = g_bytes_get_data(reader->bytes, NULL);
            memcpy(to, bytes + (offset - start_of(reader, i)), length);
        }
        to += length;
        offset += length;
        size -= length;
    }
    return 0;
}

static int copy_chunks(struct content_reader *base, int to)
{
    struct chunk_reader *reader = (struct chunk_reader *)base;

    for (size_t i = 0; i < reader->count; i++) {
        if (digest_is_zero(&reader->chunks[i].id))
            continue;
        TRY(load_chunk(reader, i));
        TRY(file_write(to, g_bytes_get_data(reader->bytes, NULL), g_bytes_get_size(reader->bytes),
                       start_of(reader, i)));
    }
    return DURABLE(ftruncate(to, start_of(reader, reader->count)));
}

static void free_reader(struct content_reader *base)
{
    struct chunk_reader *reader = (struct chunk_reader *)base;

    g_bytes_unref(reader->bytes);
    g_bytes_unref(reader->list);
    g_free(reader->path);
    g_free(reader);
}

static int open_chunks(struct packs *packs, const struct tree_entry *entry, const char *path,
                       struct content *ret)
{
    GBytes *list;

    TRY(packs_read(packs, &entry->id, &list));
    const struct chunk_reader reader = {{read_chunks, copy_chunks, free_reader},
                                        packs,
                                        g_strdup(path),
                                        list,
                                        g_bytes_get_data(list, NULL),
                                        g_bytes_get_size(list) / sizeof(struct chunk)};

    ret->reader = g_memdup2(&reader, sizeof reader);
    return start_of(&reader, reader.count) == ret->size ? 0 : UX_DAMAGED;
}

/* A file that is not packed yet has no digest, so its mtime is what shows that it is intact. */
static int open_file(const struct store *store, const struct tree_entry *entry, struct content *ret)
{
    g_autofree char *path = g_canonicalize_filename(entry->text, store->path);
    struct attr attr;

    ret->fd = foreign_open(path, O_RDONLY);
    TRY(attr_read(TRY(ret->fd == -ENOENT ? UX_DAMAGED : ret->fd), "", &attr, NULL));
    return S_ISREG(attr.mode) && attr.size >= ret->size && attr.mtime == entry->place ? 0
                                                                                      : UX_DAMAGED;
}

static int open_spooled(const struct store *store, const struct tree_entry *entry,
                        struct content *ret)
{
    AUTO_FD fd = ux_path_open(store->fd, entry->text, O_RDONLY);
    g_autofree void *data = g_malloc0(ret->size);

    TRY(file_read(TRY(fd == -ENOENT ? UX_DAMAGED : fd), data, ret->size, entry->place));
    const struct fingerprint print = fingerprint_of(data, ret->size);

    ret->bytes = g_bytes_new_take(g_steal_pointer(&data), ret->size);
    return memcmp(&print, &entry->id, sizeof print) == 0 ? 0 : UX_DAMAGED;
}

static int open_stored(const struct store *store, struct packs *packs,
                       const struct tree_entry *entry, const char *path, struct content *ret)
{
    switch (entry->storage) {
    case STORAGE_NONE:
        ret->size = entry->text ? strlen(entry->text) : 0;
        ret->bytes = g_bytes_new(entry->text, ret->size);
        return 0;
    case STORAGE_OBJECT:
        TRY(packs_read(packs, &entry->id, &ret->bytes));
        return g_bytes_get_size(ret->bytes) == ret->size ? 0 : UX_DAMAGED;
    case STORAGE_CHUNKS:
        return open_chunks(packs, entry, path, ret);
    case STORAGE_FILE:
        return open_file(store, entry, ret);
    case STORAGE_SPOOL:
        return open_spooled(store, entry, ret);
    default:
        return -ENODATA;
    }
}

int contents_open(const struct store *store, struct packs *packs, const struct tree_entry *entry,
                  const char *path, struct content *ret)
{
    struct content content = {.fd = -1, .size = entry->attr.size};
    const int r = open_stored(store, packs, entry, path, &content);

    if (r < 0) {
        content_close(&content);
        return contents_fail(r, path);
    }
    *ret = content;
    return 0;
}
