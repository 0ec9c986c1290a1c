/*
 * Which of a transaction's runs wrote what, so that a revision can name the runs that made it.
 *
 * A run wrote the rows of its own generations. A later run replaces some of those rows, so before
 * anything else writes to the stage, the rows of the last run are listed in a file in the stage's
 * directory. If that file is missing, the run's surviving rows are used instead. Errors are
 * described.
 */
#pragma once

#include "tree/image.h"
#include "txn/txn.h"

/* Ends the record's last run at GENERATION, the newest, and forgets it if it wrote nothing. */
int runs_close(struct txn *txn, uint32_t generation);

/*
 * Copies the runs of FROM to TO, whose stage is a copy of that GENERATION of FROM's. The rows that
 * are in COMMITTED, which may be NULL, no longer count for those runs.
 */
int runs_carry(const struct txn *from, uint32_t generation, const struct image *committed,
               struct txn *to);

/* The commands of the runs that wrote anything in IMAGE, oldest first. */
int runs_list_commands(const struct txn *txn, const struct image *image, char ***ret);
