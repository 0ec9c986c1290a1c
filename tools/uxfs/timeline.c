/* `timeline`, which starts the Timeline Browser. */
#include "timeline/timeline.h"

#include "uxfs/uxfs.h"

/* The rows of the browser's first pane. */
static int print_json(struct ux_workspace *workspace)
{
    g_autoptr(json_t) object = json_pack("{s:[], s:[]}", "transactions", "revisions");
    g_autoptr(GPtrArray) transactions = NULL;
    uint64_t first, last;

    TRY(ux_transaction_list(workspace, &transactions));
    EACH (const struct ux_transaction, each, transactions)
        json_array_append_new(json_object_get(object, "transactions"),
                              subject_json(workspace, each));
    TRY(ux_history_range(workspace, &first, &last));
    for (uint64_t number = last; number >= MAX(first, 1); number--) {
        OWNED(ux_revision) revision = NULL;

        TRY(ux_revision_get(workspace, number, &revision));
        json_array_append_new(json_object_get(object, "revisions"), cli_json_revision(revision));
    }
    return cli_json_print(stdout, object);
}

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
    if (cli_json)
        return print_json(subject.workspace);

    g_autofree char *units = given->len ? g_strjoinv(" ", (char **)given->pdata) : NULL;
    return timeline_run(subject.workspace, verify, units);
}
