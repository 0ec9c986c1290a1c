/*
 * A reading is a sealed generation, loaded as an image, with all that must stay open while the
 * image is used. Nothing here needs the store's lock. Errors are described.
 */
#pragma once

#include "diff/list.h"
#include "txn/txn.h"

struct reading {
    struct txn *txn;
    bool owns_txn;
    struct txn *copy; /* read in place of `txn`, if its server could not pin; or NULL */
    int connection;   /* to the server that has pinned the generation, or -1 */
    struct base *base;
    struct image *image;
};

/* A reading with no image yet. If OWNS_TXN, freeing it frees TXN too. */
struct reading *reading_new(struct txn *txn, bool owns_txn);
void reading_free(struct reading *reading);
DEFINE_OWNED(reading, reading_free)

/* Loads the image of the workspace, or of the SCRATCH. */
int reading_load(struct reading *reading, uint32_t generation, bool scratch);

/* Makes a reading that borrows its transaction, and loads it. */
int reading_open(struct txn *borrowed, uint32_t generation, bool scratch, struct reading **ret);

/* Gives diff_list_own() of the image. On success the list owns *READING, which becomes NULL. */
int reading_changes(struct reading **reading, struct ux_changes **ret);

/* As reading_changes(), but gives diff_list(). */
int reading_effect(struct reading **reading, struct ux_changes **ret);
