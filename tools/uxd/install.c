/* Installing a package. An install is a job whose workspace is `/`. */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "uxd/uxd.h"

static const struct manager *const managers[] = {&apt_manager};

enum {
    RESULT_FD = 3,
    TAIL_BYTES = 4096
};

static int find_manager(const struct manager **ret)
{
    for (size_t i = 0; i < G_N_ELEMENTS(managers); i++) {
        *ret = managers[i];
        if (access(managers[i]->program, X_OK) == 0)
            return 0;
    }
    return ux_refuse(-ENOSYS, "this system has no package manager that uxd knows");
}

static int compose(const struct task *task, const char *name, char ***ret)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *uxrun = cli_sibling("uxrun");
    g_autofree char *message = g_strdup_printf("install %s for uid %u%s%s", task->target, task->uid,
                                               *task->agent ? ", agent " : "", task->agent);
    const struct manager *manager;

    if (!uxrun)
        return ux_refuse(-ENOENT, "uxrun is not installed beside uxd");
    TRY(find_manager(&manager));
    g_strv_builder_add_many(words, uxrun, "--mount=/", "--root", "--new", "--name", name, "-m",
                            message, "--profile", manager->profile, "--profile=block-net",
                            "--timeout=1h", "--result=/dev/fd/3", NULL);
    g_strv_builder_add_many(words, "--", "/bin/sh", "-c", manager->script, "sh", task->target,
                            NULL);
    *ret = g_strv_builder_end(words);
    return 0;
}

/* Runs COMMAND to its end. Returns whether it was cancelled because the caller went away. */
static int supervise(char **command, int output, int result)
{
    static const char *const environment[] = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin",
                                              "LC_ALL=C.UTF-8", NULL};
    g_autoptr(GError) error = NULL;
    bool is_cancelled = false;
    sigset_t set;
    GPid child;

    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGTERM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    if (!g_spawn_async_with_pipes_and_fds("/", (const char *const *)command, environment,
                                          G_SPAWN_DO_NOT_REAP_CHILD, ux_commit_unblock_signals,
                                          NULL, -1, output, output, &result, (int[]){RESULT_FD}, 1,
                                          &child, NULL, NULL, NULL, &error))
        return ux_refuse(-EIO, "%s", error->message);
    while (waitpid(child, NULL, WNOHANG) == 0) {
        if (sigwaitinfo(&set, NULL) == SIGTERM) {
            is_cancelled = true;
            kill(child, SIGTERM);
        }
    }
    return is_cancelled;
}

/* Describes a failed install with the best line of OUTPUT: a refusal, apt's error, or the last. */
static int explain(const struct task *task, const json_t *result, int output)
{
    char tail[TAIL_BYTES + 1] = "";
    const json_t *failure = json_object_get(result, "failed_verification");

    if (pread(output, tail, TAIL_BYTES, MAX(lseek(output, 0, SEEK_END) - TAIL_BYTES, 0)) > 0)
        fputs(tail, stderr);
    if (json_is_object(failure))
        return ux_refuse(-EIO, "the install of %s was undone, since %s failed: %s", task->target,
                         ux_json_text(failure, "unit"), ux_json_text(failure, "error"));

    g_autofree char *lines = g_strchomp(g_strconcat("\n", tail, NULL));
    const char *refusal = strstr(lines, "\nuxrun: violation") ?: strstr(lines, "\nuxrun: needs");
    const char *line = refusal ?: g_strrstr(lines, "\nE: ") ?: strrchr(lines, '\n') ?: "\n";
    return ux_remedy(ux_refuse(-EIO, "%s was not installed: %.*s", task->target,
                               (int)strcspn(line + 1, "\n"), line + 1),
                     "the system is as it was; `journalctl -u uxd` has more");
}

/* Destroys the transaction if the job left it behind, since no one can approve or resume it. */
static void drop_leftover(const char *name)
{
    OWNED(ux_workspace) system = NULL;

    if (ux_workspace_open("/", &system) == 0)
        ux_transaction_abort(system, name, &(struct ux_abort_options){.destroys = true},
                             &(uint64_t){0});
}

int install_run(const struct task *task, uint64_t *revision)
{
    g_autofree char *name = undo_transaction_name(task);
    AUTO_FD output = TRY_AS(SYS(memfd_create("output", MFD_CLOEXEC)), "cannot make a file");
    AUTO_FD report = TRY_AS(SYS(memfd_create("result", MFD_CLOEXEC)), "cannot make a file");
    g_auto(GStrv) command = NULL;

    TRY(compose(task, name, &command));

    const bool is_cancelled = TRY(supervise(command, output, report));
    g_autoptr(json_t) result = json_loadfd(report, 0, NULL);
    const json_t *status = json_object_get(result, "status");

    drop_leftover(name);
    if (is_cancelled)
        return undo_run(task, revision)
                   ?: ux_refuse(-ECANCELED, "the caller went away, so nothing is installed");
    if (!status || json_integer_value(status) != 0)
        return explain(task, result, output);
    *revision = json_integer_value(json_object_get(result, "revision"));
    return 0;
}
