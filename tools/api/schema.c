/* The API's schema, and checking parameters against the few keywords that it uses for them. */
#include <string.h>

#include "api/internal.h"
#include "ux/text.h"

extern const char api_schema_text[];

/* The first call comes before any thread starts. */
json_t *schema_get(void)
{
    static json_t *schema;

    if (!schema)
        schema = json_loads(api_schema_text, 0, NULL);
    g_assert(schema);
    return schema;
}

json_t *schema_of_method(const char *name)
{
    return json_object_get(json_object_get(schema_get(), "methods"), name);
}

static bool is_of_type(const json_t *value, const json_t *type)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "object",   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "integer", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",   [JSON_NULL] = "null"};
    const char *wanted = json_string_value(type) ?: "";

    EACH_JSON (each, type)
        if (is_of_type(value, each))
            return true;
    return strcmp(wanted, names[json_typeof(value)]) == 0 ||
           (strcmp(wanted, "number") == 0 && json_is_integer(value));
}

static bool is_base64(const char *text, size_t length)
{
    const size_t digits = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+/"),
                 padding = strspn(text + digits, "=");

    return digits + padding == length && padding <= 2 && length % 4 == 0;
}

/* A NUL would cut a name or a command short, so only a file's contents may have one. */
static int check_string(const json_t *schema, const json_t *value, const char *what)
{
    const char *text = json_string_value(value);
    const size_t length = json_string_length(value);

    if (strlen(text) != length && !json_object_get(schema, "contentMediaType"))
        return ux_refuse(UX_USAGE, "%s has a NUL character", what);
    if (json_object_get(schema, "contentEncoding") && !is_base64(text, length))
        return ux_remedy(ux_refuse(UX_USAGE, "%s is not base64", what),
                         "pad it with `=`, and put no line breaks in it");
    if (length == 0 && json_object_get(schema, "minLength"))
        return ux_refuse(UX_USAGE, "%s is empty", what);
    return 0;
}

static int check_number(const json_t *schema, const json_t *value, const char *what)
{
    const json_t *least = json_object_get(schema, "minimum"),
                 *most = json_object_get(schema, "maximum");

    if (least && json_number_value(value) < json_number_value(least))
        return ux_refuse(UX_USAGE, "%s is less than %g", what, json_number_value(least));
    if (most && json_number_value(value) > json_number_value(most))
        return ux_refuse(UX_USAGE, "%s is more than %.0f", what, json_number_value(most));
    return 0;
}

static int refuse_unknown(json_t *properties, const char *key)
{
    g_autoptr(GPtrArray) names = cli_list_new();

    for (void *at = json_object_iter(properties); at; at = json_object_iter_next(properties, at))
        g_ptr_array_add(names, (char *)json_object_iter_key(at));

    g_autofree char *remedy =
        names->len ? ux_text_suggest(key, UX_STRV(names)) : g_strdup("give none");
    return ux_remedy(ux_refuse(UX_USAGE, "there is no parameter '%.80s'", key), "%s", remedy);
}

/* Many clients write null for what they leave out, so this removes such members first. */
static int check_object(const json_t *schema, json_t *object)
{
    json_t *properties = json_object_get(schema, "properties"), *value;
    const char *key;
    void *next;

    json_object_foreach_safe(object, next, key, value)
    {
        g_autofree char *what = g_strdup_printf("`%.80s`", key);

        if (!json_object_get(properties, key))
            return refuse_unknown(properties, key);
        if (json_is_null(value) &&
            !is_of_type(value, json_object_get(json_object_get(properties, key), "type")))
            json_object_del(object, key);
        else
            TRY(schema_check(json_object_get(properties, key), value, what));
    }
    EACH_JSON (name, json_object_get(schema, "required"))
        if (!json_object_get(object, json_string_value(name)))
            return ux_refuse(UX_USAGE, "the parameter `%s` is missing", json_string_value(name));
    return 0;
}

int schema_check(const json_t *schema, json_t *value, const char *what)
{
    const json_t *type = json_object_get(schema, "type");

    if (!is_of_type(value, type)) {
        g_autofree char *wanted = json_dumps(type, JSON_ENCODE_ANY);

        return ux_refuse(UX_USAGE, "%s is not of the type %s", what, wanted);
    }
    if (json_is_array(value) && json_array_size(value) == 0 && json_object_get(schema, "minItems"))
        return ux_refuse(UX_USAGE, "%s is empty", what);
    EACH_JSON (item, value) {
        g_autofree char *each = g_strconcat("an item of ", what, NULL);

        TRY(schema_check(json_object_get(schema, "items"), item, each));
    }
    if (json_is_string(value))
        return check_string(schema, value, what);
    if (json_is_number(value))
        return check_number(schema, value, what);
    return json_is_object(value) ? check_object(schema, value) : 0;
}
