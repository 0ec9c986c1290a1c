#include "privilege/verify.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "job/environment.h"
#include "ux/error.h"

static const int endings[] = {SIGTERM, SIGHUP};

char *verify_save_variables(void)
{
    g_auto(GStrv) variables = environment_harmless();
    GString *saved = g_string_new(NULL);

    for (char **variable = variables; *variable; variable++) {
        g_autofree char *quoted = g_shell_quote(*variable);
        g_string_append_c(g_string_append(saved, quoted), ' ');
    }
    return g_string_free(saved, false);
}

static char **restore_variables(const char *saved)
{
    g_auto(GStrv) variables = NULL;
    char **environment = g_get_environ();

    if (!saved || !g_shell_parse_argv(saved, NULL, &variables, NULL))
        return environment;
    for (char **variable = variables; *variable; variable++) {
        char *value = *variable;
        const char *name = strsep(&value, "=");

        if (value)
            environment = g_environ_setenv(environment, name, value, true);
    }
    return environment;
}

static void find_heeded(sigset_t *set)
{
    struct sigaction action;

    sigemptyset(set);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(set, endings[i]);
}

int verify_pending_end(void)
{
    sigset_t heeded, pending;

    find_heeded(&heeded);
    sigpending(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (sigismember(&heeded, endings[i]) && sigismember(&pending, endings[i]))
            return endings[i];
    return 0;
}

/* Until CHILD ends, or this process is told to. The signal stays pending. */
static void await(pid_t child)
{
    sigset_t heeded;

    find_heeded(&heeded);
    AUTO_FD signals = signalfd(-1, &heeded, SFD_CLOEXEC);
    AUTO_FD process = pidfd_open(child, 0);
    struct pollfd fds[] = {{.fd = signals, .events = POLLIN}, {.fd = process, .events = POLLIN}};

    if (process >= 0)
        TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1));
}

int verify_run(const char *command, const char *directory, const char *saved, int output)
{
    const char *const words[] = {"/bin/sh", "-c", command, NULL};
    g_auto(GStrv) environment = restore_variables(saved);
    AUTO_FD copy = dup(output); /* GLib closes the descriptor that it is given */
    int status = 0;
    GPid child;

    if (verify_pending_end())
        return -EINTR;
    if (!g_spawn_async_with_fds(directory, (char **)words, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                ux_commit_release_signals, NULL, &child, -1, copy, copy, NULL))
        return UX_STATUS_CANNOT_RUN;
    await(child);

    const int ending = verify_pending_end();
    if (ending) {
        kill(child, ending);
        return -EINTR;
    }
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child)
        return UX_STATUS_CANNOT_RUN;
    return WIFEXITED(status) ? WEXITSTATUS(status) : UX_STATUS_SIGNAL + WTERMSIG(status);
}
