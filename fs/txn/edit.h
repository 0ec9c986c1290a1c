/*
 * Editing the stage of a transaction that goes on afterwards: a commit, a rewind or an update. Each
 * adds one generation. The caller has claimed the transaction, and holds the store's lock. If the
 * transaction is served, its view is paused and sealed. Errors are described.
 */
#pragma once

#include "stage/revert.h"
#include "txn/txn.h"

enum txn_user {
    TXN_USER_NONE,
    TXN_USER_MOUNT,
    TXN_USER_JOB, /* its scratch, and what it has read, outlast a commit */
};

/* What the one who serves a transaction says of it, and is told in return. Starts out zeroed. */
struct txn_edit {
    enum txn_user user;
    uint64_t next_id;                                            /* no id below this is free */
    bool (*is_outside)(void *context, uint64_t node);            /* as view_is_outside() */
    uint64_t (*find_directory)(void *context, const char *path); /* as view_find_directory() */
    void *context;
    uint32_t start; /* the generation before a job's run. The edit may give it another number */

    struct stage_batch *rows; /* what was written; NULL if the stage was changed in another way */
    GHashTable *rewritten;    /* as in struct view_edit */
    bool is_restaged;         /* what stays staged was written anew from an image */
    bool is_uncertain;        /* it failed, and the stage may not be as it was */
};

void txn_edit_clear(struct txn_edit *edit);

/* The workspace, and the directories that commit with it. The list borrows its strings. */
GPtrArray *txn_list_tops(const struct txn *txn);

/* As stage_plan_revert() for TXN's stage and workspace, but the error is described. */
int txn_plan_revert(const struct txn *txn, struct stage_revert how, struct stage_batch *rows);

/* Writes the rows of EDIT as the next generation. */
int txn_edit_write(struct txn *txn, struct txn_edit *edit);

/*
 * An edit that goes with a write of the catalog has three steps. The first writes its rows as a
 * tentative generation, and adds to WRITE the record NEXT, which confirms that. NEXT gets a live
 * base for now. After the write, the second step takes NEXT; if the write was not reached or has
 * failed, it withdraws the generation instead. The third is txn_renew_base(), once remotes have the
 * changes.
 */
int txn_edit_prepare(struct txn *txn, struct txn_edit *edit, struct record *next,
                     struct catalog_edit *write);
void txn_edit_conclude(struct txn *txn, struct txn_edit *edit, struct record *next,
                       bool is_written);

/* The third step if no one serves TXN. Takes the store's lock itself, and only warns of a failure.
 */
void txn_go_on_idle(struct txn *txn);

/* Opens the workspace as it is now, without its remotes. */
int txn_open_live(const struct txn *txn, struct base **ret);

/* update.c: takes in what has changed in the workspace, unless RESULT then has conflicts. */
int txn_update(struct txn *txn, uint32_t generation, const struct ux_commit_options *given,
               struct txn_edit *edit, struct ux_commit_result *result);

/*
 * rewind.c: goes back to TO, which need not be one of TXN's savepoints, and drops the later ones.
 * What was committed since stays committed. The work goes to the trash with CAUSE, and *DROPPED is
 * the id of its entry, or 0. It is destroyed instead if CAUSE is NULL or the disk is full.
 */
int txn_rewind(struct txn *txn, const struct savepoint *to, const char *cause,
               struct txn_edit *edit, uint64_t *dropped);

/* Aborts a transaction that is served, which goes on empty. Returns whether it needs
 * txn_renew_base(). */
int txn_empty(struct txn *txn, const char *cause, struct txn_edit *edit, uint64_t *dropped);

/* savepoint.c: as txn_rewind(), and writes to TXN's audit log. */
int txn_rewind_to_savepoint(struct txn *txn, const struct savepoint *savepoint,
                            struct txn_edit *edit, uint64_t *dropped);
