/* `unmount`, which unmounts a view. */
#include "uxfs/uxfs.h"

int uxfs_unmount(int argc, char **argv)
{
    struct cli_command command = {"uxfs unmount", "MOUNTPOINT",
                                  "Unmount a view. Its changes stay staged.", .required = 1};

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_unmount(command.operands[0]));
    return cli_json_result(ux_json_object("mountpoint", command.operands[0], NULL));
}
