#include "ux/socket.h"

#include <string.h>
#include <sys/un.h>

#include "ux/error.h"
#include "ux/scope.h"

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(UX_SOCKET_FDS * sizeof(int))];
};

int ux_socket_send(int socket, const void *data, size_t size, const int *fds, size_t count)
{
    struct msghdr envelope = {.msg_iov = &(struct iovec){(void *)data, size}, .msg_iovlen = 1};
    union rights rights = {.space = {0}};

    if (count > 0) {
        rights.header.cmsg_len = CMSG_LEN(count * sizeof *fds);
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(rights.space + CMSG_LEN(0), fds, count * sizeof *fds);
        envelope.msg_control = &rights;
        envelope.msg_controllen = CMSG_SPACE(count * sizeof *fds);
    }
    TRY(SYS(TEMP_FAILURE_RETRY(sendmsg(socket, &envelope, MSG_NOSIGNAL))));
    return 0;
}

ssize_t ux_socket_receive_any(int socket, void *data, size_t size, int *fds, size_t count)
{
    union rights rights = {.space = {0}};
    struct msghdr envelope = {.msg_iov = &(struct iovec){data, size},
                              .msg_iovlen = 1,
                              .msg_control = &rights,
                              .msg_controllen = count ? CMSG_LEN(count * sizeof *fds) : 0};
    ssize_t got = SYS(TEMP_FAILURE_RETRY(recvmsg(socket, &envelope, MSG_CMSG_CLOEXEC | MSG_TRUNC)));

    /*
     * This error only says that the peer left a packet of ours unread. What the peer sent is still
     * queued.
     */
    if (got == -ECONNRESET)
        got = SYS(recvmsg(socket, &envelope, MSG_CMSG_CLOEXEC | MSG_TRUNC));
    TRY(got);
    for (size_t i = 0; i < count; i++)
        fds[i] = -1;
    if (count > 0 && CMSG_FIRSTHDR(&envelope))
        memcpy(fds, rights.space + CMSG_LEN(0), rights.header.cmsg_len - CMSG_LEN(0));
    return got;
}

int ux_socket_receive(int socket, void *data, size_t size, int *fds, size_t count)
{
    const ssize_t got = TRY(ux_socket_receive_any(socket, data, size, fds, count));
    return (size_t)got == size ? 0 : -ECONNRESET;
}

static struct sockaddr_un address_of(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    return address;
}

int ux_socket_listen(const char *path, int type)
{
    const struct sockaddr_un address = address_of(path);
    AUTO_FD fd = TRY(SYS(socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)));

    unlink(address.sun_path);
    TRY(SYS(bind(fd, (const struct sockaddr *)&address, sizeof address)));
    TRY(SYS(listen(fd, SOMAXCONN)));
    return fd_take(&fd);
}

int ux_socket_connect(const char *path)
{
    const struct sockaddr_un address = address_of(path);
    AUTO_FD fd = TRY(SYS(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)));

    TRY(SYS(connect(fd, (const struct sockaddr *)&address, sizeof address)));
    return fd_take(&fd);
}
