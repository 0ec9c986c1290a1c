/* Running a program such as git or rclone, with a limit on how long it may be silent. */
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "remote/kind.h"

enum {
    TAIL_BYTES = 2048,
    BUFFER_SIZE = 64 * 1024,
    /*
     * The timeout is this many times longer on a terminal, where the program may ask for a
     * passphrase.
     */
    TERMINAL_FACTOR = 6
};

static void prepare(void *unused)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* The last line of a program's error output or, if it WANTS_CAUSE, the likeliest reason. */
static char *pick_line(const GString *errors, bool wants_cause)
{
    g_auto(GStrv) lines = g_strsplit_set(errors->str, "\r\n", -1);
    const char *last = "";

    for (char **line = lines; *line; line++) {
        last = *g_strstrip(*line) ? *line : last;
        if (wants_cause && (g_str_has_prefix(last, "fatal: ") || g_str_has_prefix(last, "ssh: ") ||
                            *last == '!' || strstr(last, "Permission denied")))
            break;
    }
    return g_strdup(last);
}

static int take_output(struct child *child, const char *bytes, size_t size)
{
    if (child->text) {
        g_string_append_len(child->text, bytes, (ssize_t)size);
        return 0;
    }
    return TRY_AS(file_write(child->output, bytes, size, lseek(child->output, 0, SEEK_END)),
                  "cannot write to the cache");
}

static int collect_output(struct child *child, struct pollfd fds[2], GString *errors)
{
    const int seconds =
        remote_timeout() * (child->shows_progress && isatty(STDERR_FILENO) ? TERMINAL_FACTOR : 1);
    g_autofree char *bytes = g_malloc(BUFFER_SIZE);

    while (fds[0].fd >= 0 || fds[1].fd >= 0) {
        if (TEMP_FAILURE_RETRY(poll(fds, 2, seconds * 1000)) <= 0)
            return ux_remedy(ux_refuse(-EHOSTDOWN, "%s got no answer for %d seconds",
                                       child->command[0], seconds),
                             "UXFS_REMOTE_TIMEOUT sets how long to wait");
        for (int i = 0; i < 2; i++) {
            const ssize_t size = fds[i].revents ? read(fds[i].fd, bytes, BUFFER_SIZE) : 0;
            if (fds[i].revents && size <= 0)
                fd_close(&fds[i].fd);
            if (size > 0 && i == 0)
                TRY(take_output(child, bytes, size));
            if (size > 0 && i == 1)
                g_string_append_len(errors, bytes, size);
        }
        g_string_erase(errors, 0, MAX((ssize_t)errors->len - TAIL_BYTES, 0));
        g_autofree char *line = child->shows_progress ? pick_line(errors, false) : NULL;
        if (line && *line)
            ux_progress(
                "%s: %s", child->command[0],
                g_strchug(line + (g_str_has_prefix(line, "NOTICE:") ? strlen("NOTICE:") : 0)));
    }
    return 0;
}

int child_run(struct child *child)
{
    struct pollfd fds[2] = {{.events = POLLIN}, {.events = POLLIN}};
    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(GString) errors = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    int status = 0;
    GPid pid;

    for (const char *const *name = child->unset; name && *name; name++)
        environment = g_environ_unsetenv(environment, *name);
    if (!g_spawn_async_with_pipes("/", (char **)child->command, environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                      G_SPAWN_CLOEXEC_PIPES,
                                  prepare, NULL, &pid, NULL, &fds[0].fd, &fds[1].fd, &error))
        return ux_remedy(ux_refuse(-ENOENT, "%s", error->message), "install %s", child->command[0]);

    const int r = collect_output(child, fds, errors);
    if (r < 0)
        kill(pid, SIGKILL);
    fd_close(&fds[0].fd);
    fd_close(&fds[1].fd);
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    TRY(r);
    child->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;

    g_autofree char *cause = pick_line(errors, true);
    return status == 0 ? 0
                       : ux_refuse(-EIO, "%s says: %s", child->command[0],
                                   *cause ? cause : "nothing, and fails");
}
