/* Lists of host actions, as they are stored in the catalog's records. */
#pragma once

#include "ux/host_action.h"

/* Returns a floating value. HOST_ACTIONS may be NULL. */
GVariant *host_actions_encode(GPtrArray *host_actions);

/* Reads the list from RECORD, where its stored key is `errands`. */
GPtrArray *host_actions_decode(GVariant *record);
