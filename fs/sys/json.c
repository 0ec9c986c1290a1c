#include "ux/json.h"

#include <string.h>

void ux_json_set_bytes(json_t *object, const char *key, const char *bytes)
{
    if (!bytes || g_utf8_validate(bytes, -1, NULL)) {
        json_object_set_new(object, key, bytes ? json_string(bytes) : json_null());
        return;
    }
    g_autofree char *approximation = g_utf8_make_valid(bytes, -1);
    g_autofree char *exact_key = g_strconcat(key, "_base64", NULL);
    g_autofree char *exact = g_base64_encode((const void *)bytes, strlen(bytes));
    json_object_set_new(object, key, json_string(approximation));
    json_object_set_new(object, exact_key, json_string(exact));
}

const char *ux_json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

json_t *ux_json_object(const char *key, ...)
{
    json_t *object = json_object();
    va_list arguments;

    va_start(arguments, key);
    for (; key; key = va_arg(arguments, const char *))
        ux_json_set_bytes(object, key, va_arg(arguments, const char *));
    va_end(arguments);
    return object;
}

json_t *ux_json_list(const char *const *items, const char *key)
{
    json_t *array = json_array();

    for (; items && *items; items++)
        json_array_append_new(array, ux_json_object(key, *items, NULL));
    return array;
}

const char *ux_json_get_bytes(json_t *object, const char *key)
{
    g_autofree char *exact_key = g_strconcat(key, "_base64", NULL);
    size_t size = 0;
    g_autofree void *exact = g_base64_decode(ux_json_text(object, exact_key), &size);

    if (size > 0)
        json_object_set_new(object, key, json_stringn_nocheck(exact, size));
    json_object_del(object, exact_key);
    return json_string_value(json_object_get(object, key));
}

json_int_t ux_json_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

json_t *ux_json_id(uint64_t id)
{
    return id ? json_integer((json_int_t)id) : json_null();
}

json_t *ux_json_strings(const char *const *lines)
{
    json_t *array = json_array();

    for (; lines && *lines; lines++) {
        g_autofree char *valid = g_utf8_make_valid(*lines, -1);
        json_array_append_new(array, json_string(valid));
    }
    return array;
}
