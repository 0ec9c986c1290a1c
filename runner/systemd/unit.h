/* Starting and stopping the system's units, as root. Errors are described. */
#pragma once

#include "ux/host_action.h"

/* Whether systemd is this system's init. */
bool unit_has_manager(void);

/*
 * Whether an errand can have VERB. All are systemctl's but `stop-or-restart`, which stops a unit
 * whose file is gone. If that is scripted, it restarts only a unit that is running or has failed.
 */
bool unit_knows_verb(const char *verb);

/*
 * Returns once the unit is seen to be up, or is not. *REVERSE gets the verb that would put it back
 * as it was, even on failure; or NULL if nothing was done to it.
 */
int unit_carry_out(const struct ux_host_action *action, const char **reverse);

/* On any error, these give false and an empty set. The second has the paths that its processes have
 * open. */
bool unit_is_running(const char *name);
GHashTable *unit_list_open_files(const char *name);

/* Has systemd read all unit files again. */
int unit_reload_all(void);
