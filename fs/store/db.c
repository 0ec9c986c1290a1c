#include "store/db.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <lmdb.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <xxhash.h>

#include "sys/durable.h"

/*
 * The map takes only address space, since the file grows as it is written. A process has up to
 * three environments open.
 */
static size_t map_size(void)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};

    getrlimit(RLIMIT_AS, &limit);
    return MIN(limit.rlim_cur / 8 >> 20 << 20, (size_t)256 << 30);
}

enum {
    NEARLY_FULL = 4 << 20,
    LOCK_FILE_SIZE = 8192,
    FREE_TABLE = 0,    /* the table in which LMDB lists its free pages */
    TRIMMED_LEAST = 2, /* the fewest consecutive free pages that are worth a hole */
};

struct db {
    char *file;
    unsigned flags; /* for mdb_env_open() */
    MDB_env *env;

    GMutex lock;
    unsigned users; /* how many are using `env`, which is reopened only when none is */
    bool must_reopen;

    unsigned opens; /* under `open_lock` */
};

struct db_txn {
    struct db *db;
    MDB_txn *raw;
    MDB_dbi table;
    uint64_t change; /* what this transaction adds to the total of the checksums */
};

/* The sum of every other value's checksum, so that a row cannot go missing unnoticed. */
static const struct span total_key = {"#", 1};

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
        return status < 0 ? UX_DAMAGED : -status;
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
        return UX_DAMAGED;
    struct span value = {stored.mv_data, stored.mv_size - sizeof(XXH128_hash_t)};
    XXH128_hash_t sum = checksum(key, value);

    if (memcmp(&sum, (const char *)value.data + value.size, sizeof sum) != 0)
        return UX_DAMAGED;
    *ret = value;
    return 0;
}

static uint64_t stored_checksum(MDB_val stored)
{
    uint64_t low = 0;

    if (stored.mv_size >= sizeof(XXH128_hash_t))
        memcpy(&low, (const char *)stored.mv_data + stored.mv_size - sizeof(XXH128_hash_t),
               sizeof low);
    return low;
}

/*
 * Allocates LMDB's lock file in advance. LMDB writes it through a mapping, so on a full disk a
 * write that needed space would raise SIGBUS.
 */
static int make_lock_file(const char *file)
{
    g_autofree char *path = g_strconcat(file, "-lock", NULL);
    AUTO_FD fd = SYS(open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    int flags = 0;

    if (fd < 0)
        return fd == -EEXIST ? 0 : fd;
    if (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0)
        ioctl(fd, FS_IOC_SETFLAGS, &(int){flags | FS_NOCOW_FL});
    int r = -posix_fallocate(fd, 0, LOCK_FILE_SIZE);
    if (r < 0)
        unlink(path);
    return r;
}

static int open_environment(struct db *db)
{
    int fd;

    g_clear_pointer(&db->env, mdb_env_close);
    TRY(make_lock_file(db->file));
    TRY(from_lmdb(mdb_env_create(&db->env)));
    TRY(from_lmdb(mdb_env_set_mapsize(db->env, map_size())));
    TRY(from_lmdb(mdb_env_open(db->env, db->file, MDB_NOSUBDIR | MDB_NOTLS | db->flags, 0600)));
    TRY(from_lmdb(mdb_env_get_fd(db->env, &fd)));
    TRY(SYS(fcntl(fd, F_SETFD, FD_CLOEXEC)));
    return from_lmdb(mdb_reader_check(db->env, NULL));
}

/*
 * LMDB refuses further use of an environment whose meta page it could not write, as happens on a
 * full Btrfs. The file is still intact, so the environment is then opened again.
 */
static int acquire_environment(struct db *db)
{
    LOCKED(&db->lock);

    if (db->must_reopen)
        TRY(db->users > 0 ? -ENOSPC : open_environment(db));
    db->must_reopen = false;
    db->users++;
    return 0;
}

/* Returns LMDB's STATUS as a negative errno. */
static int release_environment(struct db *db, int status)
{
    LOCKED(&db->lock);

    db->users--;
    db->must_reopen |= status == MDB_PANIC;
    return from_lmdb(status);
}

/*
 * Whether the file is shorter than its last page says. It has probably been truncated, but an
 * intact file can be short too, since LMDB does not write pages that it frees in the same
 * transaction.
 */
static bool is_short(struct db *db, off_t size)
{
    MDB_envinfo info;
    MDB_stat pages;

    return mdb_env_info(db->env, &info) != 0 || mdb_env_stat(db->env, &pages) != 0 ||
           (info.me_last_pgno + 1) * pages.ms_psize > (size_t)size;
}

/* LMDB's locks break if one process opens an environment twice, so those that are open are shared.
 */
static GMutex open_lock;
static GList *open_dbs;

static struct db *open_again(const char *file)
{
    LOCKED(&open_lock);

    for (GList *each = open_dbs; each; each = each->next) {
        struct db *db = each->data;

        if (strcmp(db->file, file) == 0) {
            db->opens++;
            return db;
        }
    }
    return NULL;
}

static int open_new(const char *file, unsigned flags, struct db **ret)
{
    OWNED(db) db = NEW(db, g_strdup(file), flags & DB_LAZY ? MDB_NOSYNC : 0, .opens = 1);
    struct stat status = {0};

    g_mutex_init(&db->lock);

    /* LMDB would take a missing or emptied file for a new one. */
    if (!(flags & DB_CREATE) && TRY(SYS(stat(file, &status))) == 0 && status.st_size == 0)
        return UX_DAMAGED;
    TRY(open_environment(db));
    if (!(flags & DB_CREATE) && is_short(db, status.st_size))
        TRY(db_verify(db));

    LOCKED(&open_lock);
    open_dbs = g_list_prepend(open_dbs, db);
    *ret = g_steal_pointer(&db);
    return 0;
}

int db_open(const char *file, unsigned flags, struct db **ret)
{
    *ret = flags & DB_SHARED ? open_again(file) : NULL;
    return *ret ? 0 : open_new(file, flags, ret);
}

void db_close(struct db *db)
{
    LOCKED(&open_lock);

    if (!db || --db->opens > 0)
        return;
    open_dbs = g_list_remove(open_dbs, db);
    g_clear_pointer(&db->env, mdb_env_close);
    g_mutex_clear(&db->lock);
    g_free(db->file);
    g_free(db);
}

int db_sync(struct db *db)
{
    TRY(durable_gate());
    TRY(acquire_environment(db));
    const int status = mdb_env_sync(db->env, true);

    if (status == 0 && db->flags & MDB_NOSYNC) {
        db->flags &= ~MDB_NOSYNC;
        mdb_env_set_flags(db->env, MDB_NOSYNC, false);
    }
    return release_environment(db, status);
}

uint64_t db_size(struct db *db)
{
    struct stat status;
    return stat(db->file, &status) == 0 ? status.st_blocks * 512 : 0;
}

uint64_t db_version(struct db *db)
{
    MDB_envinfo info = {0};

    mdb_env_info(db->env, &info);
    return info.me_last_txnid;
}

static int begin_raw(struct db *db, unsigned flags, MDB_txn **ret)
{
    TRY(acquire_environment(db));
    const int status = mdb_txn_begin(db->env, NULL, flags, ret);

    if (status == 0)
        return 0;
    const int r = release_environment(db, status);
    return status == MDB_PANIC ? begin_raw(db, flags, ret) : r;
}

int db_begin(struct db *db, bool write, struct db_txn **ret)
{
    MDB_txn *raw;

    TRY(begin_raw(db, write ? 0 : MDB_RDONLY, &raw));
    OWNED(db_txn) txn = g_memdup2(&(struct db_txn){db, raw}, sizeof *txn);

    TRY(from_lmdb(mdb_dbi_open(txn->raw, NULL, 0, &txn->table)));
    *ret = g_steal_pointer(&txn);
    return 0;
}

static int read_total(struct db_txn *txn, uint64_t *ret)
{
    struct span value = {&(uint64_t){0}, sizeof *ret};
    int r = db_get(txn, total_key, &value);

    if (r != -ENOENT && TRY(r) == 0 && value.size != sizeof *ret)
        return UX_DAMAGED;
    memcpy(ret, value.data, sizeof *ret);
    return 0;
}

/* LMDB reports a short write as EIO. Report that, and an exceeded quota, as a full disk. */
static int explain_short_write(MDB_env *env, int r)
{
    struct statvfs space;
    int fd;

    if (r == -EDQUOT || (r == -EIO && mdb_env_get_fd(env, &fd) == 0 && fstatvfs(fd, &space) == 0 &&
                         space.f_bavail * space.f_frsize < NEARLY_FULL))
        return -ENOSPC;
    return r;
}

int db_commit(struct db_txn **txn)
{
    OWNED(db_txn) ending = g_steal_pointer(txn);
    uint64_t total;

    TRY(read_total(ending, &total));
    total += ending->change;
    TRY(db_put(ending, total_key, (struct span){&total, sizeof total}));
    TRY(durable_gate());
    MDB_env *env = mdb_txn_env(ending->raw);
    return explain_short_write(env, from_lmdb(mdb_txn_commit(g_steal_pointer(&ending->raw))));
}

void db_abort(struct db_txn *txn)
{
    mdb_txn_abort(txn->raw);
    release_environment(txn->db, 0);
    g_free(txn);
}

int db_get(struct db_txn *txn, struct span key, struct span *ret)
{
    MDB_val name = to_lmdb(key), stored;

    TRY(from_lmdb(mdb_get(txn->raw, txn->table, &name, &stored)));
    return unwrap(key, stored, ret);
}

int db_put(struct db_txn *txn, struct span key, struct span value)
{
    XXH128_hash_t sum = checksum(key, value);
    MDB_val name = to_lmdb(key), stored = {value.size + sizeof sum, NULL};
    int r = mdb_put(txn->raw, txn->table, &name, &stored, MDB_RESERVE | MDB_NOOVERWRITE);

    if (r == MDB_KEYEXIST) {
        txn->change -= stored_checksum(stored);
        stored = (MDB_val){value.size + sizeof sum, NULL};
        r = mdb_put(txn->raw, txn->table, &name, &stored, MDB_RESERVE);
    }
    TRY(from_lmdb(r));
    if (value.size > 0)
        memcpy(stored.mv_data, value.data, value.size);
    memcpy((char *)stored.mv_data + value.size, &sum, sizeof sum);
    txn->change += sum.low64;
    return 0;
}

int db_delete(struct db_txn *txn, struct span key)
{
    MDB_val name = to_lmdb(key), stored;
    int r = from_lmdb(mdb_get(txn->raw, txn->table, &name, &stored));

    if (r < 0)
        return r == -ENOENT ? 0 : r;
    txn->change -= stored_checksum(stored);
    return from_lmdb(mdb_del(txn->raw, txn->table, &name, NULL));
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MDB_cursor, mdb_cursor_close)

static int scan(struct db_txn *txn, MDB_cursor *cursor, struct span prefix,
                int (*visit)(void *context, struct span key, struct span value), void *context)
{
    MDB_val name = to_lmdb(prefix), stored;

    for (MDB_cursor_op move = prefix.size ? MDB_SET_RANGE : MDB_FIRST;; move = MDB_NEXT) {
        int r = from_lmdb(mdb_cursor_get(cursor, &name, &stored, move));
        if (r < 0)
            return r == -ENOENT ? 0 : r;
        if (name.mv_size < prefix.size || memcmp(name.mv_data, prefix.data, prefix.size) != 0)
            return 0;

        struct span key = {name.mv_data, name.mv_size}, value;
        TRY(unwrap(key, stored, &value));
        if (TRY(visit(context, key, value)) == DB_DELETE) {
            txn->change -= stored_checksum(stored);
            TRY(from_lmdb(mdb_cursor_del(cursor, 0)));
        }
    }
}

int db_scan(struct db_txn *txn, struct span prefix,
            int (*visit)(void *context, struct span key, struct span value), void *context)
{
    g_autoptr(MDB_cursor) cursor = NULL;

    TRY(from_lmdb(mdb_cursor_open(txn->raw, txn->table, &cursor)));
    return scan(txn, cursor, prefix, visit, context);
}

struct tally {
    struct db_txn *txn;
    uint64_t sum;
};

/* A row that a scan finds must also be found by a search, which reads other pages. */
static int add_up(void *context, struct span key, struct span value)
{
    struct tally *tally = context;
    MDB_val name = to_lmdb(key), stored;

    if (mdb_get(tally->txn->raw, tally->txn->table, &name, &stored) != 0)
        return UX_DAMAGED;
    if (key.size != total_key.size || memcmp(key.data, total_key.data, key.size) != 0)
        tally->sum += stored_checksum(stored);
    return DB_KEEP;
}

/*
 * Reads LMDB's list of free pages through CURSOR, as mdb_stat(1) does. Each key is the number of
 * the transaction that freed some pages, and its value is a count followed by that many page
 * numbers. Unless PAGES is NULL, the pages that were freed up to transaction LAST are added to it.
 */
static int read_free_list(MDB_cursor *cursor, size_t last, GArray *pages)
{
    MDB_val name, stored;
    size_t freer, count;
    int r;

    while ((r = from_lmdb(mdb_cursor_get(cursor, &name, &stored, MDB_NEXT))) == 0) {
        if (name.mv_size != sizeof freer || stored.mv_size < sizeof count)
            return UX_DAMAGED;
        memcpy(&freer, name.mv_data, sizeof freer);
        memcpy(&count, stored.mv_data, sizeof count);
        if (count >= stored.mv_size / sizeof count)
            return UX_DAMAGED;
        if (pages && freer <= last)
            g_array_append_vals(pages, (const char *)stored.mv_data + sizeof count, count);
    }
    return r == -ENOENT ? 0 : r;
}

/* A line of mdb_reader_list() ends with the transaction that its reader reads, or with a dash. */
static int note_reader(const char *line, void *oldest)
{
    const char *last = strrchr(line, ' ');

    if (last && g_ascii_isdigit(last[1]))
        *(size_t *)oldest = MIN(*(size_t *)oldest, g_ascii_strtoull(last + 1, NULL, 10));
    return 0;
}

static int compare_pages(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* The write transaction holds LMDB's writer lock, so that no free page is reused meanwhile. */
int db_trim(struct db *db)
{
    g_autoptr(GArray) pages = ux_array_of(size_t);
    OWNED(db_txn) writing = NULL;
    OWNED(db_txn) reading = NULL;
    g_autoptr(MDB_cursor) free_list = NULL;
    size_t oldest = SIZE_MAX;
    MDB_stat layout = {0};
    int fd;

    TRY(db_begin(db, true, &writing));
    TRY(db_begin(db, false, &reading));
    TRY(from_lmdb(mdb_reader_check(db->env, NULL) ?: mdb_env_stat(db->env, &layout)));
    TRY(from_lmdb(mdb_env_get_fd(db->env, &fd)));
    mdb_reader_list(db->env, note_reader, &oldest);
    TRY(from_lmdb(mdb_cursor_open(reading->raw, FREE_TABLE, &free_list)));
    TRY(read_free_list(free_list, oldest == SIZE_MAX ? 0 : oldest, pages));
    g_array_sort(pages, compare_pages);

    const size_t *page = (const size_t *)(void *)pages->data;
    for (size_t first = 0, end = 1; first < pages->len; first = end++) {
        while (end < pages->len && page[end] == page[end - 1] + 1)
            end++;
        /* If the filesystem cannot punch holes, the pages wait for LMDB to reuse them. */
        if (end - first >= TRIMMED_LEAST)
            fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                      (off_t)(page[first] * layout.ms_psize),
                      (off_t)((end - first) * layout.ms_psize));
    }
    return 0;
}

/* Runs in the child of db_verify(), so it must not allocate or take a lock. */
static int read_everything(struct db_txn *txn, MDB_cursor *rows, MDB_cursor *free_list)
{
    struct tally tally = {txn, 0};
    uint64_t total;

    TRY(read_total(txn, &total));
    TRY(scan(txn, rows, (struct span){"", 0}, add_up, &tally));
    TRY(read_free_list(free_list, 0, NULL));
    return tally.sum == total ? 0 : UX_DAMAGED;
}

/* Likewise. Each byte of KEYS is a key. */
static int read_some(struct db_txn *txn, const char *keys)
{
    for (; *keys; keys++) {
        const int r = db_get(txn, (struct span){keys, 1}, &(struct span){0});

        TRY(r == -ENOENT ? 0 : r);
    }
    return 0;
}

static void exit_on_assertion(MDB_env *env, const char *message)
{
    _exit(1);
}

/*
 * LMDB trusts its pages and crashes on bad ones, so a child process reads them, in our transaction.
 *
 * Another thread may hold any lock at the moment of the clone, including malloc's and stdio's, and
 * that lock stays held in the child. So the child must neither allocate nor lock. The transaction
 * and the cursors, which LMDB allocates, are made here. In a read-only transaction, mdb_get() and
 * mdb_cursor_get() only read the map, and XXH3 works on the stack. A failed assertion in LMDB would
 * print to stderr, so its handler exits first.
 */
int db_verify_keys(struct db *db, const char *keys)
{
    static const int faults[] = {SIGBUS, SIGSEGV, SIGABRT};
    OWNED(db_txn) txn = NULL;
    g_autoptr(MDB_cursor) rows = NULL, free_list = NULL;
    int status;

    TRY(db_begin(db, false, &txn));
    TRY(from_lmdb(mdb_cursor_open(txn->raw, txn->table, &rows)));
    TRY(from_lmdb(mdb_cursor_open(txn->raw, FREE_TABLE, &free_list)));
    /* A child that sends no signal at its exit can be waited for even if SIGCHLD is ignored. */
    pid_t child = (pid_t)TRY(SYS(syscall(SYS_clone, 0, NULL, NULL, NULL, NULL)));
    if (child == 0) {
        for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
            signal(faults[i], _exit);
        close(STDERR_FILENO);
        mdb_env_set_assert(db->env, exit_on_assertion);
        _exit((keys ? read_some(txn, keys) : read_everything(txn, rows, free_list)) < 0);
    }
    TRY(SYS(TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL))));
    return status == 0 ? 0 : UX_DAMAGED;
}

int db_verify(struct db *db)
{
    return db_verify_keys(db, NULL);
}
