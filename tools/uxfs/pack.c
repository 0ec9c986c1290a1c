/* `pack`, which packs recent history in the foreground. */
#include "uxfs/uxfs.h"

int uxfs_pack(int argc, char **argv)
{
    struct cli_command command = {
        "uxfs pack", "",
        "Pack what recent commits have left, and return once that is done. This runs by itself in\n"
        "the background after each commit. Wait for it before you unmount a disk or copy a store."};
    AUTO(subject_clear) struct subject subject = {0};

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_workspace_find(".", &subject.workspace));
    TRY(ux_history_pack(subject.workspace));
    return cli_json_result(ux_json_object("workspace", ux_workspace_path(subject.workspace), NULL));
}
