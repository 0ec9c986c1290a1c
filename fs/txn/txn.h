/*
 * A transaction, as one process has it open: its record, its stage, and what it pins there.
 *
 *   NEW ---> OPEN <---> MOUNTED                Any of these but NEW can end as COMMITTED or
 *    |        ^ |                              ABORTED. What an abort, a rewind or a commit
 *    |        | v                              gives up gets a record of its own in the trash,
 *    +-----> RUNNING ---> ENDING               whose state is DROPPED. A COPY is on no record,
 *             ^ |           |                  and is gone with the process that made it.
 *             | v           v
 *           INTERRUPTED <---+
 *
 * A sealed generation stays as it is for as long as it is pinned: by a savepoint or an entry of the
 * trash, which are on record, or by a reader or a run, which are counted here. A version of a row
 * goes when no pin reads it, a data file when no such version in any stage names it, and a stage's
 * directory or its snapshot when no record names it and no process has it locked.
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
    struct stage *stage;      /* or NULL until it is opened */
    struct ux_policy *policy; /* these two are set by whoever needs them, and freed with the rest */
    struct ux_audit_writer *audit;
    int claim;                 /* on its name, or -1 */
    int stage_lock, base_lock; /* shared, on the two directories, or -1 */
    struct pins *pins;
    bool is_synced; /* since it was opened, or since its run began */
};

/* txn.c */
struct txn *txn_new(struct store *store, struct record *record); /* takes RECORD */
int txn_get(struct store *store, const char *name, struct txn **ret);
void txn_free(struct txn *txn);
DEFINE_OWNED(txn, txn_free)

int txn_make_up_name(struct store *store, char **ret);

/* Claims its name: alone, to serve, change or end it. -EBUSY, undescribed, if someone else has. */
int txn_claim(struct txn *txn, bool alone);

/*
 * The one way to change its state. Writes its record together with EDIT, which may be NULL; if that
 * fails, the state is as it was. A run's stage is synced first, unless it is thereby over. For
 * TXN_COMMITTED the commit point has done the writing.
 */
int txn_enter(struct txn *txn, enum txn_state state, struct catalog_edit *edit);

/* Makes durable what its run, if any, has written. It needs no lock. */
int txn_sync(struct txn *txn);

/* Whether it is, by its record, in the hands of a process. */
bool txn_is_served(const struct record *record);

/* stages.c */

/* Makes it an empty stage on a live base, and adds to EDIT what reserves that stage's number. */
int txn_begin_stage(struct txn *txn, bool lazy, struct catalog_edit *edit);

/* Gives a new stage the workspace's sources as they are now; and also a snapshot, if it can. */
int txn_attach_sources(struct txn *txn);
int txn_freeze(struct txn *txn);

int txn_open_stage(struct txn *txn);

/* These two need no lock. The workspace, the snapshot and the like are filled into OPTIONS, which
 * may be NULL. */
int txn_verify(struct txn *txn, uint32_t generation);
int txn_open_base(const struct txn *txn, const struct base_options *options, struct base **ret);

/* A TXN_COPY with an empty stage, and the rest of RECORD, which this takes. Its base is the
 * workspace as it is, or with SAME_BASE that of RECORD. */
int txn_begin_copy(struct store *store, struct record *record, bool same_base, struct txn **ret);

/* What TXN goes on as after a commit or an abort: it has an empty stage, and EDIT puts it in place.
 * Once that is written, txn_rotate() exchanges the records and the stages of the two. */
int txn_begin_next(const struct txn *txn, struct catalog_edit *edit, struct txn **ret);
void txn_rotate(struct txn *txn, struct txn *next);

/* Closes a stage that is no longer TXN's, and removes whatever of it no one else needs. */
void txn_release_stage(struct txn *txn);

/* pins.c. Any thread may use these, and only txn_load_pins() reads the catalog. */
struct pins *pins_new(void);
void pins_free(struct pins *pins);
void txn_pin(struct txn *txn, uint32_t generation);
void txn_unpin(struct txn *txn, uint32_t generation);
int txn_load_pins(struct txn *txn);                  /* those that are on record now */
GArray *pins_of_record(const struct record *record); /* in ascending order */

/* The newest generation of a stage that no one is writing. */
int txn_newest_generation(struct txn *txn, uint32_t *ret);

/* Whether another process has its stage open, and so may be reading any generation. */
bool txn_has_readers(struct txn *txn);

/* Removes what no pin needs, unless it has readers. What fails is left for the next time. If it
 * IS_SERVED, only the view's writer may call this. */
void txn_prune(struct txn *txn, bool is_served);

/* What is given up goes to the trash, with CAUSE; if that is NULL, it is destroyed. *DROPPED is its
 * id there, or 0. */

/* rewind.c: goes back to TO, which need not be one of its savepoints. Later ones go too. */
int txn_rewind(struct txn *txn, const struct savepoint *to, const char *cause, uint64_t *dropped);

/* Ends it; or, with NEXT, makes that and puts it on record. */
int txn_abort(struct txn *txn, const char *cause, struct txn **next, uint64_t *dropped);

/* sweep.c: removes the stages that no record names. What fails is left for the next sweep. */
void sweep_stages(struct store *store);
void sweep_garbage(struct store *store, bool wait); /* with WAIT, none is left to the background */

/* recovery.c: cleans up after every process that died while it served a transaction. The caller
 * holds the store's lock. */
int recovery_run(struct store *store);
bool recovery_run_one(struct store *store, const struct record *record); /* true if it needed it */

/* The bytes that its stage takes up. */
uint64_t txn_size(const struct store *store, const struct record *record);

/* Aborts one that this process has claimed. The caller holds the store's lock. */
int txn_abort_claimed(struct txn *txn, const char *cause, uint64_t *dropped);

/* savepoint.c. The first takes the store's lock, and the last needs it. Both write to the audit
 * log. */
int txn_add_savepoint(struct txn *txn, const char *label, uint32_t generation);
int txn_find_savepoint(const struct record *record, const char *label,
                       const struct savepoint **ret);
int txn_rewind_to_savepoint(struct txn *txn, const struct savepoint *savepoint, uint64_t *dropped);
