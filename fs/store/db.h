/*
 * An LMDB environment with one table, whose every value carries a checksum. The key "#" is taken.
 *
 * A process opens an environment once, and it does not survive fork. A write transaction belongs
 * to one thread. Damage is UX_DAMAGED. Errors are left for the caller to describe.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "ux/scope.h"

struct db;
struct db_txn;

/* Bytes that someone else owns. Those from a transaction last until it writes or ends. */
struct span {
    const void *data;
    size_t size;
};

enum db_flag {
    DB_CREATE = 1 << 0,
    DB_LAZY = 1 << 1, /* commits are not synced until db_sync() has been called */
};

int db_open(const char *file, unsigned flags, struct db **ret);
void db_close(struct db *db);
DEFINE_OWNED(db, db_close)
int db_sync(struct db *db);
uint64_t db_version(struct db *db); /* grows with each commit, by any process */
uint64_t db_size(struct db *db);    /* the bytes that its file takes up */

/* LMDB's file never shrinks. This makes holes of the pages that no transaction can still read. */
int db_trim(struct db *db);

/* Reads every page, and checks that no row is altered or missing.
 * The caller has no other thread. */
int db_verify(struct db *db);

int db_begin(struct db *db, bool write, struct db_txn **ret);
int db_commit(struct db_txn **txn); /* ends it, whatever the result */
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
