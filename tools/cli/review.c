/* Saying why a transaction does not commit by itself, and running its check. */
#include <string.h>
#include <sys/wait.h>

#include "cli/cli.h"
#include "ux/job.h"
#include "ux/path.h"

enum {
    REASONS_SHOWN = 20
};

static void say_reasons(GPtrArray *reasons, const char *heading, const char *workspace)
{
    if (!reasons)
        return;
    for (unsigned i = 0; i < MIN(reasons->len, REASONS_SHOWN); i++) {
        const struct ux_reason *each = reasons->pdata[i];
        const char *inside = workspace[1] ? ux_path_below(each->target, workspace) : NULL;
        cli_say("%s: %s%s%s: %s", heading, each->action, *each->target ? " " : "",
                inside && *inside ? inside : each->target, each->reason);
    }
    if (reasons->len > REASONS_SHOWN)
        cli_say("and %u more, which `uxfs status --json` lists", reasons->len - REASONS_SHOWN);
}

void cli_say_reasons(const struct ux_review *review, const char *workspace)
{
    say_reasons(review->violations, "violation", workspace);
    say_reasons(review->holds, "needs approval", workspace);
    if (*review->digest)
        cli_say("digest: %s", review->digest);
}

bool cli_has_outside_holds(const struct ux_review *review)
{
    if (review->holds)
        EACH (const struct ux_reason, each, review->holds)
            if (strcmp(each->action, UX_ACTION_DROP) == 0)
                return true;
    return false;
}

void cli_say_held(const struct ux_review *review, const char *workspace, const char *name)
{
    g_autofree char *uxfs = cli_uxfs_for(workspace);

    cli_say_reasons(review, workspace);
    if (review->is_unseen)
        cli_say("these are not the changes that were shown, so they are not approved");
    cli_say("nothing was committed; transaction %s is %s", name,
            review->violations ? "refused" : "waiting for approval");
    cli_say("hint: see `%s diff %s`, then `%s approve %s` or `%s reject %s`", uxfs, name, uxfs,
            name, uxfs, name);
    if (cli_has_outside_holds(review))
        cli_say("hint: approving drops what is outside, which `%s diff %s --scratch` shows; `%s "
                "commit %s --mount DIR` commits what is in DIR too",
                uxfs, name, uxfs, name);
}

static json_t *encode_reasons(GPtrArray *reasons)
{
    json_t *array = json_array();

    for (unsigned i = 0; reasons && i < reasons->len; i++) {
        const struct ux_reason *each = reasons->pdata[i];
        json_t *object = json_object();
        ux_json_set_bytes(object, "action", each->action);
        ux_json_set_bytes(object, "target", each->target);
        ux_json_set_bytes(object, "reason", each->reason);
        json_array_append_new(array, object);
    }
    return array;
}

void cli_json_add_review(json_t *object, const struct ux_review *review)
{
    json_object_update_new(object, json_pack("{s:o, s:o, s:s?}", "violations",
                                             encode_reasons(review->violations), "holds",
                                             encode_reasons(review->holds), "digest",
                                             *review->digest ? review->digest : NULL));
}

/* What is set now comes first, so that the user can change a variable of the earlier run. */
static char **add_settings(char **environment, char *const *settings)
{
    for (; settings && *settings; settings++) {
        g_auto(GStrv) parts = g_strsplit(*settings, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1] ?: "", false);
    }
    return environment;
}

static void add_winners(GStrvBuilder *words, const char *option, const char *const *paths)
{
    for (; paths && *paths; paths++) {
        g_autofree char *word = g_strconcat(option, "=:(literal)", *paths, NULL);
        g_strv_builder_add(words, word);
    }
}

/* In a process of its own, since a job can be started only where there is no other thread. */
int cli_run_check(const char *workspace, const char *name, const struct ux_commit_options *commit,
                  char *const *options, const struct ux_terms *terms, const char *command)
{
    g_autofree char *uxrun = cli_sibling("uxrun");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;
    AUTO_FD output = dup(STDERR_FILENO); /* GLib closes the descriptor that it is given */
    int status = 0;
    GPid child;

    g_strv_builder_add_many(builder, uxrun ?: "uxrun", "--mount", workspace, "--name", name,
                            "--trial", NULL);
    if (commit->merge)
        g_strv_builder_add(builder, "--merge");
    if (commit->branch)
        g_strv_builder_add_many(builder, "--branch", commit->branch, NULL);
    add_winners(builder, "--ours", commit->ours);
    add_winners(builder, "--theirs", commit->theirs);
    for (; options && *options; options++)
        g_strv_builder_add(builder, *options);
    g_strv_builder_add_many(builder, "--", "/bin/sh", "-c", command, NULL);

    g_auto(GStrv) words = g_strv_builder_end(builder),
                  environment = add_settings(g_get_environ(), terms ? terms->settings : NULL);
    const char *directory = terms && *terms->directory ? terms->directory : NULL;

    if (directory && !g_file_test(directory, G_FILE_TEST_IS_DIR))
        return ux_remedy(ux_refuse(-ENOENT, "the check is to run in %s, which is gone", directory),
                         "give this command a --check of its own");
    cli_say("running the check");
    if (!g_spawn_async_with_fds(directory, words, environment,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child,
                                -1, output, -1, &error))
        return ux_remedy(ux_refuse(-ENOENT, "cannot run the check: %s", error->message),
                         "install uxrun beside uxfs");
    TRY_AS(SYS(TEMP_FAILURE_RETRY(waitpid(child, &status, 0))), "cannot wait for the check");
    return WIFEXITED(status) ? WEXITSTATUS(status) : UX_STATUS_SIGNAL + WTERMSIG(status);
}
