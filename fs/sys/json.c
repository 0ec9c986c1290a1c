#include "ux/json.h"

#include <string.h>

/* GLib takes a NUL for invalid, and Jansson does not. */
void ux_json_set_sized(json_t *object, const char *key, const char *bytes, size_t size)
{
    json_t *text = bytes ? json_stringn(bytes, size) : json_null();

    if (text) {
        json_object_set_new(object, key, text);
        return;
    }

    g_autofree char *approximation = g_utf8_make_valid(bytes, (gssize)size);
    g_autofree char *exact_key = g_strconcat(key, "_base64", NULL);
    g_autofree char *exact = g_base64_encode((const void *)bytes, size);
    json_object_set_new(object, key, json_string(approximation));
    json_object_set_new(object, exact_key, json_string(exact));
}

void ux_json_set_bytes(json_t *object, const char *key, const char *bytes)
{
    ux_json_set_sized(object, key, bytes, bytes ? strlen(bytes) : 0);
}

GBytes *ux_json_get_sized(const json_t *object, const char *key)
{
    g_autofree char *exact_key = g_strconcat(key, "_base64", NULL);
    const json_t *text = json_object_get(object, key), *exact = json_object_get(object, exact_key);
    size_t size = 0;

    if (!json_is_string(exact))
        return json_is_string(text) ? g_bytes_new(json_string_value(text), json_string_length(text))
                                    : NULL;

    void *bytes = g_base64_decode(json_string_value(exact), &size);
    return g_bytes_new_take(bytes, size);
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

json_t *ux_json_parse(const GString *text, bool *was_mended, json_error_t *error)
{
    static const char lone_half[] =
        "\\\\(?:\\\\|u[dD][89abAB]..\\\\u[dD][c-fC-F]..)(*SKIP)(*FAIL)|\\\\u[dD][89a-fA-F]..";
    const size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;
    json_t *value = json_loadb(text->str, text->len, flags, error);

    *was_mended = !value;
    if (value || !strstr(error->text, "invalid Unicode") ||
        !g_utf8_validate_len(text->str, text->len, NULL))
        return value;

    g_autoptr(GRegex) regex = g_regex_new(lone_half, G_REGEX_RAW, 0, NULL);
    g_autofree char *mended =
        g_regex_replace_literal(regex, text->str, (gssize)text->len, 0, "\\uFFFD", 0, NULL);
    return mended ? json_loads(mended, flags, error) : NULL;
}
