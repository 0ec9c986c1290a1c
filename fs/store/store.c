#include "store/store.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "store/db.h"
#include "sys/attr.h"
#include "sys/durable.h"
#include "sys/files.h"
#include "sys/locks.h"
#include "ux/path.h"

#define FORMAT_PREFIX "uxfs store "

enum {
    LOCK_TRIES = 100,
    LOCK_PAUSE_MICROSECONDS = 10000,
};

int store_fail(const struct store *store, int code, const char *what)
{
    if (code != UX_DAMAGED)
        return ux_fail(code, "cannot use %s in %s", what, store->path);
    return ux_remedy(ux_refuse(code, "%s in %s is damaged", what, store->path),
                     "restore the store from a backup, or move it aside to start afresh");
}

int store_lock(struct store *store)
{
    const int r = file_lock_patiently(store->lock, LOCK_EX);

    store->is_locked = r == 0;
    if (r == -EDEADLK)
        return locks_refuse_stopped(file_lock_stopped_holder(store->lock), "the workspace's lock");
    return r < 0 ? store_fail(store, r, "the lock") : 0;
}

void store_unlock(struct store *store)
{
    store->is_locked = false;
    flock(store->lock, LOCK_UN);
}

int store_try_lock_separately(const struct store *store, struct store *ret)
{
    AUTO_FD lock = TRY(ux_path_open(store->fd, "lock", O_RDWR));

    for (int tries = 1; flock(lock, LOCK_EX | LOCK_NB) < 0; tries++) {
        if (tries == LOCK_TRIES)
            return -EBUSY;
        g_usleep(LOCK_PAUSE_MICROSECONDS);
    }
    *ret = (struct store){store->format, store->workspace, store->path, store->fd, lock,
                          true,          store->catalog};
    return fd_take(&lock);
}

int store_write_format(const struct store *store, const char *workspace)
{
    g_autofree char *text = g_strdup_printf(FORMAT_PREFIX "%d\n%s", STORE_FORMAT, workspace);

    return durable_replace(store->fd, "format", text);
}

/* The format file is written last, so a store that has one is complete. */
static int set_up(struct store *store, const char *workspace, const char *catalog)
{
    static const char *const directories[] = {"stages", "revisions", "packs", "run"};

    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++)
        TRY(durable_ensure_directory(store->fd, directories[i]));
    TRY(db_open(catalog, DB_CREATE, &store->catalog));
    TRY(db_sync(store->catalog));
    return store_write_format(store, workspace);
}

static int read_format(struct store *store)
{
    AUTO_FD fd = ux_path_open(store->fd, "format", O_RDONLY);
    char text[PATH_MAX + 64] = "";
    char *end = text;
    int r = fd < 0 ? fd : (int)file_read(fd, text, sizeof text - 1, 0);

    if (r < 0)
        return store_fail(store, r, "the format file");
    uint64_t format = g_str_has_prefix(text, FORMAT_PREFIX)
                          ? g_ascii_strtoull(text + strlen(FORMAT_PREFIX), &end, 10)
                          : 0;
    if (format > STORE_FORMAT)
        return ux_remedy(ux_refuse(-EPROTONOSUPPORT, "the store %s has a newer format than %d",
                                   store->path, STORE_FORMAT),
                         "upgrade Uncaged");
    if (format == 0 || !g_str_has_prefix(end, "\n/"))
        return store_fail(store, UX_DAMAGED, "the format file");
    store->format = format;
    store->workspace = g_strdup(end + 1);
    return 0;
}

static int open_parts(struct store *store, const char *workspace)
{
    g_autofree char *catalog = ux_path_join(store->path, "catalog");
    struct attr attr;

    TRY_AS(attr_read(AT_FDCWD, store->path, &attr, NULL), "cannot open the store %s", store->path);
    if (attr.uid != geteuid())
        return ux_remedy(ux_refuse(-EPERM, "the store %s belongs to another user", store->path),
                         "run as that user, or set UXFS_STORE to a directory of your own");
    store->fd = TRY_AS(SYS(open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
                       "cannot open the store %s", store->path);
    store->lock = ux_path_open(store->fd, "lock", O_RDWR | O_CREAT);
    if (store->lock < 0)
        return store_fail(store, store->lock, "the lock");
    TRY(store_lock(store));
    if (workspace && SYS(faccessat(store->fd, "format", F_OK, 0)) == -ENOENT)
        TRY_AS(set_up(store, workspace, catalog), "cannot set up the store %s", store->path);
    TRY(read_format(store));
    int r = store->catalog ? 0 : db_open(catalog, 0, &store->catalog);
    return r < 0 ? store_fail(store, r, "the catalog") : 0;
}

int store_open(const char *path, const char *workspace, struct store **ret)
{
    OWNED(store) store = NEW(store, .path = g_strdup(path), .fd = -1, .lock = -1);

    TRY(open_parts(store, workspace));
    *ret = g_steal_pointer(&store);
    return 0;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    db_close(store->catalog);
    fd_close(&store->lock);
    fd_close(&store->fd);
    g_free(store->workspace);
    g_free(store->path);
    g_free(store);
}
