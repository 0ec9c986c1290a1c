/* The job's end of its requests. runner/job/requests.c has the supervisor's. */
#include "sandbox/sandbox.h"
#include "ux/error.h"
#include "ux/job.h"
#include "ux/privilege.h"
#include "ux/rpc.h"

bool ux_job_is_around(void)
{
    return access(SANDBOX_REQUESTS, F_OK) == 0;
}

int ux_job_ask(const char *method, json_t *params, json_t **ret)
{
    AUTO(ux_rpc_message_clear) struct ux_rpc_message reply = {0};
    AUTO_FD fd = ux_socket_connect(SANDBOX_REQUESTS);
    json_t *result;

    if (fd < 0) {
        json_decref(params);
        return ux_refuse(-ENOTCONN, "a request can only be made from inside a job");
    }

    const int r = ux_rpc_call(fd, method, params, NULL, 0, &reply, &result);
    TRY(r < 0 && !reply.json ? ux_fail(r, "uxrun gave no answer") : r);
    *ret = json_incref(result);
    return 0;
}

int ux_request(const char *verb, const char *target, char **ret)
{
    g_autoptr(json_t) result = NULL;
    const int r = ux_job_ask(verb, ux_json_object("target", target, NULL), &result);

    if (r == -ENOTCONN)
        return ux_remedy(r, "try `uxrun --policy FILE -- uxfs request %s %s`", verb, target);
    TRY(r);
    *ret = g_strdup(ux_json_text(result, "message"));
    return 0;
}
