/* uxfs as mount(8) calls it, for `mount -t fuse.uxfs DIR MOUNTPOINT -o name=TXN` and for fstab. */
#include <string.h>

#include "uxfs/uxfs.h"

/* Adds the word for `uxfs mount` that OPTION stands for, unless it is for mount(8) or systemd. */
static void translate(const char *option, GStrvBuilder *words)
{
    const bool is_ours = g_regex_match_simple("^(name|at|policy|agent|profile)=", option, 0, 0);
    g_autofree char *word = g_strconcat(is_ours ? "--" : "--options=", option, NULL);

    if (!g_regex_match_simple(
            "^(|defaults|(no)?auto|(no)?users?(=.*)?|owner|group|nofail|_netdev|x-.*)$", option, 0,
            0))
        g_strv_builder_add(words, word);
}

int uxfs_mount_helper(int argc, char **argv)
{
    g_autoptr(GPtrArray) lists = cli_list_new();
    bool is_fake = false, ignored;
    const char *type;
    const struct cli_option options[] = {
        {"options", 'o', "OPTS", "name=, at=, policy=, agent=, profile=, and those of FUSE",
         .list = lists},
        {"fake", 'f', NULL, "Do nothing", .flag = &is_fake},
        {"no-mtab", 'n', NULL, "Ignored", .flag = &ignored},
        {"sloppy", 's', NULL, "Ignored", .flag = &ignored},
        {"verbose", 'v', NULL, "Ignored", .flag = &ignored},
        {"type", 't', "TYPE", "Ignored", .text = &type},
        {0},
    };
    struct cli_command command = {
        "mount.fuse.uxfs", "DIR MOUNTPOINT [-o OPTS]",
        "Mount a staged view of DIR. This is `uxfs mount`, as `mount -t fuse.uxfs` calls it.",
        options, .required = 2};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    TRY(cli_parse(&command, argc, argv));
    g_strv_builder_add(builder, "mount");
    EACH (char, list, lists)
        for (char *option; (option = strsep(&list, ","));)
            translate(option, builder);
    g_strv_builder_add_many(builder, "--", command.operands[0], command.operands[1], NULL);

    g_auto(GStrv) words = g_strv_builder_end(builder);
    return is_fake ? 0 : uxfs_mount((int)g_strv_length(words), words);
}
