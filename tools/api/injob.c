/* The methods that run a command in a job: `exec`, and the operations on files. */
#include <signal.h>
#include <string.h>

#include "api/internal.h"
#include "ux/text.h"

enum {
    OUTPUT_DEFAULT = 1 << 20, /* bytes of each stream */
};

static const char *const stream_names[] = {"stdout", "stderr"};

struct collector {
    struct bounded kept[2];
    json_t *request;     /* the id to stream the output for, or NULL to keep it */
    GString *waiting[2]; /* the start of a character, if it is streamed */
};

static struct collector collector_new(size_t most, json_t *request)
{
    return (struct collector){
        {bounded_new(most), bounded_new(most)}, request, {g_string_new(NULL), g_string_new(NULL)}};
}

static void collector_clear(struct collector *collector)
{
    for (int i = 0; i < 2; i++) {
        bounded_clear(&collector->kept[i]);
        g_string_free(collector->waiting[i], true);
    }
}

static void send_output(const struct collector *collector, int index, size_t size)
{
    GString *waiting = collector->waiting[index];

    if (size == 0)
        return;

    json_t *params =
        json_pack("{s:O, s:s}", "request", collector->request, "stream", stream_names[index]);
    ux_json_set_sized(params, "data", waiting->str, size);
    wire_notify("output", params);
    g_string_erase(waiting, 0, (gssize)size);
}

static void collect(void *context, int stream, const char *bytes, size_t size)
{
    struct collector *collector = context;
    const int index = stream - STDOUT_FILENO;
    GString *waiting = collector->waiting[index];

    if (!collector->request) {
        bounded_add(&collector->kept[index], bytes, size);
        return;
    }
    g_string_append_len(waiting, bytes, (gssize)size);
    send_output(collector, index, ux_text_whole_characters(waiting->str, waiting->len));
}

/* Runs the command, and fills in RESULT. Returns the command's status. */
static int run(int connection, const struct ux_exec_options *options, struct ux_capture capture,
               json_t *result)
{
    struct collector *collector = capture.context;
    uint64_t cut = 0;

    capture.output = collect;

    const int status = TRY(ux_job_capture(connection, options, &capture));
    json_object_update_new(result, json_pack("{s:i, s:b, s:o}", "status", status, "timed_out",
                                             capture.has_timed_out, "refusals", capture.refusals));
    for (int i = 0; i < 2; i++) {
        uint64_t left_out;
        g_autoptr(GString) text = bounded_join(&collector->kept[i], &left_out);

        send_output(collector, i, collector->waiting[i]->len);
        ux_json_set_sized(result, stream_names[i], text->str, text->len);
        cut += left_out;
    }
    json_object_set_new(result, "cut", json_integer((json_int_t)cut));
    return status;
}

static int run_in_job(const struct api_call *call, const struct ux_exec_options *options,
                      GBytes *input, struct collector *collector, json_t *result)
{
    const char *name = ux_json_text(call->params, "transaction");
    AUTO_FD connection = TRY(fleet_connect(call->workspace, name));
    const int status =
        TRY(run(connection, options,
                (struct ux_capture){input, .context = collector, .cancel = call->cancel}, result));

    fleet_release(name, fd_take(&connection));
    return status;
}

/* The list borrows the strings of ARRAY, and ends with NULL. */
static GPtrArray *list_words(const json_t *array)
{
    GPtrArray *words = cli_list_new();

    EACH_JSON (word, array)
        g_ptr_array_add(words, (char *)json_string_value(word));
    return words;
}

int injob_call_exec(struct api_call *call)
{
    const json_t *params = call->params, *command = json_object_get(params, "command");
    g_autoptr(GPtrArray) words = list_words(command),
                         variables = list_words(json_object_get(params, "env"));
    g_autofree char *directory =
        g_canonicalize_filename(ux_json_text(params, "cwd"), call->workspace);
    g_autoptr(GBytes) input = ux_json_get_sized(params, "input");
    char *const script[] = {"/bin/sh", "-c", (char *)json_string_value(command), NULL};
    const struct ux_exec_options options = {
        json_is_string(command) ? script : (char **)words->pdata, (char **)variables->pdata,
        directory,
        (uint64_t)(json_number_value(json_object_get(params, "timeout")) * G_USEC_PER_SEC),
        call->only_reads};
    AUTO(collector_clear)
    struct collector collector =
        collector_new(ux_json_number(params, "max_output") ?: OUTPUT_DEFAULT,
                      json_is_true(json_object_get(params, "stream")) ? call->id : NULL);

    TRY(run_in_job(call, &options, input, &collector, call->result));
    return 0;
}

static void explain_by_refusals(const json_t *ran)
{
    const json_t *refusals = json_object_get(ran, "refusals");
    const json_t *last = json_array_get(refusals, json_array_size(refusals) - 1);

    if (last && !*ux_error()->remedy)
        ux_error_advise("the job's policy refused to %s %s: %s", ux_json_text(last, "action"),
                        ux_json_text(last, "target"), ux_json_text(last, "reason"));
}

/* The job can tamper with the program that answers, so only a reply of the right form passes. */
static int take_reply(struct api_call *call, const json_t *ran)
{
    const json_t *printed = json_object_get(ran, "stdout");
    g_autoptr(json_t) reply =
        json_loadb(json_string_value(printed), json_string_length(printed), JSON_ALLOW_NUL, NULL);
    const int r = wire_take_error(json_object_get(reply, "error"));

    if (r < 0) {
        explain_by_refusals(ran);
        return r;
    }
    if (ux_json_number(ran, "status") != 0 ||
        schema_check(json_object_get(schema_of_method(call->method), "result"),
                     reply ?: json_null(), "the reply") < 0)
        return ux_refuse(-EIO,
                         "the operation ended in the job with status %lld and no reply: %.200s",
                         ux_json_number(ran, "status"), ux_json_text(ran, "stderr"));
    return json_object_update(call->result, reply);
}

/* The path is on the command line too, so that a revision can say what wrote its files. */
int injob_call_file(struct api_call *call)
{
    char *const words[] = {UX_JOB_HELPER, (char *)call->method,
                           (char *)ux_json_text(call->params, "path"), NULL};
    const struct ux_exec_options options = {words, (char *[]){NULL}, call->workspace,
                                            .only_reads = strcmp(call->method, "write") != 0};
    char *text = json_dumps(call->params, JSON_COMPACT);
    g_autoptr(GBytes) input = g_bytes_new_take(text, strlen(text));
    AUTO(collector_clear) struct collector collector = collector_new(API_MESSAGE_MAX, NULL);
    g_autoptr(json_t) ran = json_object();

    TRY(run_in_job(call, &options, input, &collector, ran));
    return take_reply(call, ran);
}

/* It has no input, since a caller that leaves its own open would otherwise wait for ever. */
int api_print_exec(int connection, const struct ux_exec_options *options)
{
    AUTO(collector_clear) struct collector collector = collector_new(OUTPUT_DEFAULT, NULL);
    g_autoptr(json_t) result = json_object();

    signal(SIGPIPE, SIG_IGN);

    const int status = TRY(
        run(connection, options, (struct ux_capture){.context = &collector, .cancel = -1}, result));
    TRY(cli_json_print_exact(stdout, result));
    return status;
}
