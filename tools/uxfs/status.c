/* `status`, which lists a transaction's changes and the conflicts that they would meet. */
#include <sys/stat.h>

#include "ux/sources.h"
#include "uxfs/uxfs.h"

struct status_flags {
    bool raw, scratch, all_paths;
};

/* LISTING is NULL if there is no transaction. Then only the sources have anything to show. */
static int print_json(const struct subject *subject, const struct cli_listing *listing,
                      const struct ux_commit_result *outlook, bool is_foreseen)
{
    g_autoptr(json_t) object =
        listing ? subject_json(subject->workspace, subject->transaction) : json_object();
    json_t *sources;

    json_object_set_new(object, "changes", listing ? cli_json_listing(listing) : json_array());
    json_object_set_new(object, "conflicts",
                        is_foreseen ? ux_json_conflicts(outlook) : json_null());
    json_object_set_new(object, "git", ux_json_strings(cli_git_lines(outlook)));
    ux_json_add_review(object, &outlook->review);
    TRY(ux_source_list(subject->workspace, &sources));
    json_object_set_new(object, "sources", sources);
    return cli_json_print(stdout, object);
}

static void print_raw(const struct ux_change *change)
{
    printf("%c %s%s%c", change->status, change->path,
           S_ISDIR(change->new_mode ?: change->old_mode) ? "/" : "", '\0');
    if (change->from)
        printf("%s%c", change->from, '\0');
}

static void say_savepoints(GArray *savepoints)
{
    g_autoptr(GString) labels = g_string_new(NULL);
    unsigned turns = 0;

    EACH_OF (const struct ux_savepoint, each, savepoints) {
        turns += each->turn != UX_NO_TURN;
        if (!each->turn)
            g_string_append_printf(labels, "%s%s", labels->len ? ", " : "", each->label);
    }
    if (labels->len > 0)
        cli_say("savepoints: %s", labels->str);
    if (turns > 0)
        cli_say("%u turn%s, which `uxfs savepoint --list` shows", turns, cli_plural(turns));
}

static void say_heading(const struct subject *subject, unsigned count)
{
    const struct ux_transaction *transaction = subject->transaction;

    cli_say("transaction %s (%s) on %s %s: %u change%s", transaction->name, transaction->state,
            transaction->frozen ? "a snapshot of" : "the live directory",
            ux_workspace_path(subject->workspace), count, cli_plural(count));
    if (*transaction->why_live)
        cli_say("there is no snapshot because %s", transaction->why_live);
    for (char **extra = transaction->extras; *extra; extra++)
        cli_say("%s commits with it", *extra);
    say_savepoints(transaction->savepoints);
    EACH (const struct ux_host_action, action, transaction->host_actions) {
        g_autofree char *line = cli_host_action(action);
        cli_say("%s", line);
    }
    if (*transaction->parent)
        cli_say("it is a fork of %s", transaction->parent);
    if (strcmp(transaction->state, "running") == 0) {
        g_autoptr(json_t) facts = subject_json(subject->workspace, transaction);

        jobs_say_questions(facts);
    }
}

/* Removes the conflicts that the pathspec does not match, unless they are above a listed change. */
static void remove_unmatched_conflicts(const struct cli_listing *listing, GPtrArray **conflicts)
{
    g_autoptr(GPtrArray) matched = cli_listing_matched(listing);
    g_autoptr(GHashTable) ancestors = ux_table_new(NULL);

    EACH (const struct ux_change, change, matched) {
        const char *ends[] = {change->path, change->from};

        for (size_t i = 0; i < G_N_ELEMENTS(ends) && ends[i]; i++)
            for (char *path = g_strdup(ends[i]); g_hash_table_add(ancestors, path);)
                path = g_path_get_dirname(path);
    }
    for (unsigned i = (*conflicts)->len; i-- > 0;) {
        const struct ux_conflict *conflict = (*conflicts)->pdata[i];

        if (!g_hash_table_contains(ancestors, conflict->path) &&
            !ux_change_is_matched(&(struct ux_change){.path = conflict->path}, listing->top,
                                  listing->options.paths))
            g_ptr_array_remove_index(*conflicts, i);
    }
    if ((*conflicts)->len == 0)
        g_clear_pointer(conflicts, g_ptr_array_unref);
}

/* Predicts conflicts, and returns whether that worked. The list is useful even if it did not. */
static bool foresee(const struct cli_listing *listing, struct ux_commit_result *outlook)
{
    const int r =
        ux_changes_foresee(listing->options.contents, &(struct ux_commit_options){0}, outlook);

    if (r < 0)
        cli_say("cannot tell what would conflict: %s", ux_error()->message);
    if (r > 0)
        cli_say("conflicts in sources are not looked for; `uxfs commit --dry-run` asks them");
    if (outlook->conflicts && !ux_pathspec_is_empty(listing->options.paths))
        remove_unmatched_conflicts(listing, &outlook->conflicts);
    return r >= 0;
}

static void print_text(const struct subject *subject, const struct cli_listing *listing, bool raw)
{
    const struct ux_commit_result *outlook = listing->options.outlook;

    if (raw && !isatty(STDOUT_FILENO)) {
        g_autoptr(GPtrArray) matched = cli_listing_matched(listing);

        EACH (const struct ux_change, change, matched)
            print_raw(change);
        fflush(stdout);
        cli_say_git(outlook);
        if (outlook->conflicts)
            cli_list_conflicts(outlook);
    } else {
        cli_pager_begin();
        if (cli_print_outlook(stdout, *listing))
            cli_say("hint: `-- PATH` opens a folded line, and --all-paths all of them");
    }
    cli_say_reasons(&outlook->review, ux_workspace_path(subject->workspace));
}

static int print_status(const struct subject *subject, const struct status_flags *flags,
                        char **words)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result outlook = {0};
    OWNED(ux_pathspec) paths = NULL;
    OWNED(ux_changes) changes = NULL;

    TRY(subject_parse_paths(subject, flags->scratch, words, &paths));
    TRY(subject_changes(subject, flags->scratch, !*words, &changes, &outlook.review));
    if (!cli_json)
        say_heading(subject, ux_changes_list(changes)->len);

    const char *top = flags->scratch ? "/" : ux_workspace_path(subject->workspace);
    const struct cli_listing listing = {top,
                                        {ux_changes_list(changes), changes, paths, &outlook},
                                        flags->all_paths,
                                        .is_plain = flags->raw || flags->scratch};
    const bool is_foreseen = !flags->scratch && foresee(&listing, &outlook);

    if (cli_json)
        TRY(print_json(subject, &listing, &outlook, is_foreseen));
    else
        print_text(subject, &listing, flags->raw);
    cli_say_unmatched(paths);
    return 0;
}

int uxfs_status(int argc, char **argv)
{
    struct status_flags flags = {0};
    const struct cli_option options[] = {
        {"null", 'z', NULL, "End each path with NUL, unquoted; a rename's old path follows its new",
         .flag = &flags.raw},
        {"scratch", 0, NULL, "List what jobs wrote outside the workspace instead",
         .flag = &flags.scratch},
        CLI_ALL_PATHS_OPTION(&flags.all_paths),
        CLI_PAGER_OPTION,
        {0},
    };
    struct cli_command command = {
        "uxfs status",
        "[TXN] [-z] [--json] [--scratch] [-- PATH...]",
        "List a transaction's changes: Added, Modified, Deleted, Renamed, or of another Type; and\n"
        "say which would conflict. A terminal gets the source first, then a line for Git's own\n"
        "files, for each Package, and for each ignored tree (!). A PATH is a git pathspec.",
        options,
        .optional = 1,
        .rest_is = CLI_PATHS};
    AUTO(subject_clear) struct subject subject = {0};

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_workspace_find(".", &subject.workspace));

    const bool is_pending = TRY(cli_say_pending(subject.workspace));
    const int r =
        ux_transaction_choose(subject.workspace, command.operands[0], &subject.transaction);
    if (r == -ENOENT && is_pending && !command.operands[0])
        return cli_json ? print_json(&subject, NULL, &(struct ux_commit_result){0}, true) : 0;
    TRY(r);
    return print_status(&subject, &flags, command.rest);
}
