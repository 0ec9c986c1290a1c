/* libsystemd's functions for the relay and for D-Bus, looked up on first use. */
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
    EACH_ONE(bus_call)                                                                             \
    EACH_ONE(bus_get_fd)                                                                           \
    EACH_ONE(bus_process)                                                                          \
    EACH_ONE(bus_wait)                                                                             \
    EACH_ONE(bus_match_signal)                                                                     \
    EACH_ONE(bus_get_property_string)                                                              \
    EACH_ONE(bus_get_property_trivial)                                                             \
    EACH_ONE(bus_message_new_method_call)                                                          \
    EACH_ONE(bus_message_appendv)                                                                  \
    EACH_ONE(bus_message_enter_container)                                                          \
    EACH_ONE(bus_message_read)                                                                     \
    EACH_ONE(bus_message_unref)                                                                    \
    EACH_ONE(bus_message_set_allow_interactive_authorization)                                      \
    EACH_ONE(bus_error_free)

#define SYSTEMD_MEMBER(name) __typeof__(sd_##name) *(name);

/* These may be called once systemd_load() has succeeded. */
extern struct systemd {
    SYSTEMD_FUNCTIONS(SYSTEMD_MEMBER)
} systemd_api;

/* Describes its errors. */
int systemd_load(void);

#define SYSTEMD_NAME "org.freedesktop.systemd1"
#define SYSTEMD_MANAGER SYSTEMD_NAME, "/org/freedesktop/systemd1", SYSTEMD_NAME ".Manager"

/* Connects to the system's manager for root, or else to the user's. The error is not described. */
int systemd_connect(sd_bus **ret);

/* For AUTO(). */
void systemd_close(sd_bus **bus);
void systemd_drop_message(sd_bus_message **message);
void systemd_drop_error(sd_bus_error *error);
