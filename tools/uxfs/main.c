#include <string.h>

#include "ux/path.h"
#include "uxfs/uxfs.h"

enum {
    STATUS_FAILURE = 1,
    STATUS_USAGE = 2
};

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"mount", command_mount, "Begin or resume a transaction, and mount its view"},
    {"unmount", command_unmount, "Unmount a view; its changes stay staged"},
    {"list", command_list, "List transactions"},
    {"status", command_status, "List a transaction's changes"},
    {"diff", command_diff, "Show them as a patch"},
    {"commit", command_commit, "Apply them to the workspace, all or none"},
    {"abort", command_abort, "Drop them"},
    {"savepoint", command_savepoint, "Mark a point in a transaction"},
    {"rewind", command_rewind, "Go back to it"},
    {"log", command_log, "List revisions"},
    {"show", command_show, "Show one"},
    {"undo", command_undo, "Reverse one"},
    {"restore", command_restore, "Bring the workspace, or some paths, back to one"},
    {"snapshot", command_snapshot, "On Btrfs, record one by hand"},
    {"timeline", command_timeline, "Browse revisions and transactions"},
    {"approve", command_approve, "Commit what is waiting or refused"},
    {"reject", command_reject, "Drop it"},
    {"request", command_request, "From inside a job: ask for a package or a restart"},
    {"policy", command_policy, "Check a policy file, or ask it for a verdict"},
    {"audit", command_audit, "List what was tried, or verify that record"},
    {"stats", command_stats, "Rollback rate and recovery times"},
    {"source", command_source, "Attach a git repository, a bucket or another remote"},
    {"init", command_init, "Set up a workspace (optional)"},
    {"gc", command_gc, "Remove old history"},
    {"fsck", command_fsck, "Recover the store, and check it"},
    {"doctor", command_doctor, "Check what this host supports"},
};

static char *list_commands(void)
{
    GString *text = g_string_new("\nCommands:\n");

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        g_string_append_printf(text, "  %-9s %s\n", commands[i].name, commands[i].summary);
    return g_string_free(text, false);
}

static int dispatch(int argc, char **argv)
{
    g_autofree char *epilogue = list_commands();
    const char *directory = NULL;
    bool version = false;
    const struct cli_option options[] = {
        {"directory", 'C', "DIR", "Act as if started in DIR", .text = &directory},
        {"version", 0, NULL, "Show the version", .flag = &version},
        {0},
    };
    const struct cli_command command = {
        "uxfs",
        "[-C DIR] COMMAND [ARGUMENTS]",
        "Stage changes to a directory, then commit them atomically or drop them.",
        options,
        .takes_rest = true,
        .rest_starts_early = true,
        .epilogue = epilogue};
    struct cli_arguments arguments;

    TRY(cli_parse(&command, argc, argv, &arguments));
    if (version) {
        cli_print_version();
        return 0;
    }
    const char *name = *arguments.rest;
    for (size_t i = 0; name && i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(name, commands[i].name) != 0)
            continue;
        if (directory)
            ux_clear_dead_view(directory);
        if (directory && chdir(directory) < 0)
            return ux_remedy(ux_fail(ux_errno(), "cannot enter %s", directory),
                             "give -C a workspace, or a directory in one");
        return commands[i].run(argc - (int)(arguments.rest - argv), arguments.rest);
    }
    ux_refuse(CLI_USAGE, "%s%s", name ? "unknown command " : "no command given", name ?: "");
    return ux_remedy(CLI_USAGE, "`uxfs --help` lists the commands");
}

int main(int argc, char **argv)
{
    bool as_sudo = argc > 0 && strcmp(ux_path_name(argv[0]), "sudo") == 0;

    cli_start(as_sudo ? "sudo" : "uxfs");
    int r = as_sudo ? command_sudo(argc, argv) : dispatch(argc, argv);

    if (r >= 0 || r == CLI_HELPED)
        return cli_finish(MAX(r, 0), STATUS_FAILURE);
    cli_report();
    return r == CLI_USAGE ? STATUS_USAGE : STATUS_FAILURE;
}
