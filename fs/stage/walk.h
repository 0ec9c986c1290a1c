/* Visiting a stage's rows, each with all its versions. */
#pragma once

#include "stage/row.h"

/* The kinds of row that have versions, as a string of enum row_kind. */
extern const char walk_kinds[];

struct version {
    struct span key, value;
};

struct walk {
    /* Gets the versions of one row, oldest first. */
    int (*visit)(struct walk *walk, const struct version *versions, unsigned count);
    struct stage *stage;
    struct db_txn *from; /* the caller's read transaction, or NULL for one of the walk's own */
    struct db_txn *to;   /* the write transaction, if the visitor writes */
    GArray *versions;
};

/* The walk sees the stage as it was at the start, whatever the visitor writes. */
int walk_rows(struct walk *walk);

/*
 * Visits at least the rows that have a version newer than GENERATION. If this process wrote those
 * and they are few, it visits no others.
 */
int walk_newer(struct walk *walk, uint32_t generation);

/* The value that GENERATION reads of a row. It is empty if that has no such row. */
struct span walk_value_at(const struct version *versions, unsigned count, uint32_t generation);

/* Remembers for walk_newer() that a row is being written in GENERATION. */
void walk_note_written(struct stage *stage, struct span stem, uint32_t generation);
