#include <fcntl.h>
#include <poll.h>

#include "environment/environment.h"
#include "job/control.h"
#include "job/inside.h"
#include "net/net.h"
#include "ux/destinations.h"
#include "ux/error.h"
#include "ux/mask.h"
#include "ux/notice.h"
#include "ux/path.h"
#include "ux/text.h"

enum {
    STOP_LIMIT = 10 * G_USEC_PER_SEC, /* for init to end the job, before it is killed itself */
    PROCESSES_MAX = 200,
    COMMAND_MAX = 1024, /* bytes of a process's command line */
};

/* A list of words, as ux_json_list() makes it. It borrows them. */
static GPtrArray *words_of(json_t *params, const char *key)
{
    GPtrArray *words = g_ptr_array_new_null_terminated(1, NULL, true);

    EACH_JSON (each, json_object_get(params, key))
        g_ptr_array_add(words, (char *)ux_json_get_bytes(each, "word") ?: "");
    return words;
}

static char **build_environment(const struct job *job, GPtrArray *settings, GPtrArray *variables,
                                const char *directory)
{
    char **built = g_environ_setenv(g_strdupv(job->plan->job_environment), "PWD", directory, true);

    g_ptr_array_extend(settings, variables, NULL, NULL);
    EACH (const char, variable, settings) {
        g_auto(GStrv) parts = g_strsplit(variable, "=", 2);

        if (*parts && **parts && parts[1])
            built = g_environ_setenv(built, parts[0], parts[1], true);
    }
    return built;
}

/* A command starts where its caller is, if the job has that place, and otherwise where the job did.
 */
static char *choose_directory(const struct job_plan *plan, json_t *params)
{
    const char *here = ux_json_get_bytes(params, "here"),
               *given = ux_json_get_bytes(params, "directory");
    const char *start =
        here && ux_path_within_any(here, UX_STRV(plan->committed)) ? here : plan->directory;

    return g_canonicalize_filename(given ?: ".", start);
}

static int on_exec(struct ux_rpc_call *call)
{
    const struct job_control *control = call->context;
    const struct job *job = control->job;
    g_autoptr(GPtrArray) words = words_of(call->params, "command"),
                         settings = words_of(call->params, "settings"),
                         variables = words_of(call->params, "variables");
    g_autofree char *directory = choose_directory(job->plan, call->params);
    g_auto(GStrv) environment = build_environment(job, settings, variables, directory);
    g_auto(GStrv) secrets = environment_secrets(
        &(struct ux_job_options){.variables = (char **)variables->pdata}, environment);
    struct sandbox_command command = {(char **)words->pdata, environment, directory,
                                      ux_json_number(call->params, "microseconds")};
    g_autoptr(GString) line = g_string_new(NULL);
    uint64_t refusals = UINT64_MAX;

    if (words->len == 0 || call->request.fd_count != SANDBOX_EXEC_FDS)
        return ux_refuse(UX_USAGE, "exec takes a command and %d descriptors", SANDBOX_EXEC_FDS);
    for (size_t i = 0; i < G_N_ELEMENTS(command.on_terminal); i++)
        command.on_terminal[i] =
            json_is_true(json_array_get(json_object_get(call->params, "terminal"), i));
    if (*secrets)
        TRY(ux_server_add_secrets(job->server, secrets));
    json_decref(ux_server_list_refusals(job->server, &refusals));
    json_object_set_new(call->result, "refusals", json_integer((json_int_t)refusals));
    ux_server_catch_up(job->server); /* so that the command sees what its caller has just saved */
    TRY(sandbox_exec(control->sandbox, &command, call->request.fds));

    if (json_is_true(json_object_get(call->params, "only_reads")))
        return 0;
    EACH (const char, word, words)
        ux_text_add_word(line, word);
    ux_server_note_joined(job->server, directory, line->str);
    return 0;
}

static void on_stop_limit(void *context)
{
    const struct job_control *control = context;

    sandbox_kill(control->sandbox);
}

static void stop_job(struct job_control *control)
{
    if (!control->job->result->is_stopped) {
        sandbox_stop(control->sandbox);
        ux_loop_wake_at(&control->stop_limit, g_get_monotonic_time() + STOP_LIMIT);
    }
    control->job->result->is_stopped = true;
}

static void stop(struct ux_rpc_call *call)
{
    stop_job(call->context);
    ux_rpc_reply(call, 0);
}

static void on_untied(void *context)
{
    struct job_control *control = context;

    ux_loop_remove(&control->tied);
    stop_job(control);
}

static void tie(struct ux_rpc_call *call)
{
    struct job_control *control = call->context;

    if (control->tie >= 0 || call->request.fd_count != 1) {
        ux_rpc_reply(call, ux_refuse(UX_USAGE, "a job is tied once, and by one descriptor"));
        return;
    }
    control->tie = fd_take(&call->request.fds[0]);
    ux_loop_watch(&control->tied, control->tie, POLLIN);
    ux_rpc_reply(call, 0);
}

static int on_tie(struct ux_rpc_call *call)
{
    call->resume = tie;
    return 0;
}

static int on_refusals(struct ux_rpc_call *call)
{
    const struct job_control *control = call->context;
    uint64_t seen = ux_json_number(call->params, "seen");

    return job_inside_add_refusals(control->job, &seen, call->result);
}

static int on_stop(struct ux_rpc_call *call)
{
    const struct job_control *control = call->context;

    ux_warn_if(ux_audit_record(ux_server_audit(control->job->server), UX_EVENT_STOP, NULL,
                               ux_json_object("by", ux_json_get_bytes(call->params, "by"), NULL)));
    call->resume = stop;
    return 0;
}

int job_control_allow_connect(const struct job *job, const char *destination, const char *by)
{
    g_autoptr(GPtrArray) rules = NULL;

    TRY(job_inside_check_connect(job, destination));
    TRY(ux_server_record_allowance(job->server, "connect", destination, by));
    TRY(net_allow(job->plan->net, destination));
    TRY(net_parse_allowance(destination, &rules));
    return ux_server_note_connect(job->server, destination, rules);
}

static void answer_allowed(struct ux_rpc_call *call)
{
    const struct job_control *control = call->context;

    questions_allow(control->questions, ux_json_text(call->params, "target"),
                    ux_json_text(call->params, "by"));
    ux_rpc_reply(call, 0);
}

static int on_allow(struct ux_rpc_call *call)
{
    const struct job_control *control = call->context;
    const char *action = ux_json_text(call->params, "action"),
               *by = ux_json_text(call->params, "by");
    const char *target = ux_json_get_bytes(call->params, "target") ?: "";

    if (strcmp(action, "read") == 0 &&
        ux_path_within_any(target, (const char *[]){"/dev", "/proc", "/run", "/sys", NULL}))
        return ux_remedy(ux_refuse(-EINVAL, "the job has its own mount over %s", target),
                         "start it again with --read");
    if (strcmp(action, "read") == 0)
        return ux_server_allow_read(control->job->server, target, by);
    if (strcmp(action, "connect") != 0)
        return ux_remedy(ux_refuse(UX_USAGE, "a running job cannot be allowed to '%.80s'", action),
                         "allow it to `connect HOST[:PORT]` or to `read PATH`; any other right "
                         "takes a rule, and a new run");
    TRY(job_control_allow_connect(control->job, target, by));
    call->resume = answer_allowed;
    return 0;
}

static int on_publish(struct ux_rpc_call *call)
{
    const struct job_control *control = call->context;
    const char *port = ux_json_text(call->params, "port");

    if (g_ptr_array_find_with_equal_func(control->published, port, g_str_equal, NULL))
        return 0;
    TRY(net_publish(control->job->plan->net, port));
    g_ptr_array_add(control->published, g_strdup(port));
    return ux_server_record_allowance(control->job->server, "publish", port,
                                      ux_json_text(call->params, "by"));
}

/* On the loop's thread, to which a job's questions belong. */
static void deliver_answer(struct ux_rpc_call *call)
{
    const struct job_control *control = call->context;
    const struct ux_answer answer = {json_is_true(json_object_get(call->params, "yes")),
                                     ux_json_get_bytes(call->params, "by"),
                                     ux_json_get_bytes(call->params, "destination")};
    g_autofree char *question = NULL;
    const int r = questions_answer(control->questions, &answer, &question);

    ux_json_set_bytes(call->result, "question", question);
    ux_rpc_reply(call, r);
}

static int on_answer(struct ux_rpc_call *call)
{
    call->resume = deliver_answer;
    return 0;
}

/* The masked command line of PROCESS, or NULL if it has ended. A secret may straddle the cut. */
static char *read_command(int processes, const char *process)
{
    g_autofree char *path = ux_path_join(process, "cmdline"),
                    *bytes = g_malloc0((size_t)4 * COMMAND_MAX + 1);
    AUTO_FD fd = openat(processes, path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = read(fd, bytes, (size_t)4 * COMMAND_MAX);
    g_autoptr(GString) line = g_string_new(NULL);

    for (const char *word = bytes; word < bytes + MAX(size, 0); word += strlen(word) + 1)
        if (*word)
            ux_text_add_word(line, word);

    g_autofree char *masked = line->len ? ux_mask(line->str) : NULL;
    return masked ? g_strndup(masked, COMMAND_MAX) : NULL;
}

static json_t *list_processes(int processes)
{
    json_t *all = json_array();

    EACH_NAME_IN (name, file_fd_path(processes).text) {
        const bool is_listed = g_ascii_isdigit(*name) && json_array_size(all) < PROCESSES_MAX &&
                               !sandbox_is_own_process(processes, name);
        g_autofree char *command = is_listed ? read_command(processes, name) : NULL;
        json_t *process = command ? ux_json_object("command", command, NULL) : NULL;

        json_object_set_new(process, "pid", json_integer(g_ascii_strtoll(name, NULL, 10)));
        json_array_append_new(all, process);
    }
    return all;
}

static void add_questions(struct ux_rpc_call *call)
{
    const struct job_control *control = call->context;

    json_object_set_new(call->result, "questions", questions_list(control->questions));
    ux_rpc_reply(call, 0);
}

static int on_describe(struct ux_rpc_call *call)
{
    const struct job_control *control = call->context;
    json_t *ports = json_array();

    EACH (const char, port, control->published)
        json_array_append_new(ports, json_string(port));
    json_object_update_new(call->result,
                           json_pack("{s:o, s:o}", "processes", list_processes(control->processes),
                                     "published", ports));
    ux_json_set_bytes(call->result, "output", control->output);
    call->resume = add_questions;
    return 0;
}

static const struct ux_rpc_method methods[] = {
    {"describe", on_describe}, {"exec", on_exec},         {"stop", on_stop},
    {"tie", on_tie},           {"refusals", on_refusals}, {"allow", on_allow},
    {"publish", on_publish},   {"answer", on_answer},     {0},
};

void job_control_begin(struct job_control *control)
{
    const struct job *job = control->job;

    control->published = ux_list_new();
    for (char *const *port = job->options->net.published; port && *port; port++)
        g_ptr_array_add(control->published, g_strdup(*port));
    control->stop_limit =
        (struct ux_loop_source){ux_server_loop(job->server), on_stop_limit, control};
    control->tied = (struct ux_loop_source){ux_server_loop(job->server), on_untied, control};
    control->tie = -1;
    ux_server_add_methods(job->server, methods, control);
}

void job_control_end(struct job_control *control)
{
    ux_server_add_methods(control->job->server, NULL, NULL);
    ux_loop_remove(&control->stop_limit);
    ux_loop_remove(&control->tied);
    fd_close(&control->tie);
    g_ptr_array_unref(control->published);
}
