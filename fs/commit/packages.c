/* Takes the locks of dpkg and apt, so that a commit to a system never overlaps with their work. */
#include <fcntl.h>

#include "commit/internal.h"

enum {
    PAUSE_MICROSECONDS = 50000,
    PAUSES = 300
};

/* In the order that apt takes them. */
static const char *const lock_files[] = {
    "/var/lib/dpkg/lock-frontend",
    "/var/lib/dpkg/lock",
    "/var/cache/apt/archives/lock",
    "/var/lib/apt/lists/lock",
};

/*
 * An OFD lock belongs to the descriptor. A POSIX lock would be lost as soon as the commit opened
 * and closed the same file for another reason.
 */
static int lock(int fd, const char *path, int *pauses)
{
    while (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0) {
        if (errno != EAGAIN && errno != EACCES)
            return ux_fail(ux_errno(), "cannot lock %s", path);
        if (*pauses == PAUSES)
            return ux_remedy(ux_refuse(-EBUSY, "a package manager holds %s", path),
                             "let it finish, then commit again");
        if ((*pauses)++ == 0)
            ux_notify("waiting for the package manager that holds %s", path);
        g_usleep(PAUSE_MICROSECONDS);
    }
    return 0;
}

int commit_lock_package_managers(const char *workspace, GArray **ret)
{
    g_autoptr(GArray) locks = ux_array_of(int);
    AUTO_FD top =
        TRY_AS(SYS(open(workspace, O_PATH | O_DIRECTORY | O_CLOEXEC)), "cannot open %s", workspace);
    int pauses = 0;

    g_array_set_clear_func(locks, (GDestroyNotify)fd_close);
    for (size_t i = 0; i < G_N_ELEMENTS(lock_files); i++) {
        /*
         * This is the host's lock file if the workspace contains that. Otherwise the workspace may
         * be the root of another system.
         */
        const char *below = ux_path_below(lock_files[i], workspace) ?: lock_files[i] + 1;
        g_autofree char *path = ux_path_join(workspace, below);
        int fd = ux_path_open(top, below, O_RDWR | O_NONBLOCK | O_NOCTTY);

        if (fd < 0)
            continue; /* the file is missing, or we may not change what it guards anyway */
        g_array_append_val(locks, fd);
        TRY(lock(fd, path, &pauses));
    }
    *ret = g_steal_pointer(&locks);
    return 0;
}
