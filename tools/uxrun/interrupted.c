/* Offers to resume an agent's interrupted transaction, so that conversation and files agree. */
#include <string.h>

#include "uxrun/uxrun.h"

static bool is_of(const struct ux_transaction *transaction, const struct ux_job_options *job,
                  const char *agent)
{
    const char *named = job->policy_source.agent;
    g_auto(GStrv) words = NULL;

    if (!g_shell_parse_argv(transaction->command, NULL, &words, NULL) ||
        (named && g_ascii_strcasecmp(named, transaction->agent) != 0))
        return false;
    g_autofree char *profile = ux_profile_for_program(*words);
    return g_strcmp0(profile, agent) == 0;
}

/* As in "3 hours". */
static char *age_of(const struct ux_transaction *transaction)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {{"day", 86400}, {"hour", 3600}, {"minute", 60}, {"second", 1}};
    const int64_t age = MAX(g_get_real_time() / G_USEC_PER_SEC - transaction->begun, 1);
    size_t i = 0;

    while (age < units[i].seconds)
        i++;
    const int64_t count = age / units[i].seconds;
    return g_strdup_printf("%" G_GINT64_FORMAT " %s%s", count, units[i].name, cli_plural(count));
}

static int describe(struct ux_workspace *workspace, const struct ux_transaction *transaction,
                    const char *agent)
{
    g_autofree char *age = age_of(transaction);
    OWNED(ux_changes) changes = NULL;

    TRY(ux_transaction_changes(workspace, transaction->name, false, &changes));
    const unsigned count = ux_changes_list(changes)->len;

    cli_say("%s was interrupted in transaction %s, which began %s ago and has %u change%s%s%s",
            agent, transaction->name, age, count, cli_plural(count),
            transaction->held ? "; it is " : "", transaction->held ?: "");
    return 0;
}

int interrupted_offer(struct ux_workspace *workspace, const struct ux_job_options *job,
                      const char *agent, char **ret)
{
    g_autoptr(GPtrArray) interrupted = NULL;
    const struct ux_transaction *newest = NULL;

    TRY(ux_transaction_list_resumable(workspace, NULL, &interrupted));
    EACH (const struct ux_transaction, each, interrupted)
        if (is_of(each, job, agent) && (!newest || each->begun >= newest->begun))
            newest = each;
    if (!newest)
        return 0;
    cli_quiet = false; /* the user must see what the question is about */

    /* A transaction that cannot be read must not keep the agent from starting in a new one. */
    if (describe(workspace, newest, agent) < 0) {
        cli_report();
        return 0;
    }
    if (ask_yes_or_no("Resume it, with its files and its conversation?", ASK_YES) != ASK_YES) {
        cli_say("this run's files lack the changes in %s, even if a conversation speaks of them",
                newest->name);
        return 0;
    }
    *ret = g_strdup(newest->name);
    return 0;
}
