/* The fields of a spec, and the names and settings that follow from them. */
#include <string.h>

#include "remote/internal.h"

enum {
    USUAL_PATIENCE = 20
};

static const struct kind *const kinds[] = {&kind_git, &kind_local, &kind_rclone, &kind_s3};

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

char *spec_home(GVariant *spec, const char *store)
{
    g_autofree char *name = remote_file_name(spec_text(spec, "path"), spec_text(spec, "url"), NULL);
    return g_build_filename(store, "sources", name, NULL);
}

const struct kind *spec_kind(GVariant *spec)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_prefix(spec_text(spec, "url"), kinds[i]->prefix))
            return kinds[i];
    return NULL;
}

int spec_resolve(GVariant *spec, const char *store, GVariant **ret)
{
    g_autoptr(GVariantDict) fields = g_variant_dict_new(spec);
    g_autofree char *home = spec_home(spec, store);
    const struct kind *kind = spec_kind(spec);

    if (!kind)
        return ux_remedy(
            ux_refuse(-EINVAL, "%.200s is no kind of source", spec_text(spec, "url")),
            "give git+URL[#REF], s3://BUCKET/PREFIX, rclone:REMOTE:PATH or a directory");
    TRY_AS(SYS(g_mkdir_with_parents(home, 0700)), "cannot make %s", home);
    TRY(kind->resolve(fields, home));
    *ret = g_variant_ref_sink(g_variant_dict_end(fields));
    return 0;
}

int remote_patience(void)
{
    const uint64_t seconds = g_ascii_strtoull(g_getenv("UXFS_REMOTE_TIMEOUT") ?: "", NULL, 10);
    return seconds ? (int)MIN(seconds, 3600) : USUAL_PATIENCE;
}
