/* JSON that may hold a job's bytes. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* If BYTES are not UTF-8, KEY_base64 has them beside a likeness in KEY. NULL is null. */
void ux_json_set_bytes(json_t *object, const char *key, const char *bytes);

/* The string under KEY, or "". */
const char *ux_json_text(const json_t *object, const char *key);
