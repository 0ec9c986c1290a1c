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

/* Adds to EDIT an entry for TXN as it is now, unless it has changed nothing SINCE that generation.
 * No one may be writing its stage. */
int trash_add(struct txn *txn, uint32_t since, const char *cause, struct catalog_edit *edit,
              uint64_t *id);

/* The same for just the SCRATCH, which is copied to *COPY so that the rest can go. The caller frees
 * that once EDIT is written. */
int trash_add_scratch(struct txn *txn, struct image *scratch, struct catalog_edit *edit,
                      struct txn **copy, uint64_t *id);

/* With its stage open. */
int trash_open(struct store *store, uint64_t id, struct txn **ret);

/* Makes an open transaction of an entry. Without a NAME it gets its old one, if that is free. */
int trash_recover(struct store *store, uint64_t id, const char *name, struct txn **ret);

/* expiry.c */

/* Removes what is older than SECONDS. Gives how many entries that is, and their bytes. */
int trash_empty(struct store *store, uint64_t seconds, bool is_dry, uint64_t *count,
                uint64_t *bytes);

/* Removes what has expired. Trouble goes to ux_notify(). */
void trash_expire(struct store *store);

/* The same, and removes more if the disk is low, which it says. *NEWEST, unless NULL, becomes 0 if
 * that entry is among it. */
void trash_tidy(struct store *store, uint64_t *newest);

/* Has the trash give way until WANTED bytes are free. The stage of OWN, which may be NULL, is open
 * in this process. The entry NEWEST goes only if the disk is very low. */
void trash_make_room(struct store *store, struct txn *own, uint64_t wanted, uint64_t newest);

/* The same as a view's make_room(), in its writer's thread. It takes the store's lock itself. */
void trash_make_room_for_view(void *txn, uint64_t wanted);
