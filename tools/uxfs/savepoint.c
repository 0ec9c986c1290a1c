/* `savepoint` and `rewind`. */
#include "uxfs/uxfs.h"

static int list(const struct ux_transaction *transaction)
{
    static const struct table_column columns[] = {
        {"MADE", "made"}, {"LABEL", "label"}, {"TURN", "turn"}, {0}};
    g_autoptr(json_t) array = json_array();

    EACH_OF (const struct ux_savepoint, each, transaction->savepoints)
        json_array_append_new(array,
                              json_pack("{s:s, s:o?, s:s?, s:s?}", "label", each->label, "made",
                                        each->time ? cli_json_time(each->time) : NULL, "turn",
                                        ux_turn_names[each->turn], "prompt", each->prompt));
    return cli_json ? cli_json_print(stdout, array) : table_print(array, columns);
}

static int run(struct cli_command command, bool is_rewind, int argc, char **argv)
{
    const char *label = NULL;
    bool lists = false;
    const struct cli_option options[] = {
        {"list", 0, NULL, "List the savepoints instead, oldest first", .flag = &lists},
        {"label", 'l', "L", "The savepoint's name", .text = &label},
        {0},
    };
    AUTO(subject_clear) struct subject subject = {0};

    command.usage = is_rewind ? "[TXN] --label L" : "[TXN] (--label L | --list)";
    command.options = is_rewind ? options + 1 : options;
    command.optional = 1;
    TRY(cli_parse(&command, argc, argv));
    if (lists && label)
        return ux_remedy(ux_refuse(UX_USAGE, "--list makes no savepoint"), "leave out --label");
    if (!label && !lists)
        return ux_remedy(ux_refuse(UX_USAGE, "--label is missing"), "try `%s --label step-3`",
                         command.name);
    TRY(subject_find(command.operands[0], &subject));

    if (lists)
        return list(subject.transaction);

    const char *name = subject.transaction->name;
    uint64_t dropped = 0;

    TRY(is_rewind ? ux_transaction_rewind(subject.workspace, name, label, &dropped)
                  : ux_transaction_savepoint(subject.workspace, name, label));
    cli_say(is_rewind ? "%s is back at savepoint %s" : "%s has savepoint %s", name, label);
    cli_say_dropped("what came after it", dropped, ux_workspace_path(subject.workspace));

    json_t *result = ux_json_object("transaction", name, "label", label, NULL);
    if (is_rewind)
        json_object_set_new(result, "dropped", ux_json_id(dropped));
    return cli_json_result(result);
}

int uxfs_savepoint(int argc, char **argv)
{
    const struct cli_command command = {
        "uxfs savepoint",
        .summary =
            "Mark a point in a transaction, for `uxfs rewind`. A label that is in use moves."};

    return run(command, false, argc, argv);
}

int uxfs_rewind(int argc, char **argv)
{
    const struct cli_command command = {
        "uxfs rewind", .summary = "Move all that was staged since a savepoint to the "
                                  "trash. Violations and audit records stay."};

    return run(command, true, argc, argv);
}
