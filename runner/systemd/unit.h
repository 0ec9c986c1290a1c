/* Starting and stopping the system's units, as root. Errors are described. */
#pragma once

#include "ux/errand.h"

/* Whether VERB is one of systemctl's that an errand can have.
 * `retire` stops a unit that is gone. */
bool unit_knows_verb(const char *verb);

/*
 * Returns once the unit is seen to be up, or is not. *REVERSE gets the verb that would put it back
 * as it was, even on failure; or NULL if nothing was done to it.
 */
int unit_carry_out(const struct ux_errand *errand, const char **reverse);

/* Has systemd read all unit files again. */
int unit_reload_all(void);
