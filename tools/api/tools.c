/*
 * A tool is a method of `uxfs serve` with fewer parameters, and with text for a result. A model is
 * no more trusted than a job. So it chooses no rights, changes nothing in the workspace, and learns
 * of its changes from inside the job, where the policy hides what it may not read.
 */
#include "api/tools.h"

#include <string.h>

#include "api/owned.h"
#include "ux/text.h"

enum {
    STREAM_MAX = 12000, /* bytes of each of a command's streams */
    TEXT_MAX = 32000,   /* of any other text */
    ENTRIES_MAX = 500,
    TIMEOUT_SECONDS = 120,
};

static void describe_refusals(GString *text, const json_t *result, const char *name)
{
    EACH_JSON (refusal, json_object_get(result, "refusals"))
        ux_job_describe_refusal(text, refusal, name);
}

static void add_stream(GString *text, const char *heading, const json_t *result, const char *key)
{
    const json_t *value = json_object_get(result, key);

    if (json_string_length(value) == 0)
        return;
    g_string_append(text, heading);
    g_string_append_len(text, json_string_value(value), (gssize)json_string_length(value));
    if (text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
}

static int use_exec(struct api_call *call, GString *text)
{
    json_object_update_missing_new(call->params, json_pack("{s:i, s:i}", "timeout", TIMEOUT_SECONDS,
                                                           "max_output", STREAM_MAX));
    TRY(methods_call(call));

    const json_int_t status = ux_json_number(call->result, "status");
    add_stream(text, "", call->result, "stdout");
    add_stream(text, "[standard error]\n", call->result, "stderr");
    if (json_is_true(json_object_get(call->result, "timed_out")))
        g_string_append(
            text,
            "[killed at its time limit; give a longer `timeout`, or run it in the background]\n");
    else if (status != 0 || text->len == 0)
        g_string_append_printf(text, "[exit status %lld]\n", status);
    describe_refusals(text, call->result, ux_json_text(call->params, "transaction"));
    return status != 0;
}

/* Runs the command of the tool's name with the job's own uxfs. */
static int use_inside(struct api_call *call, GString *text)
{
    json_t *label = json_object_get(call->params, "label"),
           *words = label ? json_pack("[s, s, s, O]", UX_JOB_UXFS, call->method, "--label", label)
                          : json_pack("[s, s, s]", UX_JOB_UXFS, call->method, "--");
    g_autoptr(json_t) params =
        json_pack("{s:O, s:o, s:i}", "transaction", json_object_get(call->params, "transaction"),
                  "command", words, "max_output", TEXT_MAX);
    struct api_call inner = {call->workspace,        .method = "exec",       .params = params,
                             .cancel = call->cancel, .result = call->result, .only_reads = true};

    json_array_extend(words, json_object_get(call->params, "paths"));
    TRY(methods_call(&inner));
    add_stream(text, "", call->result, "stdout");
    add_stream(text, "", call->result, "stderr");
    if (text->len == 0)
        g_string_append(text, "[no changes]\n");
    if (ux_json_number(call->result, "cut") > 0)
        g_string_append(text, "[give `paths` to see what was cut]\n");
    return ux_json_number(call->result, "status") != 0;
}

static void limit_length(struct api_call *call, json_int_t most)
{
    json_object_set_new(call->params, "length",
                        json_integer(MIN(ux_json_number(call->params, "length") ?: most, most)));
}

static void say_if_cut(GString *text, const struct api_call *call)
{
    const json_int_t next = ux_json_number(call->result, "next_offset");

    if (next)
        g_string_append_printf(text, "\n[cut here; call `%s` with `offset` %lld for more]\n",
                               call->method, next);
}

static int use_read(struct api_call *call, GString *text)
{
    limit_length(call, TEXT_MAX);
    TRY(methods_call(call));

    const json_t *content = json_object_get(call->result, "content");
    if (json_object_get(call->result, "content_base64"))
        g_string_append(
            text, "[this is not UTF-8, so some bytes are replaced below; do not write it back]\n");
    g_string_append_len(text, json_string_value(content), (gssize)json_string_length(content));
    say_if_cut(text, call);
    return 0;
}

static int use_list(struct api_call *call, GString *text)
{
    limit_length(call, ENTRIES_MAX);
    TRY(methods_call(call));
    EACH_JSON (entry, json_object_get(call->result, "entries")) {
        g_autofree char *name = ux_text_quote(ux_json_text(entry, "name"));

        g_string_append_printf(text, "%s%s\n", name,
                               strcmp(ux_json_text(entry, "type"), "directory") == 0 ? "/" : "");
    }
    say_if_cut(text, call);
    return 0;
}

static int print_result(struct api_call *call, GString *text)
{
    json_object_del(call->result,
                    "messages"); /* those are for the user, and name things of the host's */

    g_autofree char *printed = json_dumps(call->result, 0);
    g_string_append(text, printed);
    return 0;
}

static int use_plainly(struct api_call *call, GString *text)
{
    TRY(methods_call(call));
    return print_result(call, text);
}

static int use_to_add(struct api_call *call, GString *text)
{
    TRY(owned_add(call));
    return print_result(call, text);
}

/* The staged undo is not the model's to look into, since it may bring back what the user removed.
 */
static int use_undo(struct api_call *call, GString *text)
{
    TRY(owned_count());
    json_object_set_new(call->params, "keep", json_true());
    TRY(methods_call(call));

    const char *name = ux_json_text(call->result, "transaction");
    if (!*name)
        return ux_refuse(
            -EBUSY, "later changes conflict with undoing that revision, so nothing was staged");
    g_string_printf(text,
                    "The undo is staged, and the workspace has not changed. Ask the user to run "
                    "`uxfs commit %s`.",
                    name);
    return 0;
}

static const struct tool {
    const char *name;
    const char *parameters; /* the method's that the model may give; those with a star it must */
    int (*use)(struct api_call *call, GString *text);
    enum {
        NO_TRANSACTION,
        ANY_STATE,
        WITH_JOB
    } needs;
    bool only_reads;
    const char *description; /* if the method's own does not fit */
} tools[] = {
    {"exec", "*command cwd input timeout transaction", use_exec, WITH_JOB,
     .description = "Runs a shell command in the sandbox, at the top of the workspace. What it "
                    "writes is staged. It is "
                    "killed after 120 seconds, unless you give a `timeout`. What it leaves in the "
                    "background goes on."},
    {"read", "*path offset length transaction", use_read, WITH_JOB, true},
    {"write", "*path *content append transaction", use_plainly, WITH_JOB},
    {"list", "path offset transaction", use_list, WITH_JOB, true},
    {"status", "paths transaction", use_inside, WITH_JOB, true,
     "Lists the files that you have changed."},
    {"diff", "paths transaction", use_inside, WITH_JOB, true, "Shows your changes as a patch."},
    {"savepoint", "*label transaction", use_inside, WITH_JOB},
    {"savepoints", "transaction", use_plainly, ANY_STATE, true},
    {"rewind", "*label transaction", use_plainly, ANY_STATE},
    {"fork", "*name savepoint transaction", use_to_add, ANY_STATE},
    {"start", "*name", use_to_add,
     .description = "Begins a further transaction, from the workspace as it is. You do not need "
                    "this for your main one."},
    {"stop", "transaction", use_plainly, ANY_STATE},
    {"abort", "transaction", use_plainly, ANY_STATE},
    {"undo", "revision", use_undo,
     .description = "Proposes to undo a revision that was committed to the workspace. The user "
                    "must commit that."},
    {"questions", "transaction", use_plainly, ANY_STATE, true,
     "Lists what your commands have asked the user, and are still waiting to have answered."},
};

/* Some models' APIs take only one type for a parameter, and no keyword that they do not know. */
static json_t *simplify(const json_t *property)
{
    json_t *copy = json_deep_copy(property),
           *first = json_array_get(json_object_get(copy, "type"), 0);

    if (first) {
        json_object_set(copy, "type", first);
        json_object_del(copy, "items");
        json_object_del(copy, "minItems");
    }
    json_object_del(copy, "contentMediaType");
    return copy;
}

static json_t *describe_input(const struct tool *tool, bool is_for_model)
{
    const json_t *all =
        json_object_get(json_object_get(schema_of_method(tool->name), "params"), "properties");
    json_t *properties = json_object(), *required = json_array();

    EACH_PIECE (word, tool->parameters, " ") {
        const char *key = word + (*word == '*');
        const json_t *property = json_object_get(all, key);

        json_object_set_new(properties, key,
                            is_for_model ? simplify(property) : json_deep_copy(property));
        if (key != word)
            json_array_append_new(required, json_string(key));
    }
    json_object_set_new(
        json_object_get(properties, "transaction"), "description",
        json_string("One that you made with `fork` or `start`. Leave it out for your main one."));
    json_object_set_new(json_object_get(properties, "command"), "description",
                        json_string("A script for /bin/sh."));
    return json_pack("{s:s, s:o, s:o, s:b}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

json_t *tools_list(void)
{
    json_t *all = json_array();

    for (const struct tool *tool = tools; tool < tools + G_N_ELEMENTS(tools); tool++)
        json_array_append_new(
            all, json_pack("{s:s, s:s, s:o, s:{s:b, s:b}}", "name", tool->name, "description",
                           tool->description
                               ?: ux_json_text(schema_of_method(tool->name), "description"),
                           "inputSchema", describe_input(tool, true), "annotations", "readOnlyHint",
                           tool->only_reads, "openWorldHint", tool->use == use_exec));
    return all;
}

static const struct tool *find(const char *name)
{
    for (const struct tool *tool = tools; tool < tools + G_N_ELEMENTS(tools); tool++)
        if (strcmp(tool->name, name) == 0)
            return tool;
    return NULL;
}

bool tools_has(const char *name)
{
    return find(name);
}

int tools_call(struct api_call *call, GString *text)
{
    const struct tool *tool = find(call->method);
    g_autoptr(json_t) input = describe_input(tool, false);

    TRY(schema_check(input, call->params, "`arguments`"));
    TRY(tool->needs == NO_TRANSACTION ? 0 : owned_enter(call, tool->needs == WITH_JOB));
    return tool->use(call, text);
}
