/*
 * Parsers that turn the syntaxes of settings files into one kind of tree, a new JSON value. TEXT is
 * untrusted. Each parser returns NULL for a syntax error, and for anything that another program
 * might parse differently, such as a duplicate key. policy/toml.h has one more.
 */
#pragma once

#include <glib.h>
#include <jansson.h>

enum {
    DOCUMENT_DEPTH_MAX = 64
};

/* Every scalar becomes a string. A document that has an alias is refused. */
json_t *yaml_read(const char *text);

/*
 * An element becomes an object. The object has each attribute as "@NAME", the element's text as
 * "#text", and an array of children for each tag. A <component name="NAME"> is listed under the tag
 * "component:NAME".
 */
json_t *xml_read(const char *text);
