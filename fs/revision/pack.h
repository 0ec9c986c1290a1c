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
    uint64_t size; /* of its objects, as they are stored */
    const struct pack_record *records;
    uint64_t count;
    GMappedFile *mapping;
    GHashTable *unfinished; /* while it is written, the set of its records; otherwise NULL */
};

/* UX_DAMAGED if NAME is not a whole pack. */
int pack_open(int directory, const char *name, struct pack **ret);
void pack_close(struct pack *pack);
DEFINE_OWNED(pack, pack_close)

/* Whether its index is still the one that it is named after. */
bool pack_has_whole_index(const struct pack *pack);

const struct pack_record *pack_find(const struct pack *pack, const struct digest *id);

/* The bytes of an object as they are stored, for g_free(). They are not verified. */
int pack_read(const struct pack *pack, const struct pack_record *record, void **ret);

/* Only one process may write in DIRECTORY. A pack can be read while it is written. */
int pack_begin(int directory, struct pack **ret);
int pack_append(struct pack *pack, struct pack_record record, const void *stored);

/* Makes it durable under its own name, by which it has to be opened again. */
int pack_finish(struct pack *pack, int directory);
