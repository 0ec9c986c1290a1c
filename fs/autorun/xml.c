/* Parses XML as JetBrains' editors write it, with GMarkup. */
#include <stdbool.h>
#include <string.h>

#include "autorun/documents.h"

enum {
    ATTRIBUTES_MAX = 256
};

static void refuse(GError **error)
{
    g_set_error_literal(error, G_MARKUP_ERROR, G_MARKUP_ERROR_INVALID_CONTENT, "it is unusual");
}

static json_t *array_in(json_t *element, const char *key)
{
    if (!json_object_get(element, key))
        json_object_set_new(element, key, json_array());
    return json_object_get(element, key);
}

/* OPEN is the stack of elements that have begun and not ended. */
static void begin_element(GMarkupParseContext *context, const char *tag, const char **names,
                          const char **values, void *open, GError **error)
{
    json_t *element = json_object();
    bool is_usual = g_queue_get_length(open) < DOCUMENT_DEPTH_MAX && !strchr(tag, ':');

    for (size_t i = 0; names[i] && is_usual; i++) {
        g_autofree char *key = g_strconcat("@", names[i], NULL);

        is_usual = i < ATTRIBUTES_MAX && !json_object_get(element, key) &&
                   json_object_set_new(element, key, json_string(values[i])) == 0;
    }
    const char *name =
        strcmp(tag, "component") == 0 ? json_string_value(json_object_get(element, "@name")) : NULL;
    g_autofree char *key = g_strjoin(":", tag, name, NULL);

    if (json_array_append_new(array_in(g_queue_peek_head(open), key), element) < 0 || !is_usual)
        refuse(error);
    else
        g_queue_push_head(open, element);
}

static void end_element(GMarkupParseContext *context, const char *tag, void *open, GError **error)
{
    g_queue_pop_head(open);
}

static void add_text(GMarkupParseContext *context, const char *text, size_t size, void *open,
                     GError **error)
{
    g_autofree char *bare = g_strstrip(g_strndup(text, size));

    if (*bare &&
        json_array_append_new(array_in(g_queue_peek_head(open), "#text"), json_string(bare)) < 0)
        refuse(error);
}

/* A document type can define entities and default attributes, which GMarkup would not apply. */
static void check_declaration(GMarkupParseContext *context, const char *text, size_t size,
                              void *open, GError **error)
{
    if (size > 2 && text[1] == '!' && text[2] != '-')
        refuse(error);
}

json_t *xml_read(const char *text)
{
    static const GMarkupParser parser = {begin_element, end_element, add_text, check_declaration};
    json_auto_t *root = json_object();
    g_autoptr(GQueue) open = g_queue_new();
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, open, NULL);

    g_queue_push_head(open, root);
    return g_markup_parse_context_parse(context, text, -1, NULL) &&
                   g_markup_parse_context_end_parse(context, NULL)
               ? json_incref(root)
               : NULL;
}
