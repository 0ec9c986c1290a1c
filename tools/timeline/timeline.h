/* The Timeline Browser. */
#pragma once

#include "ux/workspace.h"

/* Returns when the user leaves. VERIFY, which may be NULL, is the command that it first offers. */
int timeline_run(struct ux_workspace *workspace, const char *verify);
