/* A sealed generation with all that it takes to read it. Errors are described. */
#pragma once

#include "diff/list.h"
#include "txn/txn.h"

struct reading {
    struct txn *txn;
    bool owns_txn;
    struct txn *copy; /* of a stage that its server could not pin, to be read instead; or NULL */
    int connection;   /* to the server that has pinned the generation, or -1 */
    struct base *base;
    struct image *image;
};

struct reading *reading_new(struct txn *txn, bool owns_txn);
void reading_free(struct reading *reading);
DEFINE_OWNED(reading, reading_free)

/* Loads the workspace's image, or that of the SCRATCH. Neither needs the store's lock. */
int reading_load(struct reading *reading, uint32_t generation, bool scratch);
int reading_open(struct txn *borrowed, uint32_t generation, bool scratch, struct reading **ret);

/* These take READING, and give changes_list_own() and changes_list() of its image. */
int reading_changes(struct reading **reading, struct ux_changes **ret);
int reading_effect(struct reading **reading, struct ux_changes **ret);
