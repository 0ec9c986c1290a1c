#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "terminal/internal.h"

struct modes {
    struct termios before, raw;
};

/* Only if it is still as we left it: a shell may have taken it back already. */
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

/* With no process to spare, the job runs all the same. */
void guard_tell(struct guard *guard, int terminal, const struct termios *before,
                const struct termios *raw)
{
    int ends[2];

    if (guard->pid == 0 && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
        *guard = (struct guard){fork(), ends[1]};
        if (guard->pid == 0)
            stand_by(terminal, ends[0]);
        close(ends[0]);
    }
    if (guard->pid > 0)
        send(guard->socket, &(struct modes){*before, *raw}, sizeof(struct modes), MSG_NOSIGNAL);
}

void guard_dismiss(struct guard *guard)
{
    if (guard->pid > 0) {
        kill(guard->pid, SIGKILL);
        waitpid(guard->pid, NULL, 0);
    }
    if (guard->pid != 0)
        close(guard->socket);
}
