/* Offers an agent the registries that its project needs, and remembers the user's answer. */
#include <string.h>

#include "ux/text.h"
#include "uxrun/uxrun.h"

/* Some profiles, and the hosts that each allows. */
struct offer {
    GPtrArray *profiles; /* borrows the names */
    json_t *hosts;       /* an array under each name */
};

static struct offer offer_new(void)
{
    return (struct offer){g_ptr_array_new(), json_object()};
}

static void offer_clear(struct offer *offer)
{
    g_ptr_array_unref(offer->profiles);
    json_decref(offer->hosts);
}

static void offer_add(struct offer *offer, const char *profile, json_t *hosts)
{
    g_ptr_array_add(offer->profiles, (void *)profile);
    json_object_set(offer->hosts, profile, hosts);
}

/* As in "npm (registry.npmjs.org:443), go (proxy.golang.org:443)". */
static char *describe(const struct offer *offer)
{
    GString *text = g_string_new(NULL);

    EACH (const char, profile, offer->profiles) {
        g_string_append_printf(text, "%s%s (", text->len ? ", " : "", profile);
        EACH_JSON (host, json_object_get(offer->hosts, profile))
            g_string_append_printf(text, "%s ", json_string_value(host));
        text->str[text->len - 1] = ')';
    }
    return g_string_free(text, false);
}

static int list_hosts(const struct ux_job_options *job, const char *workspace, const char *profile,
                      json_t *hosts)
{
    g_auto(GStrv) names = NULL;

    TRY(ux_registry_hosts(profile, workspace, job->outside.extras, &names));
    for (char **name = names; *name; name++)
        json_array_append_new(hosts, json_string(*name));
    return 0;
}

static void name_options(const struct offer *offer)
{
    g_autoptr(GString) options = g_string_new(NULL);
    g_autofree char *hosts = describe(offer);

    EACH (const char, profile, offer->profiles)
        g_string_append_printf(options, "%s--profile %s", options->len ? " " : "", profile);
    cli_say("this project's lock files call for %s; `%s` lets the job reach those hosts", hosts,
            options->str);
}

/* Returns whether the user agrees. If they give no answer, nothing is remembered. */
static bool ask(const struct offer *offer, const char *workspace, json_t *answers)
{
    g_autofree char *hosts = describe(offer), *uxfs = cli_uxfs_for(workspace);

    cli_quiet = false; /* the user must see what the question is about */
    cli_say("this project's lock files call for %s", hosts);
    const enum ask_answer answer =
        ask_yes_or_no("May agents in this workspace reach those hosts?", ASK_UNANSWERED);

    if (answer == ASK_UNANSWERED)
        return false;
    EACH (const char, profile, offer->profiles)
        json_object_set_new(answers, profile,
                            json_pack("{s:b, s:O}", "allowed", answer == ASK_YES, "hosts",
                                      json_object_get(offer->hosts, profile)));
    if (ux_registry_save_answers(workspace, answers) < 0)
        cli_report();
    else
        cli_say("that is remembered; after `%s policy registries --forget` you are asked again",
                uxfs);
    return answer == ASK_YES;
}

int registries_offer(const struct ux_job_options *job, const char *workspace, GPtrArray *profiles)
{
    g_autofree char *start = cli_resolve_path(".");
    g_autoptr(GPtrArray) wanted = lock_files_profiles(workspace, start);
    g_autoptr(json_t) answers = ux_registry_answers(workspace);
    AUTO(offer_clear) struct offer agreed = offer_new(), fresh = offer_new();

    EACH (const char, profile, wanted) {
        const json_t *answer = json_object_get(answers, profile);
        g_autoptr(json_t) hosts = json_array();

        if (ux_text_find(profile, UX_STRV(profiles)) < 0)
            TRY(list_hosts(job, workspace, profile, hosts));
        if (json_array_size(hosts) == 0)
            continue;
        if (!json_equal(hosts, json_object_get(answer, "hosts")))
            offer_add(&fresh, profile, hosts);
        else if (json_is_true(json_object_get(answer, "allowed")))
            offer_add(&agreed, profile, hosts);
    }
    g_autofree char *hosts = describe(&agreed);

    if (*hosts)
        cli_say("as you agreed, the job may reach %s", hosts);
    g_ptr_array_extend(profiles, agreed.profiles, NULL, NULL);
    if (fresh.profiles->len > 0 && !ask_is_possible())
        name_options(&fresh);
    else if (fresh.profiles->len > 0 && ask(&fresh, workspace, answers))
        g_ptr_array_extend(profiles, fresh.profiles, NULL, NULL);
    return 0;
}
