#include "tree/foreign.h"

#include <fcntl.h>

#include "store/store.h"
#include "sys/attr.h"
#include "sys/xattrs.h"
#include "ux/error.h"
#include "ux/path.h"

/* The mode that was lent for a moment, to give back; or 0. Never that of a workspace's file. */
struct loan {
    int fd;
    mode_t mode;
};

static void loan_end(struct loan *loan)
{
    if (loan->mode)
        chmod(file_fd_path(loan->fd).text, loan->mode & ALLPERMS);
    fd_close(&loan->fd);
}

static struct loan loan_begin(const char *path)
{
    AUTO_FD root = SYS(open("/", O_PATH | O_CLOEXEC));
    struct loan loan = {root < 0 ? root : ux_path_open(root, path + 1, O_PATH)};
    struct attr attr;

    if (geteuid() != 0 && attr_read(loan.fd, "", &attr, NULL) == 0 && !(attr.mode & S_IRUSR) &&
        store_contains(path) &&
        chmod(file_fd_path(loan.fd).text, (attr.mode & ALLPERMS) | S_IRUSR) == 0)
        loan.mode = attr.mode;
    return loan;
}

int foreign_open(const char *path, int flags)
{
    AUTO(loan_end) struct loan loan = loan_begin(path);

    return flags & O_PATH ? SYS(fcntl(TRY(loan.fd), F_DUPFD_CLOEXEC, 0))
                          : ux_path_open(TRY(loan.fd), "", flags | O_NONBLOCK);
}

int foreign_xattrs(const char *path, GBytes **ret)
{
    AUTO(loan_end) struct loan loan = loan_begin(path);
    return xattrs_read(TRY(loan.fd), ret);
}
