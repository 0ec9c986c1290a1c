/* libsystemd, which a job that has no traffic and no limits never needs. */
#pragma once

#include <systemd/sd-bus.h>
#include <systemd/sd-event.h>

#define SYSTEMD_FUNCTIONS(EACH_ONE)                                                                \
    EACH_ONE(event_new)                                                                            \
    EACH_ONE(event_unref)                                                                          \
    EACH_ONE(event_run)                                                                            \
    EACH_ONE(event_add_io)                                                                         \
    EACH_ONE(event_add_time_relative)                                                              \
    EACH_ONE(event_source_set_enabled)                                                             \
    EACH_ONE(event_source_set_io_events)                                                           \
    EACH_ONE(event_source_disable_unref)                                                           \
    EACH_ONE(bus_open_system)                                                                      \
    EACH_ONE(bus_open_user)                                                                        \
    EACH_ONE(bus_flush_close_unref)                                                                \
    EACH_ONE(bus_new)                                                                              \
    EACH_ONE(bus_set_address)                                                                      \
    EACH_ONE(bus_start)                                                                            \
    EACH_ONE(bus_call_method)                                                                      \
    EACH_ONE(bus_error_free)

#define SYSTEMD_MEMBER(name) __typeof__(sd_##name) *(name);

/* Good once systemd_load() has succeeded. */
extern struct systemd {
    SYSTEMD_FUNCTIONS(SYSTEMD_MEMBER)
} sd;

/* Describes its errors. */
int systemd_load(void);
