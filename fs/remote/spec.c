/* The fields of a spec, and the names and settings that follow from them. */

#include "remote/internal.h"

enum {
    DEFAULT_TIMEOUT = 20
};

const char *spec_text(GVariant *spec, const char *key)
{
    const char *text = "";

    g_variant_lookup(spec, key, "^&ay", &text);
    return text;
}

const char *spec_peek(GVariantDict *spec, const char *key)
{
    const char *text = "";

    g_variant_dict_lookup(spec, key, "^&ay", &text);
    return text;
}

void spec_set(GVariantDict *spec, const char *key, const char *text)
{
    g_variant_dict_insert(spec, key, "^ay", text ?: "");
}

GVariant *spec_with(GVariant *spec, const char *key, const char *text)
{
    GVariantDict fields;

    g_variant_dict_init(&fields, spec);
    spec_set(&fields, key, text);
    return g_variant_dict_end(&fields);
}

bool spec_is_writable(GVariant *spec)
{
    gboolean is_writable = false;

    g_variant_lookup(spec, "write", "b", &is_writable);
    return is_writable;
}

bool spec_is_same(GVariant *a, GVariant *b)
{
    return strcmp(spec_text(a, "path"), spec_text(b, "path")) == 0 &&
           strcmp(spec_text(a, "url"), spec_text(b, "url")) == 0;
}

char *remote_file_name(const char *first, ...)
{
    /* A hostile remote could choose keys that collide under a weaker hash. */
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    va_list arguments;

    va_start(arguments, first);
    for (const char *text = first; text; text = va_arg(arguments, const char *))
        g_checksum_update(sum, (const void *)text, (ssize_t)strlen(text) + 1);
    va_end(arguments);
    return g_strndup(g_checksum_get_string(sum), 32);
}

char *spec_home(GVariant *spec, const char *store)
{
    g_autofree char *name = remote_file_name(spec_text(spec, "path"), spec_text(spec, "url"), NULL);
    return g_build_filename(store, "sources", name, NULL);
}

int remote_timeout(void)
{
    const uint64_t seconds = g_ascii_strtoull(g_getenv("UXFS_REMOTE_TIMEOUT") ?: "", NULL, 10);
    return seconds ? (int)MIN(seconds, 3600) : DEFAULT_TIMEOUT;
}
