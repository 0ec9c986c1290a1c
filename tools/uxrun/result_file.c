/* The file of --result, which says as JSON how a run ended. */
#include <fcntl.h>
#include <sys/stat.h>

#include "ux/mask.h"
#include "ux/path.h"
#include "uxrun/uxrun.h"

static int find_file(struct result_file *file)
{
    g_autofree char *directory = g_path_get_dirname(file->given);
    struct stat status;

    /* The user may name a link, a pipe or a device, such as /dev/stdout. Those are opened now. */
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
    g_autofree char *path = ux_mask(event->path); /* a URL's query may contain a secret */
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

json_t *result_file_encode(const struct ux_job_result *result)
{
    json_t *events = json_array();
    json_t *object = json_pack(
        "{s:s?, s:s, s:i, s:o, s:o, s:b, s:o, s:I, s:b, s:I, s:o}", "transaction",
        result->transaction, "outcome", ux_outcome_names[result->outcome], "status", result->status,
        "job_status", result->job_status < 0 ? json_null() : json_integer(result->job_status),
        "revision", ux_json_id(result->commit.revision), "kept", result->kept, "conflicts",
        ux_json_conflicts(&result->commit), "requests", (json_int_t)result->requests, "timed_out",
        result->timed_out, "pending", (json_int_t)result->commit.pending, "dropped",
        ux_json_id(result->dropped ?: result->commit.dropped));

    ux_json_add_review(object, &result->commit.review);
    cli_json_add_verified(object, &result->verified);
    ux_json_set_bytes(object, "workspace", result->workspace);
    ux_json_set_bytes(object, "error",
                      result->outcome == UX_OUTCOME_FAILED ? ux_error()->message : NULL);
    EACH (const struct ux_net_event, event, result->network)
        json_array_append_new(events, encode_event(event));
    json_object_set_new(object, "network", events);
    json_object_set_new(object, "network_lost", json_integer((json_int_t)result->network_lost));
    ux_json_add_notes(object, &result->commit);
    if (result->outcome == UX_OUTCOME_FAILED)
        json_object_set_new(object, "error_code", json_string(ux_error_word()));
    else
        json_object_set_new(object, "error_code", json_null());
    return object;
}

int result_file_write(struct result_file *file, const struct ux_job_result *result)
{
    g_autoptr(json_t) object = result_file_encode(result);
    AUTO_FD opened = fd_take(&file->fd);
    const char *name = ux_path_name(file->given);

    /* Make a new file, so as never to write through a link that the job put under this name. */
    if (!file->is_stream)
        unlinkat(opened, name, 0);
    int fd = file->is_stream
                 ? fd_take(&opened)
                 : SYS(openat(opened, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    FILE *stream = fdopen(TRY_AS(fd, "cannot write the result to %s", file->given), "w");
    if (!stream)
        return ux_fail(ux_errno(), "cannot write the result to %s", file->given);
    int r = cli_json_print(stream, object);
    fclose(stream);
    return r;
}
