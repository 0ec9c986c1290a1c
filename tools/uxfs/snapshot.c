#include <inttypes.h>

#include "uxfs/uxfs.h"

int command_snapshot(int argc, char **argv)
{
    const char *message = NULL;
    const struct cli_option options[] = {
        {"message", 'm', "MSG", "The revision's message", .text = &message},
        {0},
    };
    const struct cli_command command = {"uxfs snapshot", "[-m MSG]",
                                        "On Btrfs, record the workspace as it is now, outside "
                                        "edits included, and print the revision.",
                                        options};
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    AUTO(subject_clear) struct subject subject = {0};
    struct cli_arguments arguments;

    TRY(cli_parse(&command, argc, argv, &arguments));
    TRY(ux_workspace_find(".", &subject.workspace));
    TRY(ux_history_snapshot(subject.workspace, message, &result));
    printf("r%" PRIu64 "\n", result.revision);
    return 0;
}
