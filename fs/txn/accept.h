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

/* The states of a transaction from a savepoint on, of which the first is being committed. */
struct accepted;

/*
 * Call this before the workspace changes. BASE is the transaction's, and NEWEST is the sealed
 * generation that is to go on.
 */
int accept_begin(struct txn *txn, struct base *base, uint32_t generation, uint32_t newest,
                 const struct txn_edit *edit, struct accepted **ret);
void accept_free(struct accepted *accepted);

/*
 * Once that state has been applied: stages each later one again, as changes to LIVE. Those of the
 * savepoints become tentative generations, to which NEXT and EDIT then point. EDIT's `rows` get the
 * newest state, and are for txn_edit_prepare().
 */
int accept_restage(struct accepted *accepted, struct base *live, struct record *next,
                   struct txn_edit *edit);
