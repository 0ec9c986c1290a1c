#include "revision/packs.h"

#include <fcntl.h>
#include <zstd.h>

#include "sys/durable.h"
#include "sys/files.h"

#define RESERVE_MAX (UINT64_C(2) << 30)

enum {
    PACK_FULL = 1 << 30,
    PACK_SMALL = 16 << 20,
    SMALL_PACKS_MAX = 32,
};

struct packs {
    int directory;

    /* The packs. The one that had the last object that was read comes first. */
    GPtrArray *list;

    GPtrArray *broken; /* the names of the packs that are too damaged to open */
    struct pack *next; /* the pack in `list` that is being written, or NULL */
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
};

static int add_pack(struct packs *packs, const char *name)
{
    struct pack *pack;
    const int r = pack_open(packs->directory, name, &pack);

    if (r == UX_DAMAGED)
        g_ptr_array_add(packs->broken, g_strdup(name));
    else if (TRY(r) == 0)
        g_ptr_array_add(packs->list, pack);
    return 0;
}

int packs_open(const struct store *store, struct packs **ret)
{
    OWNED(packs) packs = g_new(struct packs, 1);
    g_autoptr(GPtrArray) names = NULL;

    *packs = (struct packs){ux_path_open(store->fd, "packs", O_RDONLY | O_DIRECTORY),
                            ux_list_of(pack_close), ux_list_new()};
    TRY(file_list(TRY(packs->directory), &names));
    EACH (const struct listed, listed, names)
        if (strcmp(listed->name, PACK_UNFINISHED) != 0)
            TRY(add_pack(packs, listed->name));
    *ret = g_steal_pointer(&packs);
    return 0;
}

static void abandon_next(struct packs *packs)
{
    if (!packs->next)
        return;
    unlinkat(packs->directory, PACK_UNFINISHED, 0);
    g_ptr_array_remove(packs->list, g_steal_pointer(&packs->next));
}

void packs_close(struct packs *packs)
{
    if (!packs)
        return;
    abandon_next(packs);
    ZSTD_freeCCtx(packs->compressor);
    ZSTD_freeDCtx(packs->decompressor);
    g_ptr_array_unref(packs->list);
    g_ptr_array_unref(packs->broken);
    fd_close(&packs->directory);
    g_free(packs);
}

static int unpack(struct packs *packs, const struct pack *pack, const struct pack_record *record,
                  GBytes **ret)
{
    g_autofree void *stored = NULL;

    TRY(pack_read(pack, record, &stored));
    if (record->stored == record->size) {
        *ret = g_bytes_new_take(g_steal_pointer(&stored), record->size);
        return 0;
    }
    if (ZSTD_getFrameContentSize(stored, record->stored) != record->size)
        return UX_DAMAGED;
    g_autofree void *data = g_malloc(record->size);

    packs->decompressor = packs->decompressor ?: ZSTD_createDCtx();
    if (ZSTD_decompressDCtx(packs->decompressor, data, record->size, stored, record->stored) !=
        record->size)
        return UX_DAMAGED;
    *ret = g_bytes_new_take(g_steal_pointer(&data), record->size);
    return 0;
}

/* A note ends with a digest of its id and its text, since its id alone cannot verify it. */
static struct digest sign_note(const struct digest *id, const void *text, size_t size)
{
    const struct digest both[] = {*id, digest_of(text, size)};

    return digest_of(both, sizeof both);
}

static bool is_object(const struct digest *id, GBytes *bytes)
{
    const struct digest found = digest_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));

    return digest_equal(&found, id);
}

static bool is_note(const struct digest *id, GBytes *bytes)
{
    size_t size;
    const char *text = g_bytes_get_data(bytes, &size);

    if (size < sizeof *id)
        return false;
    const struct digest signature = sign_note(id, text, size - sizeof *id);
    return digest_equal(&signature, text + size - sizeof *id);
}

/* A damaged object may have been stored again, so each pack that has the id is tried. */
static int find(struct packs *packs, const struct digest *id,
                bool (*is_intact)(const struct digest *id, GBytes *bytes), GBytes **ret)
{
    int r = -ENOENT;

    for (unsigned i = 0; i < packs->list->len; i++) {
        struct pack *pack = packs->list->pdata[i];
        const struct pack_record *record = pack_find(pack, id);
        g_autoptr(GBytes) bytes = NULL;

        if (!record)
            continue;
        r = unpack(packs, pack, record, &bytes);
        if (r == 0 && !is_intact(id, bytes))
            r = UX_DAMAGED;
        if (r < 0)
            continue;
        packs->list->pdata[i] = packs->list->pdata[0];
        packs->list->pdata[0] = pack;
        *ret = g_steal_pointer(&bytes);
        break;
    }
    return r;
}

int packs_read(struct packs *packs, const struct digest *id, GBytes **ret)
{
    const int r = find(packs, id, is_object, ret);

    return r == -ENOENT ? UX_DAMAGED : r;
}

int packs_read_note(struct packs *packs, const struct digest *id, GBytes **ret)
{
    g_autoptr(GBytes) signed_note = NULL;
    const int r = find(packs, id, is_note, &signed_note);

    *ret = r < 0
               ? NULL
               : g_bytes_new_from_bytes(signed_note, 0, g_bytes_get_size(signed_note) - sizeof *id);
    return r == -ENOENT ? 0 : r;
}

uint32_t packs_measure(struct packs *packs, const struct digest *id)
{
    EACH (const struct pack, pack, packs->list) {
        const struct pack_record *record = pack_find(pack, id);

        if (record)
            return record->stored;
    }
    return 0;
}

uint64_t packs_total(const struct packs *packs)
{
    uint64_t total = 0;

    EACH (const struct pack, pack, packs->list)
        total += pack->size + pack->count * sizeof *pack->records;
    return total;
}

int packs_flush(struct packs *packs)
{
    if (!packs->next)
        return 0;
    TRY(pack_finish(packs->next, packs->directory));
    g_autofree char *name = g_strdup(packs->next->name);

    g_ptr_array_remove(packs->list, g_steal_pointer(&packs->next));
    return add_pack(packs, name);
}

static int append(struct packs *packs, struct pack_record record, const void *stored)
{
    if (packs->next && packs->next->size >= PACK_FULL)
        TRY(packs_flush(packs));
    if (!packs->next) {
        TRY(pack_begin(packs->directory, &packs->next));
        g_ptr_array_insert(packs->list, 0, packs->next);
    }
    return pack_append(packs->next, record, stored);
}

static int store_object(struct packs *packs, const struct digest *id, const void *data, size_t size)
{
    if (size > UINT32_MAX)
        return -EFBIG;
    g_autofree void *compressed = g_malloc(size);

    packs->compressor = packs->compressor ?: ZSTD_createCCtx();
    const size_t stored =
        ZSTD_compressCCtx(packs->compressor, compressed, size, data, size, ZSTD_CLEVEL_DEFAULT);
    const bool is_smaller = !ZSTD_isError(stored) && stored < size;

    return append(packs, (struct pack_record){*id, 0, is_smaller ? stored : size, size},
                  is_smaller ? compressed : data);
}

/* An existing copy is verified, so that no new version depends on a damaged object. */
int packs_add(struct packs *packs, const void *data, size_t size, struct digest *ret)
{
    g_autoptr(GBytes) existing = NULL;

    *ret = digest_of(data, size);
    if ((packs->next && pack_find(packs->next, ret)) || find(packs, ret, is_object, &existing) == 0)
        return 0;
    return store_object(packs, ret, data, size);
}

int packs_add_note(struct packs *packs, const struct digest *id, GBytes *note)
{
    g_autoptr(GByteArray) whole = g_byte_array_new();
    g_autoptr(GBytes) existing = NULL;

    if (find(packs, id, is_note, &existing) == 0)
        return 0;
    g_byte_array_append(whole, g_bytes_get_data(note, NULL), g_bytes_get_size(note));
    const struct digest signature = sign_note(id, whole->data, whole->len);

    g_byte_array_append(whole, signature.bytes, sizeof signature);
    return store_object(packs, id, whole->data, whole->len);
}

bool packs_have_room(const struct packs *packs, uint64_t size)
{
    struct disk_space space;

    return file_disk_space(packs->directory, &space) < 0 ||
           space.free > size + MIN(space.total / 10, RESERVE_MAX);
}

static uint64_t count_garbage(const struct pack *pack, GHashTable *live)
{
    uint64_t garbage = 0;

    for (uint64_t i = 0; live && i < pack->count; i++)
        if (!g_hash_table_contains(live, &pack->records[i].id))
            garbage += MAX(pack->records[i].stored, 1);
    return garbage;
}

static bool has_live(const struct pack *pack, GHashTable *live)
{
    for (uint64_t i = 0; live && i < pack->count; i++)
        if (g_hash_table_contains(live, &pack->records[i].id))
            return true;
    return !live;
}

/* A pack with a damaged index is left alone, since some of its objects may still be readable. */
static GPtrArray *choose_packs(const struct packs *packs, GHashTable *live, unsigned percent)
{
    GPtrArray *chosen = g_ptr_array_new();
    unsigned small = 0;

    EACH (const struct pack, pack, packs->list)
        small += pack->size < PACK_SMALL;
    EACH (struct pack, pack, packs->list) {
        const uint64_t garbage = count_garbage(pack, live);

        if (((garbage > 0 && garbage * 100 >= pack->size * percent) ||
             (small > SMALL_PACKS_MAX && pack->size < PACK_SMALL)) &&
            pack_has_intact_index(pack))
            g_ptr_array_add(chosen, pack);
    }
    return chosen;
}

/* Of two copies of an object, a damaged one must not replace an intact one. */
static int copy_object(struct packs *packs, const struct pack *pack,
                       const struct pack_record *record)
{
    g_autoptr(GBytes) bytes = NULL;
    g_autofree void *stored = NULL;

    if (packs->next && pack_find(packs->next, &record->id) &&
        (unpack(packs, pack, record, &bytes) < 0 ||
         !(is_object(&record->id, bytes) || is_note(&record->id, bytes))))
        return 0;
    TRY(pack_read(pack, record, &stored));
    return append(packs, *record, stored);
}

static int compare_offsets(const void *a, const void *b)
{
    const uint64_t first = (*(const struct pack_record *const *)a)->offset,
                   second = (*(const struct pack_record *const *)b)->offset;

    return (first > second) - (first < second);
}

static int copy_live(struct packs *packs, const struct pack *pack, GHashTable *live)
{
    g_autoptr(GPtrArray) records = g_ptr_array_new();

    for (uint64_t i = 0; i < pack->count; i++)
        if (!live || g_hash_table_contains(live, &pack->records[i].id))
            g_ptr_array_add(records, (void *)&pack->records[i]);
    g_ptr_array_sort(records, compare_offsets);
    EACH (const struct pack_record, record, records)
        TRY(copy_object(packs, pack, record));
    return 0;
}

static bool has_duplicate(const struct packs *packs, const struct pack *pack)
{
    EACH (const struct pack, other, packs->list)
        if (other != pack && g_strcmp0(other->name, pack->name) == 0)
            return true;
    return false;
}

/* If a new pack is identical to an old one, they share a file name, and that file must stay. */
static int remove_packs(struct packs *packs, struct store *store, GPtrArray *copied)
{
    TRY(packs_flush(packs));
    STORE_LOCK(store);
    EACH (struct pack, pack, copied) {
        if (!has_duplicate(packs, pack))
            TRY(DURABLE(unlinkat(packs->directory, pack->name, 0)));
        g_ptr_array_remove(packs->list, pack);
    }
    g_ptr_array_set_size(copied, 0);
    return 0;
}

int packs_repack(struct packs *packs, struct store *store, GHashTable *live, unsigned percent)
{
    g_autoptr(GPtrArray) chosen = NULL, copied = g_ptr_array_new();

    TRY(packs_flush(packs));
    chosen = choose_packs(packs, live, percent);
    /* Packs with nothing to copy are removed first, since the disk may be full. */
    for (unsigned i = chosen->len; i-- > 0;) {
        const struct pack *pack = chosen->pdata[i];

        if (!has_live(pack, live))
            g_ptr_array_add(copied, g_ptr_array_steal_index(chosen, i));
    }
    if (copied->len > 0)
        TRY(remove_packs(packs, store, copied));
    EACH (struct pack, pack, chosen) {
        TRY(copy_live(packs, pack, live));
        g_ptr_array_add(copied, pack);
        if (pack->size >= PACK_SMALL)
            TRY(remove_packs(packs, store, copied));
    }
    return copied->len > 0 ? remove_packs(packs, store, copied) : 0;
}

void packs_check(const struct packs *packs, GPtrArray *names)
{
    EACH (const char, name, packs->broken)
        g_ptr_array_add(names, g_strdup(name));
    EACH (const struct pack, pack, packs->list)
        if (!pack_has_intact_index(pack))
            g_ptr_array_add(names, g_strdup(pack->name));
}
