#include "tree/foreign.h"

#include <fcntl.h>

#include "store/store.h"
#include "sys/attr.h"
#include "sys/xattrs.h"
#include "ux/error.h"
#include "ux/path.h"

/*
 * An O_PATH descriptor. If the file had to be made readable, `mode` is the one to put back, and
 * otherwise 0. The mode of a file in a workspace is never changed.
 */
struct read_access {
    int fd;
    mode_t mode;
};

static void read_access_end(struct read_access *grant)
{
    if (grant->mode)
        chmod(file_fd_path(grant->fd).text, grant->mode & ALLPERMS);
    fd_close(&grant->fd);
}

static struct read_access read_access_begin(const char *path)
{
    AUTO_FD root = SYS(open("/", O_PATH | O_CLOEXEC));
    struct read_access grant = {root < 0 ? root : ux_path_open(root, path + 1, O_PATH)};
    struct attr attr;

    if (geteuid() != 0 && attr_read(grant.fd, "", &attr, NULL) == 0 && !(attr.mode & S_IRUSR) &&
        store_contains(path) &&
        chmod(file_fd_path(grant.fd).text, (attr.mode & ALLPERMS) | S_IRUSR) == 0)
        grant.mode = attr.mode;
    return grant;
}

int foreign_open(const char *path, int flags)
{
    AUTO(read_access_end) struct read_access grant = read_access_begin(path);

    return flags & O_PATH ? SYS(fcntl(TRY(grant.fd), F_DUPFD_CLOEXEC, 0))
                          : ux_path_open(TRY(grant.fd), "", flags | O_NONBLOCK);
}

int foreign_xattrs(const char *path, GBytes **ret)
{
    AUTO(read_access_end) struct read_access grant = read_access_begin(path);
    return xattrs_read(TRY(grant.fd), ret);
}
