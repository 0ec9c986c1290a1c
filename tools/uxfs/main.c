/* The entry point of uxfs, which also acts as sudo and as the helper for mount(8). */
#include <signal.h>
#include <string.h>

#include "ux/job.h"
#include "ux/path.h"
#include "uxfs/uxfs.h"

/* `uxfs --help` lists these. The manual page and the shell completions are made from the help. */
static const struct cli_subcommand commands[] = {
    {"mount", uxfs_mount, "Begin or resume a transaction, and mount its view"},
    {"unmount", uxfs_unmount, "Unmount a view; its changes stay staged"},
    {"list", uxfs_list, "List transactions, or the trash"},
    {"status", uxfs_status, "List a transaction's changes"},
    {"diff", uxfs_diff, "Show them as a patch"},
    {"commit", uxfs_commit, "Apply them to the workspace, all or none"},
    {"abort", uxfs_abort, "Drop them"},
    {"recover", uxfs_recover, "Bring back from the trash what was dropped"},
    {"savepoint", uxfs_savepoint, "Mark a point in a transaction"},
    {"rewind", uxfs_rewind, "Go back to it"},
    {"update", uxfs_update, "Take in what has changed in the workspace since"},
    {"fork", uxfs_fork, "Make a second transaction of one"},
    {"exec", uxfs_exec, "Run a further command in a job"},
    {"allow", uxfs_allow, "Let a running job connect or read"},
    {"publish", uxfs_publish, "Make one of its ports reachable"},
    {"stop", uxfs_stop, "End it; its changes stay staged"},
    {"serve", uxfs_serve, "Let a program drive jobs, by JSON-RPC on the standard streams"},
    {"mcp", uxfs_mcp, "Offer a model a job's tools, as an MCP server"},
    {"log", uxfs_log, "List revisions"},
    {"show", uxfs_show, "Show one"},
    {"undo", uxfs_undo, "Reverse one"},
    {"restore", uxfs_restore, "Bring the workspace, or some paths, back to one"},
    {"snapshot", uxfs_snapshot, "Record the workspace as it is"},
    {"timeline", uxfs_timeline, "Browse revisions and transactions"},
    {"approve", uxfs_approve, "Commit what is waiting or refused"},
    {"reject", uxfs_reject, "Drop it"},
    {"request", uxfs_request, "From inside a job: ask for a host, a package or a restart"},
    {"why", uxfs_why, "From inside a job: list what it was refused"},
    {"policy", uxfs_policy, "Check a policy, ask it for a verdict, or learn one from a run"},
    {"audit", uxfs_audit, "List what was tried, or verify that record"},
    {"stats", uxfs_stats, "Rollback rate and recovery times"},
    {"source", uxfs_source, "Attach a git repository, a bucket or another remote"},
    {"init", uxfs_init, "Set up a workspace (optional)"},
    {"stores", uxfs_stores, "List stores, give one to a restored backup, or remove one"},
    {"pack", uxfs_pack, "Pack recent history now (optional)"},
    {"gc", uxfs_gc, "Remove old history"},
    {"fsck", uxfs_fsck, "Recover the store, and check it"},
    {"doctor", uxfs_doctor, "Check what this host supports"},
    {0},
};

static int dispatch(int argc, char **argv)
{
    const char *directory = NULL;
    bool version = false;
    const struct cli_option options[] = {
        {"directory", 'C', "DIR", "Act as if started in DIR", .text = &directory},
        CLI_PAGER_OPTION,
        {"version", 0, NULL, "Show the version", .flag = &version},
        {0},
    };
    struct cli_command command = {
        "uxfs",
        "[-C DIR] COMMAND [ARGUMENTS]",
        "Stage changes to a directory, then commit them atomically or drop them.",
        options,
        .rest_is = CLI_COMMAND_LINE,
        .subcommands = commands};

    TRY(cli_parse(&command, argc, argv));
    if (version) {
        cli_print_version();
        return 0;
    }
    if (directory)
        ux_clear_dead_view(directory);
    if (directory && chdir(directory) < 0)
        return ux_remedy(ux_fail(ux_errno(), "cannot enter %s", directory),
                         "give -C a workspace, or a directory in one");
    return ux_job_is_around() ? inside_run(&command) : cli_run_subcommand(&command);
}

int main(int argc, char **argv)
{
    const char *called = argc > 0 ? ux_path_name(argv[0]) : "";
    const bool as_sudo = strcmp(called, "sudo") == 0;

    cli_start(as_sudo ? "sudo" : "uxfs", argc, argv);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, we could not get a child's status */
    int r = as_sudo                                  ? uxfs_sudo(argc, argv)
            : strcmp(called, "mount.fuse.uxfs") == 0 ? uxfs_mount_helper(argc, argv)
                                                     : dispatch(argc, argv);

    cli_pager_end();
    if (r > 0 && !cli_json)
        cli_say_withheld();
    if (r < 0 && !as_sudo)
        cli_look_for_json(argv);
    return cli_exit_status(r);
}
