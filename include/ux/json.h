/* JSON that may contain a job's bytes, which need not be UTF-8. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Sets KEY to BYTES, or to null for NULL. If BYTES are not UTF-8, KEY gets a readable
 * approximation, and KEY_base64 gets the exact bytes. */
void ux_json_set_bytes(json_t *object, const char *key, const char *bytes);

/* Lends the exact bytes that ux_json_set_bytes() was given, or returns NULL if KEY has no string.
 * They are stored under KEY, so OBJECT may not be fit to print afterwards. */
const char *ux_json_get_bytes(json_t *object, const char *key);

/* The string under KEY, or "". */
const char *ux_json_text(const json_t *object, const char *key);

/* The integer under KEY, or 0. */
json_int_t ux_json_number(const json_t *object, const char *key);

/* The number of a revision or of an entry in the trash, or null for 0, which means none. */
json_t *ux_json_id(uint64_t id);
