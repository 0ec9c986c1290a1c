/* The tools that `uxfs mcp` offers a model. Errors are described. */
#pragma once

#include "api/internal.h"

/* The array for `tools/list`. */
json_t *tools_list(void);

bool tools_has(const char *name);

/* Runs the tool that CALL names as its method, and adds to TEXT what the model is to read. Returns
 * whether a command failed. */
int tools_call(struct api_call *call, GString *text);
