#include "store/errands.h"

#include <string.h>

static void errand_free(void *pointer)
{
    struct ux_errand *errand = pointer;

    g_free((char *)errand->verb);
    g_free((char *)errand->target);
    g_free((char *)errand->ticket);
    g_free(errand);
}

GPtrArray *ux_errands_new(void)
{
    return g_ptr_array_new_with_free_func(errand_free);
}

const struct ux_errand *ux_errands_add(GPtrArray *errands, const struct ux_errand *errand)
{
    struct ux_errand *copy = g_new(struct ux_errand, 1);

    *copy = (struct ux_errand){g_strdup(errand->verb), g_strdup(errand->target),
                               g_strdup(errand->ticket), errand->is_scripted};
    g_ptr_array_add(errands, copy);
    return copy;
}

/* Only the last for a target counts: a start after a stop is not the start before it. */
bool ux_errands_have(GPtrArray *errands, const struct ux_errand *errand)
{
    for (unsigned i = errands->len; i-- > 0;) {
        const struct ux_errand *each = errands->pdata[i];
        if (strcmp(each->target, errand->target) == 0)
            return strcmp(each->verb, errand->verb) == 0 &&
                   each->is_scripted <= errand->is_scripted;
    }
    return false;
}

GVariant *errands_encode(GPtrArray *errands)
{
    GVariantBuilder list;

    g_variant_builder_init(&list, G_VARIANT_TYPE("a(sssb)"));
    if (errands)
        EACH (const struct ux_errand, errand, errands)
            g_variant_builder_add(&list, "(sssb)", errand->verb, errand->target, errand->ticket,
                                  errand->is_scripted);
    return g_variant_builder_end(&list);
}

GPtrArray *errands_decode(GVariant *record)
{
    g_autoptr(GVariantIter) list = NULL;
    GPtrArray *errands = ux_errands_new();
    const char *verb, *target, *ticket;
    gboolean is_scripted;

    g_variant_lookup(record, "errands", "a(sssb)", &list);
    while (list && g_variant_iter_next(list, "(&s&s&sb)", &verb, &target, &ticket, &is_scripted))
        ux_errands_add(errands, &(struct ux_errand){verb, target, ticket, is_scripted});
    return errands;
}
