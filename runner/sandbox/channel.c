#include <string.h>
#include <sys/socket.h>

#include "sandbox/internal.h"

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

int channel_send(int channel, const struct message *message, int fd)
{
    struct iovec body = {(void *)message, sizeof *message};
    struct msghdr envelope = {.msg_iov = &body, .msg_iovlen = 1};
    union rights rights = {.space = {0}};

    if (fd >= 0) {
        rights.header.cmsg_len = CMSG_LEN(sizeof fd);
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(rights.space + CMSG_LEN(0), &fd, sizeof fd);
        envelope.msg_control = &rights;
        envelope.msg_controllen = sizeof rights;
    }
    TRY(SYS(TEMP_FAILURE_RETRY(sendmsg(channel, &envelope, MSG_NOSIGNAL))));
    return 0;
}

int channel_receive(int channel, struct message *message, int *fd)
{
    struct iovec body = {message, sizeof *message};
    union rights rights = {.space = {0}};
    struct msghdr envelope = {.msg_iov = &body,
                              .msg_iovlen = 1,
                              .msg_control = &rights,
                              .msg_controllen = fd ? sizeof rights : 0};
    ssize_t got = SYS(TEMP_FAILURE_RETRY(recvmsg(channel, &envelope, MSG_CMSG_CLOEXEC)));

    /* This error only says that the other end left a message unread. What it sent is still there.
     */
    if (got == -ECONNRESET)
        got = SYS(recvmsg(channel, &envelope, MSG_CMSG_CLOEXEC));
    if (TRY(got) != sizeof *message)
        return -ECONNRESET;
    if (fd)
        *fd = -1;
    if (fd && CMSG_FIRSTHDR(&envelope))
        memcpy(fd, rights.space + CMSG_LEN(0), sizeof *fd);
    return 0;
}
