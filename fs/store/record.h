/*
 * A transaction as the store knows it: its record in the catalog, and the claim on its name.
 * The caller holds the store's lock. Errors are described.
 */
#pragma once

#include "store/catalog.h"
#include "store/host_actions.h"
#include "ux/scope.h"
#include "ux/workspace.h"

/* txn/txn.h has the ways between them. Those up to TXN_DROPPED are stored. */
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
    uint32_t host_actions; /* how many the transaction had */
};

/* A run wrote the generations after SINCE, up to UNTIL. txn/runs.h has the rest. */
struct run {
    char *command;
    uint32_t since, until;
};

/* What an entry of the trash has besides. */
struct dropped {
    uint64_t id, bytes;
    int64_t time;    /* nanoseconds since the epoch */
    int64_t expires; /* seconds since the epoch */
    uint32_t generation;
    bool is_scratch; /* it has nothing else */
};

/* Strings and lists are never NULL; one that does not apply is empty. Lists end with NULL. */
struct record {
    char *name;
    enum txn_state state;
    uint64_t stage;   /* names its directory. A commit or abort while mounted starts another */
    uint64_t base;    /* the stage whose directory has its snapshot and its sources' listings */
    int64_t begun;    /* nanoseconds since the epoch */
    char *snapshot;   /* the workspace's path from that directory, if the base is frozen */
    char *why_live;   /* why it is not, on Btrfs */
    char *gitdir;     /* the workspace's git directory, if that is outside it */
    char *head;       /* the branch and commit that it had checked out when the stage was begun */
    char **extras;    /* further directories that commit with it */
    char **scratch;   /* where writes outside hold nothing, by its jobs' variables */
    char **given_up;  /* and by the user's word */
    char *mountpoint; /* while it is mounted */
    GVariant *policy_source;       /* of its policy, or NULL if it has none */
    GVariant *sources;             /* their table when its stage was begun, or NULL */
    char **kept, *persistent_root; /* the paths that its agent keeps, and where they are */
    char **caches;                 /* for each package cache, its usual place and its path */
    char **agents;           /* for each agent of its profiles, its name, directory and settings */
    GPtrArray *savepoints;   /* oldest first */
    GPtrArray *runs;         /* those whose writes may be in its stage, oldest first */
    GPtrArray *host_actions; /* in the order that they were asked for */

    /* If it is an undo or a restore that was staged for a check, and has had no writer since: */
    char *reversal;    /* "undo" or "restore" */
    uint64_t reversed; /* the revision to undo or to restore */
    char **restored;   /* the paths to restore, if not all */

    char **passed;  /* the names of the variables that its last run had without --env */
    char **secrets; /* the fingerprints of the secret variables of all its runs */
    struct ux_requirements requirements;

    /* Of its latest run: */
    char *command;
    char **allowed;   /* its --allow-net rules */
    char **variables; /* the names that it was given by --env */
    char *boot;
    uint32_t run_start; /* the last generation from before it */
    bool began_lazy;    /* its stage is whole after a power cut only if stage_was_synced() */

    /* In the trash: */
    struct dropped dropped;
    char *cause;
    GVariant *marks; /* as marks_export() gave them, or NULL */
};

int record_check_name(const char *name);

struct record *record_new(const char *name);
struct record *record_copy(const struct record *record);
void record_free(struct record *record);
DEFINE_OWNED(record, record_free)

/* *RET is NULL if there is no such transaction, or entry of the trash. */
int record_get(struct store *store, const char *name, struct record **ret);
int record_get_dropped(struct store *store, uint64_t id, struct record **ret);

/* The transactions; the trash, oldest first; and those of both whose stage is STAGE. */
int record_all(struct store *store, GPtrArray **ret);
int record_all_dropped(struct store *store, GPtrArray **ret);
int record_all_of_stage(struct store *store, uint64_t stage, GPtrArray **ret);

/* What most commands need of each entry of the trash, which is much quicker to read. */
struct dropped_summary {
    uint64_t id, stage, base, bytes;
    int64_t expires;
    gboolean has_snapshot;
};
int record_summarize_dropped(struct store *store, GArray **ret);

/* Setting one that is over deletes it. */
void record_set(struct catalog_edit *edit, const struct record *record);
void record_delete(struct catalog_edit *edit, const struct record *record);
int record_put(struct store *store, const struct record *record);

/* These change only RECORD, or one of its fields. NULL stands for empty. */
void record_set_text(char **field, const char *value);
void record_set_list(char ***field, char *const *values);
void record_add_to_list(char ***field, char *const *values); /* those that it lacks */

/* Adds to both lists. An earlier extra directory that is now GIVEN_UP no longer commits. */
void record_widen(struct record *record, char *const *extras, char *const *given_up);

void record_set_requirements(struct record *record, const struct ux_requirements *requirements);
int record_read_boot(char **ret); /* the id of this boot */
int record_note_boot(struct record *record);
int record_is_of_this_boot(const struct record *record);

/* A label that it has already is moved. */
void record_add_savepoint(struct record *record, const char *label, uint32_t generation);
const struct savepoint *record_find_savepoint(const struct record *record, const char *label);
void record_forget_host_actions(struct record *record, unsigned kept);

void record_add_run(struct record *record, const struct run *run);

/* Forgets the savepoints, runs and errands that came after TO, which need not be one of its own. */
void record_rewind(struct record *record, const struct savepoint *to);

/* The extra directories that any transaction of the workspace has had. Some may be gone. */
int record_all_extras(struct store *store, char ***ret);
int record_note_extras(struct store *store, const struct record *record, struct catalog_edit *edit);

/* The path of a stage's directory. */
char *record_stage_path(const struct store *store, uint64_t stage);

/*
 * Claims NAME for as long as the returned descriptor is open: alone, to serve or end the
 * transaction, or shared, to keep others from that. -EBUSY, undescribed, if someone's claim is in
 * the way.
 */
int record_claim(struct store *store, const char *name, bool alone);

/* Whether anyone has a claim on NAME. */
bool record_is_claimed(struct store *store, const char *name);

/* Removes the files of a claim that is held, once its transaction is over. */
void record_drop_claim(struct store *store, const char *name);

/* The path of NAME's control socket, short enough for a socket address. */
char *record_socket_path(const struct store *store, const char *name);
