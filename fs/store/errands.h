/* Errands, as the catalog's records hold them. */
#pragma once

#include "ux/errand.h"

GVariant *errands_encode(GPtrArray *errands); /* which may be NULL */
GPtrArray *errands_decode(GVariant *record);  /* from its field `errands` */
