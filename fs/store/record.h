/*
 * A transaction as the store knows it: its record in the catalog, and the claim on its name. The
 * functions that take a store follow the locking rule of store/catalog.h. Errors are described.
 */
#pragma once

#include "store/catalog.h"
#include "store/host_actions.h"
#include "ux/scope.h"
#include "ux/workspace.h"

/* txn/txn.h has the transitions. The values up to TXN_DROPPED are stored on disk. */
enum txn_state {
    TXN_OPEN,
    TXN_MOUNTED,
    TXN_RUNNING,
    TXN_ENDING,      /* its job is over and its work is durable, but the run has yet to commit it */
    TXN_INTERRUPTED, /* as open, but its last run was killed */
    TXN_DROPPED,     /* an entry of the trash */
    TXN_NEW,
    TXN_COPY,
    TXN_COMMITTED,
    TXN_ABORTED,
    TXN_STATES
};

struct savepoint {
    char *label;
    uint32_t generation;
    uint32_t host_actions;  /* how many host actions the transaction had then */
    int64_t time;           /* seconds since the epoch, or 0 if it is not known */
    bool is_jobs;           /* the job made it, and so may move it */
    uint64_t next_revision; /* the first that the transaction has made since, or 0 */
    enum ux_turn turn;      /* of an agent's turn that starts here: see txn/turns.h */
    char *prompt;           /* of that turn, or NULL */
};

/* A path that was committed at the end of GENERATION, and that no rewind stages again. */
struct committed_path {
    uint32_t generation;
    char path[];
};

/*
 * A generation at which a fork was made. The fork and its parent both keep it, as do their later
 * forks, because it has what they all started from.
 */
struct fork_point {
    uint64_t id;  /* the number of the fork's stage */
    int64_t time; /* nanoseconds since the epoch */
    uint32_t generation;
};

/* A run wrote the generations after SINCE, up to and including UNTIL. See txn/runs.h. */
struct run {
    char *command;
    uint32_t since, until;
};

/* The further fields of an entry of the trash. */
struct dropped {
    uint64_t id, bytes;
    int64_t time;    /* nanoseconds since the epoch */
    int64_t expires; /* seconds since the epoch */
    uint32_t generation;
    bool is_scratch; /* the entry has only writes outside the workspace */
};

/* Strings and lists are never NULL, but are empty if they do not apply. Lists end with NULL. */
struct record {
    char *name;
    enum txn_state state;
    uint64_t stage;
    uint32_t confirmed; /* the stage's last tentative generation that counts */

    /* For a fork: the transaction that it came from, and what is yet to fill its stage. */
    char *parent;
    struct {
        uint64_t stage; /* 0 once it is filled */
        uint32_t generation;
    } unfilled;
    /* The stage whose directory has the snapshot and the listings of the sources. */
    uint64_t base;
    int64_t begun;  /* nanoseconds since the epoch */
    char *snapshot; /* the workspace's snapshot, relative to that directory, if any */
    char *why_live; /* why there is no snapshot, on Btrfs */
    char *gitdir;   /* the external git directory, if there is one */
    char *head;     /* the branch and commit that were checked out when the stage began */
    char **extras;  /* the extra directories, which commit with the workspace */
    char *
        *scratch; /* outside paths where writes cause no hold, since a job's variables name them */
    char **given_up;         /* outside paths where writes cause no hold, since the user said so */
    char *mountpoint;        /* while it is mounted */
    GVariant *policy_source; /* NULL if it has no policy of its own */
    GVariant *sources;       /* the sources when the stage began, or NULL */
    char **keep_paths, *persistent_root; /* its policy's `keep` paths, and where they are saved */
    char **caches;                       /* for each package cache, its usual place and its path */
    char **agents;         /* for each agent of its profiles, its name, directory and settings */
    GPtrArray *savepoints; /* oldest first */
    GPtrArray *committed;  /* of struct committed_path, while there is anything to rewind to */
    GArray *fork_points;   /* oldest first; only the latest few are kept */
    char **joined;   /* the latest commands that `uxfs exec` ran since the last whole commit */
    GPtrArray *runs; /* the runs whose writes may be in its stage, oldest first */
    GPtrArray *host_actions; /* in the order that they were asked for */
    uint32_t turns;          /* how many turns its agents have begun */
    char **news;             /* what its agent has yet to be told */
    char *session;           /* the id of that agent's conversation */

    /* Set only for an undo or a restore that was staged for a check, until it is next served: */
    char *reversal;    /* "undo" or "restore" */
    uint64_t reversed; /* the revision to undo or to restore */
    char **restored;   /* the paths to restore, if not all */

    char **passed;  /* the names of the variables that its last run had without --env */
    char **secrets; /* the fingerprints of the secret variables of all its runs */
    struct ux_requirements requirements;

    /* Of its latest run: */
    char *command;
    char **allowed;     /* its --allow-net rules */
    char **variables;   /* the names that were given to --env */
    char *boot;         /* the kernel's boot id when the run began */
    uint32_t run_start; /* the last generation from before the run */
    bool began_lazy;    /* the stage survives a power cut only if stage_was_synced() */

    /* In the trash: */
    struct dropped dropped;
    char *cause;
    GVariant *marks; /* as marks_export() gave them, or NULL */
};

/*
 * record.c: records in memory. Nothing in this section touches the catalog.
 *
 * Fails unless NAME is a valid name for a transaction.
 */
int record_check_name(const char *name);

/* An empty record in the state TXN_NEW. */
struct record *record_new(const char *name);
struct record *record_copy(const struct record *record);
void record_free(struct record *record);
DEFINE_OWNED(record, record_free)

/* These replace a string or a list in a record with a copy. NULL stands for empty. */
void record_set_text(char **field, const char *value);
void record_set_list(char ***field, char *const *values);

/* Appends those of VALUES that the list lacks. */
void record_add_to_list(char ***field, char *const *values);

/* Adds to the record's lists. An earlier extra directory that is now GIVEN_UP no longer commits. */
void record_widen(struct record *record, char *const *extras, char *const *given_up);

void record_set_requirements(struct record *record, const struct ux_requirements *requirements);

/* These read the kernel's id for this boot, set it in a record, and compare a record's with it. */
int record_read_boot(char **ret);
int record_note_boot(struct record *record);
int record_is_of_this_boot(const struct record *record);

/* Adds a savepoint, in place of any that has the same LABEL. */
struct savepoint *record_add_savepoint(struct record *record, const char *label,
                                       uint32_t generation, bool is_jobs);

/* Adds PATHS to `committed`, in place of those within them. */
void record_add_committed(struct record *record, const char *const *paths, uint32_t generation);

/*
 * The savepoint that has LABEL, or that of the turn whose number it is; or NULL. Only a label that
 * the user gave hides a turn.
 */
const struct savepoint *record_find_savepoint(const struct record *record, const char *label);

void record_add_fork_point(struct record *record, struct fork_point point);
void record_forget_forks_after(struct record *record, uint32_t generation);
void record_add_joined(struct record *record, const char *command);

/* Forgets the fork points and the joined commands, once nothing that they describe is staged. */
void record_forget_past(struct record *record);

/* Forgets all but the first COUNT host actions. */
void record_forget_host_actions(struct record *record, unsigned count);

void record_add_run(struct record *record, const struct run *run);

/* Forgets the savepoints, fork points, runs and host actions after TO, which may be any point. */
void record_rewind(struct record *record, const struct savepoint *to);

/* A record's stored form, which is floating, and the reverse. */
GVariant *record_encode(const struct record *record);
struct record *record_decode(GVariant *stored);

/* The fields of an entry of the trash that most commands need. They are much quicker to read. */
struct dropped_summary {
    uint64_t id, stage, base, bytes;
    int64_t expires;
    gboolean has_snapshot;
};

/* Returns false if STORED is not an entry of the trash. */
bool record_decode_summary(GVariant *stored, struct dropped_summary *ret);

/*
 * records.c: records in the catalog.
 *
 * These two read a transaction, or an entry of the trash. *RET is NULL if there is none.
 */
int record_get(struct store *store, const char *name, struct record **ret);
int record_get_dropped(struct store *store, uint64_t id, struct record **ret);

/* Lists the transactions, sorted by name. The caller holds the store's lock. */
int record_all(struct store *store, GPtrArray **ret);

/* Lists the entries of the trash, oldest first. */
int record_all_dropped(struct store *store, GPtrArray **ret);

/* Lists the transactions, and then the entries of the trash. The caller holds the store's lock. */
int record_all_with_dropped(struct store *store, GPtrArray **ret);

/* Lists the transactions and the entries of the trash that use STAGE, unfilled forks included. */
int record_all_of_stage(struct store *store, uint64_t stage, GPtrArray **ret);

/* Lists the trash as struct dropped_summary, oldest first. */
int record_summarize_dropped(struct store *store, GArray **ret);

/* Adds to EDIT the write of RECORD, or its deletion if it is committed or aborted. */
void record_set(struct catalog_edit *edit, const struct record *record);
void record_delete(struct catalog_edit *edit, const struct record *record);

/* As record_set(), and writes the edit at once. */
int record_put(struct store *store, const struct record *record);

/* The extra directories that any transaction of the workspace has had. Some may be gone. */
int record_all_extras(struct store *store, char ***ret);

/* Adds to EDIT the write that adds RECORD's extra directories to that list. */
int record_note_extras(struct store *store, const struct record *record, struct catalog_edit *edit);

/* The path of a stage's directory. */
char *record_stage_path(const struct store *store, uint64_t stage);

/* The path of the directory of a fork's preserved files, or NULL if RECORD is not a fork's. */
char *record_preserved_path(const struct store *store, const struct record *record);

/*
 * claim.c: a claim is a flock(2) on run/NAME.lock. Claims are taken, tested and removed only under
 * the store's lock, so a name that is found unclaimed stays so until that lock is released.
 *
 * Claims NAME for as long as the returned descriptor is open. A claim that is ALONE allows serving,
 * changing or ending the transaction, and a shared claim only keeps others from doing so. Fails
 * with an undescribed -EBUSY if another claim is in the way.
 */
int record_claim(struct store *store, const char *name, bool alone);

/* Whether any process, this one included, has a claim on NAME. An error counts as a claim. */
bool record_is_claimed(struct store *store, const char *name);

/*
 * Removes the lock file and the socket of a claim that the caller holds, once its transaction is
 * over.
 */
void record_drop_claim(struct store *store, const char *name);

/* The path of NAME's control socket, short enough for a socket address. */
char *record_socket_path(const struct store *store, const char *name);
