/* The claim on a transaction's name, and its control socket. */
#include <fcntl.h>
#include <sys/file.h>

#include "store/record.h"
#include "ux/error.h"
#include "ux/path.h"

int record_claim(struct store *store, const char *name, bool alone)
{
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
    return g_strdup_printf("%s/run/%s.sock", fd_path(store->fd).text, name);
}

void record_drop_claim(struct store *store, const char *name)
{
    g_autofree char *lock = g_strdup_printf("run/%s.lock", name);
    g_autofree char *socket = record_socket_path(store, name);

    unlink(socket);
    unlinkat(store->fd, lock, 0);
}
