/* `unmount`, which unmounts a view. */
#include "uxfs/uxfs.h"

int uxfs_unmount(int argc, char **argv)
{
    struct cli_command command = {"uxfs unmount", "MOUNTPOINT",
                                  "Unmount a view. Its changes stay staged.", .required = 1};

    TRY(cli_parse(&command, argc, argv));
    return ux_unmount(command.operands[0]);
}
