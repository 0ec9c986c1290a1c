/*
 * Packets that carry descriptors, on a local SOCK_SEQPACKET socket. Errors are left for the caller
 * to describe.
 */
#pragma once

#include <stddef.h>
#include <sys/socket.h>

enum {
    UX_SOCKET_FDS = 8 /* at most, in one packet */
};

/* Returns a non-blocking socket of TYPE that listens at PATH. It replaces whatever was there. */
int ux_socket_listen(const char *path, int type);

/* Returns a blocking connection to PATH. -EPROTOTYPE if a stream socket listens there. */
int ux_socket_connect(const char *path);

/* Sends one packet, and copies of COUNT descriptors. Never raises SIGPIPE. */
int ux_socket_send(int socket, const void *data, size_t size, const int *fds, size_t count);

/*
 * Receives one packet, and returns its length: more than SIZE if it was cut short, and 0 if the
 * peer has gone. FDS gets up to COUNT descriptors, followed by -1 for each that did not come.
 */
ssize_t ux_socket_receive_any(int socket, void *data, size_t size, int *fds, size_t count);

/* Receives a packet of exactly SIZE bytes. Any other length is -ECONNRESET. */
int ux_socket_receive(int socket, void *data, size_t size, int *fds, size_t count);
