#include "store/db.h"

#include <fcntl.h>
#include <lmdb.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "sys/durable.h"

/* Address space only: the file grows as it is written. */
static const size_t MAP_SIZE = (size_t)256 << 30;

/* The unnamed table's handle is the same in every transaction. */
static MDB_dbi table_of(MDB_txn *txn)
{
    MDB_dbi table = 0;

    mdb_dbi_open(txn, NULL, 0, &table);
    return table;
}

static int from_lmdb(int status)
{
    switch (status) {
    case MDB_NOTFOUND:
        return -ENOENT;
    case MDB_MAP_FULL:
        return -ENOSPC;
    case MDB_READERS_FULL:
        return -EAGAIN;
    default:
        return status < 0 ? -EBADMSG : -status;
    }
}

static MDB_val to_lmdb(struct span span)
{
    return (MDB_val){span.size, (void *)span.data};
}

static XXH128_hash_t checksum(struct span key, struct span value)
{
    return XXH3_128bits_withSeed(value.data, value.size, XXH3_64bits(key.data, key.size));
}

static int unwrap(struct span key, MDB_val stored, struct span *ret)
{
    if (stored.mv_size < sizeof(XXH128_hash_t))
        return -EBADMSG;
    struct span value = {stored.mv_data, stored.mv_size - sizeof(XXH128_hash_t)};
    XXH128_hash_t sum = checksum(key, value);

    if (memcmp(&sum, (const char *)value.data + value.size, sizeof sum) != 0)
        return -EBADMSG;
    *ret = value;
    return 0;
}

static int open_environment(MDB_env *env, const char *file, unsigned flags)
{
    int fd;

    TRY(from_lmdb(mdb_env_set_mapsize(env, MAP_SIZE)));
    TRY(from_lmdb(mdb_env_open(
        env, file, MDB_NOSUBDIR | MDB_NOTLS | (flags & DB_LAZY ? MDB_NOSYNC : 0), 0600)));
    TRY(from_lmdb(mdb_env_get_fd(env, &fd)));
    TRY(SYS(fcntl(fd, F_SETFD, FD_CLOEXEC)));
    return from_lmdb(mdb_reader_check(env, NULL));
}

int db_open(const char *file, unsigned flags, struct db **ret)
{
    struct stat status;
    MDB_env *env;

    /* LMDB would take a missing or emptied file for a new one. */
    if (!(flags & DB_CREATE) && TRY(SYS(stat(file, &status))) == 0 && status.st_size == 0)
        return -EBADMSG;
    TRY(from_lmdb(mdb_env_create(&env)));
    int r = open_environment(env, file, flags);
    if (r < 0) {
        mdb_env_close(env);
        return r;
    }
    *ret = (struct db *)env;
    return 0;
}

void db_close(struct db *db)
{
    mdb_env_close((MDB_env *)db);
}

int db_sync(struct db *db)
{
    TRY(durable_gate());
    return from_lmdb(mdb_env_sync((MDB_env *)db, true));
}

int db_begin(struct db *db, bool write, struct db_txn **ret)
{
    return from_lmdb(mdb_txn_begin((MDB_env *)db, NULL, write ? 0 : MDB_RDONLY, (MDB_txn **)ret));
}

int db_commit(struct db_txn **txn)
{
    OWNED(db_txn) ending = g_steal_pointer(txn);

    TRY(durable_gate());
    return from_lmdb(mdb_txn_commit((MDB_txn *)g_steal_pointer(&ending)));
}

void db_abort(struct db_txn *txn)
{
    mdb_txn_abort((MDB_txn *)txn);
}

int db_get(struct db_txn *txn, struct span key, struct span *ret)
{
    MDB_txn *raw = (MDB_txn *)txn;
    MDB_val name = to_lmdb(key), stored;

    TRY(from_lmdb(mdb_get(raw, table_of(raw), &name, &stored)));
    return unwrap(key, stored, ret);
}

int db_put(struct db_txn *txn, struct span key, struct span value)
{
    MDB_txn *raw = (MDB_txn *)txn;
    XXH128_hash_t sum = checksum(key, value);
    MDB_val name = to_lmdb(key), stored = {value.size + sizeof sum, NULL};

    TRY(from_lmdb(mdb_put(raw, table_of(raw), &name, &stored, MDB_RESERVE)));
    if (value.size > 0)
        memcpy(stored.mv_data, value.data, value.size);
    memcpy((char *)stored.mv_data + value.size, &sum, sizeof sum);
    return 0;
}

int db_delete(struct db_txn *txn, struct span key)
{
    MDB_txn *raw = (MDB_txn *)txn;
    MDB_val name = to_lmdb(key);
    int r = from_lmdb(mdb_del(raw, table_of(raw), &name, NULL));

    return r == -ENOENT ? 0 : r;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MDB_cursor, mdb_cursor_close)

int db_scan(struct db_txn *txn, struct span prefix,
            int (*visit)(void *context, struct span key, struct span value), void *context)
{
    MDB_txn *raw = (MDB_txn *)txn;
    g_autoptr(MDB_cursor) cursor = NULL;
    MDB_val name = to_lmdb(prefix), stored;

    TRY(from_lmdb(mdb_cursor_open(raw, table_of(raw), &cursor)));
    for (MDB_cursor_op move = MDB_SET_RANGE;; move = MDB_NEXT) {
        int r = from_lmdb(mdb_cursor_get(cursor, &name, &stored, move));
        if (r < 0)
            return r == -ENOENT ? 0 : r;
        if (name.mv_size < prefix.size || memcmp(name.mv_data, prefix.data, prefix.size) != 0)
            return 0;

        struct span key = {name.mv_data, name.mv_size}, value;
        TRY(unwrap(key, stored, &value));
        if (TRY(visit(context, key, value)) == DB_DELETE)
            TRY(from_lmdb(mdb_cursor_del(cursor, 0)));
    }
}
