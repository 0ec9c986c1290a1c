/*
 * Messages, colours and the pager. Output is collected in memory while a command runs, and the
 * pager starts only after the command has closed the workspace. A person who lingers in the pager
 * therefore blocks no commit.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <termios.h>

#include "cli/cli.h"
#include "ux/job.h"
#include "ux/mask.h"
#include "ux/text.h"

enum {
    MOST_COLLECTED = 256 << 20 /* bytes */
};

enum {
    WITHHELD_MAX = 200
};

bool cli_no_pager, cli_quiet;
static GQueue withheld; /* the lines that --quiet has held back */

static struct {
    const char *command; /* NULL unless output is being collected */
    int terminal;        /* the original standard output */
    GString *messages;   /* for standard error, after the pager has ended */
} pager;

/* The pager's command line, or NULL. On an unknown terminal, less would only warn and wait. */
static const char *choose_pager(void)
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
    const char *command = cli_no_pager || !isatty(STDOUT_FILENO) ? NULL : choose_pager();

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

const char *cli_colour(FILE *stream, enum cli_colour colour)
{
    static const char *const codes[] = {
        [CLI_PLAIN] = "\033[m",   [CLI_BOLD] = "\033[1m",    [CLI_RED] = "\033[31m",
        [CLI_GREEN] = "\033[32m", [CLI_YELLOW] = "\033[33m", [CLI_CYAN] = "\033[36m",
    };
    static FILE *known;
    static bool wanted;

    if (stream != known)
        wanted = cli_is_terminal(stream) && !*(g_getenv("NO_COLOR") ?: "") &&
                 g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    known = stream;
    return wanted ? codes[colour] : "";
}

static off_t measure_collected(void)
{
    fflush(stdout);
    return lseek(STDOUT_FILENO, 0, SEEK_CUR);
}

void cli_say_text(const char *raw, bool may_wait)
{
    g_autofree char *masked = ux_mask_values(raw), *safe = ux_text_escape(masked);
    struct termios modes;
    /* While a job runs, the terminal is in raw mode and adds no carriage return. */
    bool is_raw = tcgetattr(STDERR_FILENO, &modes) == 0 && !(modes.c_oflag & OPOST);
    g_autofree char *line = g_strconcat(g_get_prgname(), ": ", safe, is_raw ? "\r\n" : "\n", NULL);

    if (may_wait && pager.command && measure_collected() > 0)
        g_string_append(pager.messages, line);
    else
        fputs(line, stderr);
}

void cli_say(const char *format, ...)
{
    g_autofree char *raw = FORMATTED(format);

    if (!cli_quiet)
        cli_say_text(raw, true);
    else if (withheld.length < WITHHELD_MAX)
        g_queue_push_tail(&withheld, g_steal_pointer(&raw));
}

void cli_say_withheld(void)
{
    for (char *line; (line = g_queue_pop_head(&withheld)); g_free(line))
        cli_say_text(line, true);
}

void cli_report(void)
{
    g_autofree char *message = ux_mask(ux_error()->message),
                    *hint = g_strconcat("hint: ", ux_error()->remedy, NULL);

    cli_say_text(message, true);
    if (*ux_error()->remedy)
        cli_say_text(hint, true);
}

void cli_say_each(const GPtrArray *items, unsigned most, const char *before, const char *after,
                  const char *more)
{
    for (unsigned i = 0; i < MIN(items->len, most); i++)
        cli_say("%s%s%s", before, (const char *)items->pdata[i], after);
    if (items->len > most)
        cli_say("%s %u more", more, items->len - most);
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

/* Returns false if the pager cannot run, or fails before it has read anything. */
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
