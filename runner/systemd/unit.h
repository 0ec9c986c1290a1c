/* Starting and stopping the system's units, as root. Errors are described. */
#pragma once

#include "ux/host_action.h"

/* Whether systemd is this system's init. */
bool unit_has_manager(void);

/*
 * Whether a host action can have VERB. The verbs are systemctl's, except `stop-or-restart`, which
 * stops a unit whose file is gone. When a script asks for that, it restarts only a unit that is
 * running or has failed.
 */
bool unit_knows_verb(const char *verb);

/*
 * Carries out ACTION, and fails unless the unit then stays up. Even on failure, *REVERSE gets the
 * verb that would put the unit back as it was, or NULL if nothing was done to it.
 */
int unit_carry_out(const struct ux_host_action *action, const char **reverse);

/* False on any error. */
bool unit_is_running(const char *name);

/* The set of paths that the unit's processes have open. It is empty on any error. */
GHashTable *unit_list_open_files(const char *name);

/* Has systemd read all unit files again. */
int unit_reload_all(void);
