/* `init`, which makes a directory a workspace. */
#include "uxfs/uxfs.h"

int uxfs_init(int argc, char **argv)
{
    static const char *const outcomes[] = {
        [UX_INIT_LIVE] = "it is not on Btrfs, so transactions read it live",
        [UX_INIT_SUBVOLUME] = "it is a Btrfs subvolume",
        [UX_INIT_CONVERTED] =
            "it is now a Btrfs subvolume; a shell that was in it must `cd` to it again",
    };
    struct cli_command command = {
        "uxfs init", "[DIR]",
        "Make DIR (default: .) a workspace, creating it if need be. On Btrfs, make it a\n"
        "subvolume, so that its snapshots hold nothing else. No other command needs this.",
        .optional = 1};
    OWNED(ux_workspace) workspace = NULL;

    TRY(cli_parse(&command, argc, argv));
    int kind = TRY(ux_workspace_init(command.operands[0] ?: ".", &workspace));
    cli_say("%s is a workspace: %s", ux_workspace_path(workspace), outcomes[kind]);
    cli_say("its store is %s", ux_workspace_store(workspace));

    json_t *result = ux_json_object("workspace", ux_workspace_path(workspace), "store",
                                    ux_workspace_store(workspace), NULL);
    json_object_set_new(result, "subvolume", json_boolean(kind != UX_INIT_LIVE));
    return cli_json_result(result);
}
