/*
 * Committing the state at a savepoint, while what came after it stays staged. Errors are described.
 */
#pragma once

#include "diff/part.h"
#include "txn/edit.h"
#include "txn/reading.h"

/* Whether TXN has committed anything since GENERATION. */
bool accept_has_committed(const struct txn *txn, uint32_t generation);

/* Cuts IMAGE, which is of a past generation of TXN, down to what has been committed since. */
int accept_select_committed(const struct txn *txn, struct image *image, struct part *ret);

/* Takes out of IMAGE, which is of a past generation of TXN, what has been committed since. */
int accept_omit_committed(const struct txn *txn, struct image *image);

/* The state at a savepoint, which has been applied to the workspace. */
struct accepted {
    struct txn *txn;
    uint32_t generation, newest; /* the savepoint's, and the sealed one that is to go on */
    struct base *base;           /* the transaction's */
    struct base *live;
};

/*
 * Stages each later state again, as changes to the workspace as it is now. Those of the later
 * savepoints become tentative generations, to which NEXT and EDIT then point. EDIT's `rows` get the
 * newest state, and are for txn_edit_prepare().
 */
int accept_restage(const struct accepted *accepted, struct record *next, struct txn_edit *edit);
