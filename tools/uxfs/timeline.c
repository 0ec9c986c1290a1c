/* `timeline`, which starts the Timeline Browser. */
#include "timeline/timeline.h"

#include "uxfs/uxfs.h"

int uxfs_timeline(int argc, char **argv)
{
    g_autoptr(GPtrArray) given = cli_list_new();
    const char *verify = NULL;
    const struct cli_option options[] = {
        {"verify", 0, "CMD", "Offer CMD to verify a restore or a commit with", .text = &verify},
        {"restart", 0, "UNIT", "Restart UNIT after each; repeatable", .list = given},
        {0},
    };
    struct cli_command command = {
        "uxfs timeline", "[--verify CMD] [--restart UNIT]",
        "Browse, compare and restore revisions, and settle transactions. `?` shows the keys.",
        options};
    AUTO(subject_clear) struct subject subject = {0};

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_workspace_find(".", &subject.workspace));
    ux_postcommit_catch_up(subject.workspace);

    g_autofree char *units = given->len ? g_strjoinv(" ", (char **)given->pdata) : NULL;
    return timeline_run(subject.workspace, verify, units);
}
