/* Finding and describing the workspace and the transaction that a command acts on. */
#include <string.h>

#include "ux/path.h"
#include "uxfs/uxfs.h"

int subject_find(const char *name, struct subject *ret)
{
    TRY(ux_workspace_find(".", &ret->workspace));
    /* No commit may build on a revision whose verification may still fail. */
    ux_postcommit_catch_up(ret->workspace);
    return ux_transaction_choose(ret->workspace, name, &ret->transaction);
}

int subject_open_around(struct subject *ret)
{
    g_autofree char *here = NULL;

    TRY(ux_path_directory(".", &here));
    g_autofree char *top = ux_workspace_around(here);

    return ux_workspace_open(top, &ret->workspace);
}

void subject_clear(struct subject *subject)
{
    ux_transaction_free(subject->transaction);
    fflush(stdout);
    if (subject->workspace)
        ux_postcommit_catch_up(subject->workspace);
    ux_workspace_close(subject->workspace);
}

static int resolve_inside(const void *workspace, const char *given, char **ret)
{
    return ux_workspace_resolve(workspace, given, ret);
}

static int resolve_on_host(const void *unused, const char *given, char **ret)
{
    *ret = g_canonicalize_filename(given, NULL);
    return 0;
}

int subject_parse_paths(const struct subject *subject, bool scratch, char *const *words,
                        struct ux_pathspec **ret)
{
    const struct ux_pathspec_origin origin = {ux_workspace_path(subject->workspace), resolve_inside,
                                              subject->workspace};
    const struct ux_pathspec_origin host = {"/", resolve_on_host};

    return ux_pathspec_parse(words, scratch ? &host : &origin, ret);
}

/* A job that does not answer, because it is stopped or busy, has null in place of these lists. */
static void add_job(const struct ux_workspace *workspace, const struct ux_transaction *transaction,
                    json_t *object)
{
    const bool is_running = strcmp(transaction->state, "running") == 0;
    g_autoptr(json_t) job = is_running ? ux_transaction_describe_job(workspace, transaction->name)
                                       : json_pack("{s:[], s:[], s:[], s:n}", "processes",
                                                   "published", "questions", "output");

    json_object_update_new(object, job ? g_steal_pointer(&job)
                                       : json_pack("{s:n, s:n, s:n, s:n}", "processes", "published",
                                                   "questions", "output"));
}

json_t *subject_json(const struct ux_workspace *workspace, const struct ux_transaction *transaction)
{
    json_t *labels = json_array(), *requests = json_array();
    json_t *object =
        json_pack("{s:s, s:s, s:o, s:s, s:s?, s:I, s:o, s:o}", "name", transaction->name, "state",
                  transaction->state, "begun", cli_json_time(transaction->begun), "base",
                  transaction->frozen ? "snapshot" : "live", "why_live",
                  *transaction->why_live ? transaction->why_live : NULL, "bytes",
                  (json_int_t)transaction->bytes, "savepoints", labels, "requests", requests);

    EACH_OF (const struct ux_savepoint, savepoint, transaction->savepoints)
        json_array_append_new(labels, json_string(savepoint->label));
    EACH (const struct ux_host_action, action, transaction->host_actions)
        json_array_append_new(
            requests, json_pack("{s:s, s:s}", "action", action->verb, "target", action->target));
    if (transaction->trash.id)
        json_object_update_new(object, json_pack("{s:I, s:o, s:o, s:s, s:b}", "id",
                                                 (json_int_t)transaction->trash.id, "dropped",
                                                 cli_json_time(transaction->trash.time), "expires",
                                                 cli_json_time(transaction->trash.expires), "cause",
                                                 transaction->trash.cause, "only_scratch",
                                                 transaction->trash.is_scratch));
    else
        add_job(workspace, transaction, object);
    json_object_set_new(object, "serial", json_integer((json_int_t)transaction->serial));
    ux_json_set_bytes(object, "fork_of", *transaction->parent ? transaction->parent : NULL);
    ux_json_set_bytes(object, "workspace", ux_workspace_path(workspace));
    ux_json_set_bytes(object, "mountpoint",
                      *transaction->mountpoint ? transaction->mountpoint : NULL);
    ux_json_set_bytes(object, "command", *transaction->command ? transaction->command : NULL);
    ux_json_set_bytes(object, "agent", *transaction->agent ? transaction->agent : NULL);
    return object;
}

int subject_find_at(const char *word, struct subject *ret, const char **label)
{
    const char *at = word ? strchr(word, '@') : NULL;
    g_autofree char *name = at ? g_strndup(word, at - word) : g_strdup(word);

    *label = at ? at + 1 : NULL;
    return subject_find(name && *name ? name : NULL, ret);
}

bool subject_is_asked(const struct subject *subject, const char *destination)
{
    const struct ux_transaction *transaction = subject->transaction;

    if (destination || strcmp(transaction->state, "running") != 0)
        return destination != NULL;

    /* An answer that comes too late must not be taken for one about changes that no one has seen.
     */
    g_autoptr(json_t) job = ux_transaction_describe_job(subject->workspace, transaction->name);
    return !transaction->was_shown || !job ||
           json_array_size(json_object_get(job, "questions")) > 0;
}

int subject_answer(const struct subject *subject, const struct ux_answer *answer)
{
    g_autofree char *destination = NULL;

    TRY(ux_transaction_answer(subject->workspace, subject->transaction->name, answer,
                              &destination));
    cli_say("the job may%s %s", answer->yes ? "" : " not", destination);

    json_t *result =
        ux_json_object("transaction", subject->transaction->name, "question", destination, NULL);
    json_object_set_new(result, "allowed", json_boolean(answer->yes));
    return cli_json_result(result);
}

int subject_changes(const struct subject *subject, bool scratch, bool is_shown,
                    struct ux_changes **changes, struct ux_review *review)
{
    TRY(ux_transaction_changes(subject->workspace, subject->transaction->name, scratch, changes));
    if (!scratch)
        TRY(ux_transaction_review(subject->workspace, *changes, is_shown, review));
    return ux_changes_find_similar(*changes);
}
