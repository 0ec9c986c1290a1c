/* What follows from the command alone: its profile, and for an agent, what it is offered. */
#include "ux/text.h"
#include "uxrun/uxrun.h"

/* The workspace that the job will have. */
static int find_workspace(const struct ux_job_options *job, char **ret)
{
    g_autofree char *here = cli_resolve_path(".");
    g_autofree char *chosen = g_strdup(job->directory) ?: ux_workspace_around(here);

    return ux_workspace_check_directory(chosen, false, ret);
}

/*
 * An agent begins a new conversation unless it is told otherwise. A marked turn shows that there is
 * one to go on with, and arguments of the user's own may already say which.
 */
static void continue_conversation(struct start *start, struct ux_job_options *job,
                                  const struct ux_transaction *resumed)
{
    const char *words = ux_profile_continuation(start->profile);
    g_autofree char *line = g_strconcat("PROGRAM ", words, NULL);
    bool has_turn = false;

    EACH_OF (const struct ux_savepoint, savepoint, resumed->savepoints)
        has_turn |= savepoint->turn != UX_NO_TURN;
    if (job->command[1])
        return;
    if (!has_turn) {
        cli_say("`%s %s` would go on with a conversation too", start->profile, words);
        return;
    }
    start->command = g_strsplit(line, " ", -1);
    ux_replace(start->command, g_strdup(*job->command));
    job->command = start->command;
}

/*
 * Returns whether the job goes on with a transaction that exists, by --name or by the user's
 * answer. The workspace is closed again, since an open one does not survive the fork of --detach.
 */
static int choose_transaction(struct start *start, struct ux_job_options *job, const char *path)
{
    OWNED(ux_workspace) workspace = NULL;
    OWNED(ux_transaction) named = NULL;
    g_autofree char *store = NULL;

    if (job->must_be_new || (!job->name && !ask_is_possible()) ||
        ux_workspace_locate(path, &store) < 0)
        return false;
    TRY(ux_workspace_open(path, &workspace));
    if (job->name)
        return ux_transaction_choose(workspace, job->name, &named) == 0;
    TRY(interrupted_offer(workspace, job, start->profile, &start->transaction));
    job->name = start->transaction;
    if (!job->name)
        return false;

    /* It may have ended while the question waited, and its name would then begin a new one. */
    TRY(ux_transaction_choose(workspace, job->name, &named));
    continue_conversation(start, job, named);
    return true;
}

/* A policy file says for itself what may be reached, and a transaction has its rules already. */
static int make_offers(struct start *start, struct ux_job_options *job, GPtrArray *profiles)
{
    g_autofree char *workspace = NULL;

    TRY(find_workspace(job, &workspace));
    if (TRY(choose_transaction(start, job, workspace)) || job->policy_source.file || job->is_trial)
        return 0;
    return registries_offer(job, workspace, profiles);
}

int start_follow_command(struct start *start, struct ux_job_options *job, GPtrArray *profiles)
{
    if (start->is_off || !*job->command)
        return 0;
    start->profile = ux_profile_for_program(*job->command);
    if (!start->profile)
        return 0;
    if (ux_text_find(start->profile, UX_STRV(profiles)) < 0) {
        cli_say("using the profile %s; --no-profile runs without it", start->profile);
        g_ptr_array_add(profiles, start->profile);
        job->policy_source.implied_profile = start->profile;
    }
    return ux_profile_is_agents(start->profile) ? make_offers(start, job, profiles) : 0;
}

void start_clear(struct start *start)
{
    g_strfreev(start->command);
    g_free(start->profile);
    g_free(start->transaction);
}
