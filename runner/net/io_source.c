/* A descriptor in the relay's event loop. */
#include "net/internal.h"

/* With no EVENTS the source is disabled, since epoll would otherwise go on reporting a hang-up. */
int io_source_set(struct net *net, struct io_source *io, uint32_t events,
                  sd_event_io_handler_t handler, void *context)
{
    uint32_t before = io->events;

    io->events = events;
    if (!io->source && events)
        return systemd_api.event_add_io(net->loop, &io->source, io->fd, events, handler, context);
    if (events && events != before)
        TRY(systemd_api.event_source_set_io_events(io->source, events));
    if (!io->source || !events == !before)
        return 0;
    return systemd_api.event_source_set_enabled(io->source, events ? SD_EVENT_ON : SD_EVENT_OFF);
}

void io_source_close(struct io_source *io)
{
    g_clear_pointer(&io->source, systemd_api.event_source_disable_unref);
    fd_close(&io->fd);
    *io = IO_SOURCE_NONE;
}
