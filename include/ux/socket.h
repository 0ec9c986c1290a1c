/* Messages that carry descriptors, on a local socket. Errors are left for the
 * caller to describe. */
#pragma once

#include <stddef.h>
#include <sys/socket.h>

enum {
    UX_SOCKET_FDS = 8 /* at most, in one message */
};

int ux_socket_send(int socket, const void *data, size_t size, const int *fds, size_t count);

/* Any of FDS that did not come is -1. -ECONNRESET unless the message has SIZE bytes. */
int ux_socket_receive(int socket, void *data, size_t size, int *fds, size_t count);
