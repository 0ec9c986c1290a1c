/*
 * The trash. An entry is a record like a transaction's, and a pin on the generation that was given
 * up, so making one copies nothing. Unless a function says otherwise, its caller holds the store's
 * lock. Errors are described.
 */
#pragma once

#include "tree/image.h"
#include "txn/txn.h"
#include "ux/workspace.h"

enum {
    TRASH_SECONDS = UX_TRASH_DAYS * 24 * 3600
};

/*
 * Adds to EDIT an entry for TXN as it is now, and gives its *ID. If TXN has changed nothing after
 * the generation SINCE, adds nothing and gives 0. Nothing may be writing to the stage.
 */
int trash_add(struct txn *txn, uint32_t since, const char *cause, struct catalog_edit *edit,
              uint64_t *id);

/*
 * As trash_add(), for the SCRATCH alone. The scratch is copied to a new stage in *COPY, so that the
 * old stage can be removed. The caller frees *COPY once EDIT is written.
 */
int trash_add_scratch(struct txn *txn, struct image *scratch, struct catalog_edit *edit,
                      struct txn **copy, uint64_t *id);

/* Opens an entry and its stage. */
int trash_open(struct store *store, uint64_t id, struct txn **ret);

/*
 * Turns an entry into an open transaction. If NAME is NULL, it gets its old name if that is free.
 */
int trash_recover(struct store *store, uint64_t id, const char *name, struct txn **ret);

/* trash_expiry.c: removing entries for good. */

/* Removes the entries older than SECONDS, and adds their number and size to *COUNT and *BYTES. */
int trash_empty(struct store *store, uint64_t seconds, bool is_dry, uint64_t *count,
                uint64_t *bytes);

/* Removes the entries that have expired. A failure is only a warning. */
void trash_expire(struct store *store);

/*
 * As trash_expire(), and also evicts entries if the disk is low, telling the user of each. NEWEST,
 * unless NULL, points to the id of the entry that this command made, and becomes 0 if that entry is
 * removed.
 */
void trash_tidy(struct store *store, uint64_t *newest);

/*
 * Evicts entries until WANTED bytes are free, if that would help. OWN is the transaction whose
 * stage this process has open, or NULL. The entry NEWEST is evicted only if the disk is very low.
 */
void trash_make_room(struct store *store, struct txn *own, uint64_t wanted, uint64_t newest);

/*
 * As trash_make_room(), for a view's writer thread to call. It takes the store's lock itself, and
 * does nothing if it cannot get the lock within a second.
 */
void trash_make_room_for_view(void *txn, uint64_t wanted);
