/* Saying how a run ended: to the user, and in the file of --result. */
#include <fcntl.h>
#include <sys/stat.h>

#include "ux/mask.h"
#include "ux/path.h"
#include "ux/text.h"
#include "uxrun/uxrun.h"

static void say_pending(const char *directory)
{
    OWNED(ux_workspace) workspace = NULL;

    if (ux_workspace_open(directory, &workspace) < 0 || cli_say_pending(workspace) < 0)
        cli_report();
}

static void say_kept(const struct ux_job_result *result, const char *why)
{
    g_autofree char *uxfs = cli_uxfs_for(result->workspace);

    cli_say("%stransaction %s is kept; see `%s status %s`, then commit or abort it", why,
            result->transaction, uxfs, result->transaction);
}

static void say_stopped(const struct ux_job_result *result, const struct ux_job_options *options)
{
    const struct ux_review *review = &result->commit.review;

    if (result->verified.status != 0) {
        cli_say_verified(&options->verification, &result->verified, result->commit.revision,
                         result->workspace);
    } else if (!ux_review_objects(review)) {
        say_kept(result, "there is no terminal to ask on, so ");
    } else if (result->kept) {
        cli_say_held(review, result->workspace, result->transaction);
    } else {
        cli_say_reasons(review, result->workspace);
        cli_say("the run is refused, and what it did is dropped");
    }
}

char *report_ending(const struct ux_job_result *result)
{
    return result->timed_out ? g_strdup("timed out")
                             : g_strdup_printf("exited with status %d", result->job_status);
}

static void say_missed(char **paths, const char *verb, const char *how)
{
    for (; paths && *paths; paths++) {
        g_autoptr(GString) option = g_string_new("--read");

        ux_text_add_word(option, *paths);
        cli_say("the job %s %s%s; `%s` shows it", verb, *paths, how, option->str);
    }
}

void report_summary(const struct ux_job_result *result, const struct ux_job_options *options)
{
    const struct ux_review *review = &result->commit.review;
    g_autofree char *ending = report_ending(result);

    if (result->met_staging_limit)
        cli_say("some of the job's writes failed: it reached --max-staged");
    switch (result->outcome) {
    case UX_OUTCOME_FAILED:
        cli_report();
        if (result->kept)
            say_kept(result, "");
        break;
    case UX_OUTCOME_COMMITTED:
    case UX_OUTCOME_UNCHANGED:
        cli_say_committed(&result->commit, result->workspace);
        if (result->commit.pending)
            say_pending(result->workspace);
        cli_say_verified(&options->verification, &result->verified, result->commit.revision,
                         result->workspace);
        break;
    case UX_OUTCOME_DROPPED:
        if (!options->is_trial)
            cli_say("the job %s; what it did is dropped", ending);
        if (result->kept)
            say_kept(result, "with its earlier work, ");
        break;
    case UX_OUTCOME_CONFLICT:
        cli_say_conflicts(&result->commit, &options->commit, result->workspace,
                          result->transaction);
        break;
    case UX_OUTCOME_KEPT:
        cli_say_reasons(review, result->workspace);
        say_kept(result, result->timed_out ? "the job timed out; " : "");
        break;
    case UX_OUTCOME_WAITING:
    case UX_OUTCOME_REFUSED:
        say_stopped(result, options);
        break;
    case UX_OUTCOME_INTERRUPTED:
        say_kept(result, "interrupted; ");
        break;
    }
    cli_say_dropped("what it did", result->dropped, result->workspace);
    say_missed(result->missed.hidden, "looked for", ", which is hidden from it");
    say_missed(result->missed.blanked, "read", " without its login");
}

static int find_file(struct result_file *file)
{
    g_autofree char *directory = g_path_get_dirname(file->given);
    struct stat status;

    /* A link is the user's own way to somewhere else, such as /dev/stdout. */
    file->is_stream = lstat(file->given, &status) == 0 && !S_ISREG(status.st_mode);
    if (file->is_stream)
        return SYS(open(file->given, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
    TRY(SYS(access(directory, W_OK | X_OK)));
    return SYS(open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

int result_file_open(const char *path, struct result_file *ret)
{
    *ret = (struct result_file){.given = path};
    ret->fd = find_file(ret);
    if (ret->fd < 0)
        return ux_remedy(ux_fail(ret->fd, "cannot write the result to %s", path),
                         "give --result a file in a directory that you can write to");
    return 0;
}

static json_t *encode_event(const struct ux_net_event *event)
{
    g_autofree char *path = ux_mask(event->path); /* which unlike a file's may have a query */
    json_t *object = json_pack(
        "{s:f, s:s, s:s, s:o, s:I, s:I}", "time", (double)event->time / G_USEC_PER_SEC, "kind",
        ux_event_names[event->kind], "verdict", event->refusal ? "refused" : "allowed", "port",
        event->port ? json_integer(event->port) : json_null(), "sent", (json_int_t)event->sent,
        "received", (json_int_t)event->received);

    ux_json_set_bytes(object, "name", event->name);
    ux_json_set_bytes(object, "address", event->address);
    ux_json_set_bytes(object, "reason", event->refusal);
    ux_json_set_bytes(object, "error", event->failure);
    ux_json_set_bytes(object, "method", event->method);
    ux_json_set_bytes(object, "path", path);
    return object;
}

static void encode_network(const struct ux_job_result *result, json_t *object)
{
    json_t *events = json_array();

    if (result->network)
        EACH (const struct ux_net_event, event, result->network)
            json_array_append_new(events, encode_event(event));
    json_object_set_new(object, "network", events);
    json_object_set_new(object, "network_lost", json_integer((json_int_t)result->network_lost));
}

static json_t *encode(const struct ux_job_result *result)
{
    json_t *object = json_pack(
        "{s:s?, s:s, s:i, s:o, s:o, s:b, s:o, s:I}", "transaction", result->transaction, "outcome",
        ux_outcome_names[result->outcome], "status", result->status, "job_status",
        result->job_status < 0 ? json_null() : json_integer(result->job_status), "revision",
        ux_json_id(result->commit.revision), "kept", result->kept, "conflicts",
        ux_json_conflicts(&result->commit), "requests", (json_int_t)result->requests);

    json_object_set_new(object, "timed_out", json_boolean(result->timed_out));
    json_object_set_new(object, "pending", json_integer((json_int_t)result->commit.pending));
    json_object_set_new(object, "dropped", ux_json_id(result->dropped ?: result->commit.dropped));
    ux_json_add_review(object, &result->commit.review);
    cli_json_add_verified(object, &result->verified);
    ux_json_set_bytes(object, "workspace", result->workspace);
    ux_json_set_bytes(object, "error",
                      result->outcome == UX_OUTCOME_FAILED ? ux_error()->message : NULL);
    encode_network(result, object);
    return object;
}

int result_file_write(struct result_file *file, const struct ux_job_result *result)
{
    g_autoptr(json_t) object = encode(result);
    AUTO_FD held = fd_take(&file->fd);
    const char *name = ux_path_name(file->given);

    ux_json_add_notes(object, &result->commit);
    /* Never through what the job may have put under that name. */
    if (!file->is_stream)
        unlinkat(held, name, 0);
    int fd = file->is_stream
                 ? fd_take(&held)
                 : SYS(openat(held, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    FILE *stream = fdopen(TRY_AS(fd, "cannot write the result to %s", file->given), "w");
    if (!stream)
        return ux_fail(ux_errno(), "cannot write the result to %s", file->given);
    int r = cli_json_print(stream, object);
    fclose(stream);
    return r;
}
