/*
 * The objects of a store: blobs that are named by their SHA-256, each stored once and compressed,
 * in packs. An object is verified whenever it is read, and reading a missing or damaged one is
 * UX_DAMAGED. Errors are left for the caller to describe. Not thread-safe.
 */
#pragma once

#include "revision/pack.h"
#include "store/store.h"
#include "ux/error.h"

struct packs;

/* The caller holds the store's lock. The objects stay readable even if their packs are removed. */
int packs_open(const struct store *store, struct packs **ret);
void packs_close(struct packs *packs);
DEFINE_OWNED(packs, packs_close)

int packs_read(struct packs *packs, const struct digest *id, GBytes **ret);

/* The space that the object ID takes in its pack, or 0 if it is missing. */
uint32_t packs_measure(struct packs *packs, const struct digest *id);
uint64_t packs_total(const struct packs *packs);

/*
 * A note is an object whose id is not the hash of its contents. It attaches later knowledge to an
 * unsaved file, such as where its contents were packed. *RET is NULL if there is no such note.
 */
int packs_read_note(struct packs *packs, const struct digest *id, GBytes **ret);

/*
 * The functions from here on need the packing lock. What they add is durable after packs_flush().
 */
int packs_add(struct packs *packs, const void *data, size_t size, struct digest *ret);
int packs_add_note(struct packs *packs, const struct digest *id, GBytes *note);
int packs_flush(struct packs *packs);

/* Whether SIZE more bytes would leave enough of the disk free. */
bool packs_have_room(const struct packs *packs, uint64_t size);

/*
 * Copies the objects in the set LIVE out of each pack that is small, or of which at least PERCENT
 * is not live. If LIVE is NULL, all objects are live. It then takes the store's lock, and removes
 * those packs.
 */
int packs_repack(struct packs *packs, struct store *store, GHashTable *live, unsigned percent);

/* Adds to NAMES each pack whose index is damaged. */
void packs_check(const struct packs *packs, GPtrArray *names);
