#include "job/agent.h"

#include <string.h>

#include "job/inside.h"
#include "ux/error.h"

void agent_told_clear(struct agent_told *told)
{
    json_decref(told->obstacles);
}

static int describe_job(const struct job *job, json_t *result)
{
    g_autoptr(GPtrArray) allowed = NULL;
    json_t *hosts = json_array();

    json_object_set_new(result, "allowed", hosts);
    json_object_set_new(result, "directories", ux_json_list(UX_STRV(job->plan->committed), "path"));
    TRY(net_list_allowed(job->plan->net, &allowed));
    EACH (const char, destination, allowed)
        json_array_append_new(hosts, json_string(destination));
    return 0;
}

/* What was refused between two turns was the agent's own doing, and no tool's. */
static int begin_turn(const struct job *job, struct agent_told *told, const char *prompt)
{
    json_decref(ux_server_list_refusals(job->server, &told->refusals));
    return ux_server_begin_turn(job->server, prompt);
}

static bool has_equal(const json_t *array, const json_t *wanted)
{
    EACH_JSON (each, array)
        if (json_equal(each, wanted))
            return true;
    return false;
}

/* Keeps the first few of each kind of obstacle, and says whether any of those is `new`. */
static int end_turn(const struct job *job, struct agent_told *told, json_t *result)
{
    static const char *const kinds[] = {"violations", "holds", "conflicts"};
    enum {
        TOLD_MAX = 10
    };
    g_autoptr(json_t) found = json_object();
    json_t *obstacles = json_array();
    size_t count = 0;
    bool is_new = false;

    json_object_set_new(result, "obstacles", obstacles);
    ux_server_end_turn(job->server);
    TRY(ux_server_describe_obstacles(job->server, found));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const json_t *all = json_object_get(found, kinds[i]);

        count += json_array_size(all);
        for (size_t j = 0; j < MIN(json_array_size(all), TOLD_MAX); j++) {
            json_t *each = json_array_get(all, j);

            json_object_set_new(each, "kind", json_string(kinds[i]));
            json_array_append(obstacles, each);
            is_new |= !has_equal(told->obstacles, each);
        }
    }
    json_decref(told->obstacles);
    told->obstacles = json_deep_copy(obstacles);
    return json_object_update_new(
        result, json_pack("{s:I, s:b}", "count", (json_int_t)count, "new", is_new));
}

int agent_answer_hook(const struct job *job, struct agent_told *told, struct ux_rpc_call *call)
{
    const char *event = ux_json_text(call->params, "event");

    json_object_set_new(call->result, "name", json_string(ux_server_name(job->server)));
    if (job->options->is_trial)
        return 0;
    if (strcmp(event, "end") == 0)
        return end_turn(job, told, call->result);
    if (strcmp(event, "start") == 0)
        TRY(describe_job(job, call->result));
    else if (strcmp(event, "prompt") == 0)
        TRY(begin_turn(job, told, ux_json_text(call->params, "prompt")));
    else if (strcmp(event, "tool") == 0)
        TRY(job_inside_add_refusals(job, &told->refusals, call->result));
    else
        return ux_refuse(UX_USAGE, "there is no hook for the event '%.40s'", event);
    return json_object_set_new(
        call->result, "news",
        ux_server_take_news(job->server, ux_json_text(call->params, "session")));
}
