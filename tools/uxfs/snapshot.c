/* `snapshot`, which records the workspace as a revision. */
#include <inttypes.h>

#include "uxfs/uxfs.h"

enum {
    MISSED_SHOWN = 10
};

int uxfs_snapshot(int argc, char **argv)
{
    g_autoptr(GPtrArray) missed = ux_list_new();
    struct ux_snapshot snapshot = {.missed = missed};
    const struct cli_option options[] = {
        {"message", 'm', "MSG", "The revision's message", .text = &snapshot.message},
        {"if-changed", 0, NULL, "Make no revision if it would hold nothing new",
         .flag = &snapshot.if_changed},
        {0},
    };
    struct cli_command command = {
        "uxfs snapshot", "[-m MSG] [--if-changed]",
        "Record the workspace as it is now, with every file in it, and print the revision.",
        options};
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    AUTO(subject_clear) struct subject subject = {0};

    TRY(cli_parse(&command, argc, argv));
    const int r = ux_workspace_find(".", &subject.workspace);

    TRY(r == UX_NO_WORKSPACE ? subject_open_around(&subject) : r);
    TRY(ux_history_snapshot(subject.workspace, &snapshot, &result));
    if (cli_json) {
        g_ptr_array_add(missed, NULL);
        return cli_json_result(json_pack("{s:o, s:o}", "revision", ux_json_id(result.revision),
                                         "missed", ux_json_list(UX_STRV(missed), "path")));
    }
    if (result.revision)
        printf("r%" PRIu64 "\n", result.revision);
    else
        cli_say("nothing changed");
    cli_say_each(missed, MISSED_SHOWN,
                 "not kept, since it cannot be read or is being written: ", "", "and");
    return 0;
}
