/* The job's side of a request. */
#include "hostaction/request.h"

#include <sys/un.h>

#include "sandbox/sandbox.h"
#include "ux/privilege.h"
#include "ux/socket.h"

int ux_request(const char *verb, const char *target, char **ret)
{
    const struct sockaddr_un address = {AF_UNIX, SANDBOX_REQUESTS};
    AUTO_FD fd =
        TRY_AS(SYS(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)), "cannot make a socket");
    struct request_message message = {0};
    struct ux_error reply = {0};

    if (connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        return ux_remedy(ux_refuse(-ENOTCONN, "a request can only be made from inside a job"),
                         "try `uxrun --policy FILE -- uxfs request %s %s`", verb, target);
    g_strlcpy(message.verb, verb, sizeof message.verb);
    g_strlcpy(message.target, target, sizeof message.target);
    TRY_AS(ux_socket_send(fd, &message, sizeof message, NULL, 0)
               ?: ux_socket_receive(fd, &reply, sizeof reply, NULL, 0),
           "uxrun gave no answer");
    if (reply.code < 0) {
        *ux_error() = reply;
        return reply.code;
    }
    *ret = g_strdup(reply.message);
    return 0;
}
