#include <string.h>

#include "ux/path.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

struct differ {
    const struct ux_review *review;
    struct ux_changes *changes;
    const char *top;
    char **paths; /* canonical; empty for all */
    bool stat;
    json_t *json; /* the array that collects the counts, or NULL */
    unsigned files, in_git, wordless;
    size_t insertions, deletions;
};

static bool is_in_git_directory(const char *path)
{
    g_autofree char *padded = g_strconcat("/", path, "/", NULL);
    return strstr(padded, "/.git/") || g_str_has_prefix(padded, "/../");
}

static gboolean has_target(const void *reason, const void *path)
{
    return strcmp(((const struct ux_reason *)reason)->target, path) == 0;
}

/* `git apply` refuses a patch that touches .git, so that is shown only if named, or up for
 * approval. */
static bool is_wanted(struct differ *differ, const struct ux_change *change)
{
    g_autofree char *new = g_canonicalize_filename(change->path, differ->top);
    g_autofree char *old = g_canonicalize_filename(change->from ?: change->path, differ->top);
    bool named = !*differ->paths;

    for (char **path = differ->paths; *path; path++) {
        if (!ux_path_below(new, *path) && !ux_path_below(old, *path))
            continue;
        g_autofree char *relative = ux_path_between(differ->top, *path);
        if (is_in_git_directory(relative))
            return true;
        named = true;
    }
    bool in_git = is_in_git_directory(change->path) &&
                  !(differ->review->holds &&
                    g_ptr_array_find_with_equal_func(differ->review->holds, new, has_target, NULL));
    differ->in_git += named && in_git;
    return named && !in_git;
}

static enum cli_colour colour_of(const char *line, bool in_hunk)
{
    if (*line == '@')
        return CLI_CYAN;
    if (!in_hunk)
        return CLI_BOLD;
    return *line == '+' ? CLI_GREEN : *line == '-' ? CLI_RED : CLI_PLAIN;
}

static void print_for_terminal(const GString *text)
{
    g_autofree char *safe = ux_text_escape_lines(text->str, text->len);
    bool in_hunk = false;

    for (char *rest = safe, *line; (line = strsep(&rest, "\n")) && rest;) {
        if (g_str_has_prefix(line, "GIT binary patch")) {
            puts("Binary files differ");
            return;
        }
        in_hunk = *line == '@' || (in_hunk && *line != 'd');
        printf("%s%s%s\n", cli_colour(stdout, colour_of(line, in_hunk)), line,
               cli_colour(stdout, CLI_PLAIN));
    }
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

    TRY(ux_change_patch(differ->changes, change, &patch));
    if (patch.text->len == 0) {
        differ->wordless++;
        return 0;
    }
    differ->files++;
    differ->insertions += patch.insertions;
    differ->deletions += patch.deletions;
    if (differ->json)
        add_json(differ->json, change, &patch);
    else if (differ->stat)
        print_stat(change, &patch);
    else if (isatty(STDOUT_FILENO))
        print_for_terminal(patch.text);
    else
        fwrite(patch.text->str, 1, patch.text->len, stdout);
    if (patch.too_large && !differ->stat && !differ->json)
        cli_say("%s is too large for a patch", change->path);
    return 0;
}

static int show_all(struct differ *differ)
{
    EACH (const struct ux_change, change, ux_changes_list(differ->changes))
        if (is_wanted(differ, change))
            TRY(show(differ, change));
    if (differ->json)
        TRY(cli_json_print(stdout, differ->json));
    else if (differ->stat && differ->files > 0)
        printf(" %u file%s changed, %zu insertion%s(+), %zu deletion%s(-)\n", differ->files,
               differ->files == 1 ? "" : "s", differ->insertions,
               differ->insertions == 1 ? "" : "s", differ->deletions,
               differ->deletions == 1 ? "" : "s");
    fflush(stdout);
    if (differ->in_git > 0)
        cli_say("not shown: %u in .git, which `uxfs diff -- .git` shows", differ->in_git);
    if (differ->wordless > 0)
        cli_say("not shown: %u that a patch cannot express, which `uxfs status` lists",
                differ->wordless);
    return 0;
}

static char **resolve_on_host(char **given)
{
    char **paths = g_new0(char *, g_strv_length(given) + 1);

    for (size_t i = 0; given[i]; i++)
        paths[i] = g_canonicalize_filename(given[i], NULL);
    return paths;
}

int command_diff(int argc, char **argv)
{
    bool stat = false, scratch = false, json = false;
    const struct cli_option options[] = {
        {"stat", 0, NULL, "Count each file's changed lines instead", .flag = &stat},
        {"json", 0, NULL, "Print those counts as JSON", .flag = &json},
        {"scratch", 0, NULL, "Show what jobs wrote outside the workspace instead",
         .flag = &scratch},
        {0},
    };
    const struct cli_command command = {
        "uxfs diff",
        "[TXN] [--stat] [--json] [--scratch] [-- PATH...]",
        "Show a transaction's changes as a patch that `git apply` takes.",
        options,
        .most = 1,
        .takes_rest = true};
    AUTO(subject_clear) struct subject subject = {0};
    OWNED(ux_changes) changes = NULL;
    AUTO(ux_review_clear) struct ux_review review = {0};
    g_auto(GStrv) paths = NULL;
    struct cli_arguments arguments;

    TRY(cli_parse(&command, argc, argv, &arguments));
    TRY(subject_find(arguments.operands[0], &subject));
    if (scratch)
        paths = resolve_on_host(arguments.rest);
    else
        TRY(subject_resolve(&subject, arguments.rest, &paths));
    TRY(subject_changes(&subject, scratch, !*paths, &changes, &review));

    g_autoptr(json_t) array = json ? json_array() : NULL;
    TRY(show_all(&(struct differ){.review = &review,
                                  .changes = changes,
                                  .top = scratch ? "/" : ux_workspace_path(subject.workspace),
                                  .paths = paths,
                                  .stat = stat,
                                  .json = array}));
    cli_say_reasons(&review, ux_workspace_path(subject.workspace));
    return 0;
}
