/*
 * The way to uxd. A password that was given holds for as long as the connection does, and what is
 * in progress is cancelled when that ends. One thread uses a broker at a time. Errors are
 * described, with the codes of ux/privilege.h.
 */
#pragma once

#include <systemd/sd-bus.h>

#include "ux/audit.h"
#include "ux/privilege.h"

/* Starts out zeroed, and connects when it is first used. */
struct broker {
    sd_bus *bus;
    int fd;
};

int broker_connect(struct broker *broker);
void broker_close(struct broker *broker);

/* Makes a call in another thread fail. Only once it is connected. */
void broker_interrupt(const struct broker *broker);

/* Asks polkit, which asks no one. Root needs neither it nor uxd for a unit. */
bool broker_is_needed(const struct ux_host_action *action);
int broker_authorize(struct broker *broker, const struct ux_host_action *action, const char *agent);

/* Has polkit ask the user, through their session or else, if ON_TERMINAL, on that. 0 is the usual
 * wait. */
int broker_authenticate(struct broker *broker, const struct ux_host_action *action,
                        const char *agent, bool on_terminal, uint64_t microseconds);

/* *REVISION is that of `/`, or 0 if there was nothing to do. */
int broker_install(struct broker *broker, const struct ux_host_action *action, const char *agent,
                   uint64_t *revision);
int broker_undo_install(struct broker *broker, const char *ticket, uint64_t *revision);

/* As unit_carry_out(). */
int broker_restart(struct broker *broker, const struct ux_host_action *action, const char *agent,
                   const char **reverse);

/* prompt.c: polkit's prompt on this process's terminal. It returns 0 if there can be none. */
pid_t prompt_start(void);
void prompt_stop(pid_t prompt);

/* record.c: writes that ERRAND has come to STEP. If CODE is an error, ux_error() says why. */
int hostaction_record(struct ux_audit_writer *audit, const struct ux_host_action *action,
                      const char *step, int code, uint64_t revision);

/* The same for how it went: STEP, or else `refused` or `failed`. Returns CODE. */
int hostaction_conclude(struct ux_audit_writer *audit, const struct ux_host_action *action,
                        const char *step, int code, uint64_t revision);

/* scripts.c: the errands that a command line of systemctl's asks for. */
GPtrArray *scripts_parse(const char *line);
