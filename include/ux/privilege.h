/*
 * Host actions, and uxd, the D-Bus service that authorizes them. docs/privilege.md has the
 * interface. Errors are described.
 */
#pragma once

#include "ux/error.h"
#include "ux/host_action.h"

#define UXD_NAME "org.uncaged.uxd1"
#define UXD_PATH "/org/uncaged/uxd1"

/* Whether CODE means that an action was not authorized, and not that it was tried and failed. */
static inline bool ux_is_refusal(int code)
{
    return code == UX_NOT_ALLOWED || code == UX_NEEDS_PASSWORD || code == UX_UNREACHABLE;
}

/* The name of the D-Bus error for CODE. A code that has none of its own gets the general one. */
const char *ux_privilege_error_name(int code);

/* The code for the D-Bus error NAME, or 0 if NAME is NULL or is not one that uxd sends. */
int ux_privilege_error_code(const char *name);

/* Fails unless NAME is a package's name, which apt cannot mistake for an option or a file. */
int ux_package_check_name(const char *name);

/* Fails unless NAME is the full name of a service, socket, timer or path unit. */
int ux_unit_check_name(const char *name);

/* Checks a unit's NAME as the user gave it, adding .service if it has no suffix. For g_free(). */
int ux_unit_parse_name(const char *name, char **ret);

/*
 * For root. Checks the unit with systemd, and refuses an alias, which would evade a rule on NAME.
 */
int ux_unit_check(const char *name);

/* For root. Restarts UNIT, and waits until it is seen to be up. */
int ux_unit_restart(const char *unit);

/* From inside a job, asks uxrun to carry out VERB on TARGET. *RET is the reply, for g_free(). */
int ux_request(const char *verb, const char *target, char **ret);

/* Checks that the system bus, uxd and polkit all answer, for `uxfs doctor`. */
int ux_check_privilege(void);
