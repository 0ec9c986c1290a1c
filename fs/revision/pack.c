#include "revision/pack.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "sys/durable.h"
#include "sys/files.h"

#define MAGIC "uxfspack"

struct trailer {
    uint64_t count;
    char magic[sizeof MAGIC - 1];
};

static char *name_for(const void *index, uint64_t count)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, index,
                                       count * sizeof(struct pack_record));
}

static int map_index(struct pack *pack)
{
    struct trailer trailer;

    pack->mapping = g_mapped_file_new_from_fd(pack->fd, false, NULL);
    if (!pack->mapping)
        return -EIO;
    const char *start = g_mapped_file_get_contents(pack->mapping);
    const size_t length = g_mapped_file_get_length(pack->mapping);

    if (length < sizeof trailer || length % sizeof(uint64_t) != 0)
        return UX_DAMAGED;
    memcpy(&trailer, start + length - sizeof trailer, sizeof trailer);
    if (memcmp(trailer.magic, MAGIC, sizeof trailer.magic) != 0 ||
        trailer.count > (length - sizeof trailer) / sizeof *pack->records)
        return UX_DAMAGED;
    pack->count = trailer.count;
    pack->size = length - sizeof trailer - trailer.count * sizeof *pack->records;
    pack->records = (const void *)(start + pack->size);
    return 0;
}

int pack_open(int directory, const char *name, struct pack **ret)
{
    OWNED(pack) pack = NEW(pack, g_strdup(name), ux_path_open(directory, name, O_RDONLY));

    TRY(pack->fd);
    TRY(map_index(pack));
    *ret = g_steal_pointer(&pack);
    return 0;
}

void pack_close(struct pack *pack)
{
    g_clear_pointer(&pack->unfinished, g_hash_table_unref);
    g_clear_pointer(&pack->mapping, g_mapped_file_unref);
    fd_close(&pack->fd);
    g_free(pack->name);
    g_free(pack);
}

bool pack_has_intact_index(const struct pack *pack)
{
    g_autofree char *name = name_for(pack->records, pack->count);

    return strcmp(pack->name, name) == 0;
}

const struct pack_record *pack_find(const struct pack *pack, const struct digest *id)
{
    if (pack->unfinished)
        return g_hash_table_lookup(pack->unfinished, id);
    return bsearch(id, pack->records, pack->count, sizeof *pack->records, digest_compare);
}

int pack_read(const struct pack *pack, const struct pack_record *record, void **ret)
{
    if (record->offset > pack->size || record->stored > pack->size - record->offset)
        return UX_DAMAGED;
    g_autofree void *stored = g_malloc(record->stored);

    if (TRY(file_read(pack->fd, stored, record->stored, record->offset)) != record->stored)
        return UX_DAMAGED;
    *ret = g_steal_pointer(&stored);
    return 0;
}

int pack_begin(int directory, struct pack **ret)
{
    TRY(durable_gate());
    const int fd = TRY(ux_path_open(directory, PACK_UNFINISHED, O_RDWR | O_CREAT | O_TRUNC));

    *ret = NEW(pack, .fd = fd, .unfinished = digest_table_new(NULL));
    return 0;
}

int pack_append(struct pack *pack, struct pack_record record, const void *stored)
{
    record.offset = pack->size;
    TRY(file_write(pack->fd, stored, record.stored, record.offset));
    pack->size += record.stored;
    g_hash_table_add(pack->unfinished, g_memdup2(&record, sizeof record));
    return 0;
}

int pack_finish(struct pack *pack, int directory)
{
    g_autoptr(GArray) index = ux_array_of(struct pack_record);
    g_autoptr(GPtrArray) records = ux_table_values(pack->unfinished);
    const uint64_t start = (pack->size + 7) / 8 * 8;
    struct trailer trailer = {records->len};

    EACH (const struct pack_record, record, records)
        g_array_append_val(index, *record);
    g_array_sort(index, digest_compare);
    memcpy(trailer.magic, MAGIC, sizeof trailer.magic);
    pack->name = name_for(index->data, index->len);

    const size_t length = index->len * sizeof(struct pack_record);
    TRY(file_write(pack->fd, index->data, length, start));
    TRY(file_write(pack->fd, &trailer, sizeof trailer, start + length));
    TRY(DURABLE(fsync(pack->fd)));
    TRY(DURABLE(renameat(directory, PACK_UNFINISHED, directory, pack->name)));
    return DURABLE(fsync(directory));
}
