/* Reaching a transaction: claiming it if no one serves it, and otherwise asking its server. */
#pragma once

#include "txn/reading.h"

/* These take the store's lock themselves, but for the first. */
int reach_refuse_busy(const struct record *record);

/* A transaction that this process has either claimed, or had an answer about from its server. */
struct reached {
    struct txn *txn;
    int connection;
    GVariant *reply;
    bool is_stopped; /* its server is, and so did not answer */
};
void reach_clear(struct reached *reached);

/* Takes REQUEST. A transaction that is claimed has its stage open once reach_open() is called. */
int reach_transaction(struct store *store, const char *name, GVariant *request,
                      struct reached *reached);
int reach_open(struct reached *reached);

/* Reads a transaction as it is now, whoever serves it; or only has its server write it. */
int reach_read(struct store *store, const char *name, bool scratch, struct reading **ret);
int reach_sync(struct store *store, const char *name);

/* Waits a moment for a claim that is about to go. */
bool reach_pause(int *tries);
