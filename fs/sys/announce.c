#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "ux/announce.h"
#include "ux/error.h"
#include "ux/path.h"

/* Setting the mtime alone raises IN_MODIFY, and closing the file IN_CLOSE_WRITE. */
static void call(int directory, const char *name, int order)
{
    if (order == UX_ANNOUNCE_WRITE || order == UX_ANNOUNCE_TOUCH)
        utimensat(directory, name,
                  (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_nsec = UTIME_NOW}},
                  AT_SYMLINK_NOFOLLOW);
    if (order == UX_ANNOUNCE_WRITE)
        close(ux_path_open(directory, name, O_WRONLY | O_NONBLOCK));
    else if (order == UX_ANNOUNCE_UNLINK || order == UX_ANNOUNCE_RMDIR)
        unlinkat(directory, name, order == UX_ANNOUNCE_RMDIR ? AT_REMOVEDIR : 0);
    else if (order == UX_ANNOUNCE_MKDIR)
        mkdirat(directory, name, 0700);
    else if (order == UX_ANNOUNCE_SYMLINK)
        (void)!symlinkat(".", directory, name);
    else if (order > UX_ANNOUNCE_MKNOD && order <= UX_ANNOUNCE_MKNOD + DT_SOCK)
        mknodat(directory, name, DTTOIF(order - UX_ANNOUNCE_MKNOD) | 0600, 0);
}

static int ask(int directory, const char *secret, int index)
{
    g_autofree char *question = g_strdup_printf("%s-%d", secret, index);

    return -SYS(faccessat(directory, question, F_OK, AT_SYMLINK_NOFOLLOW | AT_EACCESS));
}

static void announce(int root, const char *secret, int index, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    AUTO_FD directory = ux_path_open(root, above, O_PATH | O_DIRECTORY);

    if (directory >= 0)
        call(directory, ux_path_name(path), ask(directory, secret, index));
}

bool ux_announce_serve(int socket, const char *root)
{
    g_autofree char *packet = g_malloc0(UX_ANNOUNCE_PACKET_MAX + 1);
    const ssize_t size = TEMP_FAILURE_RETRY(recv(socket, packet, UX_ANNOUNCE_PACKET_MAX, 0));
    int index = 0;

    if (size <= 0)
        return false;

    AUTO_FD top = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (const char *path = strchr(packet, '\0') + 1; path < packet + size;
         path += strlen(path) + 1)
        announce(top, packet, index++, path);

    /* Requests are answered in order, so the second call waits for the writes of the first. */
    if (index == 0) {
        syncfs(top);
        fstatfs(top, &(struct statfs){0});
    } else {
        ask(top, packet, -1); /* this process's next call is a real one */
    }
    fd_close(&top);
    return send(socket, "", 1, MSG_NOSIGNAL) == 1;
}
