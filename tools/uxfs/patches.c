/* Printing a change list as a patch, or as counts. */
#include <string.h>

#include "ux/path.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

struct differ {
    const struct patches *wanted;
    const char *gitdir; /* if that is outside the workspace */
    unsigned files, in_git, wordless;
    size_t insertions, deletions;
};

static bool is_in_git_directory(const struct differ *differ, const char *path)
{
    g_autofree char *padded = g_strconcat("/", path, "/", NULL);
    g_autofree char *whole = g_canonicalize_filename(path, differ->wanted->top);

    return strstr(padded, "/.git/") || (differ->gitdir && ux_path_below(whole, differ->gitdir));
}

static gboolean has_target(const void *reason, const void *path)
{
    return strcmp(((const struct ux_reason *)reason)->target, path) == 0;
}

/* `git apply` refuses a patch that touches .git, so that is shown only if named, or up for
 * approval. */
static bool is_wanted(struct differ *differ, const struct ux_change *change)
{
    g_autofree char *new = g_canonicalize_filename(change->path, differ->wanted->top);
    g_autofree char *old =
        g_canonicalize_filename(change->from ?: change->path, differ->wanted->top);
    bool named = !*differ->wanted->paths;

    for (char **path = differ->wanted->paths; *path; path++) {
        if (!ux_path_below(new, *path) && !ux_path_below(old, *path))
            continue;
        g_autofree char *relative = ux_path_between(differ->wanted->top, *path);
        if (is_in_git_directory(differ, relative))
            return true;
        named = true;
    }
    bool in_git = is_in_git_directory(differ, change->path) &&
                  !(differ->wanted->holds &&
                    g_ptr_array_find_with_equal_func(differ->wanted->holds, new, has_target, NULL));
    differ->in_git += named && in_git;
    return named && !in_git;
}

static void print_line(void *unused, enum cli_colour colour, const char *line)
{
    printf("%s%s%s\n", cli_colour(stdout, colour), line, cli_colour(stdout, CLI_PLAIN));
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
    const int r = ux_change_patch(differ->wanted->changes, change, &patch);

    if (r == -ESTALE) {
        cli_say("not shown: %s, whose contents were those of a file that the workspace has lost",
                change->path);
        return 0;
    }
    TRY(r);
    if (patch.text->len == 0) {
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
    else if (isatty(STDOUT_FILENO))
        cli_patch_lines(&patch, print_line, NULL);
    else
        fwrite(patch.text->str, 1, patch.text->len, stdout);
    if (patch.too_large && !differ->wanted->stat && !differ->wanted->json)
        cli_say("%s is too large for a patch", change->path);
    return 0;
}

int patches_print(const struct patches *wanted)
{
    g_autofree char *gitdir = ux_workspace_annex(wanted->top);
    struct differ differ = {wanted, gitdir};

    EACH (const struct ux_change, change, ux_changes_list(wanted->changes))
        if (is_wanted(&differ, change))
            TRY(show(&differ, change));
    if (!wanted->json && wanted->stat && differ.files > 0)
        printf(" %u file%s changed, %zu insertion%s(+), %zu deletion%s(-)\n", differ.files,
               cli_plural(differ.files), differ.insertions, cli_plural(differ.insertions),
               differ.deletions, cli_plural(differ.deletions));
    fflush(stdout);
    if (differ.in_git > 0)
        cli_say("not shown: %u in .git, which `uxfs %s -- .git` shows", differ.in_git,
                wanted->command);
    if (differ.wordless > 0)
        cli_say("not shown: %u that a patch cannot express, which `uxfs %s` lists", differ.wordless,
                wanted->listing);
    return 0;
}
