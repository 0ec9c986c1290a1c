/*
 * An LMDB environment with one table, in which every value has a checksum. The key "#" is reserved.
 *
 * A process opens an environment only once, unless with DB_SHARED, and it does not survive fork().
 * A write transaction belongs to one thread. Corruption is reported as UX_DAMAGED. Errors are left
 * for the caller to describe.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "ux/scope.h"

struct db;
struct db_txn;

/* Borrowed bytes. Those that a transaction returns are valid until it next writes, or ends. */
struct span {
    const void *data;
    size_t size;
};

enum db_flag {
    DB_CREATE = 1 << 0,
    DB_LAZY = 1 << 1,   /* commits are not synced until db_sync() has been called */
    DB_SHARED = 1 << 2, /* the process may have the environment open already */
};

int db_open(const char *file, unsigned flags, struct db **ret);
void db_close(struct db *db);
DEFINE_OWNED(db, db_close)

/* Makes all commits durable. From then on each commit is synced, even with DB_LAZY. */
int db_sync(struct db *db);
uint64_t db_version(struct db *db); /* A number that grows with each commit, by any process. */
uint64_t db_size(struct db *db);    /* The disk space that the file takes up, in bytes. */

/* LMDB's file never shrinks, so this punches holes where no transaction can still read. */
int db_trim(struct db *db);

/* Reads every page, and checks that no row is altered or missing. Other threads may be running. */
int db_verify(struct db *db);

/* The same, for only the rows whose key is one of the bytes of KEYS. */
int db_verify_keys(struct db *db, const char *keys);

int db_begin(struct db *db, bool write, struct db_txn **ret);

/* Commits *TXN, then frees it and sets it to NULL, whatever the result. */
int db_commit(struct db_txn **txn);
void db_abort(struct db_txn *txn);
DEFINE_OWNED(db_txn, db_abort)

int db_get(struct db_txn *txn, struct span key, struct span *ret); /* or -ENOENT */
int db_put(struct db_txn *txn, struct span key, struct span value);
int db_delete(struct db_txn *txn, struct span key); /* a missing key is no error */

enum {
    DB_KEEP,
    DB_DELETE
};

/* Visits the keys that start with PREFIX, in order. VISIT returns DB_KEEP,
 * DB_DELETE or an error. */
int db_scan(struct db_txn *txn, struct span prefix,
            int (*visit)(void *context, struct span key, struct span value), void *context);
