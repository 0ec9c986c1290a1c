/* The table of the kinds of remote, and choosing the kind for a URL. */
#include "remote/internal.h"

/* Each is the `kind_NAME` that kind_NAME.c defines. The first whose prefix matches is used. */
static const struct kind *const kinds[] = {&kind_git, &kind_s3, &kind_rclone, &kind_local};

const struct kind *spec_kind(GVariant *spec)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_prefix(spec_text(spec, "url"), kinds[i]->prefix))
            return kinds[i];
    return NULL;
}

static int refuse_url(const char *url)
{
    g_autoptr(GString) forms = g_string_new(kinds[0]->syntax);

    for (size_t i = 1; i < G_N_ELEMENTS(kinds); i++)
        g_string_append_printf(forms, "%s%s", i + 1 < G_N_ELEMENTS(kinds) ? ", " : " or ",
                               kinds[i]->syntax);
    return ux_remedy(ux_refuse(-EINVAL, "%.200s is no kind of source", url), "give %s", forms->str);
}

int spec_resolve(GVariant *spec, const char *store, GVariant **ret)
{
    g_autoptr(GVariantDict) fields = g_variant_dict_new(spec);
    g_autofree char *home = spec_home(spec, store);
    const struct kind *kind = spec_kind(spec);

    if (!kind)
        return refuse_url(spec_text(spec, "url"));
    TRY_AS(SYS(g_mkdir_with_parents(home, 0700)), "cannot make %s", home);
    TRY(kind->resolve(fields, home, spec_is_writable(spec)));
    *ret = g_variant_ref_sink(g_variant_dict_end(fields));
    return 0;
}
