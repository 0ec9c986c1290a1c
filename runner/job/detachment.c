#include <fcntl.h>

#include "job/detachment.h"
#include "ux/error.h"

int detachment_begin(struct ux_server *server, struct detachment *ret)
{
    AUTO_FD null = TRY_AS(SYS(open("/dev/null", O_RDONLY | O_CLOEXEC)), "cannot open /dev/null");

    ret->output = TRY(ux_server_open_output(server, &ret->path));
    ret->errors = TRY_AS(SYS(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)), "cannot detach the job");
    dup2(null, STDIN_FILENO);
    dup2(ret->output, STDOUT_FILENO);
    dup2(ret->output, STDERR_FILENO);
    return 0;
}

void detachment_pause(const struct detachment *detachment)
{
    if (detachment->errors >= 0)
        dup2(detachment->errors, STDERR_FILENO);
}

void detachment_finish(struct detachment *detachment)
{
    dup2(detachment->output, STDERR_FILENO);
    fd_close(&detachment->errors);
}

void detachment_clear(struct detachment *detachment)
{
    fd_close(&detachment->output);
    fd_close(&detachment->errors);
    g_free(detachment->path);
}
