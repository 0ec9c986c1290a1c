/* The sockets on which the relay listens: in the job, and on the host for a published port. */

#include "net/internal.h"

int ports_open(struct net *net, int fd, const char *address, unsigned port,
               void (*ready)(struct listener *), unsigned job_port)
{
    union endpoint endpoint = address_endpoint_of(address_of(address), port);
    AUTO_FD owned = TRY(fd);

    if (ready == route_to_job)
        TRY(SYS(setsockopt(owned, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int))));
    TRY(SYS(bind(owned, &endpoint.any, sizeof endpoint)));
    if (ready != nameserver_on_datagram)
        TRY(SYS(listen(owned, SOMAXCONN)));
    relay_listen(net, fd_take(&owned), ready, job_port);
    return 0;
}

int ports_publish(struct net *net, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 2);
    const int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
    const unsigned before = net->listeners->len;
    guint64 outer, inner;

    if (!*parts ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[0]), 10, 1, UINT16_MAX, &outer, NULL) ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[1] ?: parts[0]), 10, 1, UINT16_MAX, &inner,
                                    NULL))
        return ux_remedy(
            ux_refuse(-EINVAL, "cannot publish '%.80s': a port is a number from 1 to 65535", text),
            net->thread ? "write PORT, or HOST-PORT:JOB-PORT"
                        : "write --publish PORT, or --publish HOST-PORT:JOB-PORT");

    int r = ports_open(net, SYS(socket(AF_INET, type, 0)), "127.0.0.1", outer, route_to_job, inner);
    if (r == 0)
        r = ports_open(net, SYS(socket(AF_INET6, type, 0)), "::1", outer, route_to_job, inner);
    if (r == 0 || ((r == -EAFNOSUPPORT || r == -EADDRNOTAVAIL) && net->listeners->len > before))
        return 0;
    g_ptr_array_set_size(net->listeners, (int)before);
    return ux_remedy(ux_fail(r, "cannot publish port %u", (unsigned)outer),
                     "take another of the host's ports, as in %s8080:%u",
                     net->thread ? "" : "--publish ", (unsigned)inner);
}
