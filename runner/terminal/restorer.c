/* A process that restores the modes of the user's terminal if uxrun is killed. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "terminal/internal.h"

struct modes {
    struct termios before, raw;
};

/*
 * Waits for uxrun to die, and then restores the terminal if its modes are still ours: a shell may
 * have set its own already. Other threads run when this process is forked, so it must not allocate
 * or take any lock.
 */
static _Noreturn void stand_by(int terminal, int socket)
{
    struct modes modes = {0};
    struct termios now;

    if (setsid() < 0 || chdir("/") < 0 || dup2(socket, STDIN_FILENO) < 0 ||
        dup2(terminal, STDOUT_FILENO) < 0)
        _exit(1);
    close_range(STDERR_FILENO, ~0U, 0);
    while (read(STDIN_FILENO, &modes, sizeof modes) == sizeof modes)
        continue;
    if (tcgetattr(STDOUT_FILENO, &now) == 0 && now.c_lflag == modes.raw.c_lflag &&
        now.c_iflag == modes.raw.c_iflag && now.c_cc[VMIN] == modes.raw.c_cc[VMIN])
        tcsetattr(STDOUT_FILENO, TCSANOW, &modes.before);
    _exit(0);
}

/* If no process can be started, the job runs without a restorer. */
void restorer_update(struct restorer *restorer, int terminal, const struct termios *before,
                     const struct termios *raw)
{
    int ends[2];

    if (restorer->pid == 0 && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
        *restorer = (struct restorer){fork(), ends[1]};
        if (restorer->pid == 0)
            stand_by(terminal, ends[0]);
        close(ends[0]);
    }
    if (restorer->pid > 0)
        send(restorer->socket, &(struct modes){*before, *raw}, sizeof(struct modes), MSG_NOSIGNAL);
}

void restorer_stop(struct restorer *restorer)
{
    if (restorer->pid > 0) {
        kill(restorer->pid, SIGKILL);
        waitpid(restorer->pid, NULL, 0);
    }
    if (restorer->pid != 0)
        close(restorer->socket);
}
