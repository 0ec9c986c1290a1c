/* Printing a change list as a patch, or as counts. */
#include <string.h>

#include "ux/path.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

enum {
    INEXPRESSIBLE_SHOWN = 10
};

struct printer {
    const struct patches *wanted;
    const char *gitdir; /* the external git directory, or NULL */
    GHashTable *held;   /* the set of paths that need approval */
    unsigned files, in_git, inexpressible, folded, lost;
    size_t insertions, deletions;
    size_t spent; /* of the budget for patches in JSON */
};

/* The outermost git directory that CHANGE is or is in, or NULL. */
static char *find_git_directory(const struct printer *printer, const struct ux_change *change)
{
    const char *top = printer->wanted->listing.top;
    g_autofree char *padded = g_strconcat("./", change->path, "/", NULL);
    g_autofree char *whole = g_canonicalize_filename(change->path, top);
    char *name = strstr(padded, "/.git/");

    if (printer->gitdir && ux_path_below(whole, printer->gitdir))
        return g_strdup(printer->gitdir);
    if (!name)
        return NULL;
    name[strlen("/.git")] = '\0';
    return g_canonicalize_filename(padded, top);
}

/*
 * `git apply` refuses a patch that touches .git. So a change there is left out, unless the user
 * named it or it needs approval.
 */
static bool is_left_to_git(const struct printer *printer, const struct ux_change *change)
{
    const struct cli_listing *listing = &printer->wanted->listing;
    g_autofree char *gitdir = find_git_directory(printer, change);
    g_autofree char *path = gitdir ? g_canonicalize_filename(change->path, listing->top) : NULL;

    return gitdir && !ux_pathspec_enters(listing->options.paths, gitdir) &&
           !g_hash_table_contains(printer->held, path);
}

/* A change to one of these files is always shown, since it decides what git does from then on. */
static bool is_git_setting(const struct ux_change *change)
{
    static const char *const names[] = {"config", "config.worktree", "alternates", NULL};
    return g_strv_contains(names, ux_path_name(change->path));
}

static void print_line(void *unused, enum cli_colour colour, const char *line)
{
    printf("%s%s%s\n", cli_colour(stdout, colour), line, cli_colour(stdout, CLI_PLAIN));
}

/* Prints a line as a comment, which `git apply` skips. */
static void print_comment(void *unused, enum cli_colour colour, const char *line)
{
    printf("# %s\n", line);
}

static void print_stat(const struct ux_change *change, const struct ux_patch *patch)
{
    g_autofree char *path = ux_text_quote(change->path);
    g_autofree char *from = change->from ? ux_text_quote(change->from) : NULL;

    printf(" %s%s%s | ", from ?: "", from ? " => " : "", path);
    if (patch->binary)
        puts("binary");
    else
        printf("%s+%zu %s-%zu%s\n", cli_colour(stdout, CLI_GREEN), patch->insertions,
               cli_colour(stdout, CLI_RED), patch->deletions, cli_colour(stdout, CLI_PLAIN));
}

static void add_json(struct printer *printer, const struct ux_change *change,
                     const struct ux_patch *patch, bool is_raw)
{
    const size_t budget = printer->wanted->json_budget;
    const bool fits = is_raw && !patch->too_large && printer->spent + patch->text->len <= budget;
    json_t *item = json_pack("{s:s#, s:I, s:I, s:b}", "status", &change->status, 1, "insertions",
                             (json_int_t)patch->insertions, "deletions",
                             (json_int_t)patch->deletions, "binary", patch->binary);

    ux_json_set_bytes(item, "path", change->path);
    ux_json_set_bytes(item, "from", change->from);
    if (budget > 0)
        ux_json_set_sized(item, "patch", fits ? patch->text->str : NULL, patch->text->len);
    printer->spent += fits ? patch->text->len : 0;
    json_array_append_new(printer->wanted->json, item);
}

static int show(struct printer *printer, const struct ux_change *change)
{
    const struct patches *wanted = printer->wanted;
    AUTO(ux_patch_clear) struct ux_patch patch = {0};
    const bool is_piped = !wanted->json && !wanted->stat && !cli_is_terminal(stdout);
    const bool is_raw =
        (is_piped || printer->spent < wanted->json_budget) && !is_left_to_git(printer, change);
    const int r = ux_change_patch(wanted->listing.options.contents, change, is_raw, &patch);

    if (r == -ESTALE) {
        cli_say("not shown: %s, whose contents were those of a file that the workspace has lost",
                change->path);
        return 0;
    }
    if (r == -ENODATA) {
        cli_say("%s", ux_error()->message);
        printer->lost++;
        return 0;
    }
    TRY(r);
    if (patch.text->len == 0) {
        if (wanted->has_no_list && printer->inexpressible < INEXPRESSIBLE_SHOWN)
            cli_say("not shown, since a patch cannot express its change: %s", change->path);
        printer->inexpressible++;
        return 0;
    }
    printer->files++;
    printer->insertions += patch.insertions;
    printer->deletions += patch.deletions;
    if (wanted->json)
        add_json(printer, change, &patch, is_raw);
    else if (wanted->stat)
        print_stat(change, &patch);
    else if (!is_raw)
        cli_patch_lines(&patch, is_piped ? print_comment : print_line, NULL);
    else
        fwrite(patch.text->str, 1, patch.text->len, stdout);
    if (patch.too_large && !wanted->stat && !wanted->json)
        cli_say("%s is too large for a patch", change->path);
    return 0;
}

static int show_all(struct printer *printer, GPtrArray *changes)
{
    EACH (const struct ux_change, change, changes) {
        if (is_left_to_git(printer, change) && !is_git_setting(change))
            printer->in_git++;
        else
            TRY(show(printer, change));
        cli_pager_relieve();
    }
    return 0;
}

static int show_outline(struct printer *printer)
{
    const struct cli_listing *listing = &printer->wanted->listing;
    OWNED(ux_outline) outline = cli_outline(listing);

    TRY(show_all(printer, outline->source));
    EACH (const struct ux_fold, fold, outline->folds) {
        if (cli_fold_is_open(listing, fold) ||
            (fold->kind == UX_FOLD_GIT && is_left_to_git(printer, fold->changes->pdata[0]))) {
            TRY(show_all(printer, fold->changes));
            continue;
        }
        const struct cli_row row = cli_fold_row(fold);

        cli_print_row(stdout, &row);
        g_free(row.text);
        printer->folded += fold->changes->len;
    }
    return show_all(printer, outline->ignored);
}

int patches_print(const struct patches *wanted)
{
    const struct cli_listing *listing = &wanted->listing;
    const struct ux_commit_result *outlook = listing->options.outlook;
    g_autofree char *gitdir = ux_workspace_gitdir(listing->top);
    g_autoptr(GHashTable) held = g_hash_table_new(g_str_hash, g_str_equal);
    struct printer printer = {wanted, gitdir, held};

    if (outlook && outlook->review.holds)
        EACH (const struct ux_reason, reason, outlook->review.holds)
            g_hash_table_add(held, reason->target);
    if (cli_is_terminal(stdout) && !wanted->json && !listing->is_plain) {
        TRY(show_outline(&printer));
    } else {
        g_autoptr(GPtrArray) matched = cli_listing_matched(listing);
        TRY(show_all(&printer, matched));
    }
    if (!wanted->json && wanted->stat && printer.files > 0)
        printf(" %u file%s changed, %zu insertion%s(+), %zu deletion%s(-)\n", printer.files,
               cli_plural(printer.files), printer.insertions, cli_plural(printer.insertions),
               printer.deletions, cli_plural(printer.deletions));
    fflush(stdout);
    if (printer.folded > 0)
        cli_say("not shown: %u in folded lines, which `-- PATH` or --all-paths opens",
                printer.folded);
    if (printer.in_git > 0)
        cli_say("not shown: %u in .git, which `uxfs %s -- .git` shows", printer.in_git,
                wanted->command);
    if (printer.in_git > 0 && wanted->transaction)
        cli_say("hint: `uxrun --trial --name %s -- git log -p --all` shows its commits",
                wanted->transaction);
    if (wanted->has_no_list && printer.inexpressible > INEXPRESSIBLE_SHOWN)
        cli_say("and %u more; `-- PATH` narrows them down",
                printer.inexpressible - INEXPRESSIBLE_SHOWN);
    else if (!wanted->has_no_list && printer.inexpressible > 0)
        cli_say("not shown: %u that a patch cannot express, which `uxfs %s` lists",
                printer.inexpressible, wanted->lister);
    cli_say_unmatched(listing->options.paths);
    if (printer.lost > 0)
        return ux_remedy(ux_refuse(-ENODATA, "the patch is not complete: it lacks %u file%s",
                                   printer.lost, cli_plural(printer.lost)),
                         "`uxfs %s` lists every change, and `-- ':!PATH'` leaves one out here",
                         wanted->lister);
    return 0;
}
