/*
 * The catalog: a store's transactions, revisions and commit journal, as GVariant dictionaries, so
 * that a record can gain fields. The caller holds the store's lock. Errors are described.
 */
#pragma once

#include <stdint.h>

#include "store/store.h"

/* The first byte of a key. Stored. */
enum catalog_kind {
    CATALOG_ACCOUNT = 'a',
    CATALOG_COUNTERS = 'c',
    CATALOG_POSTCOMMIT_TASK = 'd',
    CATALOG_ROLLBACK_CTIME = 'e',
    CATALOG_INSTALL = 'i',
    CATALOG_JOURNAL = 'j',
    CATALOG_MOVE = 'm',
    CATALOG_SOURCE = 'o',
    CATALOG_PENDING = 'p',
    CATALOG_REVISION = 'r',
    CATALOG_UNSETTLED = 's',
    CATALOG_TRANSACTION = 't',
    CATALOG_VERSIONS = 'v',
    CATALOG_TRASH = 'x',
};

/* Writes that land together. Starts out zeroed. */
struct catalog_edit {
    GPtrArray *rows;
};

/* Takes VALUE if it is floating. NULL deletes the record. */
void catalog_set(struct catalog_edit *edit, enum catalog_kind kind, const char *name,
                 GVariant *value);

/* Writes EDIT in one durable LMDB transaction, and empties it. */
int catalog_write(struct store *store, struct catalog_edit *edit);
void catalog_edit_clear(struct catalog_edit *edit);

/* An edit of one record. */
int catalog_put(struct store *store, enum catalog_kind kind, const char *name, GVariant *value);

/* *RET is NULL if there is no such record. */
int catalog_get(struct store *store, enum catalog_kind kind, const char *name, GVariant **ret);

/* All records of a kind, in the order of their names. */
int catalog_all(struct store *store, enum catalog_kind kind, GPtrArray **ret);

/* The same for the sources, as one array. NULL if there are none. */
int catalog_sources(struct store *store, GVariant **ret);

/* Checks that no record is altered or missing. Takes time in proportion to the history. */
int catalog_verify(struct store *store);

/* The name of a numbered record, which sorts as the number does. */
struct catalog_number {
    char text[24];
};
struct catalog_number catalog_number(uint64_t number);

/* The next value of a counter, from 1, and the edit that uses it up. */
int catalog_next(struct store *store, const char *counter, uint64_t *ret);
void catalog_count(struct catalog_edit *edit, const char *counter, uint64_t value);
