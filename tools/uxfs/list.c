#include <libsmartcols.h>

#include "ux/text.h"
#include "uxfs/uxfs.h"

DEFINE_OWNED(libscols_table, scols_unref_table)

/* The table is drawn from the JSON, so that the two cannot disagree. */
static const struct {
    const char *heading, *key;
} columns[] = {
    {"WORKSPACE", "workspace"},   {"NAME", "name"},
    {"STATE", "state"},           {"BASE", "base"},
    {"BEGUN", "begun"},           {"SIZE", "bytes"},
    {"MOUNTPOINT", "mountpoint"}, {"COMMAND", "command"},
};

static int collect(struct ux_workspace *workspace, json_t *array)
{
    g_autoptr(GPtrArray) transactions = NULL;

    TRY(ux_transaction_list(workspace, &transactions));
    EACH (const struct ux_transaction, transaction, transactions)
        json_array_append_new(array, subject_json(workspace, transaction));
    return 0;
}

/* One store's trouble does not hide the others. Returns whether there was any. */
static bool collect_all(json_t *array)
{
    g_autoptr(GPtrArray) stores = ux_workspace_stores();
    bool trouble = false;

    EACH (const char, store, stores) {
        AUTO(subject_clear) struct subject subject = {0};
        if (ux_workspace_open_store(store, &subject.workspace) < 0 ||
            collect(subject.workspace, array) < 0) {
            cli_report();
            trouble = true;
        }
    }
    return trouble;
}

static int print_table(const json_t *array, size_t first_column)
{
    OWNED(libscols_table) table = scols_new_table();

    for (size_t c = first_column; c < G_N_ELEMENTS(columns); c++)
        scols_table_new_column(table, columns[c].heading, 0,
                               c + 1 == G_N_ELEMENTS(columns) ? SCOLS_FL_TRUNC : 0);
    scols_table_enable_noencoding(table, true);
    for (size_t row = 0; row < json_array_size(array); row++) {
        struct libscols_line *line = scols_table_new_line(table, NULL);

        for (size_t c = first_column; c < G_N_ELEMENTS(columns); c++) {
            const json_t *value = json_object_get(json_array_get(array, row), columns[c].key);
            g_autofree char *text = json_is_integer(value)
                                        ? cli_size(json_integer_value(value))
                                        : ux_text_escape(json_string_value(value) ?: "-");
            scols_line_set_data(line, c - first_column, text);
        }
    }
    return json_array_size(array) ? TRY_AS(scols_print_table(table), "cannot print the list") : 0;
}

int command_list(int argc, char **argv)
{
    bool all = false, json = false, trouble = false;
    const struct cli_option options[] = {
        {"all", 'a', NULL, "Of every workspace", .flag = &all},
        {"json", 0, NULL, "Print JSON", .flag = &json},
        {0},
    };
    const struct cli_command command = {
        "uxfs list", "[--all] [--json]",
        "List the workspace's transactions: open, mounted, running, interrupted, refused or\n"
        "waiting.",
        options};
    AUTO(subject_clear) struct subject subject = {0};
    g_autoptr(json_t) array = json_array();
    struct cli_arguments arguments;

    TRY(cli_parse(&command, argc, argv, &arguments));
    if (all) {
        trouble = collect_all(array);
    } else {
        int r = ux_workspace_find(".", &subject.workspace);
        if (r == -ENOMEDIUM)
            cli_say("%s; --all lists every workspace's transactions", ux_error()->message);
        else if (TRY(r) == 0)
            TRY(collect(subject.workspace, array));
    }
    TRY(json ? cli_json_print(stdout, array) : print_table(array, all ? 0 : 1));
    return trouble;
}
