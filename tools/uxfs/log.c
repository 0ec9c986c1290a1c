/* `log` and `show`. */
#include <inttypes.h>

#include "ux/path.h"
#include "ux/sources.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

enum {
    PATHS_SHOWN = 5
};

struct logger {
    const char *top;
    char **paths; /* canonical; empty for all */
    bool all_paths;
    json_t *json; /* the array that collects the revisions, or NULL */
};

static void print_field(const char *name, const char *value)
{
    g_autofree char *safe = ux_text_escape(value);

    if (*safe)
        printf("    %s%s\n", name, safe);
}

static void print_heading(const struct ux_revision *revision)
{
    g_autofree char *time = cli_local_time(revision->time), *size = cli_size(revision->bytes),
                    *who = cli_revision_who(revision), *what = cli_revision_what(revision);
    g_autofree char *safe = ux_text_escape(who);

    printf("%sr%" PRIu64 "%s  %s  %s  %zu change%s, %s kept\n", cli_colour(stdout, CLI_YELLOW),
           revision->number, cli_colour(stdout, CLI_PLAIN), time, safe, revision->count,
           cli_plural(revision->count), size);
    print_field("", what);
    print_field("command: ", *revision->message ? revision->command : "");
    print_field("approved by ", revision->approver);
}

static bool is_wanted(const struct logger *logger, const char *path)
{
    if (!path || !*logger->paths)
        return path;

    g_autofree char *whole = g_canonicalize_filename(path, logger->top);
    return ux_path_within_any(whole, (const char *const *)logger->paths);
}

static GArray *choose_changes(const struct logger *logger, const struct ux_revision *revision)
{
    GArray *chosen = g_array_new(false, false, sizeof(struct ux_change));

    for (size_t i = 0; i < revision->count; i++) {
        const struct ux_change change = ux_revision_change(revision, i);
        if (is_wanted(logger, change.path) || is_wanted(logger, change.from))
            g_array_append_val(chosen, change);
    }
    return chosen;
}

static json_t *encode(const struct ux_revision *revision, GArray *changes)
{
    json_t *object = cli_json_revision(revision), *array = json_array();

    for (unsigned i = 0; i < changes->len; i++)
        json_array_append_new(array, cli_json_change(&g_array_index(changes, struct ux_change, i)));
    json_object_set_new(object, "changes", array);
    json_object_set_new(object, "sources", ux_revision_sources(revision));
    return object;
}

static void print_sources(const struct ux_revision *revision)
{
    g_autoptr(json_t) sources = ux_revision_sources(revision);
    const json_t *source;
    size_t i;

    json_array_foreach (sources, i, source) {
        g_autofree char *line = cli_source(source), *safe = ux_text_escape(line);
        printf("    source %s, %zu read\n", safe, json_array_size(json_object_get(source, "read")));
    }
}

static void print_revision(const struct ux_revision *revision, GArray *changes, unsigned most)
{
    print_heading(revision);
    for (unsigned i = 0; i < MIN(changes->len, most); i++) {
        fputs("    ", stdout);
        cli_print_change(stdout, &g_array_index(changes, struct ux_change, i));
    }
    if (changes->len > most)
        printf("    and %u more\n", changes->len - most);
    putchar('\n');
}

static int list(struct ux_workspace *workspace, const struct logger *logger, uint64_t most)
{
    uint64_t first, last, bytes;

    TRY(ux_history_range(workspace, &first, &last));
    TRY(ux_history_size(workspace, &bytes));
    for (uint64_t number = last; number >= first && most > 0; number--) {
        OWNED(ux_revision) revision = NULL;
        TRY(ux_revision_get(workspace, number, &revision));

        g_autoptr(GArray) changes = choose_changes(logger, revision);
        if (*logger->paths && changes->len == 0)
            continue;
        most--;
        if (logger->json)
            json_array_append_new(logger->json, encode(revision, changes));
        else
            print_revision(revision, changes, logger->all_paths ? UINT_MAX : PATHS_SHOWN);
    }
    fflush(stdout);

    g_autofree char *size = cli_size(bytes);
    cli_say("%s has %" PRIu64 " revision%s, keeping %s", logger->top, last + 1 - first,
            cli_plural(last + 1 - first), size);
    return 0;
}

int command_log(int argc, char **argv)
{
    struct logger logger = {0};
    const char *count = NULL;
    bool json = false;
    const struct cli_option options[] = {
        {"max-count", 'n', "N", "Only the newest N", .text = &count},
        {"all-paths", 0, NULL, "List every path, not just the first few",
         .flag = &logger.all_paths},
        {"json", 0, NULL, "Print JSON", .flag = &json},
        {0},
    };
    const struct cli_command command = {
        "uxfs log", "[-n N] [--all-paths] [--json] [-- PATH...]",
        "List revisions, newest first: who changed what, when, and by which command.", options,
        .takes_rest = true};
    AUTO(subject_clear) struct subject subject = {0};
    struct cli_arguments arguments;
    g_auto(GStrv) paths = NULL;
    uint64_t most = UINT64_MAX;

    TRY(cli_parse(&command, argc, argv, &arguments));
    TRY(cli_parse_amount("--max-count", count, CLI_COUNT, 0, &most));
    TRY(ux_workspace_find(".", &subject.workspace));
    TRY(subject_resolve(&subject, arguments.rest, &paths));

    g_autoptr(json_t) array = logger.json = json ? json_array() : NULL;
    logger.top = ux_workspace_path(subject.workspace);
    logger.paths = paths;
    TRY(list(subject.workspace, &logger, most));
    return json ? cli_json_print(stdout, array) : 0;
}

static int show_patch(struct ux_workspace *workspace, uint64_t number, char **paths, bool stat)
{
    g_autoptr(GPtrArray) hidden = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *command = g_strdup_printf("show r%" PRIu64, number);
    OWNED(ux_changes) changes = NULL;

    TRY(ux_history_show(workspace, number, hidden, &changes));
    TRY(ux_changes_find_similar(changes));
    TRY(patches_print(&(struct patches){changes, .top = ux_workspace_path(workspace),
                                        .paths = paths, .stat = stat, .command = command,
                                        .listing = "log --all-paths"}));
    cli_say_hidden(hidden);
    return 0;
}

int command_show(int argc, char **argv)
{
    bool stat = false, json = false;
    const struct cli_option options[] = {
        {"stat", 0, NULL, "Count each file's changed lines instead", .flag = &stat},
        {"json", 0, NULL, "Print the revision as JSON, without the patch", .flag = &json},
        {0},
    };
    const struct cli_command command = {
        "uxfs show",
        "REV [--stat] [--json] [-- PATH...]",
        "Show a revision: who made it and how, its paths, and its patch.",
        options,
        .least = 1,
        .most = 1,
        .takes_rest = true};
    AUTO(subject_clear) struct subject subject = {0};
    OWNED(ux_revision) revision = NULL;
    struct cli_arguments arguments;
    g_auto(GStrv) paths = NULL;
    uint64_t number;

    TRY(cli_parse(&command, argc, argv, &arguments));
    TRY(ux_workspace_find(".", &subject.workspace));
    TRY(subject_resolve(&subject, arguments.rest, &paths));
    TRY(ux_history_parse(subject.workspace, arguments.operands[0], &number));
    TRY(ux_revision_get(subject.workspace, number, &revision));

    g_autoptr(GArray) changes =
        choose_changes(&(struct logger){ux_workspace_path(subject.workspace), paths}, revision);
    if (json) {
        g_autoptr(json_t) object = encode(revision, changes);
        return cli_json_print(stdout, object);
    }
    print_revision(revision, changes, UINT_MAX);
    print_sources(revision);
    return show_patch(subject.workspace, number, paths, stat);
}
