/* Errands, as the catalog's records hold them. */
#pragma once

#include "ux/host_action.h"

GVariant *host_actions_encode(GPtrArray *host_actions); /* which may be NULL */
GPtrArray *host_actions_decode(GVariant *record);       /* from its field `errands` */
