/* `stop`, `allow` and `publish`, and what `list` and `status` say of a job that is running. */

#include "ux/job.h"
#include "ux/path.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

int uxfs_stop(int argc, char **argv)
{
    struct cli_command command = {"uxfs stop", "[TXN]",
                                  "End a job that is running: its processes get SIGTERM, and three "
                                  "seconds later SIGKILL. Its\n"
                                  "changes stay staged.",
                                  .optional = 1};
    AUTO(subject_clear) struct subject subject = {0};

    TRY(cli_parse(&command, argc, argv));
    TRY(command.operands[0] ? 0 : subject_find(NULL, &subject));

    const char *name = command.operands[0] ?: subject.transaction->name;
    const int r = ux_transaction_stop(".", name);
    if (r != -ESRCH) {
        TRY(r);
        cli_say("stopped the job in %s; its changes stay staged", name);
        return cli_json_result(json_pack("{s:s, s:b}", "transaction", name, "stopped", true));
    }
    if (!subject.transaction)
        TRY(subject_find(name, &subject));
    if (strcmp(subject.transaction->state, "running") == 0)
        return ux_remedy(
            ux_refuse(-EBUSY, "the job in %s is starting, or has ended and left its uxrun at work",
                      name),
            "try again, or answer that uxrun if it is asking at its terminal");
    cli_say("no job is running in %s; its changes are staged", name);
    return cli_json_result(json_pack("{s:s, s:b}", "transaction", name, "stopped", false));
}

static int resolve_readable(const char *given, char **ret)
{
    *ret = realpath(given, NULL);
    return *ret ? 0
                : ux_remedy(ux_fail(ux_errno(), "cannot show %s", given),
                            "name a file or a directory of the host's");
}

int uxfs_allow(int argc, char **argv)
{
    struct cli_command command = {
        "uxfs allow", "TXN connect HOST[:PORT] | TXN read PATH",
        "Widen the rights of a job that is running, as --allow-net or --read would have. Its "
        "earlier\n"
        "attempts at that no longer hold the commit. The status is 120 if its policy has a rule\n"
        "against it.",
        .required = 3};
    AUTO(subject_clear) struct subject subject = {0};
    g_autofree char *path = NULL;

    TRY(cli_parse(&command, argc, argv));
    TRY(subject_find(command.operands[0], &subject));

    g_autofree char *action = g_ascii_strdown(command.operands[1], -1);
    const bool is_read = strcmp(action, "read") == 0;
    TRY(is_read ? resolve_readable(command.operands[2], &path) : 0);

    const char *name = subject.transaction->name, *target = path ?: command.operands[2];
    const int r = ux_transaction_allow(subject.workspace, name, action, target);
    if (r == UX_NOT_ALLOWED) {
        cli_report_failure();
        return UX_STATUS_REFUSED;
    }
    TRY(r);
    cli_say("the job in %s may %s %s", name, is_read ? "read" : "connect to", target);
    return cli_json_result(
        ux_json_object("transaction", name, "action", action, "target", target, NULL));
}

int uxfs_publish(int argc, char **argv)
{
    struct cli_command command = {
        "uxfs publish", "TXN [HOST-PORT:]PORT",
        "Make a port of a running job's reachable on localhost, until the job ends.",
        .required = 2};
    AUTO(subject_clear) struct subject subject = {0};

    TRY(cli_parse(&command, argc, argv));
    TRY(subject_find(command.operands[0], &subject));

    const char *port = command.operands[1];
    TRY(ux_transaction_publish(subject.workspace, subject.transaction->name, port));
    cli_say("localhost:%.*s leads to the job in %s", (int)strcspn(port, ":"), port,
            subject.transaction->name);
    return cli_json_result(
        ux_json_object("transaction", subject.transaction->name, "port", port, NULL));
}

void jobs_say_questions(const json_t *transaction)
{
    const char *name = ux_json_text(transaction, "name");

    EACH_JSON (question, json_object_get(transaction, "questions")) {
        const char *action = ux_json_text(question, "action"),
                   *target = ux_json_text(question, "target");
        const bool is_connection = strcmp(action, "connect") == 0;

        cli_say("the job in %s asks to %s %s%s; within %lld s, `uxfs approve %s %s %s` lets it",
                name, action, is_connection ? "to " : "", target,
                ux_json_number(question, "seconds"), name,
                is_connection ? "--connect" : "--request", target);
    }
}

void jobs_print_processes(const json_t *transaction)
{
    enum {
        SHOWN_MAX = 20,
        WIDTH = 100
    };
    const json_t *processes = json_object_get(transaction, "processes");
    const size_t count = json_array_size(processes);

    if (count > 0)
        printf("\nRunning in %s:\n", ux_json_text(transaction, "name"));
    for (size_t i = 0; i < MIN(count, SHOWN_MAX); i++) {
        const json_t *process = json_array_get(processes, i);
        g_autofree char *command = ux_text_escape(ux_json_text(process, "command"));
        g_autofree char *start =
            g_utf8_substring(command, 0, MIN(g_utf8_strlen(command, -1), WIDTH));

        printf("%7lld  %s%s\n", ux_json_number(process, "pid"), start,
               strlen(start) < strlen(command) ? "..." : "");
    }
    if (count > SHOWN_MAX)
        printf("         and %zu more, which --json lists\n", count - SHOWN_MAX);
    EACH_JSON (question, json_object_get(transaction, "questions")) {
        g_autofree char *target = ux_text_escape(ux_json_text(question, "target"));

        printf("%s is asking to %s %s\n", ux_json_text(transaction, "name"),
               ux_json_text(question, "action"), target);
    }
}
