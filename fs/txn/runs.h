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

/* Gives TO, whose stage is to be a copy of that GENERATION of FROM's, the runs that wrote it. */
void runs_share(const struct txn *from, uint32_t generation, struct txn *to);

/* The rows that are in COMMITTED no longer count for the runs that have ended. */
void runs_forget(const struct txn *txn, const struct image *committed);

/* The commands of the runs that wrote anything in IMAGE, oldest first. */
int runs_list_commands(const struct txn *txn, const struct image *image, char ***ret);
