/*
 * Paging. Output is collected while a command runs, and the pager starts only once the command has
 * let go of the workspace, so that a person who stays in it holds up no commit.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "cli/cli.h"
#include "ux/job.h"

enum {
    MOST_COLLECTED = 256 << 20 /* bytes, which are in memory */
};

bool cli_no_pager;

static struct {
    const char *command; /* NULL unless output is being collected */
    int terminal;        /* what standard output was */
    GString *messages;
} pager;

/* NULL for none. less would only warn and wait on a terminal that it knows nothing of. */
static const char *choose(void)
{
    const char *chosen = g_getenv("UXFS_PAGER") ?: g_getenv("PAGER"), *type = g_getenv("TERM");
    g_autofree char *less = NULL;

    if (chosen)
        return *chosen && strcmp(chosen, "cat") != 0 ? chosen : NULL;
    less = type && *type && strcmp(type, "dumb") != 0 ? g_find_program_in_path("less") : NULL;
    return less ? "less" : NULL;
}

void cli_pager_begin(void)
{
    const char *command = cli_no_pager || !isatty(STDOUT_FILENO) ? NULL : choose();

    if (!command)
        return;
    AUTO_FD collected = memfd_create("output", MFD_CLOEXEC);
    AUTO_FD terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    fflush(stdout);
    if (collected < 0 || terminal < 0 || dup2(collected, STDOUT_FILENO) < 0)
        return;
    pager.command = command;
    pager.terminal = fd_take(&terminal);
    pager.messages = g_string_new(NULL);
}

bool cli_is_terminal(FILE *stream)
{
    return (stream == stdout && pager.command) || isatty(fileno(stream));
}

static off_t measure_collected(void)
{
    fflush(stdout);
    return lseek(STDOUT_FILENO, 0, SEEK_CUR);
}

bool cli_pager_defer(const char *line)
{
    if (!pager.command || measure_collected() <= 0)
        return false;
    g_string_append(pager.messages, line);
    return true;
}

static void restore_signals(void *unused)
{
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    ux_commit_unblock_signals(NULL);
}

int cli_run_in_front(const char *const *words, char **environment, int input)
{
    const sighandler_t on_interrupt = signal(SIGINT, SIG_IGN), on_quit = signal(SIGQUIT, SIG_IGN);
    g_autoptr(GError) error = NULL;
    int status = 0;
    GPid child;

    if (g_spawn_async_with_fds(NULL, (char **)words, environment,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                   (input < 0 ? G_SPAWN_CHILD_INHERITS_STDIN : 0),
                               restore_signals, NULL, &child, input, -1, -1, &error))
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    signal(SIGINT, on_interrupt);
    signal(SIGQUIT, on_quit);
    if (error)
        return ux_refuse(-ENOENT, "%s", error->message);
    return WIFEXITED(status) ? WEXITSTATUS(status) : UX_STATUS_SIGNAL + WTERMSIG(status);
}

/* Returns false if it cannot run, or fails before it has read anything. */
static bool page(const char *command, int collected)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRX", false);

    lseek(collected, 0, SEEK_SET);
    const int status = cli_run_in_front((const char *const[]){"/bin/sh", "-c", command, NULL},
                                        environment, collected);

    if (status == 0 || (status != UX_STATUS_CANNOT_RUN && status != UX_STATUS_NOT_FOUND &&
                        lseek(collected, 0, SEEK_CUR) > 0))
        return true;
    cli_say("the pager `%s` failed, so this is not paged; UXFS_PAGER chooses another", command);
    return false;
}

static void copy_out(int collected)
{
    char bytes[BUFSIZ];

    lseek(collected, 0, SEEK_SET);
    for (ssize_t size; (size = read(collected, bytes, sizeof bytes)) > 0;)
        fwrite(bytes, 1, size, stdout);
    fflush(stdout);
}

static void stop_collecting(bool pages)
{
    const bool has_output = measure_collected() > 0;
    const char *command = g_steal_pointer(&pager.command);
    g_autoptr(GString) messages = g_steal_pointer(&pager.messages);
    AUTO_FD collected = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    dup2(pager.terminal, STDOUT_FILENO);
    fd_close(&pager.terminal);
    if (has_output && !(pages && page(command, collected)))
        copy_out(collected);
    fputs(messages->str, stderr);
}

void cli_pager_relieve(void)
{
    if (pager.command && measure_collected() > MOST_COLLECTED)
        stop_collecting(false);
}

void cli_pager_end(void)
{
    PRESERVE_ERROR();

    if (pager.command)
        stop_collecting(true);
}
