/*
 * A transaction as the store knows it: its record in the catalog, and the claim on its name.
 * The caller holds the store's lock. Errors are described.
 */
#pragma once

#include "store/catalog.h"
#include "store/errands.h"
#include "ux/scope.h"

struct savepoint {
    char *label;
    uint32_t generation;
    uint32_t errands; /* how many the transaction had */
};

/* Strings are never NULL; one that does not apply is empty. */
struct record {
    char *name;
    uint64_t stage;    /* names its directory. A commit or abort while mounted starts another */
    int64_t begun;     /* nanoseconds since the epoch */
    char *snapshot;    /* the workspace's path from the stage's directory, if the base is frozen */
    char *why_live;    /* why it is not, on Btrfs */
    char *annex;       /* a directory outside the workspace that commits with it */
    char *mountpoint;  /* set while it is mounted */
    char *command;     /* of its latest run */
    GVariant *charter; /* of its policy, or NULL if it has none */
    GVariant *sources; /* their table when its stage was begun, or NULL */
    uint64_t pins; /* the stage whose directory has their listings. A trial has its original's */
    char **kept, *kept_root; /* the paths that its agent keeps, and where they are */
    char *boot;              /* set from the start of a run until that run's work is durable */
    uint32_t durable;        /* while boot is set: the last generation from before that run */
    bool interrupted;
    GPtrArray *savepoints; /* oldest first */
    GPtrArray *errands;    /* in the order that they were asked for */
};

int record_check_name(const char *name);

struct record *record_new(const char *name);
void record_free(struct record *record);
DEFINE_OWNED(record, record_free)

/* *RET is NULL if there is no such transaction. */
int record_get(struct store *store, const char *name, struct record **ret);
int record_all(struct store *store, GPtrArray **ret);
void record_set(struct catalog_edit *edit, const struct record *record);
int record_put(struct store *store, const struct record *record);

/* These change only RECORD. A label that it has already is moved. */
void record_add_savepoint(struct record *record, const char *label, uint32_t generation);
const struct savepoint *record_find_savepoint(const struct record *record, const char *label);
uint32_t record_newest_savepoint(const struct record *record);           /* its generation, or 0 */
bool record_rewind(struct record *record, const struct savepoint *last); /* true if it changed */
void record_forget_errands(struct record *record, unsigned kept);
void record_forget_savepoints(struct record *record,
                              uint32_t generation); /* those that are newer */

/* The path of a stage's directory. */
char *record_stage_path(const struct store *store, uint64_t stage);

/*
 * Claims NAME for as long as the returned descriptor is open: alone, to serve or end the
 * transaction, or shared, to read it. -EBUSY, undescribed, if someone's claim is in the way.
 */
int record_claim(struct store *store, const char *name, bool alone);

/* Whether anyone has a claim on NAME. */
bool record_is_claimed(struct store *store, const char *name);

/* Removes the files of a claim that is held, once its transaction is over. */
void record_drop_claim(struct store *store, const char *name);

/* The path of NAME's control socket, short enough for a socket address. */
char *record_socket_path(const struct store *store, const char *name);
