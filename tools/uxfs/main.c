#include <signal.h>
#include <string.h>

#include "ux/path.h"
#include "uxfs/uxfs.h"

enum {
    STATUS_FAILURE = 1,
    STATUS_USAGE = 2
};

static const struct cli_choice commands[] = {
    {"mount", command_mount, "Begin or resume a transaction, and mount its view"},
    {"unmount", command_unmount, "Unmount a view; its changes stay staged"},
    {"list", command_list, "List transactions, or the trash"},
    {"status", command_status, "List a transaction's changes"},
    {"diff", command_diff, "Show them as a patch"},
    {"commit", command_commit, "Apply them to the workspace, all or none"},
    {"abort", command_abort, "Drop them"},
    {"recover", command_recover, "Bring back from the trash what was dropped"},
    {"savepoint", command_savepoint, "Mark a point in a transaction"},
    {"rewind", command_rewind, "Go back to it"},
    {"log", command_log, "List revisions"},
    {"show", command_show, "Show one"},
    {"undo", command_undo, "Reverse one"},
    {"restore", command_restore, "Bring the workspace, or some paths, back to one"},
    {"snapshot", command_snapshot, "Record the workspace as it is"},
    {"timeline", command_timeline, "Browse revisions and transactions"},
    {"approve", command_approve, "Commit what is waiting or refused"},
    {"reject", command_reject, "Drop it"},
    {"request", command_request, "From inside a job: ask for a package or a restart"},
    {"policy", command_policy, "Check a policy, ask it for a verdict, or learn one from a run"},
    {"audit", command_audit, "List what was tried, or verify that record"},
    {"stats", command_stats, "Rollback rate and recovery times"},
    {"source", command_source, "Attach a git repository, a bucket or another remote"},
    {"init", command_init, "Set up a workspace (optional)"},
    {"stores", command_stores, "List stores, give one to a restored backup, or remove one"},
    {"pack", command_pack, "Pack recent history now (optional)"},
    {"gc", command_gc, "Remove old history"},
    {"fsck", command_fsck, "Recover the store, and check it"},
    {"doctor", command_doctor, "Check what this host supports"},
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
    const struct cli_command command = {
        "uxfs", "[-C DIR] COMMAND [ARGUMENTS]",
        "Stage changes to a directory, then commit them atomically or drop them.", options};
    struct cli_arguments arguments;

    TRY(cli_parse_group(&command, commands, argc, argv, &arguments));
    if (version) {
        cli_print_version();
        return 0;
    }
    if (directory)
        ux_clear_dead_view(directory);
    if (directory && chdir(directory) < 0)
        return ux_remedy(ux_fail(ux_errno(), "cannot enter %s", directory),
                         "give -C a workspace, or a directory in one");
    return cli_choose(&command, commands, arguments.rest);
}

int main(int argc, char **argv)
{
    const char *called = argc > 0 ? ux_path_name(argv[0]) : "";
    const bool as_sudo = strcmp(called, "sudo") == 0;

    cli_start(as_sudo ? "sudo" : "uxfs", argc, argv);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, git and checks would have no status */
    int r = as_sudo                                  ? command_sudo(argc, argv)
            : strcmp(called, "mount.fuse.uxfs") == 0 ? command_mount_helper(argc, argv)
                                                     : dispatch(argc, argv);

    cli_pager_end();
    if (r >= 0 || r == CLI_HELPED)
        return cli_finish(MAX(r, 0), STATUS_FAILURE);
    cli_report();
    return r == UX_USAGE ? STATUS_USAGE : STATUS_FAILURE;
}
