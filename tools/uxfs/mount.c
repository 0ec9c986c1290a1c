/* `mount`, which serves a transaction's view, or a revision, on a mount point. */
#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "ux/path.h"
#include "ux/server.h"
#include "uxfs/uxfs.h"

/* Detaches from the terminal, and tells the parent that the view is ready. */
static int detach(int ready)
{
    AUTO_FD null = TRY_AS(SYS(open("/dev/null", O_RDWR | O_CLOEXEC)), "cannot open /dev/null");

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    TRY_AS(SYS(write(ready, "", 1)), "cannot reach the command that started this server");
    return SYS(close(ready));
}

/* What is to be shown in place of a transaction of the mount's own. */
struct at {
    const char *revision; /* or NULL */
    bool skips_missing;
    bool writes; /* from --write, which is for a running job */
};

static bool is_running(struct ux_workspace *workspace, const char *name)
{
    OWNED(ux_transaction) transaction = NULL;

    return name && ux_transaction_choose(workspace, name, &transaction) == 0 &&
           g_str_equal(transaction->state, "running");
}

/* The signal is left pending, so that a commit on another thread sees it and stops early. */
static void on_signal(void *loop)
{
    ux_loop_exit(loop, 0);
}

/* Returns once the view is unmounted or SIGNALS is readable. */
static int run_loop(struct ux_loop *loop, int signals)
{
    AUTO(ux_loop_remove) struct ux_loop_source source = {loop, on_signal, loop};

    ux_loop_watch(&source, signals, POLLIN);
    return ux_loop_run(loop, NULL, NULL);
}

static void print_name(const char *name, const char *mountpoint)
{
    if (cli_json)
        cli_json_result(ux_json_object("transaction", name, "mountpoint", mountpoint, NULL));
    else
        printf("%s\n", name);
    fflush(stdout);
}

static int join_job(struct ux_workspace *workspace, const struct ux_server_options *options,
                    int signals, int ready)
{
    OWNED(ux_guest) guest = NULL;

    TRY(ux_guest_open(workspace, options, &guest));
    print_name(options->name, options->mountpoint);
    cli_say("%s is the view of the job in %s, until that ends", options->mountpoint, options->name);
    if (ready >= 0)
        detach(ready);
    ux_guest_run(guest, signals);
    return 0;
}

/* READY is the pipe to the parent, or -1 in the foreground. */
static int serve(const char *directory, struct at at, const struct ux_server_options *options,
                 int ready)
{
    OWNED(ux_workspace) workspace = NULL;
    OWNED(ux_server) server = NULL;
    sigset_t endings;

    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    signal(SIGPIPE, SIG_IGN);
    TRY(ux_workspace_open(directory, &workspace));
    ux_postcommit_catch_up(workspace);
    TRY_AS(SYS(chdir("/")), "cannot enter /");
    sigprocmask(SIG_BLOCK, &endings, NULL);
    AUTO_FD signals = TRY_AS(SYS(signalfd(-1, &endings, SFD_CLOEXEC)), "cannot watch for signals");

    const bool follows = !options->policy_source && is_running(workspace, options->name);
    if (follows && at.writes)
        return join_job(workspace, options, signals, ready);
    if (at.revision) {
        uint64_t revision;

        TRY(ux_history_parse(workspace, at.revision, &revision));
        TRY(ux_history_mount(workspace, revision, options, at.skips_missing, &server));
    } else {
        TRY((follows ? ux_server_follow : ux_server_open)(workspace, options, &server));
    }
    print_name(ux_server_name(server), options->mountpoint);
    if (follows)
        cli_say("a job is running in %s, so %s follows it, read-only; --write shares its view",
                options->name, options->mountpoint);
    else if (isatty(STDERR_FILENO) && !at.revision)
        cli_say("%s %s on %s", ux_server_is_resumed(server) ? "resumed" : "began a transaction of",
                ux_server_is_resumed(server) ? ux_server_name(server) : directory,
                options->mountpoint);

    g_autofree char *no_git = follows ? NULL : ux_server_explain_git(server);
    if (no_git)
        cli_say("%s", no_git);
    if (ready >= 0)
        detach(ready);
    int waited = run_loop(ux_server_loop(server), signals);

    TRY(ux_server_stop(server));
    TRY(ux_server_keep(server, false));
    return waited;
}

/* The child does all the work, since neither LMDB nor threads survive a fork. */
static int serve_in_background(const char *directory, struct at at,
                               const struct ux_server_options *options)
{
    int ready[2], status = 0;
    char byte;

    TRY_AS(SYS(pipe2(ready, O_CLOEXEC)), "cannot start the server");
    g_assert(ux_is_single_threaded());
    pid_t child = TRY_AS(SYS(fork()), "cannot start the server");
    if (child == 0) {
        close_range(STDERR_FILENO + 1, ready[1] - 1, 0);
        close_range(ready[1] + 1, ~0U, 0);
        setsid();
        return serve(directory, at, options, ready[1]);
    }
    close(ready[1]);
    if (read(ready[0], &byte, 1) == 1)
        return 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) && status != 0 ? WEXITSTATUS(status)
                                            : ux_refuse(-ECHILD, "the server died");
}

int uxfs_mount(int argc, char **argv)
{
    g_autoptr(GPtrArray) mount_options = cli_list_new();
    struct ux_server_options server = {0};
    g_autoptr(GPtrArray) profiles = cli_list_new();
    struct ux_policy_source_options rules = {0};
    g_autoptr(GVariant) policy_source = NULL;
    bool foreground = false;
    struct at at = {0};
    const struct cli_option options[] = {
        {"name", 0, "TXN", "Name the transaction, resume it, or follow its running job",
         .text = &server.name},
        {"write", 0, NULL, "Share the view of that running job, and write in it",
         .flag = &at.writes},
        {"at", 0, "REV", "Show that revision instead, read-only", .text = &at.revision},
        {"skip-missing", 0, NULL, "Show it even if history lacks some of its files",
         .flag = &at.skips_missing},
        {"foreground", 'f', NULL, "Serve in the foreground, until it is unmounted",
         .flag = &foreground},
        {"options", 'o', "OPTS", "FUSE mount options, such as allow_other", .list = mount_options},
        {"policy", 0, "FILE", "Hold the view to these rules, and audit its use",
         .text = &rules.file},
        {"agent", 0, "NAME", "Whose rules in that file", .text = &rules.agent},
        {"profile", 0, "NAME", "Add a named set of rules; repeatable", .list = profiles},
        {0},
    };
    struct cli_command command = {
        "uxfs mount",
        "DIR [MOUNTPOINT] [--name TXN [--write] | --at REV] [--policy FILE] [-f] [-o OPTS]",
        "Begin or resume a transaction on DIR, print its name, and return once its view is\n"
        "ready on MOUNTPOINT (default: ~/sandbox).",
        options,
        .required = 1,
        .optional = 1};
    g_autofree char *default_mountpoint = ux_path_join(g_get_home_dir(), "sandbox");
    g_autofree char *directory = NULL, *mountpoint = NULL;

    TRY(cli_parse(&command, argc, argv));
    const char *wanted = command.operands[1] ?: default_mountpoint;
    const bool has_rules = rules.file || rules.agent || profiles->len > 0;
    if (at.writes && (!server.name || has_rules))
        return ux_remedy(ux_refuse(UX_USAGE, "--write shares the view of a job, and its policy"),
                         "give it --name TXN, and no rules");
    if (at.revision && (server.name || has_rules))
        return ux_remedy(ux_refuse(UX_USAGE, "--at shows a revision, which has no name or policy"),
                         "give --at by itself");
    if (server.name)
        TRY(ux_transaction_check_name(server.name));
    rules.profiles = (char **)profiles->pdata;
    if (has_rules)
        TRY(ux_policy_source_read(&rules, &policy_source));
    server.policy_source = policy_source;
    TRY(ux_path_directory(command.operands[0], &directory));
    TRY(ux_check_fuse());
    ux_clear_dead_view(wanted);
    if (wanted == default_mountpoint)
        mkdir(default_mountpoint, 0755);
    TRY(ux_path_directory(wanted, &mountpoint));

    g_autofree char *joined = g_strjoinv(",", (char **)mount_options->pdata);
    server.mountpoint = mountpoint;
    server.mount_options = *joined ? joined : NULL;
    return foreground ? serve(directory, at, &server, -1)
                      : serve_in_background(directory, at, &server);
}
