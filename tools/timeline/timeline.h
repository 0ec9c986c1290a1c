/* The Timeline Browser. */
#pragma once

#include "ux/workspace.h"

/* Returns when the user leaves. It starts out with VERIFY and UNITS, which may be NULL. */
int timeline_run(struct ux_workspace *workspace, const char *verify, const char *units);
