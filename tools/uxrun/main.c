/* The entry point of uxrun, which turns the command line into a job's options, and runs the job. */
#include <signal.h>

#include "uxrun/uxrun.h"

static const char epilogue[] =
    "\nExit status:\n"
    "  0      done: committed, unless --keep or --discard\n"
    "  120    refused: a violation or a failed check; the transaction is kept\n"
    "         or --restart or --verify failed; the revision is undone\n"
    "  121    conflict; the transaction is kept\n"
    "  122    waiting for approval; the transaction is kept\n"
    "  123    committed, but a source has yet to get it\n"
    "  124    --timeout was reached; what this run did goes to the trash\n"
    "  125    uxrun itself failed\n"
    "  126    CMD cannot run\n"
    "  127    CMD was not found\n"
    "  143    `uxfs stop` ended the job; the transaction is kept\n"
    "  other  the job's own status; what this run did goes to the trash\n";

struct request {
    struct ux_job_options job;
    const char *result;
    GPtrArray *ours, *theirs;
    struct start start;
    struct {
        char **extras, **given_up, **ours, **theirs;
    } paths; /* those lists, made canonical */
    struct {
        const char *timeout, *memory, *tasks, *staged, *answer;
    } limits;
    bool keep, discard, review, detach, version;
};

static int parse_limits(const struct request *request, struct ux_job_limits *ret)
{
    ret->memory_as_given = request->limits.memory;
    TRY(cli_parse_amount("--timeout", request->limits.timeout, CLI_MICROSECONDS, 1,
                         &ret->microseconds));
    TRY(cli_parse_amount("--ask-timeout", request->limits.answer, CLI_MICROSECONDS, 1,
                         &ret->answer));
    TRY(cli_parse_amount("--memory", request->limits.memory, CLI_BYTES, 1, &ret->memory));
    TRY(cli_parse_amount("--tasks", request->limits.tasks, CLI_COUNT, 1, &ret->tasks));
    return cli_parse_amount("--max-staged", request->limits.staged, CLI_BYTES, 1, &ret->staged);
}

static int resolve_winner(const void *unused, const char *given, char **ret)
{
    *ret = cli_resolve_path(given);
    return 0;
}

/* Patterns can be resolved only once the job has made its changes. */
static int find_winners(struct ux_job_options *options, const struct ux_job_result *so_far,
                        struct ux_changes *changes)
{
    const struct ux_pathspec_origin origin = {so_far->workspace, resolve_winner};
    struct request *request = (struct request *)options->context;

    if (!request->paths.ours)
        TRY(cli_find_winners((char **)request->ours->pdata, &origin, changes,
                             &request->paths.ours));
    if (!request->paths.theirs)
        TRY(cli_find_winners((char **)request->theirs->pdata, &origin, changes,
                             &request->paths.theirs));
    options->commit.ours = (const char *const *)request->paths.ours;
    options->commit.theirs = (const char *const *)request->paths.theirs;
    return 0;
}

static int resolve_winners(struct request *request)
{
    struct ux_job_options *job = &request->job;

    if (request->ours->len + request->theirs->len == 0)
        return 0;

    g_autofree char *start = cli_resolve_path(job->directory ?: ".");
    g_autofree char *top = job->directory ? g_strdup(start) : ux_workspace_around(start);
    const struct ux_pathspec_origin origin = {top, resolve_winner};

    TRY(cli_plain_winners((char **)request->ours->pdata, &origin, &request->paths.ours));
    TRY(cli_plain_winners((char **)request->theirs->pdata, &origin, &request->paths.theirs));
    job->commit.ours = (const char *const *)request->paths.ours;
    job->commit.theirs = (const char *const *)request->paths.theirs;
    if (request->paths.ours && request->paths.theirs)
        return 0;
    if (job->is_trial)
        return ux_remedy(ux_refuse(UX_USAGE, "--trial takes no pattern for --ours or --theirs"),
                         "name the paths; :(literal)PATH is one with a wildcard in its name");
    job->complete_commit = find_winners;
    return 0;
}

static int resolve_paths(struct request *request, char **mounts, char **scratch)
{
    struct ux_job_options *job = &request->job;

    job->directory = *mounts;
    TRY(cli_resolve_extras(mounts + (*mounts != NULL), &request->paths.extras));
    request->paths.given_up = cli_resolve_paths(scratch);
    job->outside = (struct ux_outside){request->paths.extras, request->paths.given_up};
    return resolve_winners(request);
}

static void request_clear(struct request *request)
{
    g_strfreev(request->paths.extras);
    g_strfreev(request->paths.given_up);
    g_strfreev(request->paths.ours);
    g_strfreev(request->paths.theirs);
    start_clear(&request->start);
}

static int complete(struct request *request, char **command)
{
    struct ux_job_options *job = &request->job;

    if (request->detach && (request->discard || request->review || job->is_trial))
        return ux_remedy(ux_refuse(UX_USAGE, "the changes of a job with --detach stay staged"),
                         "leave out --discard, --review and --trial");
    if (request->detach && (job->verification.units->len > 0 || job->commit.branch))
        return ux_remedy(
            ux_refuse(UX_USAGE, "--restart and --branch are for a commit, and this run makes none"),
            "give them to `uxfs commit` instead");
    if (!*command && !request->detach)
        return ux_remedy(ux_refuse(UX_USAGE, "no command to run"),
                         "try `uxrun -- make`, or see `uxrun --help`");
    if (request->keep + request->discard + request->review > 1)
        return ux_remedy(ux_refuse(UX_USAGE, "--keep, --discard and --review exclude one another"),
                         "give one of them");
    if (job->is_trial && (!job->name || request->keep || request->review))
        return ux_remedy(
            ux_refuse(UX_USAGE, "--trial runs on a copy of a transaction, and keeps nothing"),
            "give it --name TXN, and neither --keep nor --review");
    if ((job->check.command || job->verification.command || job->verification.units->len > 0) &&
        (request->keep || request->discard || job->is_trial))
        return ux_remedy(ux_refuse(UX_USAGE, "%s a commit, and this run makes none",
                                   job->check.command          ? "--check is run before"
                                   : job->verification.command ? "--verify is run after"
                                                               : "--restart follows"),
                         "give it to `uxfs commit` instead");
    if (job->commit.branch && (request->keep || request->discard))
        return ux_remedy(ux_refuse(UX_USAGE, "--branch is for a commit, and this run makes none"),
                         "give it to `uxfs commit` instead");
    TRY(cli_check_branch(&job->commit));
    job->command = command;
    job->approve = !request->detach && ask_is_possible() ? ask_approval : NULL;
    job->context = request;
    job->choice = request->keep || request->detach    ? UX_KEEP
                  : request->discard || job->is_trial ? UX_DROP
                  : request->review                   ? UX_REVIEW
                                                      : UX_BY_STATUS;
    job->ask = ask_user;
    return 0;
}

/* A failure has the usual `error` of --json, in place of the message alone that --result has. */
static void print_json(const struct ux_job_result *result)
{
    g_autoptr(json_t) object = result_file_encode(result);

    if (result->outcome == UX_OUTCOME_FAILED)
        json_object_set_new(object, "error", cli_json_error());
    putchar('\n'); /* the job may not have ended its last line */
    ux_warn_if(cli_json_print_line(stdout, object));
}

/* With --quiet, a run that is stopped is an error to report, unless a program gets its result. */
static bool must_explain(const struct request *request, const struct ux_job_result *result)
{
    return result->outcome == UX_OUTCOME_FAILED ||
           (!request->result && !cli_json && result->status != 0 &&
            result->status != result->job_status);
}

/* Runs the job, and returns the exit status. Fails only if the job could not be attempted. */
static int run_job(struct request *request)
{
    AUTO(ux_job_result_clear) struct ux_job_result result = {0};
    struct result_file file;

    if (request->result)
        TRY(result_file_open(request->result, &file));
    ux_job_run(&request->job, &result);
    signal(SIGPIPE, SIG_IGN); /* the status must say what happened to the workspace */
    struct ux_error cause = *ux_error();
    if (request->result && result_file_write(&file, &result) < 0)
        cli_report();
    *ux_error() = cause;
    if (cli_json)
        print_json(&result);
    cli_quiet &= !must_explain(request, &result);
    if (request->job.limits.memory && result.job_status == 128 + SIGKILL)
        cli_say("the job was killed, most likely for reaching --memory %s",
                request->job.limits.memory_as_given);
    request->job.verification.command = result.verify;
    report_summary(&result, &request->job);
    return result.status;
}

static int act(struct request *request, char **command, GPtrArray *mounts, GPtrArray *scratch,
               GPtrArray *profiles)
{
    int status = 0;

    if (request->version) {
        cli_print_version();
        return CLI_HELPED;
    }
    TRY(complete(request, command));
    TRY(resolve_paths(request, (char **)mounts->pdata, (char **)scratch->pdata));

    TRY(parse_limits(request, &request->job.limits));
    TRY(start_follow_command(&request->start, &request->job, profiles));
    request->job.policy_source.profiles = (char **)profiles->pdata;
    if (request->detach && !TRY(detach_fork(&request->job, &status)))
        return status;
    return run_job(request);
}

static int run_command_line(int argc, char **argv, struct request *request)
{
    g_autoptr(GPtrArray) variables = cli_list_new(), allowed = cli_list_new(),
                         published = cli_list_new(), profiles = cli_list_new(),
                         reads = cli_list_new(), mounts = cli_list_new(), scratch = cli_list_new();
    struct ux_job_options *job = &request->job;
    const struct cli_option options[] = {
        {"mount", 0, "DIR",
         "The workspace (default: the one that holds .); further ones commit with it",
         .list = mounts},
        {"read", 0, "PATH", "Show the job a file or a directory of the host's; repeatable",
         .list = reads},
        {"scratch", 0, "PATH", "Writes there may be dropped without a question; repeatable",
         .list = scratch},
        {"name", 0, "TXN", "Name the transaction, or resume it", .text = &job->name},
        {"new", 0, NULL, "Refuse to resume", .flag = &job->must_be_new},
        {"keep", 0, NULL, "Whatever the outcome, leave the changes staged", .flag = &request->keep},
        {"discard", 0, NULL, "Whatever the outcome, destroy what this run did",
         .flag = &request->discard},
        {"review", 0, NULL, "Whatever the outcome, show the changes and ask",
         .flag = &request->review},
        {"detach", 'd', NULL, "Start the job, print its name and return; its changes stay staged",
         .flag = &request->detach},
        {"trial", 0, NULL, "Run on a copy of TXN, and drop the copy", .flag = &job->is_trial},
        CLI_COMMIT_OPTIONS(&job->commit, &job->check.command, &job->verification),
        CLI_BRANCH_OPTION(&job->commit),
        {"ours", 0, "PATH", "Settle conflicts at or below PATH for the job", .list = request->ours},
        {"theirs", 0, "PATH", "Settle them for the workspace", .list = request->theirs},
        {"result", 0, "FILE", "Write the outcome to FILE as JSON", .text = &request->result},
        {"policy", 0, "FILE", "The rules that the job is held to",
         .text = &job->policy_source.file},
        {"agent", 0, "NAME", "Whose rules in that file", .text = &job->policy_source.agent},
        {"profile", 0, "NAME", "Add a named set of rules; repeatable", .list = profiles},
        {"no-profile", 0, NULL, "Do not add CMD's own profile", .flag = &request->start.is_off},
        {"ask-timeout", 0, "SECONDS", "How long a question waits (default: 30)",
         .text = &request->limits.answer},
        {"root", 0, NULL, "Be root inside", .flag = &job->root},
        {"env", 0, "NAME[=VALUE]", "Pass a variable to the job; repeatable", .list = variables},
        {"ssh-agent", 0, NULL, "Let the job use your ssh agent", .flag = &job->net.ssh_agent},
        {"allow-net", 0, "HOST[:PORT]", "Allow a name, *.NAME, address or range; repeatable",
         .list = allowed},
        {"publish", 0, "PORT", "Make a port of the job's reachable on localhost; repeatable",
         .list = published},
        {"timeout", 0, "SECONDS", "End the job after that long", .text = &request->limits.timeout},
        {"memory", 0, "SIZE", "Limit its memory, as in 2G", .text = &request->limits.memory},
        {"tasks", 0, "N", "Limit its processes and threads", .text = &request->limits.tasks},
        {"max-staged", 0, "SIZE", "Limit what it can write", .text = &request->limits.staged},
        {"version", 0, NULL, "Show the version", .flag = &request->version},
        {0},
    };
    struct cli_command command = {
        "uxrun",
        "[--mount DIR]... [OPTIONS] -- CMD...",
        "Run CMD over a staged view of DIR. Exit 0 commits its changes; anything else drops them.",
        options,
        .rest_is = CLI_COMMAND_LINE,
        .epilogue = epilogue};

    const int r = cli_parse(&command, argc, argv);
    if (r < 0)
        cli_look_for_json(argv);
    TRY(r);
    job->policy_source.reads = (char **)reads->pdata;
    job->variables = (char **)variables->pdata;
    job->net.allowed = (char **)allowed->pdata;
    job->net.published = (char **)published->pdata;
    return act(request, command.rest, mounts, scratch, profiles);
}

/* A commit starts uxrun under UX_CHECK_NAME to run its check, and sends it the options. */
static int run_check(struct request *request)
{
    TRY(ux_check_receive(&request->job));
    return run_job(request);
}

int main(int argc, char **argv)
{
    g_autoptr(GPtrArray) units = cli_list_new(), ours = cli_list_new(), theirs = cli_list_new();
    g_autofree char *uxfs = cli_sibling("uxfs"), *uxrun = cli_sibling("uxrun");
    g_autoptr(GBytes) helper = g_bytes_new_static(helper_image, helper_image_size);
    AUTO(request_clear)
    struct request request = {.job = {.uxfs = uxfs,
                                      .helper = helper,
                                      .check.uxrun = uxrun,
                                      .verification = cli_verification(units)},

                              .ours = ours,
                              .theirs = theirs};

    cli_start("uxrun", argc, argv);
    const int r = g_str_equal(argv[0], UX_CHECK_NAME) ? run_check(&request)
                                                      : run_command_line(argc, argv, &request);
    if (r == CLI_HELPED)
        return cli_finish(0, UX_STATUS_FAILED);
    if (r < 0)
        cli_report_failure();
    return r < 0 ? UX_STATUS_FAILED : r;
}
