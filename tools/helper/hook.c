/* The hooks of Claude Code and Codex, which take the same events and the same answers. */
#include <string.h>

#include "helper/helper.h"
#include "ux/text.h"

enum {
    PROMPT_BYTES_MAX = 2000, /* so that a request fits in a packet, however it is escaped */
    SESSION_BYTES_MAX = 100,
    LISTED_MAX = 30,
};

static void describe_job(GString *text, const json_t *input, const json_t *answer)
{
    const json_t *allowed = json_object_get(answer, "allowed");

    g_string_append(text, "You are running in an Uncaged sandbox. What you write in");
    EACH_JSON (directory, json_object_get(answer, "directories"))
        g_string_append_printf(text, " %s", ux_json_text(directory, "path"));
    g_string_append_printf(
        text,
        ", by any tool or command, is staged in the transaction %s: you see it at once, but the "
        "user's files change only when it is committed, which you cannot do. The user can take "
        "back "
        "a turn, and you will be told. Writes anywhere else do not reach the user's machine, and "
        "most files outside the project look absent.\nThe network is closed, apart from:",
        ux_json_text(answer, "name"));
    for (size_t i = 0; i < MIN(json_array_size(allowed), LISTED_MAX); i++)
        g_string_append_printf(text, " %s", json_string_value(json_array_get(allowed, i)));
    g_string_append(text, json_array_size(allowed) > LISTED_MAX ? " and more"
                          : json_array_size(allowed) == 0       ? " nothing"
                                                                : "");
    g_string_append(
        text,
        ". Trying another host fails, and may hold up the commit, so first ask the user with "
        "`uxfs request connect HOST[:PORT]`. Do not try to get around the sandbox. `uxfs why` "
        "lists what was refused, and `uxfs status` and `uxfs diff` show your changes. If it is not "
        "on PATH, it is " UX_JOB_UXFS ".\n");
}

static bool mentions(const json_t *input, const char *destination)
{
    g_autofree char *all = json_dumps(input, JSON_COMPACT),
                    *host = g_strndup(destination, strcspn(destination, ":"));

    return all && strstr(all, host);
}

/* The agent's own telemetry is refused quietly, and so are some hosts that a tool may need. */
static void describe_refusals(GString *text, const json_t *input, const json_t *answer)
{
    unsigned count = 0;

    EACH_JSON (refusal, json_object_get(answer, "refusals")) {
        if (json_is_true(json_object_get(refusal, "quiet")) &&
            !mentions(input, ux_json_text(refusal, "target")))
            continue;
        if (count == 0)
            g_string_append(text, "The Uncaged sandbox stopped something during that tool call:\n");
        if (count++ < LISTED_MAX)
            ux_job_describe_refusal(text, refusal, ux_json_text(answer, "name"));
    }
}

static char *list_obstacles(const json_t *answer)
{
    const json_t *obstacles = json_object_get(answer, "obstacles");
    const json_int_t more =
        ux_json_number(answer, "count") - (json_int_t)json_array_size(obstacles);
    GString *text = g_string_new(NULL);

    EACH_JSON (each, obstacles) {
        const char *kind = ux_json_text(each, "kind"), *reason = ux_json_text(each, "reason");
        g_autofree char *line =
            strcmp(kind, "conflicts") == 0
                ? g_strdup_printf("conflict: %s: %s", ux_json_text(each, "path"), reason)
                : g_strdup_printf(
                      "%s: %s %s: %s", strcmp(kind, "holds") == 0 ? "needs approval" : "violation",
                      ux_json_text(each, "action"), ux_json_text(each, "target"), reason);
        g_autofree char *safe = ux_text_escape(line);

        g_string_append_printf(text, "\n- %s", safe);
    }
    if (more > 0)
        g_string_append_printf(text, "\n- and %lld more", more);
    return g_string_free(text, false);
}

/* The model gets one more step for each new obstacle, and never two in a row. */
static json_t *conclude_turn(const json_t *input, const json_t *answer)
{
    g_autofree char *list = list_obstacles(answer);

    if (!*list)
        return NULL;
    if (!json_is_true(json_object_get(answer, "new")) ||
        json_is_true(json_object_get(input, "stop_hook_active")))
        return json_pack("{s:o}", "systemMessage",
                         json_sprintf("Uncaged: the commit of %s would stop:%s",
                                      ux_json_text(answer, "name"), list));
    return json_pack(
        "{s:s, s:o}", "decision", "block", "reason",
        json_sprintf(
            "Uncaged would not commit your changes as they are:%s\nIf one of these is a "
            "change that the task does not need, take it back. Leave the rest as it is, since only "
            "the "
            "user can approve or settle it, and mention it when you give your answer again.",
            list));
}

static const struct event {
    const char *name, *step;
    void (*describe)(GString *text, const json_t *input, const json_t *answer);
} events[] = {
    {"SessionStart", "start", describe_job},
    {"UserPromptSubmit", "prompt"},
    {"PostToolUse", "tool", describe_refusals},
    {"PostToolUseFailure", "tool", describe_refusals},
    {"Stop", "end"},
};

static json_t *tell_model(const struct event *event, const json_t *input, const json_t *answer)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (event->describe)
        event->describe(text, input, answer);
    EACH_JSON (news, json_object_get(answer, "news"))
        g_string_append_printf(text, "Uncaged: %s\n", json_string_value(news));
    return text->len == 0 ? NULL
                          : json_pack("{s:{s:s, s:s}}", "hookSpecificOutput", "hookEventName",
                                      event->name, "additionalContext", g_strchomp(text->str));
}

static int respond(const struct event *event, const json_t *input, json_t *output)
{
    const char *whole = ux_json_text(input, "prompt"), *session = ux_json_text(input, "session_id");
    g_autofree char *prompt = g_utf8_make_valid(whole, (gssize)strnlen(whole, PROMPT_BYTES_MAX));
    g_autoptr(json_t) answer = NULL;

    /* A subagent's prompt is a step in its parent's turn. */
    if (*whole && *ux_json_text(input, "agent_id"))
        return 0;
    TRY(ux_job_ask("hook",
                   json_pack("{s:s, s:s, s:s}", "event", event->step, "prompt", prompt, "session",
                             strlen(session) <= SESSION_BYTES_MAX ? session : ""),
                   &answer));
    json_object_update_new(output, strcmp(event->step, "end") == 0
                                       ? conclude_turn(input, answer)
                                       : tell_model(event, input, answer));
    return 0;
}

int hook_answer(json_t *input, json_t *output)
{
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        if (strcmp(events[i].name, ux_json_text(input, "hook_event_name")) == 0)
            return respond(&events[i], input, output);
    return 0;
}
