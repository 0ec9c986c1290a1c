/* Tests whether this machine can give a job its firewall, by installing one in a child process. */
#include <linux/netlink.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "net/firewall.h"
#include "ux/error.h"
#include "ux/job.h"

static int try_firewall(void)
{
    g_autoptr(GPtrArray) rules = destinations_new();

    TRY(SYS(unshare(CLONE_NEWUSER | CLONE_NEWNET)));
    return firewall_install(
        TRY(SYS(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_NETFILTER))), rules);
}

int ux_check_firewall(void)
{
    const pid_t child = TRY_AS(SYS(fork()), "cannot start a process");
    int status = 0;

    if (child == 0)
        _exit(-try_firewall());
    waitpid(child, &status, 0);
    if (status == 0)
        return 0;
    return ux_remedy(ux_fail(WIFEXITED(status) ? -WEXITSTATUS(status) : -EPERM,
                             "cannot set up nftables in a namespace"),
                     "once user namespaces work, as root run " MODPROBE);
}
