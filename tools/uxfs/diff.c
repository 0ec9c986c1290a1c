/* `diff`, which prints a transaction's changes, or the difference between revisions. */
#include "uxfs/uxfs.h"

static bool is_like(const char *word, const char *pattern)
{
    return word && g_regex_match_simple(pattern, word, G_REGEX_CASELESS, 0);
}

static int diff_transaction(const char *name, bool scratch, char **given, struct patches patches)
{
    AUTO(subject_clear) struct subject subject = {0};
    OWNED(ux_changes) changes = NULL;
    AUTO(ux_commit_result_clear) struct ux_commit_result outlook = {0};
    OWNED(ux_pathspec) paths = NULL;

    const int found = subject_find(name, &subject);

    if (found < 0 && subject.workspace && is_like(name, "^([.][.])?(r?[0-9]+|now)$"))
        ux_error_advise("`uxfs diff REV..now` compares a revision with the workspace, and "
                        "`uxfs show REV` shows what it changed");
    TRY(found);
    TRY(subject_parse_paths(&subject, scratch, given, &paths));
    TRY(subject_changes(&subject, scratch, !*given, &changes, &outlook.review));
    patches.listing.top = scratch ? "/" : ux_workspace_path(subject.workspace);
    patches.listing.options =
        (struct ux_outline_options){ux_changes_list(changes), changes, paths, &outlook};
    patches.listing.is_plain = scratch;
    patches.command = "diff";
    patches.lister = "status";
    patches.transaction = subject.transaction->name;

    const int r = patches_print(&patches);
    cli_say_reasons(&outlook.review, ux_workspace_path(subject.workspace));
    return r;
}

static int parse_state(struct ux_workspace *workspace, const char *word, uint64_t *ret)
{
    *ret = UX_REVISION_NOW;
    return g_ascii_strcasecmp(word, "now") == 0 ? 0 : ux_history_parse(workspace, word, ret);
}

/* A RANGE without a second revision ends at the newest revision. */
static int diff_revisions(const char *range, char **given, struct patches patches)
{
    g_autoptr(GPtrArray) missing = ux_list_new();
    g_auto(GStrv) ends = g_strsplit(range, "..", 2);
    g_autofree char *command = g_strconcat("diff ", range, NULL);
    AUTO(subject_clear) struct subject subject = {0};
    OWNED(ux_changes) changes = NULL;
    OWNED(ux_pathspec) paths = NULL;
    uint64_t first, from, to;

    TRY(ux_workspace_find(".", &subject.workspace));
    TRY(subject_parse_paths(&subject, false, given, &paths));
    TRY(parse_state(subject.workspace, ends[0], &from));
    TRY(*ends[1] ? parse_state(subject.workspace, ends[1], &to)
                 : ux_history_range(subject.workspace, &first, &to));
    TRY(ux_history_diff(subject.workspace, from, to, missing, &changes));
    TRY(ux_changes_find_similar(changes));
    patches.listing.top = ux_workspace_path(subject.workspace);
    patches.listing.options =
        (struct ux_outline_options){ux_changes_list(changes), changes, paths, .is_committed = true};
    patches.command = command;
    patches.lister = "log --all-paths";
    patches.has_no_list = true;
    TRY(patches_print(&patches));
    return cli_check_missing(patches.listing.top, changes, missing, paths);
}

int uxfs_diff(int argc, char **argv)
{
    bool scratch = false, json = false;
    struct patches patches = {0};
    const struct cli_option options[] = {
        {"stat", 0, NULL, "Count each file's changed lines instead", .flag = &patches.stat},
        {"json", 0, NULL, "Print those counts as JSON", .flag = &json},
        {"scratch", 0, NULL, "Show what jobs wrote outside the workspace instead",
         .flag = &scratch},
        CLI_ALL_PATHS_OPTION(&patches.listing.opens_all),
        CLI_PAGER_OPTION,
        {0},
    };
    struct cli_command command = {
        "uxfs diff",
        "[TXN | REV..REV] [--stat] [--json] [--scratch] [-- PATH...]",
        "Show a transaction's changes, or what differs between two revisions, as a patch that\n"
        "`git apply` takes. `now` in the place of a revision is the workspace as it is.",
        options,
        .optional = 1,
        .rest_is = CLI_PATHS};

    TRY(cli_parse(&command, argc, argv));

    const char *operand = command.operands[0];
    g_autoptr(json_t) array = patches.json = json ? json_array() : NULL;
    if (!json)
        cli_pager_begin();
    if (!is_like(operand, "^(r?[0-9]+|now)[.][.](r?[0-9]+|now)?$"))
        TRY(diff_transaction(operand, scratch, command.rest, patches));
    else if (scratch)
        return ux_remedy(ux_refuse(UX_USAGE, "a revision has no scratch"), "leave out --scratch");
    else
        TRY(diff_revisions(operand, command.rest, patches));
    return json ? cli_json_print(stdout, array) : 0;
}
