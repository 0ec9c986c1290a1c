#include "sandbox/internal.h"
#include "ux/socket.h"

int channel_send(int channel, const struct message *message, int fd)
{
    return ux_socket_send(channel, message, sizeof *message, &fd, fd >= 0);
}

int channel_receive(int channel, struct message *message, int *fd)
{
    return ux_socket_receive(channel, message, sizeof *message, fd, fd != NULL);
}
