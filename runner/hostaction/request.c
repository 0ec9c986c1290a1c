/* The job's end of a request for a host action. runner/job/requests.c has the supervisor's. */
#include "sandbox/sandbox.h"
#include "ux/error.h"
#include "ux/privilege.h"
#include "ux/rpc.h"

int ux_request(const char *verb, const char *target, char **ret)
{
    g_autoptr(json_t) request = ux_rpc_request(verb, json_pack("{s:s}", "target", target));
    AUTO(ux_rpc_message_clear) struct ux_rpc_message reply = {0};
    AUTO_FD fd = ux_socket_connect(SANDBOX_REQUESTS);
    json_t *result;

    if (fd < 0)
        return ux_remedy(ux_refuse(-ENOTCONN, "a request can only be made from inside a job"),
                         "try `uxrun --policy FILE -- uxfs request %s %s`", verb, target);
    TRY_AS(ux_rpc_send(fd, request, NULL, 0) ?: ux_rpc_receive(fd, false, &reply),
           "uxrun gave no answer");
    TRY(ux_rpc_result(reply.json, &result));
    *ret = g_strdup(ux_json_text(result, "message"));
    return 0;
}
