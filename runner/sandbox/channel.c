/* Messages between the supervisor, init and the command. */
#include "sandbox/internal.h"
#include "ux/job.h"

int channel_open(int pair[2])
{
    return SYS(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair));
}

int channel_send(int channel, enum message_kind kind, int value)
{
    struct message message = {.kind = kind, .value = value};
    return ux_socket_send(channel, &message, sizeof message, NULL, 0);
}

int channel_send_news(int channel, const struct sandbox_news *news)
{
    struct message message = {.kind = MESSAGE_NEWS, .news = *news};
    return ux_socket_send(channel, &message, sizeof message, NULL, 0);
}

int channel_send_fds(int channel, int *fds, size_t count)
{
    struct message message = {.kind = MESSAGE_DESCRIPTORS};
    int present[UX_SOCKET_FDS] = {0};
    size_t sent = 0;

    for (size_t i = 0; i < count; i++) {
        if (fds[i] < 0)
            continue;
        message.value |= 1 << i;
        present[sent++] = fds[i];
    }
    int r = ux_socket_send(channel, &message, sizeof message, present, sent);

    for (size_t i = 0; i < count; i++)
        fd_close(&fds[i]);
    return TRY_AS(r, "the supervisor is gone");
}

int channel_receive(int channel, struct message *message)
{
    return ux_socket_receive(channel, message, sizeof *message, NULL, 0);
}

void channel_fail(int channel, enum message_kind kind)
{
    struct message message = {.kind = kind, .error = *ux_error()};

    ux_socket_send(channel, &message, sizeof message, NULL, 0);
    _exit(UX_STATUS_FAILED);
}
