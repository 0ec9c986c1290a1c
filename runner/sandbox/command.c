/* The start of the job's command. Runs in init, and in its child. */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "sandbox/internal.h"
#include "ux/job.h"

/*
 * A user id other than 0 loses its capabilities at exec, and no_new_privs keeps it from regaining
 * any.
 */
int command_confine(void)
{
    TRY_AS(SYS(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)), "cannot set no_new_privs");
    return TRY_AS(SYS(close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC)),
                  "cannot close descriptors");
}

static int enter(const char *directory)
{
    sigset_t none;

    TRY_AS(SYS(chdir(directory)), "cannot enter %s in the job", directory);
    sigemptyset(&none);
    return TRY_AS(SYS(sigprocmask(SIG_SETMASK, &none, NULL)), "cannot unblock signals");
}

/* Returns only if it fails. */
static int execute_judged(const struct watcher *watcher, char *const *words)
{
    g_autofree char *program =
        strchr(*words, '/') ? g_strdup(*words) : g_find_program_in_path(*words);

    TRY(program ? watch_announce_exec(watcher, program, words) : -ENOENT);
    return SYS(execvp(program, words));
}

int command_execute(char *const *words, char *const *environment, const char *directory,
                    const struct watcher *watcher)
{
    if (enter(directory) < 0)
        return UX_STATUS_FAILED;
    if (!*words)
        _exit(0);
    environ = (char **)environment;

    const int r = ux_fail(watcher ? execute_judged(watcher, words) : SYS(execvp(words[0], words)),
                          "cannot run %s", words[0]);
    ux_error_advise("%s", r == -ENOENT
                              ? "check its name and PATH; for a command line, use `sh -c`. "
                                "A job's /tmp starts out empty"
                              : "check that it is a program, and that you may run it");
    return r == -ENOENT ? UX_STATUS_NOT_FOUND : UX_STATUS_CANNOT_RUN;
}

static int prepare(int channel)
{
    struct message mapped;

    TRY(command_confine());
    return TRY_AS(channel_receive(channel, &mapped), "the job's init is gone");
}

static _Noreturn void run(const struct sandbox_plan *plan, int channel)
{
    const bool has_failed =
        prepare(channel) < 0 || command_execute(plan->command, plan->environment, plan->directory,
                                                NULL) == UX_STATUS_FAILED;

    channel_fail(channel, has_failed ? MESSAGE_FAILED : MESSAGE_EXEC_FAILED);
}

static int open_namespace(pid_t pid, const char *kind)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/%s", pid, kind);

    return TRY_AS(SYS(open(path, O_RDONLY | O_CLOEXEC)), "cannot open the command's namespaces");
}

/* Init must answer the watcher meanwhile, since the command's own exec is a watched call. */
static void watch_until_readable(const struct watcher *watcher, int channel)
{
    struct pollfd fds[] = {{.fd = channel, .events = POLLIN},
                           {.fd = watcher->listener, .events = POLLIN}};

    while (TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1)) > 0 && !fds[0].revents)
        watch_answer(watcher);
}

/*
 * The child prepares itself while the supervisor does, and executes the command once the supervisor
 * has released it. Init has one thread, so its child may allocate.
 */
pid_t command_start(const struct sandbox_plan *plan, struct identity user,
                    const struct streams *streams, const struct watcher *watcher, int supervisor,
                    struct nested *nested)
{
    struct message message;
    int pair[2];

    TRY_AS(channel_open(pair), "cannot start the command");
    AUTO_FD channel = pair[0];
    pid_t command = namespace_fork(CLONE_NEWUSER | CLONE_NEWNS);

    if (command == 0) {
        close(supervisor);
        close(channel);
        run(plan, pair[1]);
    }
    close(pair[1]);
    if (command < 0)
        return namespace_explain(ux_fail(command, "cannot make the command's namespaces"));
    TRY(namespace_map_inner(command, user, plan->root));
    nested->user = TRY(open_namespace(command, "user"));
    nested->mounts = TRY(open_namespace(command, "mnt"));
    TRY_AS(SYS(setpgid(command, command)), "cannot start a process group");
    /* Init's memory has the user's whole environment. */
    TRY_AS(SYS(prctl(PR_SET_DUMPABLE, 0)), "cannot protect the job's init");
    TRY_AS(channel_receive(supervisor, &message), "the supervisor is gone");
    if (message.value)
        streams_give_terminal(streams, command);
    channel_send(channel, MESSAGE_MAPPED, 0);
    watch_until_readable(watcher, channel);
    if (channel_receive(channel, &message) == 0) {
        *ux_error() = message.error;
        channel_fail(supervisor, message.kind);
    }
    return command;
}
