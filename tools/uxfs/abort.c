/* `abort`, and `reject`, which is an abort that answers a request for approval. */
#include "ux/audit.h"
#include "uxfs/uxfs.h"

static int drop(const struct subject *subject, const char *rejecter)
{
    TRY(ux_transaction_abort(subject->workspace, subject->transaction->name, rejecter));
    cli_say("dropped the changes of %s", subject->transaction->name);
    return 0;
}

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
    return drop(&subject, NULL);
}

int command_reject(int argc, char **argv)
{
    g_autofree char *person = ux_audit_person();
    struct ux_answer answer = {.by = person};
    const struct cli_option options[] = {
        {"connect", 0, "HOST:PORT", "Refuse a running job that connection",
         .text = &answer.destination},
        {"request", 0, "NAME", "Refuse it that package or unit", .text = &answer.destination},
        {0}};
    const struct cli_command command = {"uxfs reject",
                                        "[TXN] [--connect HOST:PORT | --request NAME]",
                                        "Drop a transaction that is waiting or refused. Or say no "
                                        "to what its running job is asking.",
                                        options, .most = 1};
    AUTO(subject_clear) struct subject subject = {0};
    struct cli_arguments arguments;

    TRY(cli_parse(&command, argc, argv, &arguments));
    TRY(subject_find(arguments.operands[0], &subject));
    return subject_is_asked(&subject, answer.destination) ? subject_answer(&subject, &answer)
                                                          : drop(&subject, person);
}
