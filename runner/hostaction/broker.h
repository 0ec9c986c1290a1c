/*
 * The D-Bus connection to uxd. An authentication lasts as long as the connection does, and closing
 * the connection cancels the action in progress. One thread uses a broker at a time. Errors are
 * described, and have the codes of ux/privilege.h.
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

/* Makes a call that another thread is waiting on fail. The broker must be connected. */
void broker_interrupt(const struct broker *broker);

/* Whether ACTION must go through uxd. Root acts on a unit directly, without uxd or polkit. */
bool broker_is_needed(const struct ux_host_action *action);

/*
 * Asks polkit whether ACTION is allowed, with no prompt. Returns UX_NEEDS_PASSWORD if the user
 * would have to authenticate.
 */
int broker_authorize(struct broker *broker, const struct ux_host_action *action, const char *agent);

/*
 * Has polkit ask the user for a password, through the session's agent or else, if ON_TERMINAL, on
 * this terminal. MICROSECONDS limits the wait, and 0 gives the default limit.
 */
int broker_authenticate(struct broker *broker, const struct ux_host_action *action,
                        const char *agent, bool on_terminal, uint64_t microseconds);

/* Installs a package. *REVISION is the new revision of `/`, or 0 if there was nothing to do. */
int broker_install(struct broker *broker, const struct ux_host_action *action, const char *agent,
                   uint64_t *revision);

/* Undoes the install that has TICKET. *REVISION is as for broker_install(). */
int broker_undo_install(struct broker *broker, const char *ticket, uint64_t *revision);

/* As unit_carry_out(), but through uxd for an ordinary user. */
int broker_restart(struct broker *broker, const struct ux_host_action *action, const char *agent,
                   const char **reverse);

/*
 * prompt.c: starts polkit's password prompt on this terminal. Returns its pid, or 0 if it cannot.
 */
pid_t prompt_start(void);
void prompt_stop(pid_t prompt);

/*
 * record.c: writes to the audit log that ACTION has reached STEP. If CODE is an error, the reason
 * is taken from ux_error().
 */
int hostaction_record(struct ux_audit *audit, const struct ux_host_action *action, const char *step,
                      int code, uint64_t revision);

/*
 * record.c: records how ACTION ended: as STEP, or as `refused` or `failed` if CODE is an error.
 * Returns CODE, and leaves ux_error() unchanged.
 */
int hostaction_conclude(struct ux_audit *audit, const struct ux_host_action *action,
                        const char *step, int code, uint64_t revision);

/* systemctl.c: a new list of the host actions that a systemctl command LINE asks for. */
GPtrArray *hostaction_parse_systemctl(const char *line);
