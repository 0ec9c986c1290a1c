/* The commands on a job that is running. Its supervisor carries them out. */

#include <poll.h>
#include <sys/pidfd.h>

#include "control/reach.h"
#include "workspace/workspace.h"

enum {
    DESCRIBE_MILLISECONDS = 1000,
};

/* Takes PARAMS. The result is in REACHED. */
static int ask_job(struct ux_workspace *workspace, const char *name, const char *method,
                   json_t *params, struct reached *reached)
{
    TRY(reach_transaction(workspace->store, name, method, params, reached));
    return reached->result ? 0 : reach_refuse_no_job(name);
}

int ux_transaction_connect(const char *directory, const char *name)
{
    g_autofree char *store = NULL;

    TRY(ux_workspace_locate(directory, &store));
    return reach_job(store, name);
}

json_t *ux_transaction_describe_job(const struct ux_workspace *workspace, const char *name)
{
    g_autoptr(json_t) request = ux_rpc_request("describe", NULL);
    AUTO(ux_rpc_message_clear) struct ux_rpc_message reply = {0};
    PRESERVE_ERROR();
    AUTO_FD connection = reach_job(workspace->store->path, name);
    json_t *result;

    if (connection < 0 || ux_rpc_send(connection, request, NULL, 0) < 0 ||
        poll(&(struct pollfd){connection, POLLIN}, 1, DESCRIBE_MILLISECONDS) <= 0 ||
        ux_rpc_receive(connection, false, &reply) < 0 || ux_rpc_result(reply.json, &result) < 0)
        return NULL;
    return json_incref(result);
}

int ux_transaction_answer(struct ux_workspace *workspace, const char *name,
                          const struct ux_answer *answer, char **answered)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    json_t *params = ux_json_object("by", answer->by, "destination", answer->destination, NULL);

    json_object_set_new(params, "yes", json_boolean(answer->yes));
    const int r = ask_job(workspace, name, "answer", params, &reached);
    if (r == -ESRCH)
        return ux_remedy(
            ux_error_as("no-job",
                        ux_refuse(-ENOENT,
                                  "no job is running in %s, so none is waiting for an answer",
                                  name)),
            "`uxfs status %s` shows what it left", name);
    TRY(r);
    *answered = g_strdup(ux_json_get_bytes(reached.result, "question"));
    return 0;
}

int ux_transaction_allow(struct ux_workspace *workspace, const char *name, const char *action,
                         const char *target)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    g_autofree char *person = ux_audit_person();

    return ask_job(workspace, name, "allow",
                   ux_json_object("action", action, "target", target, "by", person, NULL),
                   &reached);
}

int ux_transaction_publish(struct ux_workspace *workspace, const char *name, const char *port)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    g_autofree char *person = ux_audit_person();

    return ask_job(workspace, name, "publish", ux_json_object("port", port, "by", person, NULL),
                   &reached);
}

/* This opens no store, so it also works after the workspace has been moved. */
int ux_transaction_stop(const char *directory, const char *name)
{
    g_autofree char *person = ux_audit_person();
    g_autoptr(json_t) request = ux_rpc_request("stop", ux_json_object("by", person, NULL));
    AUTO(ux_rpc_message_clear) struct ux_rpc_message reply = {0};
    AUTO_FD connection = TRY(ux_transaction_connect(directory, name));
    struct ucred server = {0};
    json_t *result;

    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &server, &(socklen_t){sizeof server});
    AUTO_FD process = TRY_AS(SYS(pidfd_open(server.pid, 0)), "cannot reach the job in %s", name);
    if (ux_rpc_send(connection, request, NULL, 0) < 0 ||
        ux_rpc_receive(connection, false, &reply) < 0)
        return reach_refuse_no_job(name);

    const int r = ux_rpc_result(reply.json, &result);
    TRY(r == -EOPNOTSUPP ? reach_refuse_no_job(name) : r);
    while (poll(&(struct pollfd){process, POLLIN}, 1, DESCRIBE_MILLISECONDS) <= 0)
        ux_progress("waiting for the job in %s to end", name);
    return 0;
}
