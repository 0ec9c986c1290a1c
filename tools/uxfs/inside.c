/* What uxfs does inside a job, where it has no store, and can only ask the job's supervisor. */

#include "ux/job.h"
#include "ux/path.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

enum {
    NAMED_BYTES_MAX = 8 << 10 /* of the paths in one request */
};

static int refuse_outside_command(const char *name)
{
    return ux_remedy(ux_refuse(-EPERM, "`uxfs %s` cannot be run from inside a job", name),
                     "ask the user to run it; why, status, diff, savepoint and request work here");
}

/* NAME may be NULL. */
static int check_name(const json_t *answer, const char *name)
{
    if (!name || strcmp(name, ux_json_text(answer, "name")) == 0)
        return 0;
    if (strstr(name, ".."))
        return ux_remedy(ux_refuse(-EPERM, "A..B cannot be compared from inside a job"),
                         "ask the user to run it");
    return ux_remedy(ux_refuse(-EPERM, "a job can reach only its own transaction, %s",
                               ux_json_text(answer, "name")),
                     "leave out '%.80s'", name);
}

static int resolve(const void *unused, const char *given, char **ret)
{
    *ret = g_canonicalize_filename(given, NULL);
    return 0;
}

static struct ux_change change_of(json_t *object)
{
    return (struct ux_change){*ux_json_text(object, "status"), ux_json_get_bytes(object, "path"),
                              ux_json_get_bytes(object, "from")};
}

/* Removes from ANSWER the changes that the pathspec WORDS do not match. */
static int filter(json_t *answer, char **words)
{
    g_autoptr(json_t) copy = json_deep_copy(answer);
    const char *top = ux_json_get_bytes(copy, "workspace");
    json_t *changes = json_object_get(copy, "changes");
    OWNED(ux_pathspec) spec = NULL;

    TRY(ux_pathspec_parse(words, &(struct ux_pathspec_origin){top, resolve}, &spec));
    for (size_t i = json_array_size(changes); i-- > 0;) {
        const struct ux_change change = change_of(json_array_get(changes, i));

        if (!ux_change_is_matched(&change, top, spec))
            json_array_remove(json_object_get(answer, "changes"), i);
    }
    return 0;
}

/* git's own files would crowd out the work, so only a pathspec shows them. */
static void leave_out_git(json_t *answer)
{
    json_t *rest = json_array();

    EACH_JSON (change, json_object_get(answer, "changes")) {
        g_autofree char *path = g_strconcat("/", ux_json_text(change, "path"), NULL);

        if (!strstr(path, "/.git/"))
            json_array_append(rest, change);
    }

    const size_t count =
        json_array_size(json_object_get(answer, "changes")) - json_array_size(rest);
    json_object_set_new(answer, "changes", rest);
    if (count > 0)
        cli_say("%zu change%s in .git not shown; `git log` says what was committed", count,
                count == 1 ? " is" : "s are");
}

static int ask_changes(const struct cli_command *command, json_t *params, json_t **ret)
{
    TRY(ux_job_ask("changes", params, ret));
    TRY(check_name(*ret, command->operands[0]));
    if (!*command->rest && !cli_json)
        leave_out_git(*ret);
    return *command->rest ? filter(*ret, command->rest) : 0;
}

static int status(int argc, char **argv)
{
    struct cli_command command = {
        "uxfs status", "[--json] [-- PATH...]",
        "List what this job's transaction has changed, of the files that the job may read.",
        .optional = 1, .rest_is = CLI_PATHS};
    g_autoptr(json_t) answer = NULL;

    TRY(cli_parse(&command, argc, argv));
    TRY(ask_changes(&command, NULL, &answer));
    if (cli_json)
        return cli_json_print(stdout, answer);
    EACH_JSON (each, json_object_get(answer, "changes")) {
        const struct ux_change change = change_of(each);
        g_autofree char *path = ux_text_quote(change.path),
                        *from = change.from ? ux_text_quote(change.from) : NULL;

        printf("%c %s%s%s\n", change.status, from ?: "", from ? " -> " : "", path);
    }
    return 0;
}

/* The patches of a large change are made only for the paths that are wanted, if those are few. */
static int ask_patches(const struct cli_command *command, json_t **ret)
{
    g_autoptr(json_t) params = json_pack("{s:b}", "patches", true), listed = NULL;

    if (*command->rest) {
        TRY(ask_changes(command, NULL, &listed));
        json_t *changes = json_object_get(listed, "changes");
        if (json_dumpb(changes, NULL, 0, JSON_COMPACT) < NAMED_BYTES_MAX)
            json_object_set(params, "paths", changes);
    }
    return ask_changes(command, g_steal_pointer(&params), ret);
}

static int diff(int argc, char **argv)
{
    bool stat = false;
    const struct cli_option options[] = {
        {"stat", 0, NULL, "Count each file's changed lines instead", .flag = &stat}, {0}};
    struct cli_command command = {"uxfs diff",
                                  "[--stat] [-- PATH...]",
                                  "Show what this job's transaction has changed as a patch, for "
                                  "the files that the job may read.",
                                  options,
                                  .optional = 1,
                                  .rest_is = CLI_PATHS};
    g_autoptr(json_t) answer = NULL;

    TRY(cli_parse(&command, argc, argv));
    TRY(ask_patches(&command, &answer));
    if (cli_json)
        return cli_json_print_exact(stdout, json_object_get(answer, "changes"));
    EACH_JSON (each, json_object_get(answer, "changes")) {
        const char *patch = ux_json_get_bytes(each, "patch");
        g_autofree char *path = ux_text_quote(ux_json_get_bytes(each, "path"));

        if (!patch)
            cli_say("%s has changed, but its contents cannot be shown here", path);
        else if (stat)
            printf("%s +%lld -%lld\n", path, ux_json_number(each, "insertions"),
                   ux_json_number(each, "deletions"));
        else if (!isatty(STDOUT_FILENO))
            fputs(patch, stdout);
        else
            for (char *rest = g_strchomp((char *)patch), *line; (line = strsep(&rest, "\n"));) {
                g_autofree char *safe = ux_text_escape(g_strdelimit(line, "\t", ' '));

                puts(safe);
            }
    }
    return 0;
}

static int savepoint(int argc, char **argv)
{
    const char *label = NULL;
    const struct cli_option options[] = {
        {"label", 'l', "L", "The savepoint's name", .text = &label}, {0}};
    struct cli_command command = {
        "uxfs savepoint", "--label L",
        "Mark a point in this job's transaction, to which its user can rewind.", options,
        .optional = 1};
    g_autoptr(json_t) answer = NULL, done = NULL;

    TRY(cli_parse(&command, argc, argv));
    if (!label || strlen(label) > NAMED_BYTES_MAX / 8 || !g_utf8_validate(label, -1, NULL))
        return ux_remedy(ux_refuse(UX_USAGE, "--label is missing, too long, or not UTF-8"),
                         "try `uxfs savepoint --label step-3`");
    TRY(ux_job_ask("why", NULL, &answer));
    TRY(check_name(answer, command.operands[0]));
    TRY(ux_job_ask("savepoint", json_pack("{s:s}", "label", label), &done));
    cli_say("%s has savepoint %s", ux_json_text(answer, "name"), label);
    return cli_json_result(
        ux_json_object("transaction", ux_json_text(answer, "name"), "label", label, NULL));
}

int uxfs_why(int argc, char **argv)
{
    struct cli_command command = {
        "uxfs why", "[--json]",
        "From inside a job: list what it was lately refused, and how to ask for it."};
    g_autoptr(json_t) answer = NULL;

    TRY(cli_parse(&command, argc, argv));
    if (!ux_job_is_around())
        return ux_remedy(ux_refuse(-ENOTCONN, "`uxfs why` is for a job to run"),
                         "from outside, `uxfs audit --kind refusal` lists what jobs were refused");
    TRY(ux_job_ask("why", NULL, &answer));
    if (cli_json)
        return cli_json_print(stdout, answer);

    const char *name = ux_json_text(answer, "name");
    const json_t *refusals = json_object_get(answer, "refusals"),
                 *ports = json_object_get(answer, "closed_ports");
    g_autoptr(GString) text = g_string_new(NULL);
    EACH_JSON (refusal, refusals)
        ux_job_describe_refusal(text, refusal, name);
    fputs(text->str, stdout);
    EACH_JSON (port, ports)
        printf("nothing answered on localhost:%lld, which is the job's own and not the host's\n    "
               "to ask the user for the host's: uxfs request connect localhost:%lld\n",
               json_integer_value(port), json_integer_value(port));
    if (json_array_size(refusals) + json_array_size(ports) == 0)
        printf("nothing was refused. Most files outside the workspace look absent here; the user "
               "can show one with `uxfs allow %s read PATH`\n",
               name);
    return 0;
}

int inside_run(struct cli_command *command)
{
    static const char *const refused[] = {
        "abort", "allow",   "approve", "commit",  "exec",   "fork", "list", "log",    "mcp",
        "serve", "publish", "reject",  "restore", "rewind", "stop", "undo", "update", NULL};

    char **argv = command->rest;
    const int argc = (int)g_strv_length(argv);

    if (argc == 0)
        return cli_run_subcommand(command);
    if (strcmp(*argv, "status") == 0)
        return status(argc, argv);
    if (strcmp(*argv, "diff") == 0)
        return diff(argc, argv);
    if (strcmp(*argv, "savepoint") == 0)
        return savepoint(argc, argv);
    return g_strv_contains(refused, *argv) ? refuse_outside_command(*argv)
                                           : cli_run_subcommand(command);
}
