#include "job/inside.h"
#include "net/net.h"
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

/* What has been allowed since it was refused is left out. */
int job_inside_explain(const struct job *job, struct ux_rpc_call *call)
{
    struct net *net = job->plan->net;
    g_autoptr(GArray) closed = NULL;
    json_t *refusals = json_array(), *ports = json_array();

    json_object_update_new(call->result,
                           json_pack("{s:s, s:o, s:o}", "name", ux_server_name(job->server),
                                     "refusals", refusals, "closed_ports", ports));
    TRY(net_list_closed_ports(net, &closed));
    EACH_OF (const unsigned, port, closed)
        json_array_append_new(ports, json_integer(*port));

    g_autoptr(json_t) all = ux_server_list_refusals(job->server);
    EACH_JSON (refusal, all) {
        const enum ux_event_kind kind = ux_event_find(ux_json_text(refusal, "action"));

        if ((kind != UX_EVENT_LOOKUP && kind != UX_EVENT_CONNECT) ||
            !TRY(net_is_allowed(net, ux_json_text(refusal, "target"))))
            json_array_append(refusals, refusal);
    }
    return 0;
}
