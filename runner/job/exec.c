/*
 * The caller's end of a further command in a running job. The supervisor only starts it. From then
 * on this process talks to the command's monitor, and stands in for the command: it passes on
 * signals and keys, stops when the command does, and ends with its status.
 */

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "job/exec.h"
#include "terminal/terminal.h"
#include "ux/error.h"
#include "ux/job.h"
#include "ux/notice.h"
#include "ux/rpc.h"

enum {
    RETRY_MICROSECONDS = 2000,
};

struct caller {
    const struct ux_exec_options *options;
    struct ux_loop *loop; /* NULL unless there is a terminal */
    struct terminal *terminal;
    bool on_terminal[3];
    int link, signals;
    int64_t deadline;
    bool has_started, has_failed, has_timed_out;
    struct ux_error failure;
    int result; /* the exit status or an error, once `is_over` */
    bool is_over;
};

/*
 * The job could open a file on its standard input again through /proc, and write to it. So it gets
 * a pipe instead, which a child fills.
 */
static int protect_input(void)
{
    struct stat status;
    int ends[2];

    if (fstat(STDIN_FILENO, &status) < 0 || !S_ISREG(status.st_mode) || status.st_nlink == 0 ||
        (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return 0;
    TRY_AS(SYS(pipe2(ends, O_CLOEXEC)), "cannot pass on standard input");
    if (TRY_AS(SYS(fork()), "cannot pass on standard input") == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        close_range(STDERR_FILENO, ~0U, 0);
        while (sendfile(STDOUT_FILENO, STDIN_FILENO, NULL, 1 << 20) > 0)
            continue;
        _exit(0);
    }
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);
    return 0;
}

/* NAME alone takes its value from this process. */
static json_t *list_variables(char *const *names)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_null_terminated(1, g_free, true);

    for (; *names; names++)
        if (strchr(*names, '=') || g_getenv(*names))
            g_ptr_array_add(all, strchr(*names, '=')
                                     ? g_strdup(*names)
                                     : g_strconcat(*names, "=", g_getenv(*names), NULL));
    return ux_json_list(UX_STRV(all), "word");
}

static json_t *describe_command(const struct exec_request *request)
{
    const struct ux_exec_options *options = request->options;
    const bool *on_terminal = request->on_terminal;
    g_autofree char *here =
        options->directory && *options->directory == '/' ? NULL : realpath(".", NULL);
    char *const terminal[] = {"TERM", "COLORTERM", NULL};
    json_t *params = ux_json_object("here", here, "directory", options->directory, NULL);

    json_object_update_new(
        params,
        json_pack("{s:o, s:o, s:o, s:I, s:[b, b, b], s:b}", "command",
                  ux_json_list((const char *const *)options->command, "word"), "variables",
                  list_variables(options->variables), "settings",
                  list_variables(on_terminal[0] || on_terminal[1] || on_terminal[2] ? terminal
                                                                                    : terminal + 2),
                  "microseconds", (json_int_t)options->microseconds, "terminal", on_terminal[0],
                  on_terminal[1], on_terminal[2], "only_reads", options->only_reads));
    return params;
}

int exec_start(int connection, struct exec_request *request)
{
    int pair[2], r;

    TRY_AS(SYS(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair)),
           "cannot start the command");
    AUTO_FD link = pair[0];
    AUTO_FD theirs = pair[1];
    const int fds[SANDBOX_EXEC_FDS] = {request->streams[0], request->streams[1],
                                       request->streams[2], theirs};

    do {
        AUTO(ux_rpc_message_clear) struct ux_rpc_message reply = {0};
        json_t *result = NULL;

        r = ux_rpc_call(connection, "exec", describe_command(request), fds, G_N_ELEMENTS(fds),
                        &reply, &result);
        request->refusals = ux_json_number(result, "refusals");
    } while (r == -EAGAIN && usleep(RETRY_MICROSECONDS) == 0);
    if (r == -ECONNRESET || r == -EPIPE)
        return ux_remedy(ux_error_as("no-job", ux_refuse(-ESRCH, "the job has ended")),
                         "`uxrun --detach` with its --name starts another");
    return r < 0 ? r : fd_take(&link);
}

/* The job never gets this process's terminal: a stream that is one is replaced by the job's own. */
static int start(struct caller *caller, int connection)
{
    AUTO_FD null = caller->terminal ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    struct exec_request request = {caller->options};

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        request.on_terminal[fd] = caller->on_terminal[fd];
        request.streams[fd] = caller->on_terminal[fd] ? null : fd;
    }
    caller->link = TRY(exec_start(connection, &request));
    return 0;
}

static void finish(struct caller *caller, int result)
{
    caller->result = result;
    caller->is_over = true;
    if (caller->loop)
        ux_loop_exit(caller->loop, 0);
}

/* Returns once this process is continued. Without a terminal, no shell is there to see the stop. */
static void stop_too(struct caller *caller)
{
    if (!terminal_is_engaged(caller->terminal))
        return;
    terminal_flush(caller->terminal);
    terminal_release(caller->terminal);
    kill(0, SIGTSTP);
    terminal_update(caller->terminal);
    sandbox_pass_signal(caller->link, SIGCONT);
}

static void on_report(void *context)
{
    struct caller *caller = context;
    struct sandbox_report report;

    if (sandbox_receive_report(caller->link, &report) < 0) {
        finish(caller, UX_STATUS_SIGNAL + SIGKILL);
        ux_notify("the command was killed along with its job, or with its monitor");
    } else if (report.kind == SANDBOX_HAS_TERMINAL) {
        const int r = terminal_attach(caller->terminal, report.value);

        caller->has_started = r == 0;
        if (r < 0)
            finish(caller, r);
        terminal_update(caller->has_started ? caller->terminal : NULL);
        sandbox_pass_signal(caller->link, 0);
    } else if (report.kind == SANDBOX_IS_STOPPED) {
        stop_too(caller);
    } else if (report.kind == SANDBOX_HAS_ENDED) {
        finish(caller, caller->has_timed_out ? UX_STATUS_TIMED_OUT : report.value);
    } else if (report.kind == SANDBOX_HAS_FAILED) {
        caller->has_failed = true;
        caller->failure = *ux_error();
    } else {
        caller->has_timed_out = true;
    }
}

static void on_signal(void *context)
{
    struct caller *caller = context;
    struct signalfd_siginfo info;

    if (read(caller->signals, &info, sizeof info) != sizeof info)
        return;
    if (info.ssi_signo == SIGWINCH && caller->terminal)
        terminal_resize(caller->terminal);
    else
        sandbox_pass_signal(caller->link, (int)info.ssi_signo);
}

static void on_overdue(void *caller)
{
    finish(caller, UX_STATUS_TIMED_OUT);
}

static void before_wait(void *context)
{
    struct caller *caller = context;

    if (caller->has_started) {
        terminal_update(caller->terminal);
        terminal_watch(caller->terminal, true);
    }
}

static int wait_on_terminal(struct caller *caller)
{
    AUTO(ux_loop_remove)
    struct ux_loop_source reports = {caller->loop, on_report, caller},
                          signals = {caller->loop, on_signal, caller},
                          limit = {caller->loop, on_overdue, caller};

    ux_loop_watch(&reports, caller->link, POLLIN);
    ux_loop_watch(&signals, caller->signals, POLLIN);
    ux_loop_wake_at(&limit, caller->deadline);
    return ux_loop_run(caller->loop, before_wait, caller);
}

/* An event loop takes longer to load than a short command takes to run. */
static int wait_plainly(struct caller *caller)
{
    while (!caller->is_over) {
        struct pollfd fds[] = {{caller->link, POLLIN}, {caller->signals, POLLIN}};
        const int64_t left = CLAMP((caller->deadline - g_get_monotonic_time()) / 1000, 0, G_MAXINT);

        if (poll(fds, G_N_ELEMENTS(fds), caller->deadline ? (int)left : -1) == 0 && left == 0)
            on_overdue(caller);
        if (fds[0].revents)
            on_report(caller);
        if (fds[1].revents)
            on_signal(caller);
    }
    return 0;
}

static int run(struct caller *caller, int connection)
{
    static const int passed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
    const uint64_t limit = caller->options->microseconds;
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++)
        sigaddset(&set, passed[i]);
    TRY(start(caller, connection));
    sigprocmask(SIG_BLOCK, &set, NULL);
    caller->signals =
        TRY_AS(SYS(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)), "cannot watch for signals");
    caller->deadline = limit ? g_get_monotonic_time() + (int64_t)limit + EXEC_OVERDUE : 0;
    TRY(caller->terminal ? wait_on_terminal(caller) : wait_plainly(caller));
    return caller->result;
}

int ux_job_exec(int connection, const struct ux_exec_options *options)
{
    struct caller caller = {options, .link = -1, .signals = -1};

    TRY(sandbox_check_streams());
    TRY(protect_input());
    if (geteuid() == 0)
        sandbox_share_pipes();
    if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO) || isatty(STDERR_FILENO)) {
        TRY(ux_loop_new(&caller.loop));
        caller.terminal = terminal_open(caller.loop, caller.on_terminal);
    }

    const int r = run(&caller, connection);
    PRESERVE_ERROR();
    g_free(terminal_close(caller.terminal));
    g_clear_pointer(&caller.loop, ux_loop_free);
    fd_close(&caller.link);
    fd_close(&caller.signals);
    if (caller.has_failed)
        ux_warn("%s%s%s", caller.failure.message, *caller.failure.remedy ? "; " : "",
                caller.failure.remedy);
    return r;
}
