/* `uxrun --detach`: the job runs in a child, and this process waits only until it has started. */

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "uxrun/uxrun.h"

static int ready = -1; /* in the child, the pipe to this process */

static void say_started(const struct ux_job_options *options, const char *name, const char *output)
{
    g_autofree char *message = g_strconcat(name, " ", *options->command ? output : "", NULL);

    (void)!write(ready, message, strlen(message));
    fd_close(&ready);
    cli_json = cli_quiet = false; /* the output is a file from here on, which a person may read */
}

static void leave_terminal(int pipe)
{
    ready = pipe;
    close_range(STDERR_FILENO + 1, ready - 1, 0);
    close_range(ready + 1, ~0U, 0);
    setsid();
}

static int await_start(pid_t child, int pipe)
{
    char message[PATH_MAX + 128] = "", *output = message;
    int status = 0;

    if (TEMP_FAILURE_RETRY(read(pipe, message, sizeof message - 1)) <= 0) {
        TRY_AS(SYS(waitpid(child, &status, 0)), "cannot wait for the job to start");
        return WIFEXITED(status) && status != 0
                   ? WEXITSTATUS(status)
                   : ux_refuse(-ECHILD, "the job died before it had started");
    }

    const char *name = strsep(&output, " ");
    if (cli_json)
        TRY(cli_json_result(
            ux_json_object("transaction", name, "output", *output ? output : NULL, NULL)));
    else
        printf("%s\n", name);
    fflush(stdout);
    if (*output || isatty(STDERR_FILENO))
        cli_say("%s is running; `uxfs exec %s -- CMD` joins it, and `uxfs stop %s` ends it%s%s",
                name, name, name, *output ? "; its output is in " : "", output);
    return 0;
}

int detach_fork(struct ux_job_options *options, int *status)
{
    int ends[2];

    signal(SIGCHLD, SIG_DFL);
    options->detached = say_started;
    TRY_AS(SYS(pipe2(ends, O_CLOEXEC)), "cannot detach the job");
    const pid_t child = TRY_AS(SYS(fork()), "cannot detach the job");
    if (child == 0) {
        leave_terminal(ends[1]);
        return true;
    }

    AUTO_FD reader = ends[0];
    close(ends[1]);
    *status = TRY(await_start(child, reader));
    return false;
}
