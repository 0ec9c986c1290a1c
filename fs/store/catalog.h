/*
 * The catalog: a store's transactions, revisions and commit journal. Each record is a GVariant
 * dictionary, so that it can gain fields. Errors are described.
 *
 * Writing needs the store's lock, and so does any read that a write depends on. A single read is
 * consistent without the lock, but may be out of date as soon as it returns.
 */
#pragma once

#include <stdint.h>

#include "store/store.h"

/* The first byte of a key. These values are stored on disk. */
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

/* A set of writes that are made atomically. An edit starts out zeroed. */
struct catalog_edit {
    GPtrArray *rows;
};

/* Adds a write to EDIT. Takes VALUE if it is floating. A NULL VALUE deletes the record. */
void catalog_set(struct catalog_edit *edit, enum catalog_kind kind, const char *name,
                 GVariant *value);

/* Writes EDIT in one durable LMDB transaction, and empties it even if that fails. */
int catalog_write(struct store *store, struct catalog_edit *edit);
void catalog_edit_clear(struct catalog_edit *edit);

/* Writes or deletes one record. */
int catalog_put(struct store *store, enum catalog_kind kind, const char *name, GVariant *value);

/* *RET is NULL if there is no such record. */
int catalog_get(struct store *store, enum catalog_kind kind, const char *name, GVariant **ret);

/* All records of a kind, in the order of their names. */
int catalog_all(struct store *store, enum catalog_kind kind, GPtrArray **ret);

/* The records of all sources as one array, or NULL if there are none. */
int catalog_sources(struct store *store, GVariant **ret);

/* Checks that no record is altered or missing. Takes time in proportion to the history. */
int catalog_verify(struct store *store);

/* The name of a numbered record, which sorts as the number does. */
struct catalog_number {
    char text[24];
};
struct catalog_number catalog_number(uint64_t number);

/* Gives the last value that a counter has had, or 0. */
int catalog_last(struct store *store, const char *counter, uint64_t *ret);

/* Gives the next value of a counter, starting from 1. The caller holds the store's lock. */
int catalog_next(struct store *store, const char *counter, uint64_t *ret);

/* Adds to EDIT the write that makes VALUE the counter's last used value. */
void catalog_count(struct catalog_edit *edit, const char *counter, uint64_t value);
