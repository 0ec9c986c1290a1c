/* The methods of `uxfs serve`. To add one, describe it in schema.json, and give it a row here or in
 * subcommand.c. */
#include <signal.h>
#include <string.h>

#include "api/internal.h"
#include "ux/path.h"

static int call_start(struct api_call *call)
{
    const bool persists = json_is_true(json_object_get(call->params, "persist"));

    json_object_del(call->params, "persist");
    TRY(subcommand_call(call));

    const int r =
        persists ? 0 : fleet_tie(call->workspace, ux_json_text(call->result, "transaction"));
    return r == -ESRCH || r == -ECONNRESET || r == -EPIPE ? 0
                                                          : r; /* its command has ended already */
}

static int call_diff(struct api_call *call)
{
    if (!json_object_get(call->params, "transaction") == !json_object_get(call->params, "range"))
        return ux_refuse(UX_USAGE, "give either `transaction` or `range`");
    if (json_object_get(call->params, "range") &&
        !strstr(ux_json_text(call->params, "range"), ".."))
        return ux_remedy(ux_refuse(UX_USAGE, "`range` has no `..`"), "write it as A..B");
    json_object_update_missing_new(call->params, json_pack("{s:b}", "patch", true));
    TRY(subcommand_call(call));
    EACH_JSON (file, json_object_get(call->result, "files"))
        json_object_update_missing_new(file, json_pack("{s:n}", "patch"));
    return 0;
}

static int call_questions(struct api_call *call)
{
    g_autoptr(json_t) none = json_object(), listed = json_object();
    const json_t *wanted = json_object_get(call->params, "transaction");
    json_t *questions = json_array();

    json_object_set_new(call->result, "questions", questions);
    TRY(subcommand_call(&(struct api_call){call->workspace, .method = "transactions",
                                           .params = none, .result = listed}));
    EACH_JSON (transaction, json_object_get(listed, "transactions")) {
        json_t *name = json_object_get(transaction, "name");

        EACH_JSON (question, !wanted || json_equal(wanted, name)
                                 ? json_object_get(transaction, "questions")
                                 : NULL) {
            json_object_set(question, "transaction", name);
            json_array_append(questions, question);
        }
    }
    return 0;
}

static int call_schema(struct api_call *call)
{
    g_autoptr(json_t) copy = json_deep_copy(schema_get()); /* since printing marks what it visits */

    return json_object_set(call->result, "schema", copy);
}

static const struct {
    const char *name;
    int (*call)(struct api_call *call);
} methods[] = {
    {"start", call_start},         {"exec", injob_call_exec},          {"read", injob_call_file},
    {"write", injob_call_file},    {"list", injob_call_file},          {"diff", call_diff},
    {"questions", call_questions}, {"answer", subcommand_call_answer}, {"events", feed_call},
    {"schema", call_schema},
};

int methods_call(struct api_call *call)
{
    const json_t *method = schema_of_method(call->method);

    if (!method) {
        call->fault = API_NO_METHOD;
        return ux_remedy(ux_error_as("no-method", ux_refuse(UX_USAGE, "there is no method '%.80s'",
                                                            call->method)),
                         "the method `schema` lists them");
    }
    TRY(schema_check(json_object_get(method, "params"), call->params, "`params`"));
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (strcmp(methods[i].name, call->method) == 0)
            return methods[i].call(call);
    return subcommand_call(call);
}

int methods_serve(const struct api_protocol *protocol)
{
    g_autofree char *here = NULL, *workspace = NULL;

    TRY(ux_path_directory(".", &here));

    g_autofree char *around = ux_workspace_around(here);
    TRY(ux_workspace_check_directory(around, false, &workspace));
    schema_get();
    signal(SIGPIPE, SIG_IGN);

    const int r = dispatch_run(protocol, workspace);
    fleet_stop_all();
    feed_stop();
    return r;
}

int api_serve(void)
{
    return methods_serve(&(struct api_protocol){methods_call, "cancel", "request", true});
}
