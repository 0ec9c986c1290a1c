/* Parses YAML with libyaml. Few commits need the library, so it is loaded on first use. */
#include <stdbool.h>
#include <string.h>
#include <yaml.h>

#include "autorun/documents.h"
#include "ux/library.h"
#include "ux/scope.h"

/* clang-format off */
#define LIBYAML_FUNCTIONS(EACH_ONE) \
    EACH_ONE(parser_initialize) EACH_ONE(parser_set_input_string) EACH_ONE(parser_parse) \
    EACH_ONE(parser_delete) EACH_ONE(event_delete)
/* clang-format on */
#define LIBYAML_MEMBER(name) __typeof__(yaml_##name) *(name);

static struct {
    LIBYAML_FUNCTIONS(LIBYAML_MEMBER)
} libyaml;

static int load_library(void)
{
    static const char *const names[] = {LIBYAML_FUNCTIONS(UX_LIBRARY_NAME) NULL};
    static GMutex lock;

    LOCKED(&lock);
    return ux_library_load("libyaml-0.so.2", "yaml_", names, &libyaml);
}

/* Returns YAML_NO_EVENT on an error. *SCALAR is set only for a scalar that contains no NUL. */
static yaml_event_type_t next_event(yaml_parser_t *parser, json_t **scalar)
{
    yaml_event_t event;

    if (!libyaml.parser_parse(parser, &event))
        return YAML_NO_EVENT;
    const yaml_event_type_t type = event.type;

    if (type == YAML_SCALAR_EVENT && !memchr(event.data.scalar.value, 0, event.data.scalar.length))
        *scalar = json_string((const char *)event.data.scalar.value);
    libyaml.event_delete(&event);
    return type;
}

/* Returns NULL on an error, and also at the end of a collection, which *TYPE then shows. */
static json_t *read_node(yaml_parser_t *parser, unsigned depth, yaml_event_type_t *type)
{
    json_t *scalar = NULL;

    *type = next_event(parser, &scalar);
    const bool is_mapping = *type == YAML_MAPPING_START_EVENT;

    if ((!is_mapping && *type != YAML_SEQUENCE_START_EVENT) || depth > DOCUMENT_DEPTH_MAX)
        return scalar;
    json_auto_t *members = is_mapping ? json_object() : json_array();

    for (yaml_event_type_t inner;;) {
        json_auto_t *member = read_node(parser, depth + 1, &inner);
        const char *key = json_string_value(member);

        if (inner == YAML_MAPPING_END_EVENT || inner == YAML_SEQUENCE_END_EVENT)
            return json_incref(members);
        if (is_mapping ? !key || json_object_get(members, key) ||
                             json_object_set_new(members, key, read_node(parser, depth + 1, &inner))
                       : json_array_append(members, member))
            return NULL;
    }
}

static json_t *read_stream(yaml_parser_t *parser)
{
    json_auto_t *unused = NULL;
    yaml_event_type_t type;

    next_event(parser, &unused);
    if (next_event(parser, &unused) == YAML_STREAM_END_EVENT)
        return json_object();
    json_auto_t *root = read_node(parser, 0, &type);

    return root && next_event(parser, &unused) == YAML_DOCUMENT_END_EVENT &&
                   next_event(parser, &unused) == YAML_STREAM_END_EVENT
               ? json_incref(root)
               : NULL;
}

json_t *yaml_read(const char *text)
{
    yaml_parser_t parser;

    if (load_library() < 0 || !libyaml.parser_initialize(&parser))
        return NULL;
    libyaml.parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    json_t *root = read_stream(&parser);

    libyaml.parser_delete(&parser);
    return root;
}
