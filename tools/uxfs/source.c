/* `source`, which manages a workspace's sources. */
#include <string.h>

#include "ux/job.h"
#include "ux/path.h"
#include "ux/sources.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

/* With --json, every command here prints the sources as it leaves them. */
static int print_for_json(struct ux_workspace *workspace)
{
    json_t *sources = NULL;

    TRY(cli_json ? ux_source_list(workspace, &sources) : 0);
    return cli_json_result(sources);
}

static int add(int argc, char **argv)
{
    struct ux_source_options wanted = {0};
    const char *cache = NULL;
    const struct cli_option options[] = {
        {"write", 0, NULL, "Let commits change it", .flag = &wanted.is_writable},
        {"cache", 0, "SIZE", "Keep at most that much of it on disk (default: 10G)", .text = &cache},
        {0},
    };
    struct cli_command command = {
        "uxfs source add", "PATH URL [--write] [--cache SIZE]",
        "Show URL at PATH in the views of new transactions. It is git+URL[#REF],\n"
        "s3://BUCKET/PREFIX, rclone:REMOTE:PATH, or a directory.",
        options, .required = 2};
    g_autofree char *directory = NULL, *path = NULL;
    AUTO(subject_clear) struct subject subject = {0};

    TRY(cli_parse(&command, argc, argv));
    TRY(cli_parse_amount("--cache", cache, CLI_BYTES, 1, &wanted.cache));
    wanted.url = command.operands[1];
    if (!strchr(wanted.url, ':') || g_file_test(wanted.url, G_FILE_TEST_IS_DIR))
        TRY(ux_path_directory(wanted.url, &directory));
    TRY(subject_open_around(&subject));
    const char *top = ux_workspace_path(subject.workspace);

    TRY(ux_workspace_resolve(subject.workspace, command.operands[0], &path));
    wanted.url = directory ?: wanted.url;
    wanted.path = path;
    TRY(ux_source_add(subject.workspace, &wanted));
    cli_say("new transactions of %s see it at %s, %s", top, ux_path_relative(path, top),
            wanted.is_writable ? "and may change it" : "read-only");
    return print_for_json(subject.workspace);
}

static int print_sources(struct ux_workspace *workspace)
{
    g_autoptr(json_t) sources = NULL;

    if (cli_json)
        return print_for_json(workspace);
    TRY(ux_source_list(workspace, &sources));
    EACH_JSON (source, sources) {
        g_autofree char *line = cli_source(source), *safe = ux_text_escape(line);
        puts(safe);
        fflush(stdout);
        if (*ux_json_text(source, "failure"))
            cli_say("last time: %s", ux_json_text(source, "failure"));
    }
    return MIN(cli_say_pending(workspace), 0);
}

static int list(int argc, char **argv)
{
    struct cli_command command = {"uxfs source list", "[--json]", "List the workspace's sources."};
    AUTO(subject_clear) struct subject subject = {0};

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_workspace_find(".", &subject.workspace));
    return print_sources(subject.workspace);
}

/* Parses a command whose operand is the path of a source. *PATH stays NULL if there is none. */
static int parse_one(struct cli_command *command, int argc, char **argv, struct subject *subject,
                     char **path)
{
    TRY(cli_parse(command, argc, argv));
    TRY(ux_workspace_find(".", &subject->workspace));

    const char *given = command->operands[0];
    return given ? ux_workspace_resolve(subject->workspace, given, path) : 0;
}

static int update(int argc, char **argv)
{
    struct cli_command command = {
        "uxfs source update", "[PATH]",
        "Move a git source's pin to where its branch is now, and check that each other one "
        "answers.\nOpen transactions keep what they have.",
        .optional = 1};
    AUTO(subject_clear) struct subject subject = {0};
    g_autofree char *path = NULL;

    TRY(parse_one(&command, argc, argv, &subject, &path));
    TRY(ux_source_update(subject.workspace, path));
    return print_sources(subject.workspace);
}

static int push(int argc, char **argv)
{
    bool drops = false;
    const struct cli_option options[] = {
        {"drop", 0, NULL, "Give it up instead. `uxfs show` still has it", .flag = &drops}, {0}};
    struct cli_command command = {
        "uxfs source push", "[PATH] [--drop]",
        "Send what a commit has left pending. The status is 123 if some of it still is.", options,
        .optional = 1};
    AUTO(subject_clear) struct subject subject = {0};
    g_autofree char *path = NULL;

    TRY(parse_one(&command, argc, argv, &subject, &path));
    const int left = TRY(ux_source_push(subject.workspace, path, drops));

    if (!TRY(cli_say_pending(subject.workspace)))
        cli_say("nothing is pending");
    TRY(print_for_json(subject.workspace));
    return left ? UX_STATUS_PENDING : 0;
}

static int remove_one(int argc, char **argv)
{
    struct cli_command command = {"uxfs source remove", "PATH",
                                  "Detach a source, and drop its cache. Nothing changes in it.",
                                  .required = 1};
    AUTO(subject_clear) struct subject subject = {0};
    g_autofree char *path = NULL;

    TRY(parse_one(&command, argc, argv, &subject, &path));
    TRY(ux_source_remove(subject.workspace, path));
    return print_for_json(subject.workspace);
}

int uxfs_source(int argc, char **argv)
{
    static const struct cli_subcommand subcommands[] = {
        {"add", add, "Attach one"},
        {"list", list, "List them"},
        {"update", update, "Move a git source's pin"},
        {"push", push, "Send what a commit has left pending"},
        {"remove", remove_one, "Detach one"},
        {0},
    };
    struct cli_command command = {
        "uxfs source", "COMMAND [ARGUMENTS]",
        "Attach git repositories, buckets and other remotes to the workspace's views.",
        .rest_is = CLI_COMMAND_LINE, .subcommands = subcommands};

    TRY(cli_parse(&command, argc, argv));
    return cli_run_subcommand(&command);
}
