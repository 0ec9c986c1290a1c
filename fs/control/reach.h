/*
 * Reaching a transaction: claiming it if no one serves it, and otherwise asking its server. Errors
 * are described. A server of another release gives -EPROTONOSUPPORT, and does nothing.
 */
#pragma once

#include "txn/reading.h"
#include "ux/rpc.h"

/* Describes who is using the transaction, and returns -EBUSY. */
int reach_refuse_busy(const struct record *record);

/* Says that no job is running in the transaction NAME, and returns -ESRCH. */
int reach_refuse_no_job(const char *name);

/* Returns a connection to the server of NAME in the store at STORE, without opening that store. */
int reach_job(const char *store, const char *name);

/* Refuses a label that a savepoint cannot have. The client and the server both check. */
int reach_check_label(const char *label);

/* A transaction that this process has claimed, or whose server has answered a request. */
struct reached {
    struct txn *txn;
    int connection; /* starts out as -1, and the rest as zero */
    struct ux_rpc_message reply;
    json_t *result;  /* within the reply; NULL if the transaction was claimed instead */
    bool is_stopped; /* the server's process is stopped, and so did not answer */
};
void reach_clear(struct reached *reached);

/* Claims the transaction, or has its server run METHOD. Takes PARAMS, which may be NULL. This and
 * the functions below take the store's lock themselves. */
int reach_transaction(struct store *store, const char *name, const char *method, json_t *params,
                      struct reached *reached);

/* Opens the stage of a transaction that was claimed. */
int reach_open(struct reached *reached);

/* Reads the workspace's part of a transaction, or its SCRATCH, as it is now, whoever serves it. */
int reach_read(struct store *store, const char *name, bool scratch, struct reading **ret);

/* The same for the workspace's part as it was at the savepoint LABEL, or is now if that is NULL. */
int reach_read_at(struct store *store, const char *name, const char *label, struct reading **ret);

/* Has the transaction's server, if it has one, write all that is staged so far. */
int reach_sync(struct store *store, const char *name);

/* Sleeps briefly, for a claim that is about to be released. False after ten seconds of *TRIES. */
bool reach_pause(int *tries);
