/*
 * Host actions, and the D-Bus service that allows them. docs/privilege.md has the interface. Errors
 * are described.
 */
#pragma once

#include "ux/error.h"
#include "ux/host_action.h"

#define UXD_NAME "org.uncaged.uxd1"
#define UXD_PATH "/org/uncaged/uxd1"

static inline bool ux_is_refusal(int code)
{
    return code == UX_NOT_ALLOWED || code == UX_NEEDS_PASSWORD || code == UX_UNREACHABLE;
}

/* The D-Bus error for one of those codes, and back. */
const char *ux_privilege_error_name(int code);
int ux_privilege_error_code(const char *name);

/* Whether NAME can only be taken for a package, or for a unit, by whatever is given it. */
int ux_package_check_name(const char *name);
int ux_unit_check_name(const char *name);

/* NAME as the user gave it, with .service if it has no suffix. For g_free(). */
int ux_unit_parse_name(const char *name, char **ret);

/* These two are for root. The first refuses an alias, which would get round a rule on the name. */
int ux_unit_check(const char *name);
int ux_unit_restart(const char *unit);

/* From inside a job: has its supervisor carry out VERB. Gives what it says, for g_free(). */
int ux_request(const char *verb, const char *target, char **ret);

/* What doctor asks. */
int ux_check_privilege(void);
