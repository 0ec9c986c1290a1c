/*
 * The objects of a store: blobs that are named by their SHA-256, each stored once and compressed,
 * in packs. An object is verified whenever it is read. It is UX_DAMAGED if it is missing or
 * damaged. Errors are left for the caller to describe. Not thread-safe.
 */
#pragma once

#include "revision/pack.h"
#include "store/store.h"
#include "ux/error.h"

struct packs;

/* The caller holds the store's lock. What is open stays readable though its pack be removed. */
int packs_open(const struct store *store, struct packs **ret);
void packs_close(struct packs *packs);
DEFINE_OWNED(packs, packs_close)

int packs_read(struct packs *packs, const struct digest *id, GBytes **ret);

/* The space that it takes, or 0 if it is missing. */
uint32_t packs_measure(struct packs *packs, const struct digest *id);
uint64_t packs_total(const struct packs *packs);

/*
 * A note is an object that is named by something other than its contents. *RET is NULL if there is
 * none.
 */
int packs_read_note(struct packs *packs, const struct digest *id, GBytes **ret);

/* The rest is for the holder of the packing lock. What is added is durable after the flush. */
int packs_add(struct packs *packs, const void *data, size_t size, struct digest *ret);
int packs_add_note(struct packs *packs, const struct digest *id, GBytes *note);
int packs_flush(struct packs *packs);

/* Whether the disk can take SIZE bytes more without getting low. */
bool packs_have_room(const struct packs *packs, uint64_t size);

/*
 * Copies what the set LIVE names out of each pack that is small, or of which at least PERCENT is
 * not live. Without a set, all is. Then it takes the store's lock, and removes those packs.
 */
int packs_repack(struct packs *packs, struct store *store, GHashTable *live, unsigned percent);

/* Adds to NAMES each pack whose index is damaged. */
void packs_check(const struct packs *packs, GPtrArray *names);
