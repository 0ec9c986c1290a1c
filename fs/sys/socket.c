#include "ux/socket.h"

#include <string.h>
#include <unistd.h>

#include "ux/error.h"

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

int ux_socket_receive(int socket, void *data, size_t size, int *fds, size_t count)
{
    union rights rights = {.space = {0}};
    struct msghdr envelope = {.msg_iov = &(struct iovec){data, size},
                              .msg_iovlen = 1,
                              .msg_control = &rights,
                              .msg_controllen = count ? CMSG_LEN(count * sizeof *fds) : 0};
    ssize_t got = SYS(TEMP_FAILURE_RETRY(recvmsg(socket, &envelope, MSG_CMSG_CLOEXEC)));

    /* This error only says that the other end left a message unread. Its own is still there. */
    if (got == -ECONNRESET)
        got = SYS(recvmsg(socket, &envelope, MSG_CMSG_CLOEXEC));
    if ((size_t)TRY(got) != size)
        return -ECONNRESET;
    for (size_t i = 0; i < count; i++)
        fds[i] = -1;
    if (count > 0 && CMSG_FIRSTHDR(&envelope))
        memcpy(fds, rights.space + CMSG_LEN(0), rights.header.cmsg_len - CMSG_LEN(0));
    return 0;
}
