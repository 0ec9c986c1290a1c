/* `exec`, which runs a further command in a job. */

#include "api/api.h"
#include "uxfs/uxfs.h"

/* The slower way finds the transaction if it is not named, and says why no job answers. */
static int connect_to(const char *name)
{
    AUTO(subject_clear) struct subject subject = {0};
    const int connection = name ? ux_transaction_connect(".", name) : -ESRCH;

    if (connection != -ESRCH)
        return connection;
    TRY(subject_find(name, &subject));
    return ux_transaction_connect(".", subject.transaction->name);
}

static int run(int argc, char **argv)
{
    g_autoptr(GPtrArray) variables = cli_list_new();
    struct ux_exec_options exec = {0};
    const char *timeout = NULL;
    const struct cli_option options[] = {
        {"env", 0, "NAME[=VALUE]", "Pass a variable to the command; repeatable", .list = variables},
        {"cwd", 0, "DIR", "Start in that directory of the job's", .text = &exec.directory},
        {"timeout", 0, "SECONDS", "End the command after that long, with status 124",
         .text = &timeout},
        {0},
    };
    struct cli_command command = {
        "uxfs exec",
        "[TXN] [OPTIONS] -- CMD...",
        "Run CMD in a job that is running, under its policy and limits, and exit with CMD's "
        "status;\n"
        "or with 125 if CMD could not be started. What CMD leaves in the background goes on.",
        options,
        .optional = 1,
        .rest_is = CLI_PATHS};

    TRY(cli_parse(&command, argc, argv));
    if (!*command.rest)
        return ux_remedy(ux_refuse(UX_USAGE, "no command to run"), "try `uxfs exec %.64s -- bash`",
                         command.operands[0] ?: "TXN");
    TRY(cli_parse_amount("--timeout", timeout, CLI_MICROSECONDS, 1, &exec.microseconds));
    exec.command = command.rest;
    exec.variables = (char **)variables->pdata;
    EACH (const char, variable, variables)
        if (!*variable || *variable == '=')
            return ux_remedy(ux_refuse(UX_USAGE, "--env was given no variable's name"),
                             "write --env NAME or --env NAME=VALUE");

    AUTO_FD connection = TRY(connect_to(command.operands[0]));
    return cli_json ? api_print_exec(connection, &exec) : ux_job_exec(connection, &exec);
}

/* Any other status could be taken for the command's own. */
int uxfs_exec(int argc, char **argv)
{
    const int r = run(argc, argv);

    if (r >= 0 || r == CLI_HELPED)
        return r;
    cli_look_for_json(argv);
    cli_report_failure();
    return UX_STATUS_FAILED;
}
