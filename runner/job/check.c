/*
 * A check is a trial in a second uxrun, since a job can be started only by a process that has no
 * other thread and no open store. Its options reach that process as one GVariant.
 */
#include "job/check.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "ux/error.h"

#define OPTIONS_FORMAT "(^&ay^&ay^&ay^&ay^&ay^&ay^a&ay^a&ay^a&ay^a&aybbbttttt)"

static const void *or_none(const void *list)
{
    static const char *const none[] = {NULL};
    return list ?: none;
}

/* Returns a memory file that contains the options of the check's job. */
static int pack_options(const struct ux_commit *commit)
{
    const struct ux_check *check = &commit->check;
    const struct ux_commit_options *options = commit->options;
    const struct ux_job_limits *limits = &check->limits;
    g_autoptr(GVariant) packed = g_variant_ref_sink(g_variant_new_variant(g_variant_new(
        OPTIONS_FORMAT, ux_workspace_path(commit->workspace), commit->name, check->command,
        options->branch ?: "", options->savepoint ?: "", limits->memory_as_given ?: "",
        or_none(options->ours), or_none(options->theirs), or_none(check->variables),
        or_none(check->allowed), options->merge, check->root, check->ssh_agent,
        limits->microseconds, limits->memory, limits->tasks, limits->staged, limits->answer)));
    AUTO_FD fd = TRY(SYS(memfd_create("check", MFD_CLOEXEC)));

    TRY(SYS(pwrite(fd, g_variant_get_data(packed), g_variant_get_size(packed), 0)));
    return fd_take(&fd);
}

int ux_check_receive(struct ux_job_options *options)
{
    static char *command[] = {"/bin/sh", "-c", NULL, NULL}, **variables, **allowed;
    static const char **ours, **theirs;
    static GVariant *packed;
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(STDIN_FILENO, false, NULL);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
    g_autoptr(GVariant) box = g_variant_new_from_bytes(G_VARIANT_TYPE_VARIANT, bytes, false);
    struct ux_job_limits *limits = &options->limits;
    gboolean merge, root, ssh_agent;
    const char *branch, *savepoint;

    packed = g_variant_get_variant(box);
    if (!g_variant_check_format_string(packed, OPTIONS_FORMAT, false) ||
        !freopen("/dev/null", "r", stdin))
        return ux_remedy(ux_refuse(-EPROTO, "cannot read what the check is to run"),
                         "install uxrun and uxfs of the same version");
    g_variant_get(packed, OPTIONS_FORMAT, &options->directory, &options->name, &command[2], &branch,
                  &savepoint, &limits->memory_as_given, &ours, &theirs, &variables, &allowed,
                  &merge, &root, &ssh_agent, &limits->microseconds, &limits->memory, &limits->tasks,
                  &limits->staged, &limits->answer);
    options->commit = (struct ux_commit_options){.ours = ours,
                                                 .theirs = theirs,
                                                 .merge = merge,
                                                 .branch = *branch ? branch : NULL,
                                                 .savepoint = *savepoint ? savepoint : NULL};
    options->net = (struct ux_net_options){allowed, .ssh_agent = ssh_agent};
    options->command = command;
    options->variables = variables;
    options->root = root;
    options->is_trial = true;
    options->choice = UX_DROP;
    return 0;
}

/* A variable that is set now wins, so that the user can change a setting of the earlier run. */
static char **add_settings(char **environment, char *const *settings)
{
    for (; settings && *settings; settings++) {
        g_auto(GStrv) parts = g_strsplit(*settings, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1] ?: "", false);
    }
    return environment;
}

/* A check must not outlive the command that is waiting for it. SIGTERM makes uxrun end its job. */
static void end_with_parent(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

int check_run(const struct ux_commit *commit)
{
    const struct ux_requirements *requirements = commit->check.requirements;
    const char *directory =
        requirements && *requirements->directory ? requirements->directory : NULL;
    char *words[] = {(char *)commit->check.uxrun ?: "uxrun", UX_CHECK_NAME, NULL};
    g_auto(GStrv) environment =
        add_settings(g_get_environ(), requirements ? requirements->settings : NULL);
    g_autoptr(GError) error = NULL;
    AUTO_FD input = TRY_AS(pack_options(commit), "cannot run the check");
    AUTO_FD output = dup(STDERR_FILENO); /* GLib closes the descriptor that it is given */
    int status = 0;
    GPid child;

    if (directory && !g_file_test(directory, G_FILE_TEST_IS_DIR))
        return ux_remedy(ux_refuse(-ENOENT, "the check is to run in %s, which is gone", directory),
                         "give this command a --check of its own");
    ux_notify("running the check");
    if (!g_spawn_async_with_fds(directory, words, environment,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_FILE_AND_ARGV_ZERO |
                                    G_SPAWN_DO_NOT_REAP_CHILD,
                                end_with_parent, NULL, &child, input, output, -1, &error))
        return ux_remedy(ux_refuse(-ENOENT, "cannot run the check: %s", error->message),
                         "install uxrun beside uxfs");
    TRY_AS(SYS(TEMP_FAILURE_RETRY(waitpid(child, &status, 0))), "cannot wait for the check");
    return WIFEXITED(status) ? WEXITSTATUS(status) : UX_STATUS_SIGNAL + WTERMSIG(status);
}
