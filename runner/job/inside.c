#include "job/inside.h"
#include "net/net.h"
#include "ux/destinations.h"
#include "ux/error.h"

int job_inside_list_changes(const struct job *job, struct ux_rpc_call *call)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, NULL, true);
    json_t *given = json_object_get(call->params, "paths");

    EACH_JSON (each, given)
        g_ptr_array_add(paths, (char *)ux_json_get_bytes(each, "path") ?: "");
    return ux_server_describe_changes(job->server,
                                      json_is_true(json_object_get(call->params, "patches")),
                                      given ? UX_STRV(paths) : NULL, call->result);
}

int job_inside_add_savepoint(const struct job *job, struct ux_rpc_call *call)
{
    return ux_server_add_savepoint(job->server, ux_json_text(call->params, "label"), true);
}

int job_inside_check_connect(const struct job *job, const char *destination)
{
    const char *fault = destinations_check(destination, UX_ALLOW);

    if (fault)
        return ux_remedy(ux_refuse(-EINVAL, "'%.80s' cannot be allowed: %s", destination, fault),
                         DESTINATION_REMEDY);

    const struct ux_ruling ruling =
        destinations_explain(ux_policy_destinations(job->plan->policy), destination);
    if (ux_refuses(ruling.verdict) && ruling.cause != UX_CAUSE_DEFAULT &&
        ruling.manner != UX_QUIETLY)
        return ux_remedy(ux_refuse(UX_NOT_ALLOWED, "the job's policy refuses %s: %s", destination,
                                   ruling.reason),
                         "a rule that refuses always wins; change it, and start the job again");
    return 0;
}

/* What has been allowed since it was refused is left out. */
int job_inside_add_refusals(const struct job *job, uint64_t *seen, json_t *object)
{
    g_autoptr(json_t) all = ux_server_list_refusals(job->server, seen);
    json_t *refusals = json_array();

    json_object_set_new(object, "refusals", refusals);
    EACH_JSON (refusal, all) {
        const enum ux_event_kind kind = ux_event_find(ux_json_text(refusal, "action"));
        const char *target = ux_json_text(refusal, "target");
        const bool is_network = kind == UX_EVENT_LOOKUP || kind == UX_EVENT_CONNECT;

        if (is_network && TRY(net_is_allowed(job->plan->net, target)))
            continue;
        json_object_set_new(refusal, "may_ask",
                            json_boolean(is_network && job_inside_check_connect(job, target) == 0));
        json_array_append(refusals, refusal);
    }
    return 0;
}

int job_inside_explain(const struct job *job, struct ux_rpc_call *call)
{
    g_autoptr(GArray) closed = NULL;
    json_t *ports = json_array();

    json_object_update_new(
        call->result,
        json_pack("{s:s, s:o}", "name", ux_server_name(job->server), "closed_ports", ports));
    TRY(net_list_closed_ports(job->plan->net, &closed));
    EACH_OF (const unsigned, port, closed)
        json_array_append_new(ports, json_integer(*port));
    return job_inside_add_refusals(job, &(uint64_t){0}, call->result);
}
