#include "timeline/timeline.h"

#include "uxfs/uxfs.h"

int command_timeline(int argc, char **argv)
{
    const char *verify = NULL;
    const struct cli_option options[] = {
        {"verify", 0, "CMD", "Offer CMD to verify a restore or a commit with", .text = &verify},
        {0},
    };
    const struct cli_command command = {
        "uxfs timeline", "[--verify CMD]",
        "Browse, compare and restore revisions, and settle transactions. `?` shows the keys.",
        options};
    OWNED(ux_workspace) workspace = NULL;
    struct cli_arguments arguments;

    TRY(cli_parse(&command, argc, argv, &arguments));
    TRY(ux_workspace_find(".", &workspace));
    return timeline_run(workspace, verify);
}
