/* A workspace, and the life of its transactions. Private to fs/daemon. Errors are described. */
#pragma once

#include "change/list.h"
#include "store/record.h"
#include "sys/mounts.h"
#include "ux/audit.h"
#include "ux/error.h"
#include "ux/path.h"
#include "ux/scope.h"
#include "ux/workspace.h"

struct ux_workspace {
    struct store *store;
    char *view_name, *view_path; /* of the view that it was found by, or NULL */
};

/* ux_workspace_find(), which may VERIFY the whole catalog before it recovers anything. */
int workspace_find(const char *directory, bool verify, struct ux_workspace **ret);

/* A transaction that this process has claimed. All is borrowed, and the policy may be NULL. */
struct claimed {
    struct store *store;
    const struct record *record;
    struct stage *stage;
    struct ux_policy *policy;
    struct ux_trail *trail;
};

/* gate.c */
int gate_open_policy(const struct store *store, const struct record *record,
                     struct ux_policy **ret);
const char *gate_state(const struct store *store, const struct record *record); /* or NULL */
int gate_review(const struct claimed *claimed, struct ux_changes *changes, bool waits,
                struct ux_review *ret);
/* The commit may go ahead unless REVIEW then objects. */
int gate_pass(const struct claimed *claimed, struct image *image,
              const struct ux_commit_options *options, struct ux_review *review);
int gate_announce(void *trail, struct ux_changes *changes, uint64_t revision);
int gate_save_kept(const struct claimed *claimed, bool approved);
/* These record what has happened, so if they cannot, they only warn. START is a monotonic time. */
int gate_conclude_commit(struct ux_trail *trail, int code,
                         const struct ux_commit_result *result); /* returns CODE */
void gate_conclude_abort(struct ux_trail *trail, const char *rejecter, int64_t start);
void gate_note_recovery(const struct store *store, const struct record *record, const char *what,
                        int64_t start);

/* mount.c: a view's entry in the mount table says whose it is. */
char *mount_source(const char *name, const char *workspace);
bool mount_parse(const struct mount *mount, char **name, char **workspace);
bool mount_is_present(const struct store *store, const struct record *record);
int mount_clear_dead(struct store *store, struct record *record);

/* lifecycle.c. The caller holds the store's lock. */

/* Makes an empty stage for RECORD, on a live base. It is garbage until RECORD is written. */
int lifecycle_new_stage(struct store *store, struct record *record, bool lazy,
                        struct catalog_edit *edit, struct stage **ret);
int lifecycle_sync(struct store *store, const struct record *record, struct stage *stage);
int lifecycle_pin_sources(struct store *store, struct record *record);
int lifecycle_freeze(struct store *store,
                     struct record *record); /* that, and a snapshot if it can */
int lifecycle_open_stage(struct store *store, const struct record *record, struct stage **ret);

/* The same, for a stage that this process did not write: checks that GENERATION is whole. */
int lifecycle_open_verified(struct store *store, const struct record *record, uint32_t generation,
                            struct stage **ret);

/* OPTIONS may be NULL. Their workspace and snapshot are filled in here. */
int lifecycle_open_base(struct store *store, const struct record *record,
                        const struct base_options *options, struct base **ret);

/* A run syncs nothing. These mark its start, and make its work durable.
 * The caller writes RECORD. */
int lifecycle_begin_run(struct record *record, uint32_t generation);
int lifecycle_end_run(struct store *store, struct record *record, struct stage *stage);

/* What a transaction goes on as, after a commit. Starts out zeroed. */
struct sequel {
    struct record *record;
    struct stage *stage;
};
void sequel_clear(struct sequel *sequel);

/* Makes one with an empty stage, and has EDIT put it in place of RECORD. */
int lifecycle_begin_sequel(struct store *store, const struct record *record,
                           struct catalog_edit *edit, struct sequel *ret);
int lifecycle_make_up_name(struct store *store, char **ret);

/* Commits a sealed generation, and writes EDIT with it. What is left of it goes to SEQUEL, made if
 * need be. */
int lifecycle_commit(const struct claimed *claimed, uint32_t generation,
                     const struct ux_commit_options *options, struct catalog_edit *edit,
                     struct sequel *sequel, struct ux_commit_result *result);

/* The same for a transaction that is no longer served, and so ends with its commit. */
int lifecycle_commit_and_end(const struct claimed *claimed, const struct ux_commit_options *options,
                             struct ux_commit_result *result);
int lifecycle_end(struct store *store, const struct record *record);

/* Cleans up after every process that died while it served a transaction. */
int lifecycle_recover(struct store *store);
bool lifecycle_recover_one(struct store *store, struct record *record); /* true if it needed it */

/* sweep.c: removes the stages that no transaction has. What fails is left for the next sweep. */
void sweep_stages(struct store *store);
void sweep_garbage(struct store *store, bool wait); /* with WAIT, none is left to the background */

/* errands.c: those of RECORD, but for installs that were never made, or are undone. */
GPtrArray *errands_standing(struct store *store, const struct record *record);

/* gc.c: after a commit, or a run that is kept. The caller holds the store's lock. */
void gc_run_by_itself(struct store *store);

/* transaction.c */
int transaction_get_record(struct store *store, const char *name,
                           struct record **ret); /* or fails */
const char *transaction_state(struct store *store, const struct record *record);
uint64_t transaction_size(const struct store *store, const struct record *record);
int transaction_check_recovered(const struct record *record);
int transaction_refuse_busy(const struct record *record);
int transaction_sync(struct ux_workspace *workspace, const char *name); /* takes the lock itself */

/* A transaction that this process has either claimed, or had an answer about from its server. */
struct reached {
    struct record *record;
    int fd; /* the claim, or the connection */
    GVariant *reply;
};
void reached_clear(struct reached *reached);

/* Takes REQUEST, and the store's lock. */
int transaction_reach(struct store *store, const char *name, bool alone, GVariant *request,
                      struct reached *reached);

/* Waits a moment for a claim that is about to go. The store's lock must not be held. */
bool transaction_pause(int *tries);

/* reading.c: a sealed generation, opened for reading. */
struct reading {
    struct stage *stage;
    bool owns_stage;
    struct record *record; /* if it was read by transaction_read() */
    int hold; /* a claim, or a connection to the server: what keeps the generation as it is */
    struct base *base;
    struct image *image;
};
struct reading *reading_new(struct stage *stage); /* borrows STAGE, which may be NULL for now */
void reading_free(struct reading *reading);
DEFINE_OWNED(reading, reading_free)
int reading_load(struct reading *reading, struct store *store, const struct record *record,
                 uint32_t generation, bool scratch);
int reading_changes(struct reading **reading, struct ux_changes **ret); /* takes it */

/* transaction.c: reads a transaction as it is now, whoever serves it. Takes the lock itself. */
int transaction_read(struct ux_workspace *workspace, const char *name, bool scratch,
                     struct reading **ret);
