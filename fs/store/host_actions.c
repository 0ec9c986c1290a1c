#include "store/host_actions.h"

#include <string.h>

static void host_action_free(struct ux_host_action *action)
{
    g_free((char *)action->verb);
    g_free((char *)action->target);
    g_free((char *)action->ticket);
    g_free(action);
}

GPtrArray *ux_host_actions_new(void)
{
    return ux_list_of(host_action_free);
}

const struct ux_host_action *ux_host_actions_add(GPtrArray *host_actions,
                                                 const struct ux_host_action *action)
{
    struct ux_host_action *copy =
        NEW(ux_host_action, g_strdup(action->verb), g_strdup(action->target),
            g_strdup(action->ticket), action->is_scripted);

    g_ptr_array_add(host_actions, copy);
    return copy;
}

/* Only the last action on a target counts, since a start after a stop is needed again. */
bool ux_host_actions_have(GPtrArray *host_actions, const struct ux_host_action *action)
{
    for (unsigned i = host_actions->len; i-- > 0;) {
        const struct ux_host_action *each = host_actions->pdata[i];
        if (strcmp(each->target, action->target) == 0)
            return strcmp(each->verb, action->verb) == 0 &&
                   each->is_scripted <= action->is_scripted;
    }
    return false;
}

GVariant *host_actions_encode(GPtrArray *host_actions)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(sssb)"));

    EACH (const struct ux_host_action, action, host_actions)
        g_variant_builder_add(&list, "(sssb)", action->verb, action->target, action->ticket,
                              action->is_scripted);
    return g_variant_builder_end(&list);
}

GPtrArray *host_actions_decode(GVariant *record)
{
    GPtrArray *host_actions = ux_host_actions_new();
    const char *verb, *target, *ticket;
    gboolean is_scripted;

    EACH_TUPLE (record, "errands", "a(sssb)", "(&s&s&sb)", &verb, &target, &ticket, &is_scripted)
        ux_host_actions_add(host_actions,
                            &(struct ux_host_action){verb, target, ticket, is_scripted});
    return host_actions;
}
