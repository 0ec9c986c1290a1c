/* JSON that may have comments and trailing commas, as the settings of many tools do. */
#pragma once

#include <jansson.h>

/*
 * Parses the untrusted TEXT into a new value. Returns NULL for a syntax error, and for anything
 * that another program might parse differently, such as a duplicate key.
 */
json_t *jsonc_read(const char *text);
