/* `log` and `show`. */
#include <inttypes.h>

#include "ux/sources.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

enum {
    PATHS_SHOWN = 5
};

struct logger {
    struct cli_listing listing; /* the settings that the listings of all revisions share */
    json_t *json;               /* the array that collects the revisions, or NULL */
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
    for (const char *const *command = cli_revision_commands(revision); *command; command++)
        print_field("command: ", *command);
    for (const char *const *prompt = cli_revision_prompts(revision); *prompt; prompt++)
        print_field("prompt: ", *prompt);
    print_field("approved by ", revision->approver);
}

static json_t *encode(const struct ux_revision *revision, const struct cli_listing *listing)
{
    json_t *object = cli_json_revision(revision);

    json_object_set_new(object, "changes", cli_json_listing(listing));
    json_object_set_new(object, "sources", ux_revision_sources(revision));
    return object;
}

static void print_sources(const struct ux_revision *revision)
{
    g_autoptr(json_t) sources = ux_revision_sources(revision);

    EACH_JSON (source, sources) {
        g_autofree char *line = cli_source(source), *safe = ux_text_escape(line);
        printf("    source %s, %zu read\n", safe, json_array_size(json_object_get(source, "read")));
    }
}

static void print_revision(const struct ux_revision *revision, struct cli_listing listing)
{
    listing.options.is_committed = true;
    listing.git = revision->git;
    listing.indent = "    ";
    print_heading(revision);
    cli_print_listing(stdout, &listing, NULL);
    putchar('\n');
}

/* Logs REVISION if it changed a path that the user asked about, and returns whether it did. */
static bool log_revision(const struct logger *logger, const struct ux_revision *revision)
{
    struct cli_listing listing = logger->listing;
    g_autoptr(GPtrArray) changes = ux_revision_list(revision);

    listing.options.list = changes;
    g_autoptr(GPtrArray) matched = cli_listing_matched(&listing);

    if (matched->len == 0 && !ux_pathspec_is_empty(listing.options.paths))
        return false;
    if (logger->json)
        json_array_append_new(logger->json, encode(revision, &listing));
    else
        print_revision(revision, listing);
    return true;
}

static int list(struct ux_workspace *workspace, const struct logger *logger, uint64_t most)
{
    uint64_t first, last, bytes, packed;

    TRY(ux_history_range(workspace, &first, &last));
    TRY(ux_history_size(workspace, &bytes, &packed));
    for (uint64_t number = last; number >= first && most > 0; number--) {
        OWNED(ux_revision) revision = NULL;
        TRY(ux_revision_get(workspace, number, &revision));
        most -= log_revision(logger, revision);
    }
    fflush(stdout);
    if (most > 0) /* otherwise an older revision may have the path */
        cli_say_unmatched(logger->listing.options.paths);

    g_autofree char *size = cli_size(bytes), *packs = cli_size(packed);
    cli_say("%s has %" PRIu64 " revision%s, keeping %s; its packs take %s", logger->listing.top,
            last + 1 - first, cli_plural(last + 1 - first), size, packs);
    return 0;
}

int uxfs_log(int argc, char **argv)
{
    struct logger logger = {0};
    const char *count = NULL;
    const struct cli_option options[] = {
        {"max-count", 'n', "N", "Only the newest N", .text = &count},
        {"all-paths", 0, NULL, "List every path, not just the first few",
         .flag = &logger.listing.opens_all},
        CLI_PAGER_OPTION,
        {0},
    };
    struct cli_command command = {
        "uxfs log", "[-n N] [--all-paths] [--json] [-- PATH...]",
        "List revisions, newest first: who changed what, when, and by which command.", options,
        .rest_is = CLI_PATHS};
    AUTO(subject_clear) struct subject subject = {0};
    OWNED(ux_pathspec) paths = NULL;
    uint64_t most = UINT64_MAX;

    TRY(cli_parse(&command, argc, argv));
    TRY(cli_parse_amount("--max-count", count, CLI_COUNT, 0, &most));
    TRY(ux_workspace_find(".", &subject.workspace));
    TRY(subject_parse_paths(&subject, false, command.rest, &paths));

    g_autoptr(json_t) array = logger.json = cli_json ? json_array() : NULL;
    OWNED(ux_outliner) outliner = ux_outliner_new(ux_workspace_path(subject.workspace));

    logger.listing.top = ux_workspace_path(subject.workspace);
    logger.listing.options.paths = paths;
    logger.listing.outliner = outliner;
    logger.listing.most = logger.listing.opens_all ? 0 : PATHS_SHOWN;
    if (!cli_json)
        cli_pager_begin();
    TRY(list(subject.workspace, &logger, most));
    return cli_json ? cli_json_print(stdout, array) : 0;
}

/* The paths are listed even if history cannot supply the contents. */
static int show(struct ux_workspace *workspace, const struct ux_revision *revision,
                struct patches patches)
{
    g_autoptr(GPtrArray) missing = ux_list_new();
    g_autofree char *command = g_strdup_printf("show r%" PRIu64, revision->number);
    OWNED(ux_outliner) outliner = patches.listing.outliner = ux_outliner_new(patches.listing.top);
    OWNED(ux_changes) changes = NULL;
    const int r = ux_history_show(workspace, revision->number, missing, &changes);
    const struct ux_error cause = *ux_error();

    patches.listing.options.contents = changes;
    print_revision(revision, patches.listing);
    print_sources(revision);
    *ux_error() = cause;
    TRY(r);
    TRY(ux_changes_find_similar(changes));
    patches.listing.options.list = ux_changes_list(changes);
    patches.listing.options.is_committed = true;
    patches.command = command;
    patches.lister = "log --all-paths";
    TRY(patches_print(&patches));
    return cli_check_missing(patches.listing.top, changes, missing, patches.listing.options.paths);
}

int uxfs_show(int argc, char **argv)
{
    struct patches patches = {0};
    const struct cli_option options[] = {
        {"stat", 0, NULL, "Count each file's changed lines instead", .flag = &patches.stat},
        CLI_ALL_PATHS_OPTION(&patches.listing.opens_all),
        CLI_PAGER_OPTION,
        {0},
    };
    struct cli_command command = {"uxfs show",
                                  "REV [--stat] [--json] [-- PATH...]",
                                  "Show a revision: who made it and how, its paths, and its patch.",
                                  options,
                                  .required = 1,
                                  .rest_is = CLI_PATHS};
    AUTO(subject_clear) struct subject subject = {0};
    OWNED(ux_revision) revision = NULL;
    OWNED(ux_pathspec) paths = NULL;
    uint64_t number;

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_workspace_find(".", &subject.workspace));
    TRY(subject_parse_paths(&subject, false, command.rest, &paths));
    TRY(ux_history_parse(subject.workspace, command.operands[0], &number));
    TRY(ux_revision_get(subject.workspace, number, &revision));

    g_autoptr(GPtrArray) changes = ux_revision_list(revision);

    patches.listing.top = ux_workspace_path(subject.workspace);
    patches.listing.options = (struct ux_outline_options){changes, .paths = paths};
    if (cli_json) {
        g_autoptr(json_t) object = encode(revision, &patches.listing);
        cli_say_unmatched(paths);
        return cli_json_print(stdout, object);
    }
    cli_pager_begin();
    return show(subject.workspace, revision, patches);
}
