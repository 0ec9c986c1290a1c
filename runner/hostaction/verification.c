#include "hostaction/verification.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "environment/variables.h"
#include "ux/job.h"

static const int end_signals[] = {SIGTERM, SIGHUP};

char *verification_save_variables(void)
{
    g_auto(GStrv) names = g_listenv();
    GString *saved = g_string_new(NULL);

    for (char **name = names; *name; name++) {
        const char *value = g_getenv(*name);
        g_autofree char *variable = variables_is_harmless(*name, value)
                                        ? g_strconcat(*name, "=", value, NULL)
                                        : g_strdup(*name);
        g_autofree char *quoted = g_shell_quote(variable);

        g_string_append_c(g_string_append(saved, quoted), ' ');
    }
    return g_string_free(saved, false);
}

static char **parse_variables(const char *saved)
{
    char **variables;

    return saved && g_shell_parse_argv(saved, NULL, &variables, NULL) ? variables
                                                                      : g_new0(char *, 1);
}

char *verification_find_missing(const char *saved)
{
    g_auto(GStrv) variables = parse_variables(saved);
    g_autoptr(GPtrArray) missing = g_ptr_array_new_null_terminated(1, NULL, true);

    for (char **name = variables; *name; name++)
        if (!strchr(*name, '=') && !g_getenv(*name) && !variables_is_automatic(*name))
            g_ptr_array_add(missing, *name);
    return missing->len > 0 ? g_strjoinv(", ", (char **)missing->pdata) : NULL;
}

/* A variable that only this process has is left out, since it could change the outcome too. */
static char **restore_variables(const char *saved)
{
    g_auto(GStrv) variables = parse_variables(saved);
    char **environment = g_new0(char *, 1);

    for (char **variable = variables; *variable; variable++) {
        char *rest = *variable;
        const char *name = strsep(&rest, "="), *value = rest ?: g_getenv(name);

        if (value)
            environment = g_environ_setenv(environment, name, value, true);
    }
    return environment;
}

static void find_unignored(sigset_t *set)
{
    struct sigaction action;

    sigemptyset(set);
    for (size_t i = 0; i < G_N_ELEMENTS(end_signals); i++)
        if (sigaction(end_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(set, end_signals[i]);
}

int verification_pending_signal(void)
{
    sigset_t unignored, pending;

    find_unignored(&unignored);
    sigpending(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(end_signals); i++)
        if (sigismember(&unignored, end_signals[i]) && sigismember(&pending, end_signals[i]))
            return end_signals[i];
    return 0;
}

/* Waits until CHILD exits or one of `end_signals` arrives. The signal stays pending. */
static void await(pid_t child)
{
    sigset_t unignored;

    find_unignored(&unignored);
    AUTO_FD signals = signalfd(-1, &unignored, SFD_CLOEXEC);
    AUTO_FD process = pidfd_open(child, 0);
    struct pollfd fds[] = {{.fd = signals, .events = POLLIN}, {.fd = process, .events = POLLIN}};

    if (process >= 0)
        TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1));
}

int verification_run(const char *command, const char *directory, const char *saved, int output)
{
    const char *const words[] = {"/bin/sh", "-c", command, NULL};
    g_auto(GStrv) environment = restore_variables(saved);
    AUTO_FD copy = dup(output); /* GLib closes the descriptor that it is given */
    int status = 0;
    GPid child;

    if (verification_pending_signal())
        return -EINTR;
    if (!g_spawn_async_with_fds(directory, (char **)words, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                ux_commit_unblock_signals, NULL, &child, -1, copy, copy, NULL))
        return UX_STATUS_CANNOT_RUN;
    await(child);

    const int ending = verification_pending_signal();
    if (ending) {
        kill(child, ending);
        return -EINTR;
    }
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child)
        return UX_STATUS_CANNOT_RUN;
    return WIFEXITED(status) ? WEXITSTATUS(status) : UX_STATUS_SIGNAL + WTERMSIG(status);
}
