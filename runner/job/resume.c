#include "job/resume.h"

#include "environment/environment.h"
#include "ux/error.h"

enum {
    MENTIONED = 3
};

/*
 * Returns GIVEN, followed by each of REMEMBERED that is not in KNOWN. Each of those is also
 * appended to SAID, after OPTION.
 */
static char **join(char *const *given, char *const *known, char **remembered, const char *option,
                   GString *said)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();

    if (given)
        g_strv_builder_addv(all, (const char **)given);
    for (; *remembered; remembered++) {
        if (known && g_strv_contains((const char *const *)known, *remembered))
            continue;
        g_strv_builder_add(all, *remembered);
        g_string_append_printf(said, " %s %s", option, *remembered);
    }
    return g_strv_builder_end(all);
}

/* Only names the variables that are missing, since the user may mean to go without them. */
static void name_unset(const struct ux_transaction *interrupted, char **given)
{
    g_autoptr(GString) unset = g_string_new(NULL);

    for (char **name = interrupted->passed; *name; name++)
        if (!g_getenv(*name) && !g_strv_contains((const char *const *)given, *name))
            g_string_append_printf(unset, "%s%s", unset->len ? ", " : "", *name);
    if (unset->len > 0)
        ux_notify("the interrupted run had variables that are not set now: %s", unset->str);
}

/* The value that --env passed is never stored, so it comes from this command's environment. */
static void inherit(const struct ux_transaction *interrupted, struct ux_job_options *options,
                    struct resumption *resumption)
{
    g_auto(GStrv) names = environment_names(options->variables);
    g_autoptr(GString) said = g_string_new(NULL);

    resumption->allowed =
        join(options->net.allowed, options->net.allowed, interrupted->allowed, "--allow-net", said);
    resumption->variables = join(options->variables, names, interrupted->variables, "--env", said);
    options->net.allowed = resumption->allowed;
    options->variables = resumption->variables;
    if (said->len > 0)
        ux_notify("resuming %s with what its interrupted run had:%s", interrupted->name, said->str);
    for (char **name = resumption->variables + g_strv_length(names); *name; name++)
        if (!g_getenv(*name))
            ux_notify("%s is not set now, so the job does not have it", *name);
    name_unset(interrupted, names);
}

static void resume(const struct ux_transaction *transaction, struct ux_job_options *options,
                   struct resumption *resumption)
{
    if (ux_transaction_take_requirements(transaction, &options->check.command,
                                         &options->verification.command, &options->commit.message))
        options->check.requirements = &transaction->requirements;
    if (transaction->requirements.review && options->choice == UX_BY_STATUS) {
        options->choice = UX_REVIEW;
        ux_notify("%s still has its --review", transaction->name);
    }
    if (transaction->was_interrupted)
        inherit(transaction, options, resumption);
}

int resume_recall(struct ux_workspace *workspace, struct ux_job_options *options,
                  struct resumption *resumption)
{
    unsigned others = 0;

    if (options->is_trial)
        return 0;
    TRY(ux_transaction_list_resumable(workspace, options->name, &resumption->transactions));
    EACH (const struct ux_transaction, each, resumption->transactions) {
        if (g_strcmp0(each->name, options->name) == 0)
            resume(each, options, resumption);
        else if (++others <= MENTIONED)
            ux_notify("transaction %s was interrupted, and its work is kept; see `uxfs status %s`, "
                      "or resume it with --name %s",
                      each->name, each->name, each->name);
    }
    if (others > MENTIONED)
        ux_notify("and so were %u more, which `uxfs list` shows", others - MENTIONED);
    return 0;
}

void resume_clear(struct resumption *resumption)
{
    g_strfreev(resumption->allowed);
    g_strfreev(resumption->variables);
    g_clear_pointer(&resumption->transactions, g_ptr_array_unref);
}
