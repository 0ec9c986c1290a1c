/*
 * A pack: a file of objects with a sorted index, which never changes once it has its name.
 * docs/store-format.md has the layout. Errors are left for the caller to describe.
 */
#pragma once

#include "revision/digest.h"
#include "ux/scope.h"

/* The name of the pack that is being written. */
#define PACK_UNFINISHED "new"

/* Stored. An object that is shorter in the pack than its size is compressed. */
struct pack_record {
    struct digest id;
    uint64_t offset;
    uint32_t stored, size;
};
_Static_assert(sizeof(struct pack_record) == 48, "the store format");

struct pack {
    char *name;
    int fd;
    uint64_t size; /* the total size of its objects, as they are stored */
    const struct pack_record *records;
    uint64_t count;
    GMappedFile *mapping;

    /* While it is being written, the set of its records. Otherwise NULL. */
    GHashTable *unfinished;
};

/* UX_DAMAGED if the file NAME is not a complete pack. */
int pack_open(int directory, const char *name, struct pack **ret);
void pack_close(struct pack *pack);
DEFINE_OWNED(pack, pack_close)

/* Whether its index still has the hash that the pack is named after. */
bool pack_has_intact_index(const struct pack *pack);

const struct pack_record *pack_find(const struct pack *pack, const struct digest *id);

/* The bytes of an object as they are stored, for g_free(). They are not verified. */
int pack_read(const struct pack *pack, const struct pack_record *record, void **ret);

/*
 * Starts a new pack, which can be read while it is written. Only one process may write in
 * DIRECTORY.
 */
int pack_begin(int directory, struct pack **ret);
int pack_append(struct pack *pack, struct pack_record record, const void *stored);

/* Makes the pack durable under its final name. It must be opened again to be read. */
int pack_finish(struct pack *pack, int directory);
