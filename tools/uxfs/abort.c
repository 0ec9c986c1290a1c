#include "uxfs/uxfs.h"

int command_abort(int argc, char **argv)
{
    const struct cli_command command = {
        "uxfs abort", "[TXN]",
        "Drop a transaction's staged changes. A mounted view shows the workspace again.",
        .most = 1};
    AUTO(subject_clear) struct subject subject = {0};
    struct cli_arguments arguments;

    TRY(cli_parse(&command, argc, argv, &arguments));
    TRY(subject_find(arguments.operands[0], &subject));
    TRY(ux_transaction_abort(subject.workspace, subject.transaction->name));
    cli_say("dropped the changes of %s", subject.transaction->name);
    return 0;
}
