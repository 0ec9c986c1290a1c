/*
 * The claim on a transaction's name, its control socket, and tests for whether a store is in use.
 */
#include <fcntl.h>
#include <sys/file.h>

#include "store/record.h"
#include "sys/files.h"
#include "sys/locks.h"
#include "ux/error.h"
#include "ux/path.h"

int record_claim(struct store *store, const char *name, bool alone)
{
    g_assert(store->is_locked && "store lock held");
    g_autofree char *path = g_strdup_printf("run/%s.lock", name);
    AUTO_FD fd = ux_path_open(store->fd, path, O_RDWR | O_CREAT);
    int r = fd < 0 ? fd : SYS(flock(fd, (alone ? LOCK_EX : LOCK_SH) | LOCK_NB));

    if (r == -EWOULDBLOCK)
        return -EBUSY;
    return r < 0 ? store_fail(store, r, path) : fd_take(&fd);
}

bool record_is_claimed(struct store *store, const char *name)
{
    AUTO_FD claim = record_claim(store, name, true);
    return claim < 0;
}

char *record_socket_path(const struct store *store, const char *name)
{
    return g_strdup_printf("%s/run/%s.sock", file_fd_path(store->fd).text, name);
}

void record_drop_claim(struct store *store, const char *name)
{
    g_autofree char *lock = g_strdup_printf("run/%s.lock", name);
    g_autofree char *socket = record_socket_path(store, name);

    g_assert(store->is_locked && "store lock held");
    unlink(socket);
    unlinkat(store->fd, lock, 0);
}

static bool is_locked(int directory, const char *name)
{
    AUTO_FD fd = ux_path_open(directory, name, O_RDONLY);
    return fd >= 0 && SYS(flock(fd, LOCK_EX | LOCK_NB)) == -EWOULDBLOCK;
}

bool store_is_locked(const char *path)
{
    AUTO_FD store = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return is_locked(store, "lock");
}

/* The users of a stage share its lock. An exclusive lock means only that it is being swept. */
static bool is_shared(int directory, const char *name)
{
    AUTO_FD fd = is_locked(directory, name) ? ux_path_open(directory, name, O_RDONLY) : -1;
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) == 0;
}

static bool has_any(const char *store, const char *folder, bool (*test)(int, const char *))
{
    g_autofree char *path = ux_path_join(store, folder);
    g_autoptr(GPtrArray) names = NULL;
    AUTO_FD directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (directory < 0 || file_list(directory, &names) < 0)
        return false;
    EACH (const struct listed, listed, names)
        if (test(directory, listed->name))
            return true;
    return false;
}

static bool is_claim(int directory, const char *name)
{
    return g_str_has_suffix(name, ".lock") && is_locked(directory, name);
}

/* Waits for a lock that is not a transaction's claim. Returns whether it had to wait. */
static bool await_lock(int directory, const char *name)
{
    AUTO_FD fd = !g_str_has_suffix(name, ".lock") && is_locked(directory, name)
                     ? ux_path_open(directory, name, O_RDONLY)
                     : -1;
    return fd >= 0 && file_lock_patiently(fd, LOCK_EX) == 0;
}

void store_await_background(const char *path)
{
    while (has_any(path, "run", await_lock))
        ;
}

bool store_is_served(const char *path)
{
    return has_any(path, "run", is_claim) || has_any(path, "stages", is_shared);
}
