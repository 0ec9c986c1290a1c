/*
 * A transaction, as one process has it open: its record, its stage, and its pins on that stage.
 *
 *   NEW ---> OPEN <---> MOUNTED                Any of these but NEW can end as COMMITTED or
 *    |        ^ |                              ABORTED. What an abort, a rewind or a commit
 *    |        | v                              gives up gets a record of its own in the trash,
 *    +-----> RUNNING ---> ENDING               whose state is DROPPED. A COPY has no record in
 *             ^ |           |                  the catalog, and ends with the process that
 *             | v           v                  made it. The table in txn.c has every
 *           INTERRUPTED <---+                  transition that is allowed.
 *
 * A sealed generation does not change while it is pinned. The pins of savepoints and of the trash
 * are in the catalog, and those of readers and runs are counted in memory. A version of a row is
 * removed when no pin reads it, and a data file when no version in any stage names it. A stage's
 * directory or snapshot is removed when no record names it and no process has it locked.
 *
 * Unless a function says otherwise, its caller holds the store's lock. Errors are described.
 */
#pragma once

#include "source/base.h"
#include "stage/stage.h"
#include "store/record.h"
#include "sys/locks.h"
#include "ux/audit.h"
#include "ux/error.h"

struct txn {
    struct store *store; /* borrowed */
    struct record *record;
    struct stage *stage; /* NULL until it is opened */
    /* Whoever needs the policy or the audit writer sets it. txn_free() closes both. */
    struct ux_policy *policy;
    struct ux_audit *audit;
    int claim;                 /* holds the claim on the transaction's name, or is negative */
    int stage_lock, base_lock; /* hold shared locks on those two directories, or are -1 */
    struct pins *pins;
    _Atomic bool has_garbage; /* a pin has gone since the stage was last pruned */
    bool is_synced;           /* the stage was synced since it was opened, or since its run began */
};

/* txn.c: the object and its states. */

/* Takes ownership of RECORD. Neither this nor txn_free() needs a lock. */
struct txn *txn_new(struct store *store, struct record *record);
void txn_free(struct txn *txn);
DEFINE_OWNED(txn, txn_free)

/* Reads the transaction NAME from the catalog. Does not claim it or open its stage. */
int txn_get(struct store *store, const char *name, struct txn **ret);

/* Gives an unused name such as t7. */
int txn_make_up_name(struct store *store, char **ret);

/* Claims the name until txn_free(), as record_claim() describes. */
int txn_claim(struct txn *txn, bool alone);

/*
 * The only way to change the state of a transaction that is in the catalog, or to put a new one
 * there. The caller has claimed the transaction, unless it is TXN_NEW.
 *
 * Writes the record together with EDIT, which may be NULL. If that fails, the state stays as it
 * was. When a run stops and its transaction goes on, the stage is synced first. For TXN_COMMITTED
 * nothing is written, since the commit point has deleted the record.
 */
int txn_set_state(struct txn *txn, enum txn_state state, struct catalog_edit *edit);

/* Makes durable what the latest run, if any, has written. Needs no lock. */
int txn_sync(struct txn *txn);

/* Whether RECORD says that a process is serving it. That process may have died. */
bool txn_is_served(const struct record *record);

/* stages.c: its stage and its base. */

/*
 * Gives TXN an empty stage on a live base, and adds to EDIT the write that reserves the stage's
 * number. A LAZY stage is not durable until txn_sync().
 */
int txn_begin_stage(struct txn *txn, bool lazy, struct catalog_edit *edit);

/* Gives a new stage the workspace's current sources. */
int txn_attach_sources(struct txn *txn);

/* As txn_attach_sources(), and also takes a snapshot of the workspace if it can. */
int txn_freeze(struct txn *txn);

/* Opens the stage that the record names, takes the shared locks, and loads the pins. */
int txn_open_stage(struct txn *txn);

/* Checks the open stage for damage, as stage_verify() does. Needs no lock. */
int txn_verify(struct txn *txn, uint32_t generation);

/* Opens the base, adding the record's paths to OPTIONS, which may be NULL. Needs no lock. */
int txn_open_base(const struct txn *txn, const struct base_options *options, struct base **ret);

/*
 * Makes a TXN_COPY with an empty stage. It takes ownership of RECORD, even on failure. Its base is
 * the live workspace or, with SAME_BASE, the base that RECORD had.
 */
int txn_begin_copy(struct store *store, struct record *record, bool same_base, struct txn **ret);

/*
 * Gives NEXT, which is to replace TXN's record, the live workspace as its base. If it needs a new
 * directory for that, adds to EDIT the write that reserves the number.
 */
int txn_leave_base(const struct txn *txn, struct record *next, struct catalog_edit *edit);

/* What a view needs in order to show a renewed base. The strings are the caller's. */
struct txn_renewal {
    struct base_renewal base;
    char *snapshot, *preserved, *pins;
};

void txn_renewal_clear(struct txn_renewal *renewal);

/*
 * After that, freezes the workspace again, and records it. The base stays live if that fails. Takes
 * the store's lock itself.
 */
int txn_renew_base(struct txn *txn, struct txn_renewal *ret);

/* Removes what only TXN's earlier bases needed, once no view reads them. */
void txn_release_bases(struct txn *txn);

/* Removes the stage's tentative generation, unless TXN's record confirms it. */
int txn_withdraw(struct txn *txn);

/* Exchanges the records and stages of the two. TXN retains its claim, policy and audit writer. */
void txn_rotate(struct txn *txn, struct txn *next);

/* Closes a stage that is no longer TXN's, and removes whatever of it no one else needs. */
void txn_release_stage(struct txn *txn);

/* The size of RECORD's stage in bytes, without any snapshot. Needs no lock. */
uint64_t txn_size(const struct store *store, const struct record *record);

/* pins.c. Any thread may call these, and they do not need the store's lock. */

struct pins *pins_new(void);
void pins_free(struct pins *pins);

/* The generations that RECORD pins, in ascending order. */
GArray *pins_of_record(const struct record *record);

/* These count pins in memory. Each txn_pin() needs its own txn_unpin(). */
void txn_pin(struct txn *txn, uint32_t generation);
void txn_unpin(struct txn *txn, uint32_t generation);

/* Reads again the pins that the catalog has on the stage, and notes whether any has gone. */
int txn_load_pins(struct txn *txn);

/* The newest generation of a stage that no one is writing. */
int txn_newest_generation(struct txn *txn, uint32_t *ret);

/* Whether another process has the stage open, and so may be reading any generation. */
bool txn_has_readers(struct txn *txn);

/*
 * Removes the versions that no pin needs, unless the stage has readers. A failure is left for the
 * next call. If the stage IS_SERVED, only the view's writer may call this.
 */
void txn_prune(struct txn *txn, bool is_served);

/*
 * rewind.c: ends TXN, which the caller has claimed. Its work goes to the trash with CAUSE, and
 * *DROPPED is the id of the entry, or 0. It is destroyed instead if CAUSE is NULL or the disk is
 * full.
 */
int txn_abort(struct txn *txn, const char *cause, uint64_t *dropped);

/* Opens the stage of TXN, aborts it even if the stage is damaged, and releases the stage. */
int txn_abort_claimed(struct txn *txn, const char *cause, uint64_t *dropped);

/* savepoint.c */

/* Records a savepoint, and writes to TXN's audit log. Takes the store's lock itself. */
int txn_add_savepoint(struct txn *txn, const char *label, uint32_t generation, bool is_jobs);

/* The same for the savepoint at the start of an agent's turn. */
int txn_begin_turn(struct txn *txn, const char *prompt, uint32_t generation);

/* Finds a savepoint, which RECORD owns. Needs no lock. */
int txn_find_savepoint(const struct record *record, const char *label,
                       const struct savepoint **ret);

/*
 * fork.c: makes the transaction NAME of TXN's GENERATION, which is pinned meanwhile, and writes to
 * TXN's audit log. FROM is the savepoint of that generation, or NULL. The fork's stage is filled
 * only when it is first opened.
 */
int txn_fork(struct txn *txn, uint32_t generation, const struct savepoint *from, const char *name);

/* recovery.c: cleaning up after processes that died. */

/* Rolls back an unfinished commit, recovers each transaction, and sweeps. */
int recovery_run(struct store *store);

/* Returns whether the transaction's server has died, and if so recovers it or warns. */
bool recovery_run_one(struct store *store, const struct record *record);
