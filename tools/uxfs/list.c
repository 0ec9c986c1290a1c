/* `list`, which lists transactions or the trash. */
#include "uxfs/uxfs.h"

static const struct table_column transaction_columns[] = {
    {"WORKSPACE", "workspace"},
    {"NAME", "name"},
    {"STATE", "state"},
    {"BASE", "base"},
    {"BEGUN", "begun"},
    {"SIZE", "bytes"},
    {"MOUNTPOINT", "mountpoint"},
    {"COMMAND", "command"},
    {0},
};

static const struct table_column trash_columns[] = {
    {"WORKSPACE", "workspace"}, {"ID", "id"},      {"NAME", "name"},       {"CAUSE", "cause"},
    {"DROPPED", "dropped"},     {"SIZE", "bytes"}, {"COMMAND", "command"}, {0},
};

static int collect(struct ux_workspace *workspace, bool dropped, json_t *array)
{
    g_autoptr(GPtrArray) transactions = NULL;

    TRY((dropped ? ux_trash_list : ux_transaction_list)(workspace, &transactions));
    EACH (const struct ux_transaction, transaction, transactions)
        json_array_append_new(array, subject_json(workspace, transaction));
    return 0;
}

/* A failure in one store does not hide the others. Returns whether any store failed. */
static bool collect_all(bool dropped, json_t *array)
{
    g_autoptr(GPtrArray) stores = ux_workspace_stores();
    bool trouble = false;

    EACH (const char, store, stores) {
        AUTO(subject_clear) struct subject subject = {0};
        if (ux_workspace_open_store(store, &subject.workspace) < 0 ||
            collect(subject.workspace, dropped, array) < 0) {
            cli_report();
            trouble = true;
        }
    }
    return trouble;
}

int uxfs_list(int argc, char **argv)
{
    bool all = false, dropped = false, trouble = false;
    const struct cli_option options[] = {
        {"all", 'a', NULL, "Of every workspace", .flag = &all},
        {"dropped", 0, NULL, "List the trash instead, newest first", .flag = &dropped},
        {0},
    };
    struct cli_command command = {
        "uxfs list", "[--all] [--dropped] [--json]",
        "List the workspace's transactions: open, mounted, running, interrupted, refused or\n"
        "waiting; and what each running job runs and asks.",
        options};
    AUTO(subject_clear) struct subject subject = {0};
    g_autoptr(json_t) array = json_array();

    TRY(cli_parse(&command, argc, argv));
    if (all) {
        trouble = collect_all(dropped, array);
    } else {
        int r = ux_workspace_find(".", &subject.workspace);
        if (r == UX_NO_WORKSPACE)
            cli_say("%s; --all lists every workspace's transactions", ux_error()->message);
        else if (TRY(r) == 0)
            TRY(collect(subject.workspace, dropped, array));
    }
    /* The first column, the workspace, is shown only with --all. */
    TRY(cli_json ? cli_json_print(stdout, array)
                 : table_print(array, (dropped ? trash_columns : transaction_columns) + !all));
    EACH_JSON (transaction, cli_json ? NULL : array) {
        jobs_print_processes(transaction);
        fflush(stdout);
        jobs_say_questions(transaction);
    }
    return trouble;
}
