/* JSON that may contain a job's bytes, which need not be UTF-8. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Loops over ARRAY, which may be NULL. Unlike json_array_foreach(), it declares ITEM. */
#define EACH_JSON(item, array)                                                                     \
    for (json_t *item##_at = NULL, *item;                                                          \
         (item = json_array_get(array, GPOINTER_TO_SIZE(item##_at)));                              \
         item##_at = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(item##_at) + 1))

/* Sets KEY to BYTES, or to null for NULL. If BYTES are not UTF-8, KEY gets a readable
 * approximation, and KEY_base64 gets the exact bytes. */
void ux_json_set_bytes(json_t *object, const char *key, const char *bytes);

/* The same for SIZE bytes, among which there may be NULs. */
void ux_json_set_sized(json_t *object, const char *key, const char *bytes, size_t size);

/* The bytes that either of those was given, for the caller to release. NULL if there are none. */
GBytes *ux_json_get_sized(const json_t *object, const char *key);

/* A new object, from pairs of a key and its BYTES as above. The list ends with a NULL key. */
json_t *ux_json_object(const char *key, ...) G_GNUC_NULL_TERMINATED;

/* A new array of ITEMS, which end with NULL and may be NULL. Each is under KEY in an object of its
 * own, since a bare string has no place for bytes that are not UTF-8. */
json_t *ux_json_list(const char *const *items, const char *key);

/* An array of LINES, which end with NULL and may be NULL. Bytes that are not UTF-8 are replaced. */
json_t *ux_json_strings(const char *const *lines);

/* Lends the exact bytes that ux_json_set_bytes() was given, or returns NULL if KEY has no string.
 * They are stored under KEY, so OBJECT may not be fit to print afterwards. */
const char *ux_json_get_bytes(json_t *object, const char *key);

/*
 * Parses TEXT, in which a string may have NULs. Half of a surrogate pair, which JavaScript and
 * Python can write, becomes U+FFFD, and sets *WAS_MENDED. After a failure ERROR says why.
 */
json_t *ux_json_parse(const GString *text, bool *was_mended, json_error_t *error);

/* The string under KEY, or "". */
const char *ux_json_text(const json_t *object, const char *key);

/* The integer under KEY, or 0. */
json_int_t ux_json_number(const json_t *object, const char *key);

/* The number of a revision or of an entry in the trash, or null for 0, which means none. */
json_t *ux_json_id(uint64_t id);
