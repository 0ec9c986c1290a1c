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
    else if (found < 0 && name && strchr(name, '@'))
        ux_error_advise("`uxfs diff %.200s..` shows what has changed since that savepoint", name);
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

/* WORD, which this cuts at its `@`, is a revision, `now`, a transaction or a savepoint. */
static int parse_side(struct ux_workspace *workspace, char *word, struct ux_state *ret)
{
    OWNED(ux_transaction) transaction = NULL;

    *ret = (struct ux_state){0};
    if (is_like(word, "^(r?[0-9]+|now)$") &&
        (!g_ascii_isdigit(*word) || ux_transaction_choose(workspace, word, &transaction) < 0))
        return parse_state(workspace, word, &ret->revision);
    ret->transaction = strsep(&word, "@");
    ret->label = word;
    return 0;
}

/* A range with one side ends at the newest revision, or at that side's transaction. */
static int compare(struct ux_workspace *workspace, char **ends, GPtrArray *missing,
                   struct ux_changes **ret)
{
    struct ux_state from, to = {0};
    uint64_t first;

    TRY(parse_side(workspace, ends[0], &from));
    to.transaction = from.transaction;
    if (*ends[1])
        TRY(parse_side(workspace, ends[1], &to));
    else if (!to.transaction)
        TRY(ux_history_range(workspace, &first, &to.revision));
    if (from.transaction || to.transaction)
        return ux_history_compare(workspace, &from, &to, ret);
    return ux_history_diff(workspace, from.revision, to.revision, missing, ret);
}

static int diff_range(const char *range, char **given, struct patches patches)
{
    g_autoptr(GPtrArray) missing = ux_list_new();
    g_auto(GStrv) ends = g_strsplit(range, "..", 2);
    g_autofree char *command = g_strconcat("diff ", range, NULL);
    AUTO(subject_clear) struct subject subject = {0};
    OWNED(ux_changes) changes = NULL;
    OWNED(ux_pathspec) paths = NULL;

    TRY(ux_workspace_find(".", &subject.workspace));
    TRY(subject_parse_paths(&subject, false, given, &paths));
    TRY(compare(subject.workspace, ends, missing, &changes));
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
    enum {
        PATCHES_MAX = 16 << 20
    };
    bool scratch = false, has_patches = false;
    struct patches patches = {0};
    const struct cli_option options[] = {
        {"stat", 0, NULL, "Count each file's changed lines instead", .flag = &patches.stat},
        {"patch", 0, NULL, "With --json, give each file's patch too, up to 16 MiB in all",
         .flag = &has_patches},
        {"scratch", 0, NULL, "Show what jobs wrote outside the workspace instead",
         .flag = &scratch},
        CLI_ALL_PATHS_OPTION(&patches.listing.opens_all),
        CLI_PAGER_OPTION,
        {0},
    };
    struct cli_command command = {"uxfs diff",
                                  "[TXN | A..B] [--stat] [--json] [--scratch] [-- PATH...]",
                                  "Show a transaction's changes, or what differs between A and B, "
                                  "as a patch that `git apply`\n"
                                  "takes. Each of those is a revision, a transaction, a savepoint "
                                  "as TXN@LABEL, or `now`, which\n"
                                  "is the workspace as it is.",
                                  options,
                                  .optional = 1,
                                  .rest_is = CLI_PATHS};

    TRY(cli_parse(&command, argc, argv));

    const char *operand = command.operands[0];
    g_autoptr(json_t) array = patches.json = cli_json ? json_array() : NULL;
    patches.json_budget = cli_json && has_patches ? PATCHES_MAX : 0;
    if (!cli_json)
        cli_pager_begin();
    if (!is_like(operand, ".[.][.]"))
        TRY(diff_transaction(operand, scratch, command.rest, patches));
    else if (scratch)
        return ux_remedy(ux_refuse(UX_USAGE, "A..B compares only the workspace"),
                         "leave out --scratch");
    else
        TRY(diff_range(operand, command.rest, patches));
    if (patches.json_budget)
        return cli_json_print_exact(stdout, array);
    return cli_json ? cli_json_print(stdout, array) : 0;
}
