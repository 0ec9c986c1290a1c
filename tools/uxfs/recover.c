/* `recover`, which turns an entry of the trash back into a transaction. */
#include "uxfs/uxfs.h"

int uxfs_recover(int argc, char **argv)
{
    const char *name = NULL;
    const struct cli_option options[] = {
        {"name", 0, "TXN", "What to call it (default: its old name, if that is free)",
         .text = &name},
        {0},
    };
    struct cli_command command = {
        "uxfs recover", "ID [--name TXN]",
        "Make a transaction again of an entry of the trash, and print its name. The workspace "
        "does\n"
        "not change until you commit that. `uxfs list --dropped` shows the entries.",
        options, .required = 1};
    AUTO(subject_clear) struct subject subject = {0};
    g_autofree char *recovered = NULL;
    guint64 id;

    TRY(cli_parse(&command, argc, argv));
    if (!g_ascii_string_to_unsigned(command.operands[0], 10, 1, INT64_MAX, &id, NULL))
        return ux_remedy(
            ux_refuse(UX_USAGE, "'%.40s' is not the id of an entry", command.operands[0]),
            "`uxfs list --dropped` shows the ids, which are numbers");
    TRY(ux_workspace_find(".", &subject.workspace));
    TRY(ux_trash_recover(subject.workspace, id, name, &recovered));
    if (cli_json)
        TRY(cli_json_result(ux_json_object("transaction", recovered, NULL)));
    else
        printf("%s\n", recovered);
    fflush(stdout);
    cli_say("recovered as transaction %s; `uxfs status %s` shows its changes, and with --scratch "
            "what it wrote outside the workspace, which `uxfs commit %s --mount DIR` commits",
            recovered, recovered, recovered);
    return 0;
}
