#include <libsmartcols.h>

#include "ux/text.h"
#include "uxfs/uxfs.h"

DEFINE_OWNED(libscols_table, scols_unref_table)

/* The table is drawn from the JSON, so that the two cannot disagree. */
struct column {
    const char *heading, *key;
};

static const struct column transaction_columns[] = {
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

static const struct column trash_columns[] = {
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

/* One store's trouble does not hide the others. Returns whether there was any. */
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

static char *cell(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);

    if (!json_is_integer(value))
        return ux_text_escape(json_string_value(value) ?: "-");
    return g_str_equal(key, "bytes") ? cli_size(json_integer_value(value))
                                     : json_dumps(value, JSON_ENCODE_ANY);
}

static int print_table(const json_t *array, const struct column *columns)
{
    OWNED(libscols_table) table = scols_new_table();

    for (size_t c = 0; columns[c].key; c++)
        scols_table_new_column(table, columns[c].heading, 0,
                               columns[c + 1].key ? 0 : SCOLS_FL_TRUNC);
    scols_table_enable_noencoding(table, true);
    for (size_t row = 0; row < json_array_size(array); row++) {
        struct libscols_line *line = scols_table_new_line(table, NULL);

        for (size_t c = 0; columns[c].key; c++) {
            g_autofree char *text = cell(json_array_get(array, row), columns[c].key);
            scols_line_set_data(line, c, text);
        }
    }
    return json_array_size(array) ? TRY_AS(scols_print_table(table), "cannot print the list") : 0;
}

int command_list(int argc, char **argv)
{
    bool all = false, dropped = false, json = false, trouble = false;
    const struct cli_option options[] = {
        {"all", 'a', NULL, "Of every workspace", .flag = &all},
        {"dropped", 0, NULL, "List the trash instead, newest first", .flag = &dropped},
        {"json", 0, NULL, "Print JSON", .flag = &json},
        {0},
    };
    const struct cli_command command = {
        "uxfs list", "[--all] [--dropped] [--json]",
        "List the workspace's transactions: open, mounted, running, interrupted, refused or\n"
        "waiting.",
        options};
    AUTO(subject_clear) struct subject subject = {0};
    g_autoptr(json_t) array = json_array();
    struct cli_arguments arguments;

    TRY(cli_parse(&command, argc, argv, &arguments));
    if (all) {
        trouble = collect_all(dropped, array);
    } else {
        int r = ux_workspace_find(".", &subject.workspace);
        if (r == -ENOMEDIUM)
            cli_say("%s; --all lists every workspace's transactions", ux_error()->message);
        else if (TRY(r) == 0)
            TRY(collect(subject.workspace, dropped, array));
    }
    TRY(json ? cli_json_print(stdout, array)
             : print_table(array, (dropped ? trash_columns : transaction_columns) + !all));
    return trouble;
}
