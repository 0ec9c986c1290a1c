/* `abort`, and `reject`, which is an abort that answers a request for approval. */
#include "ux/audit.h"
#include "uxfs/uxfs.h"

static const char discard_help[] = "Destroy the changes, in place of putting them in the trash";

static int drop(const struct subject *subject, const struct ux_abort_options *options)
{
    uint64_t dropped;

    TRY(ux_transaction_abort(subject->workspace, subject->transaction->name, options, &dropped));
    cli_say("dropped the changes of %s", subject->transaction->name);
    cli_say_dropped("them", dropped, ux_workspace_path(subject->workspace));
    return cli_json_result(json_pack("{s:s, s:o}", "transaction", subject->transaction->name,
                                     "dropped", ux_json_id(dropped)));
}

int uxfs_abort(int argc, char **argv)
{
    struct ux_abort_options abort = {0};
    const struct cli_option options[] = {
        {"discard", 0, NULL, discard_help, .flag = &abort.destroys}, {0}};
    struct cli_command command = {
        "uxfs abort", "[TXN] [--discard]",
        "Move a transaction's changes to the trash. A mounted view, or a job that is\n"
        "running, goes on and sees the workspace again.",
        options, .optional = 1};
    AUTO(subject_clear) struct subject subject = {0};

    TRY(cli_parse(&command, argc, argv));
    TRY(subject_find(command.operands[0], &subject));
    return drop(&subject, &abort);
}

int uxfs_reject(int argc, char **argv)
{
    g_autofree char *person = ux_audit_person();
    struct ux_answer answer = {.by = person};
    struct ux_abort_options abort = {.rejecter = person};
    const struct cli_option options[] = {
        {"connect", 0, "HOST:PORT", "Refuse a running job that connection",
         .text = &answer.destination},
        {"request", 0, "NAME", "Refuse it that package or unit", .text = &answer.destination},
        {"discard", 0, NULL, discard_help, .flag = &abort.destroys},
        {0}};
    struct cli_command command = {"uxfs reject", "[TXN] [--connect HOST:PORT | --request NAME]",
                                  "Drop a transaction that is waiting or refused. Or say no "
                                  "to what its running job is asking.",
                                  options, .optional = 1};
    AUTO(subject_clear) struct subject subject = {0};

    TRY(cli_parse(&command, argc, argv));
    TRY(subject_find(command.operands[0], &subject));
    return subject_is_asked(&subject, answer.destination) ? subject_answer(&subject, &answer)
                                                          : drop(&subject, &abort);
}
