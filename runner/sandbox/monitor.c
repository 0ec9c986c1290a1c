/*
 * A further command in a running job. Init starts a monitor for it, and forgets about it. The
 * monitor leads the command's session, so that what the command leaves in the background gets no
 * SIGHUP when it ends. It passes on signals, enforces the time limit, and reports to the other end
 * of its link.
 *
 * A monitor has a copy of init's memory, and is not dumpable, as init is not.
 */

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "sandbox/internal.h"
#include "ux/job.h"

#define COMMAND_TYPE "(aayaayaytbbb)"

enum {
    LINK = SANDBOX_EXEC_FDS - 1, /* among the descriptors */
    FIRST_FREE_FD = 16,
};

struct packet {
    struct sandbox_report report;
    struct ux_error error;
};

struct monitor {
    char **words, **environment, *directory;
    uint64_t microseconds;
    gboolean on_terminal[3];
    struct nested nested;
    struct watcher watcher;
    int link, master, terminal;
    pid_t command;
};

/* The command travels in a memory file, since it may be longer than a packet. */
int sandbox_exec(const struct sandbox *sandbox, const struct sandbox_command *command,
                 const int fds[SANDBOX_EXEC_FDS])
{
    g_autoptr(GVariant) packed = g_variant_ref_sink(
        g_variant_new("(^aay^aay^aytbbb)", command->words, command->environment, command->directory,
                      command->microseconds, command->on_terminal[0], command->on_terminal[1],
                      command->on_terminal[2]));
    AUTO_FD file = TRY_AS(SYS(memfd_create("command", MFD_CLOEXEC)), "cannot start the command");

    TRY_AS(SYS(write(file, g_variant_get_data(packed), g_variant_get_size(packed))),
           "cannot start the command");
    return TRY_AS(ux_socket_send(sandbox->spawner, "", 1,
                                 (int[]){fds[0], fds[1], fds[2], fds[LINK], file},
                                 SANDBOX_EXEC_FDS + 1),
                  "cannot reach the job's init");
}

int sandbox_receive_report(int link, struct sandbox_report *ret)
{
    struct packet packet;
    int master;

    TRY(ux_socket_receive(link, &packet, sizeof packet, &master, 1));
    *ret = packet.report;
    if (ret->kind == SANDBOX_HAS_TERMINAL)
        ret->value = master;
    if (ret->kind == SANDBOX_HAS_FAILED)
        *ux_error() = packet.error;
    return 0;
}

void sandbox_pass_signal(int link, int signal)
{
    send(link, &signal, sizeof signal, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void report(int link, struct sandbox_report report)
{
    const struct packet packet = {report, report.kind == SANDBOX_HAS_FAILED ? *ux_error()
                                                                            : (struct ux_error){0}};

    ux_socket_send(link, &packet, sizeof packet, &report.value,
                   report.kind == SANDBOX_HAS_TERMINAL);
}

static void report_failure(int link)
{
    report(link, (struct sandbox_report){SANDBOX_HAS_FAILED});
    report(link, (struct sandbox_report){SANDBOX_HAS_ENDED, UX_STATUS_FAILED});
}

static int unpack(struct monitor *monitor, int file)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, false, NULL);
    g_autoptr(GBytes) bytes = mapped ? g_mapped_file_get_bytes(mapped) : NULL;

    if (!bytes)
        return ux_fail(-ENOMEM, "cannot read the command");

    g_autoptr(GVariant) packed =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(COMMAND_TYPE), bytes, false));
    g_variant_get(packed, "(^aay^aay^aytbbb)", &monitor->words, &monitor->environment,
                  &monitor->directory, &monitor->microseconds, &monitor->on_terminal[0],
                  &monitor->on_terminal[1], &monitor->on_terminal[2]);
    return 0;
}

/* Takes the command's streams for its own, and closes all else of init's. */
static void sort_descriptors(struct monitor *monitor, const int *fds)
{
    int *kept[] = {&monitor->link, &monitor->nested.user, &monitor->nested.mounts,
                   &monitor->watcher.findings};
    int copies[G_N_ELEMENTS(kept)];

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(fds[fd], fd);
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        copies[i] = fcntl(*kept[i], F_DUPFD, FIRST_FREE_FD);
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        *kept[i] = dup2(copies[i], STDERR_FILENO + 1 + (int)i);
    close_range(STDERR_FILENO + 1 + G_N_ELEMENTS(kept), ~0U, 0);
}

/* The other end sets the terminal's modes and size before the command starts. */
static int open_terminal(struct monitor *monitor)
{
    const struct sandbox_plan plan = {
        .on_terminal = {monitor->on_terminal[0], monitor->on_terminal[1], monitor->on_terminal[2]}};
    struct streams streams = {-1, -1};

    TRY_AS(streams_open_terminal(&plan, &streams, &monitor->master),
           "cannot make the command's terminal");
    monitor->terminal = streams.terminal;
    if (monitor->master < 0)
        return 0;
    report(monitor->link, (struct sandbox_report){SANDBOX_HAS_TERMINAL, monitor->master});
    return TRY_AS(ux_socket_receive(monitor->link, &(int){0}, sizeof(int), NULL, 0),
                  "uxfs exec is gone");
}

static int join(const struct monitor *monitor)
{
    TRY(SYS(syscall(SYS_setns, monitor->nested.mounts, CLONE_NEWNS, monitor->watcher.pass)));
    return (int)SYS(syscall(SYS_setns, monitor->nested.user, CLONE_NEWUSER, monitor->watcher.pass));
}

static _Noreturn void run_command(const struct monitor *monitor)
{
    int status = UX_STATUS_FAILED;

    setpgid(0, 0);
    if (monitor->terminal >= 0)
        tcsetpgrp(monitor->terminal, getpid());
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);

    const int r = join(monitor);
    if (r < 0)
        ux_fail(r, "cannot join the job");
    else if (command_confine() == 0)
        status = command_execute(monitor->words, monitor->environment, monitor->directory,
                                 &monitor->watcher);
    report(monitor->link, (struct sandbox_report){SANDBOX_HAS_FAILED});
    _exit(status);
}

/* A shell with job control puts its commands in process groups of their own. */
static void kill_session(const struct monitor *monitor)
{
    kill(-monitor->command, SIGKILL);
    EACH_NAME_IN (name, "/proc") {
        const pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);

        if (pid > 0 && pid != getpid() && getsid(pid) == getpid())
            kill(pid, SIGKILL);
    }
}

/* A command whose `uxfs exec` has gone is hung up, as it would be by a terminal. */
static void take_signal(struct monitor *monitor)
{
    int number;

    if (ux_socket_receive(monitor->link, &number, sizeof number, NULL, 0) < 0) {
        fd_close(&monitor->link);
        kill(-monitor->command, SIGHUP);
        number = SIGCONT;
    }
    kill(-monitor->command, number);
}

/* Returns the command's status, or -1 if it has not ended. */
static int reap(const struct monitor *monitor, int signals)
{
    struct signalfd_siginfo info;
    int status;

    /* The job is being stopped, and an interactive shell ignores SIGTERM. */
    if (read(signals, &info, sizeof info) > 0 && info.ssi_signo == SIGTERM && monitor->master >= 0)
        kill(-monitor->command, SIGHUP);
    if (waitpid(monitor->command, &status, WNOHANG | WUNTRACED) <= 0)
        return -1;
    if (!WIFSTOPPED(status))
        return WIFEXITED(status) ? WEXITSTATUS(status) : UX_STATUS_SIGNAL + WTERMSIG(status);
    report(monitor->link, (struct sandbox_report){SANDBOX_IS_STOPPED, WSTOPSIG(status)});
    return -1;
}

/* Returns false once no process has the terminal open. */
static bool discard_output(int master)
{
    char bytes[4096];

    return read(master, bytes, sizeof bytes) > 0 || errno == EAGAIN;
}

static int await_command(struct monitor *monitor, int signals)
{
    int64_t deadline =
        monitor->microseconds ? g_get_monotonic_time() + (int64_t)monitor->microseconds : 0;
    int status = -1;

    while (status < 0) {
        struct pollfd fds[] = {{signals, POLLIN},
                               {monitor->link, POLLIN},
                               {monitor->link < 0 ? monitor->master : -1, POLLIN}};
        const int64_t left = CLAMP((deadline - g_get_monotonic_time() + 999) / 1000, 0, G_MAXINT);

        if (poll(fds, G_N_ELEMENTS(fds), deadline ? (int)left : -1) > 0 && fds[0].revents)
            status = reap(monitor, signals);
        if (status < 0 && fds[1].revents)
            take_signal(monitor);
        if (fds[2].revents)
            discard_output(monitor->master);
        if (status < 0 && deadline && g_get_monotonic_time() >= deadline) {
            report(monitor->link, (struct sandbox_report){SANDBOX_HAS_TIMED_OUT});
            kill_session(monitor);
            deadline = 0;
        }
    }
    return status;
}

/* What is left in the background may go on writing to the terminal, and no one is there to read. */
static void outlast_terminal(struct monitor *monitor)
{
    tcsetpgrp(monitor->terminal, getpgrp());
    fd_close(&monitor->terminal);
    while (monitor->link >= 0 &&
           ux_socket_receive(monitor->link, &(int){0}, sizeof(int), NULL, 0) == 0)
        continue;
    while (poll(&(struct pollfd){monitor->master, POLLIN}, 1, -1) > 0 &&
           discard_output(monitor->master))
        continue;
}

/*
 * Copying init's memory once more would take a tenth of a short command's time. The child may
 * allocate, since the monitor has one thread, and that waits until the exec. If the job holds that
 * up, the other end of the link still enforces the time limit.
 */
static pid_t start_command(const struct monitor *monitor)
{
    // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,bugprone-unsafe-functions,cert-*)
    const pid_t child = vfork();

    if (child == 0)
        run_command(monitor); // NOLINT(clang-analyzer-unix.Vfork)
    return SYS(child);
}

static int run_monitor(struct monitor *monitor, const int *fds)
{
    sigset_t all, awaited;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    prctl(PR_SET_NAME, MONITOR_NAME);
    TRY(unpack(monitor, fds[SANDBOX_EXEC_FDS]));
    sort_descriptors(monitor, fds);

    const int signals =
        TRY_AS(SYS(signalfd(-1, &awaited, SFD_CLOEXEC)), "cannot wait for the command");
    TRY_AS(SYS(setsid()), "cannot start a session");
    TRY(open_terminal(monitor));
    monitor->command = TRY_AS(start_command(monitor), "cannot start the command");
    close_range(STDIN_FILENO, STDERR_FILENO, 0);

    const int status = await_command(monitor, signals);
    report(monitor->link, (struct sandbox_report){SANDBOX_HAS_ENDED, status});
    if (monitor->master >= 0)
        outlast_terminal(monitor);
    return 0;
}

bool monitor_start(int spawner, const struct nested *nested, const struct watcher *watcher)
{
    int fds[SANDBOX_EXEC_FDS + 1];

    if (ux_socket_receive(spawner, &(char){0}, 1, fds, G_N_ELEMENTS(fds)) < 0)
        return false;

    const pid_t child = fds[SANDBOX_EXEC_FDS] < 0 ? -EMFILE : namespace_fork(0);
    if (child == 0) {
        struct monitor monitor = {
            .nested = *nested, .watcher = *watcher, .link = fds[LINK], .master = -1};

        if (run_monitor(&monitor, fds) < 0)
            report_failure(monitor.link);
        _exit(0);
    }
    if (child < 0) {
        ux_remedy(ux_fail(child, "cannot start the command"),
                  "the job may have reached its --tasks");
        report_failure(fds[LINK]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        fd_close(&fds[i]);
    return true;
}
