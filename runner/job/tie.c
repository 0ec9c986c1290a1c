/* Tying a job to the program that started it, so that the job does not outlive that. */

#include <fcntl.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <sys/socket.h>

#include "ux/error.h"
#include "ux/job.h"
#include "ux/rpc.h"

int ux_job_tie(int connection, struct ux_tie *ret)
{
    AUTO(ux_rpc_message_clear) struct ux_rpc_message reply = {0};
    struct ucred server = {0};
    int ends[2];

    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &server, &(socklen_t){sizeof server});
    AUTO_FD process = TRY_AS(SYS(pidfd_open(server.pid, 0)), "cannot reach the job");
    TRY_AS(SYS(pipe2(ends, O_CLOEXEC)), "cannot tie the job to this process");
    AUTO_FD theirs = ends[0];
    AUTO_FD ours = ends[1];

    TRY(ux_rpc_call(connection, "tie", NULL, &theirs, 1, &reply, &(json_t *){NULL}));
    *ret = (struct ux_tie){fd_take(&ours), fd_take(&process)};
    return 0;
}

void ux_job_untie(struct ux_tie *tie)
{
    fd_close(&tie->pipe);
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){tie->process, POLLIN}, 1, -1));
    fd_close(&tie->process);
}
