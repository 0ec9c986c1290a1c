/* `unmount`, which unmounts a view. */
#include "uxfs/uxfs.h"

int uxfs_unmount(int argc, char **argv)
{
    const struct cli_command command = {"uxfs unmount", "MOUNTPOINT",
                                        "Unmount a view. Its changes stay staged.", .least = 1,
                                        .most = 1};
    struct cli_arguments arguments;

    TRY(cli_parse(&command, argc, argv, &arguments));
    return ux_unmount(arguments.operands[0]);
}
