/* polkit's password prompt. pkttyagent reads the password, so no process of ours ever sees it. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>

#include "hostaction/broker.h"
#include "ux/commit.h"

enum {
    NOTIFY_FD = 3
};

static void tie_to_parent(void *unused)
{
    ux_commit_unblock_signals(NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

pid_t prompt_start(void)
{
    AUTO_FD terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_CLOEXEC);
    g_autofree char *self = g_strdup_printf("%d", getpid());
    const char *const command[] = {"/usr/bin/pkttyagent", "--process", self,
                                   "--notify-fd",         "3",         NULL};
    GPid child = 0;
    int ready[2];
    char byte;

    if (tcgetpgrp(terminal) != getpgrp() || pipe2(ready, O_CLOEXEC) < 0)
        return 0;
    g_spawn_async_with_pipes_and_fds(
        NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, tie_to_parent,
        NULL, -1, -1, -1, &ready[1], (int[]){NOTIFY_FD}, 1, &child, NULL, NULL, NULL, NULL);
    close(ready[1]);
    TEMP_FAILURE_RETRY(read(ready[0], &byte, 1)); /* EOF once the agent has registered */
    close(ready[0]);
    return child;
}

/* Half a password must not reach whoever reads the terminal next. */
void prompt_stop(pid_t prompt)
{
    if (prompt <= 0)
        return;
    kill(prompt, SIGTERM);
    TEMP_FAILURE_RETRY(waitpid(prompt, NULL, 0));

    AUTO_FD terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (tcgetpgrp(terminal) == getpgrp())
        tcflush(terminal, TCIFLUSH);
}
