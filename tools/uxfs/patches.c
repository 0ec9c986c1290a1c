/* Printing a change list as a patch, or as counts. */
#include <string.h>

#include "ux/path.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

enum {
    WORDLESS_NAMED = 10
};

struct differ {
    const struct patches *wanted;
    const char *gitdir; /* if that is outside the workspace */
    GHashTable *held;   /* the set of paths that are up for approval */
    unsigned files, in_git, wordless, folded, lost;
    size_t insertions, deletions;
};

/* The outermost git directory that CHANGE is or is in, or NULL. */
static char *find_git_directory(const struct differ *differ, const struct ux_change *change)
{
    const char *top = differ->wanted->listing.top;
    g_autofree char *padded = g_strconcat("./", change->path, "/", NULL);
    g_autofree char *whole = g_canonicalize_filename(change->path, top);
    char *name = strstr(padded, "/.git/");

    if (differ->gitdir && ux_path_below(whole, differ->gitdir))
        return g_strdup(differ->gitdir);
    if (!name)
        return NULL;
    name[strlen("/.git")] = '\0';
    return g_canonicalize_filename(padded, top);
}

/* `git apply` refuses a patch that touches .git, so that is shown only if named, or up for
 * approval. */
static bool is_left_to_git(const struct differ *differ, const struct ux_change *change)
{
    const struct cli_listing *listing = &differ->wanted->listing;
    g_autofree char *gitdir = find_git_directory(differ, change);
    g_autofree char *path = gitdir ? g_canonicalize_filename(change->path, listing->top) : NULL;

    return gitdir && !ux_pathspec_enters(listing->options.paths, gitdir) &&
           !g_hash_table_contains(differ->held, path);
}

/* A change to these is always shown, since it decides what git does from then on. */
static bool is_git_setting(const struct ux_change *change)
{
    static const char *const names[] = {"config", "config.worktree", "alternates", NULL};
    return g_strv_contains(names, ux_path_name(change->path));
}

static void print_line(void *unused, enum cli_colour colour, const char *line)
{
    printf("%s%s%s\n", cli_colour(stdout, colour), line, cli_colour(stdout, CLI_PLAIN));
}

/* `git apply` passes over such lines. */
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

static void add_json(json_t *array, const struct ux_change *change, const struct ux_patch *patch)
{
    json_t *item = json_pack("{s:s#, s:I, s:I, s:b}", "status", &change->status, 1, "insertions",
                             (json_int_t)patch->insertions, "deletions",
                             (json_int_t)patch->deletions, "binary", patch->binary);

    ux_json_set_bytes(item, "path", change->path);
    ux_json_set_bytes(item, "from", change->from);
    json_array_append_new(array, item);
}

static int show(struct differ *differ, const struct ux_change *change)
{
    AUTO(ux_patch_clear) struct ux_patch patch = {0};
    const bool is_piped =
        !differ->wanted->json && !differ->wanted->stat && !cli_is_terminal(stdout);
    const bool is_raw = is_piped && !is_left_to_git(differ, change);
    const int r = ux_change_patch(differ->wanted->listing.options.contents, change, is_raw, &patch);

    if (r == -ESTALE) {
        cli_say("not shown: %s, whose contents were those of a file that the workspace has lost",
                change->path);
        return 0;
    }
    if (r == -ENODATA) {
        cli_say("%s", ux_error()->message);
        differ->lost++;
        return 0;
    }
    TRY(r);
    if (patch.text->len == 0) {
        if (differ->wanted->has_no_list && differ->wordless < WORDLESS_NAMED)
            cli_say("not shown, since a patch cannot express its change: %s", change->path);
        differ->wordless++;
        return 0;
    }
    differ->files++;
    differ->insertions += patch.insertions;
    differ->deletions += patch.deletions;
    if (differ->wanted->json)
        add_json(differ->wanted->json, change, &patch);
    else if (differ->wanted->stat)
        print_stat(change, &patch);
    else if (!is_raw)
        cli_patch_lines(&patch, is_piped ? print_comment : print_line, NULL);
    else
        fwrite(patch.text->str, 1, patch.text->len, stdout);
    if (patch.too_large && !differ->wanted->stat && !differ->wanted->json)
        cli_say("%s is too large for a patch", change->path);
    return 0;
}

static int show_all(struct differ *differ, GPtrArray *changes)
{
    EACH (const struct ux_change, change, changes) {
        if (is_left_to_git(differ, change) && !is_git_setting(change))
            differ->in_git++;
        else
            TRY(show(differ, change));
        cli_pager_relieve();
    }
    return 0;
}

static int show_outline(struct differ *differ)
{
    const struct cli_listing *listing = &differ->wanted->listing;
    OWNED(ux_outline) outline = cli_outline(listing);

    TRY(show_all(differ, outline->source));
    EACH (const struct ux_fold, fold, outline->folds) {
        if (cli_fold_is_open(listing, fold) ||
            (fold->kind == UX_FOLD_GIT && is_left_to_git(differ, fold->changes->pdata[0]))) {
            TRY(show_all(differ, fold->changes));
            continue;
        }
        const struct cli_row row = cli_fold_row(fold);

        cli_print_row(stdout, &row);
        g_free(row.text);
        differ->folded += fold->changes->len;
    }
    return show_all(differ, outline->ignored);
}

int patches_print(const struct patches *wanted)
{
    const struct cli_listing *listing = &wanted->listing;
    const struct ux_commit_result *outlook = listing->options.outlook;
    g_autofree char *gitdir = ux_workspace_gitdir(listing->top);
    g_autoptr(GHashTable) held = g_hash_table_new(g_str_hash, g_str_equal);
    struct differ differ = {wanted, gitdir, held};

    if (outlook && outlook->review.holds)
        EACH (const struct ux_reason, reason, outlook->review.holds)
            g_hash_table_add(held, reason->target);
    if (cli_is_terminal(stdout) && !wanted->json && !listing->is_plain) {
        TRY(show_outline(&differ));
    } else {
        g_autoptr(GPtrArray) matched = cli_listing_matched(listing);
        TRY(show_all(&differ, matched));
    }
    if (!wanted->json && wanted->stat && differ.files > 0)
        printf(" %u file%s changed, %zu insertion%s(+), %zu deletion%s(-)\n", differ.files,
               cli_plural(differ.files), differ.insertions, cli_plural(differ.insertions),
               differ.deletions, cli_plural(differ.deletions));
    fflush(stdout);
    if (differ.folded > 0)
        cli_say("not shown: %u in folded lines, which `-- PATH` or --all-paths opens",
                differ.folded);
    if (differ.in_git > 0)
        cli_say("not shown: %u in .git, which `uxfs %s -- .git` shows", differ.in_git,
                wanted->command);
    if (differ.in_git > 0 && wanted->transaction)
        cli_say("hint: `uxrun --trial --name %s -- git log -p --all` shows its commits",
                wanted->transaction);
    if (wanted->has_no_list && differ.wordless > WORDLESS_NAMED)
        cli_say("and %u more; `-- PATH` narrows them down", differ.wordless - WORDLESS_NAMED);
    else if (!wanted->has_no_list && differ.wordless > 0)
        cli_say("not shown: %u that a patch cannot express, which `uxfs %s` lists", differ.wordless,
                wanted->lister);
    cli_say_unmatched(listing->options.paths);
    if (differ.lost > 0)
        return ux_remedy(ux_refuse(-ENODATA, "the patch is not complete: it lacks %u file%s",
                                   differ.lost, cli_plural(differ.lost)),
                         "`uxfs %s` lists every change, and `-- ':!PATH'` leaves one out here",
                         wanted->lister);
    return 0;
}
