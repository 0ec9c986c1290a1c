#include <signal.h>

#include "uxrun/uxrun.h"

static const char epilogue[] = "\nExit status:\n"
                               "  0      done: committed, unless --keep or --discard\n"
                               "  121    conflict; the transaction is kept\n"
                               "  122    waiting for a review; the transaction is kept\n"
                               "  124    --timeout was reached; what this run did is dropped\n"
                               "  125    uxrun itself failed\n"
                               "  126    CMD cannot run\n"
                               "  127    CMD was not found\n"
                               "  other  the job's own status; what this run did is dropped\n";

struct request {
    struct ux_job_options job;
    const char *result;
    GPtrArray *variables, *allowed, *published;
    struct limit_texts limits;
    bool keep, discard, review, version;
};

static int complete(struct request *request, char **command)
{
    struct ux_job_options *job = &request->job;

    if (!*command)
        return ux_remedy(ux_refuse(CLI_USAGE, "no command to run"),
                         "try `uxrun -- make`, or see `uxrun --help`");
    if (request->keep + request->discard + request->review > 1)
        return ux_remedy(ux_refuse(CLI_USAGE, "--keep, --discard and --review exclude one another"),
                         "give one of them");
    job->command = command;
    job->variables = (char **)request->variables->pdata;
    job->net.allowed = (char **)request->allowed->pdata;
    job->net.published = (char **)request->published->pdata;
    job->choice = request->keep      ? UX_KEEP
                  : request->discard ? UX_DROP
                  : request->review  ? UX_REVIEW
                                     : UX_BY_STATUS;
    job->ask = request->review || ask_is_possible() ? ask_user : NULL;
    return limits_parse(&request->limits, &job->limits);
}

static int parse(int argc, char **argv, struct request *request)
{
    struct ux_job_options *job = &request->job;
    const struct cli_option options[] = {
        {"mount", 0, "DIR", "The workspace (default: the one, or the git work tree, that holds .)",
         .text = &job->directory},
        {"name", 0, "TXN", "Name the transaction, or resume it", .text = &job->name},
        {"new", 0, NULL, "Refuse to resume", .flag = &job->must_be_new},
        {"keep", 0, NULL, "Whatever the outcome, leave the changes staged", .flag = &request->keep},
        {"discard", 0, NULL, "Whatever the outcome, drop what this run did",
         .flag = &request->discard},
        {"review", 0, NULL, "Whatever the outcome, show the changes and ask",
         .flag = &request->review},
        {"message", 'm', "MSG", "The revision's message", .text = &job->commit.message},
        {"swap", 0, NULL, "On a Btrfs subvolume, publish the whole tree in one step",
         .flag = &job->commit.swap},
        {"result", 0, "FILE", "Write the outcome to FILE as JSON", .text = &request->result},
        {"root", 0, NULL, "Be root inside", .flag = &job->root},
        {"env", 0, "NAME[=VALUE]", "Pass a variable to the job; repeatable",
         .list = request->variables},
        {"ssh-agent", 0, NULL, "Let the job use your ssh agent", .flag = &job->net.ssh_agent},
        {"allow-net", 0, "HOST[:PORT]", "Allow a name, *.NAME, address or range; repeatable",
         .list = request->allowed},
        {"publish", 0, "PORT", "Make a port of the job's reachable on localhost; repeatable",
         .list = request->published},
        {"timeout", 0, "SECONDS", "End the job after that long", .text = &request->limits.timeout},
        {"memory", 0, "SIZE", "Limit its memory, as in 2G", .text = &request->limits.memory},
        {"tasks", 0, "N", "Limit its processes and threads", .text = &request->limits.tasks},
        {"max-staged", 0, "SIZE", "Limit what it can write", .text = &request->limits.staged},
        {"version", 0, NULL, "Show the version", .flag = &request->version},
        {0},
    };
    const struct cli_command command = {
        "uxrun",
        "[--mount DIR] [OPTIONS] -- CMD...",
        "Run CMD over a staged view of DIR. Exit 0 commits its changes; anything else drops them.",
        options,
        .takes_rest = true,
        .rest_starts_early = true,
        .epilogue = epilogue};
    struct cli_arguments arguments;

    TRY(cli_parse(&command, argc, argv, &arguments));
    if (request->version) {
        cli_print_version();
        return CLI_HELPED;
    }
    return complete(request, arguments.rest);
}

int main(int argc, char **argv)
{
    AUTO(ux_job_result_clear) struct ux_job_result result = {0};
    g_autoptr(GPtrArray) variables = cli_list_new(), allowed = cli_list_new(),
                         published = cli_list_new();
    g_autofree char *uxfs = cli_sibling("uxfs");
    struct request request = {
        .job.uxfs = uxfs, .variables = variables, .allowed = allowed, .published = published};
    struct result_file file;

    cli_start("uxrun");
    int r = parse(argc, argv, &request);
    if (r == CLI_HELPED)
        return cli_finish(0, UX_STATUS_FAILED);
    if (r < 0 || (request.result && result_file_open(request.result, &file) < 0)) {
        cli_report();
        return UX_STATUS_FAILED;
    }

    ux_job_run(&request.job, &result);
    signal(SIGPIPE, SIG_IGN); /* the status must say what happened to the workspace */
    struct ux_error cause = *ux_error();
    if (request.result && result_file_write(&file, &result) < 0)
        cli_report();
    *ux_error() = cause;
    if (request.limits.memory && result.job_status == 128 + SIGKILL)
        cli_say("the job was killed, most likely for reaching --memory %s", request.limits.memory);
    report_summary(&result);
    return result.status;
}
