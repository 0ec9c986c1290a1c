/* Reading the settings of tools that use TOML. */
#pragma once

#include "ux/json.h"

/* The tables of TEXT, or NULL if it is malformed. Numbers, booleans and dates become strings. */
json_t *toml_read(const char *text);
