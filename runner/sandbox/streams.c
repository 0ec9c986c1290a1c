/* The job's standard streams. The job can reopen whatever they lead to, through /proc/self/fd. */
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "sandbox/internal.h"

int sandbox_check_streams(void)
{
    static const char *const names[] = {"input", "output", "error"};
    struct stat status;

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
            return ux_remedy(
                ux_refuse(-EISDIR,
                          "standard %s is a directory, which would lead the job out of its view",
                          names[fd]),
                "redirect it to a file, or to /dev/null");
    return 0;
}

/* Opens the same file at the same offset, through a read-only mount. */
static int reopen_read_only(int fd, const struct stat *original)
{
    g_autofree char *path = g_file_read_link(file_fd_path(fd).text, NULL);
    AUTO_FD mount = TRY(path ? sandbox_mount_bind(AT_FDCWD, path, MOUNT_SEALED) : -ENOENT);
    AUTO_FD copy = TRY(SYS(open(file_fd_path(mount).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC)));
    struct stat status;

    TRY(SYS(fstat(copy, &status)));
    if (status.st_dev != original->st_dev || status.st_ino != original->st_ino)
        return -ENOENT;
    TRY(SYS(fcntl(copy, F_SETFL, 0)));
    TRY(SYS(lseek(copy, lseek(fd, 0, SEEK_CUR), SEEK_SET)));
    return fd_take(&copy);
}

/* A file with no path, such as a here-document, is passed as it is. */
void streams_protect(struct streams *streams)
{
    struct stat status;

    *streams = (struct streams){.input = -1, .terminal = -1};
    if (fstat(STDIN_FILENO, &status) < 0 || !S_ISREG(status.st_mode) ||
        (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return;
    AUTO_FD copy = reopen_read_only(STDIN_FILENO, &status);

    if (copy < 0)
        return;
    streams->input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(copy, STDIN_FILENO);
}

void streams_finish(const struct streams *streams)
{
    if (streams->input >= 0)
        lseek(streams->input, lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET);
}

/* Root's job has other ids than root's pipes have, and so could not open /dev/stdout. */
void sandbox_share_pipes(void)
{
    struct statfs filesystem;

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstatfs(fd, &filesystem) == 0 && filesystem.f_type == PIPEFS_MAGIC)
            fchmod(fd, DEFFILEMODE);
}

int streams_open_terminal(const struct sandbox_plan *plan, struct streams *streams, int *master)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;

    *master = -1;
    if (!plan->on_terminal[0] && !plan->on_terminal[1] && !plan->on_terminal[2])
        return 0;
    *master = TRY(SYS(open("/dev/ptmx", flags)));
    TRY(SYS(unlockpt(*master)));
    streams->terminal = TRY(SYS(ioctl(*master, TIOCGPTPEER, flags)));
    TRY(SYS(ioctl(streams->terminal, TIOCSCTTY, 0)));
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (plan->on_terminal[fd])
            TRY(SYS(dup2(streams->terminal, fd)));
    return 0;
}

void streams_give_terminal(const struct streams *streams, pid_t group)
{
    if (streams->terminal >= 0 && tcgetpgrp(streams->terminal) == getpgrp())
        tcsetpgrp(streams->terminal, group);
}

void streams_take_terminal(const struct streams *streams)
{
    if (streams->terminal >= 0)
        tcsetpgrp(streams->terminal, getpgrp());
}
