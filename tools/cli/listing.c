/* Listing changes. A terminal gets an outline with folds, and a pipe gets every path in order. */
#include <string.h>

#include "cli/cli.h"
#include "ux/text.h"

struct builder {
    const struct cli_listing *listing;
    GPtrArray *rows;
    GHashTable *conflicts; /* path -> reason */
};

static void row_free(struct cli_row *row)
{
    g_free(row->text);
    g_free(row);
}

static void add_row(struct builder *builder, struct cli_row row)
{
    g_ptr_array_add(builder->rows, g_memdup2(&row, sizeof row));
}

static void add_changes(struct builder *builder, GPtrArray *changes, const struct ux_fold *fold)
{
    EACH (const struct ux_change, change, changes) {
        const char *conflict = g_hash_table_lookup(builder->conflicts, change->path)
                                   ?: g_hash_table_lookup(builder->conflicts, change->from ?: "");
        add_row(builder, (struct cli_row){change->status, cli_change_colour(change),
                                          cli_change_paths(change), change, fold, conflict});
    }
}

/* As in "5,430 added, 2 deleted, 41.2 MiB". */
static void append_counts(GString *text, GPtrArray *changes)
{
    static const char letters[] = "AMTRD";
    static const char *const words[] = {"added", "modified", "of another type", "renamed",
                                        "deleted"};
    unsigned counts[G_N_ELEMENTS(words)] = {0};
    uint64_t bytes = 0;

    EACH (const struct ux_change, change, changes) {
        counts[strcspn(letters, (char[]){change->status, '\0'}) % G_N_ELEMENTS(words)]++;
        bytes += change->size;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (counts[i] > 0)
            g_string_append_printf(text, "%u %s, ", counts[i], words[i]);

    /* A revision does not record the sizes of what it deleted. */
    g_autofree char *size = cli_size(bytes);
    if (bytes > 0 || counts[G_N_ELEMENTS(words) - 1] < changes->len)
        g_string_append(text, size);
    else
        g_string_truncate(text, text->len - strlen(", "));
}

struct cli_row cli_fold_row(const struct ux_fold *fold)
{
    static const char marks[] = {
        [UX_FOLD_GIT] = 'G', [UX_FOLD_PACKAGE] = 'P', [UX_FOLD_IGNORED] = '!'};
    static const char *const kinds[] = {[UX_FOLD_GIT] = "git's own files",
                                        [UX_FOLD_PACKAGE] = "package",
                                        [UX_FOLD_IGNORED] = "ignored"};
    g_autofree char *whole =
        g_strconcat(fold->name, fold->kind == UX_FOLD_PACKAGE ? "" : "/", NULL);
    g_autofree char *name = ux_text_quote(whole);
    GString *text = g_string_new(name);

    g_string_append_printf(text, "  (%s%s: ", kinds[fold->kind],
                           fold->by_own_rules ? " by a new rule" : "");
    append_counts(text, fold->changes);
    g_string_append_c(text, ')');
    return (struct cli_row){marks[fold->kind], fold->by_own_rules ? CLI_YELLOW : CLI_CYAN,
                            g_string_free(text, false), .fold = fold};
}

char *cli_fold_key(const struct ux_fold *fold)
{
    return g_strdup_printf("%d%d%s", fold->kind, fold->by_own_rules, fold->name);
}

bool cli_fold_is_open(const struct cli_listing *listing, const struct ux_fold *fold)
{
    g_autofree char *key = listing->opened ? cli_fold_key(fold) : NULL;

    return listing->opens_all || fold->is_named ||
           (fold->changes->len == 1 && fold->kind == UX_FOLD_IGNORED) ||
           (key && g_hash_table_contains(listing->opened, key));
}

/* The summary of git's work replaces the fold of the workspace's own repository, and no other. */
static void add_folds(struct builder *builder, const struct ux_outline *outline)
{
    const struct cli_listing *listing = builder->listing;
    const struct ux_pathspec *paths = listing->options.paths;
    const struct ux_fold *repository = NULL;
    bool has_summary = false;

    EACH (const struct ux_fold, fold, outline->folds)
        if (fold->is_main && !repository)
            repository = fold;
    for (const char *const *line = listing->git; line && *line; line++) {
        has_summary = repository || !paths || ux_pathspec_is_empty(paths);
        if (has_summary)
            add_row(builder,
                    (struct cli_row){'G', CLI_CYAN, ux_text_escape(*line), .fold = repository});
    }
    EACH (const struct ux_fold, fold, outline->folds) {
        if (cli_fold_is_open(listing, fold))
            add_changes(builder, fold->changes, fold);
        else if (!has_summary || fold != repository)
            add_row(builder, cli_fold_row(fold));
    }
}

GPtrArray *cli_rows(const struct cli_listing *listing, const struct ux_outline *outline)
{
    const struct ux_commit_result *outlook = listing->options.outlook;
    g_autoptr(GHashTable) conflicts = g_hash_table_new(g_str_hash, g_str_equal);
    struct builder builder = {listing, ux_list_of(row_free), conflicts};

    if (outlook && outlook->conflicts)
        EACH (struct ux_conflict, conflict, outlook->conflicts)
            g_hash_table_insert(conflicts, conflict->path, conflict->reason);
    add_changes(&builder, outline->source, NULL);
    add_folds(&builder, outline);
    add_changes(&builder, outline->ignored, NULL);
    return builder.rows;
}

struct ux_outline *cli_outline(const struct cli_listing *listing)
{
    OWNED(ux_outliner) own = listing->outliner ? NULL : ux_outliner_new(listing->top);
    return ux_outline_new(listing->outliner ?: own, &listing->options);
}

void cli_print_row(FILE *stream, const struct cli_row *row)
{
    g_autofree char *conflict = row->conflict ? ux_text_escape(row->conflict) : NULL;

    fprintf(stream, "%s%c%s %s", cli_colour(stream, row->colour), row->mark,
            cli_colour(stream, CLI_PLAIN), row->text);
    if (conflict)
        fprintf(stream, "  %s(conflict: %s)%s", cli_colour(stream, CLI_RED), conflict,
                cli_colour(stream, CLI_PLAIN));
    fputc('\n', stream);
}

GPtrArray *cli_listing_matched(const struct cli_listing *listing)
{
    GPtrArray *matched = g_ptr_array_new();

    EACH (struct ux_change, change, listing->options.list)
        if (ux_change_is_matched(change, listing->top, listing->options.paths))
            g_ptr_array_add(matched, change);
    return matched;
}

static GPtrArray *plain_rows(const struct cli_listing *listing)
{
    g_autoptr(GPtrArray) matched = cli_listing_matched(listing);
    g_autoptr(GHashTable) none = g_hash_table_new(g_str_hash, g_str_equal);
    struct builder builder = {listing, ux_list_of(row_free), none};

    add_changes(&builder, matched, NULL);
    return builder.rows;
}

/* Changes and folds are limited separately, so that neither pushes the other off the list. */
bool cli_print_listing(FILE *stream, const struct cli_listing *listing, GHashTable *marked)
{
    OWNED(ux_outline)
    outline = cli_is_terminal(stream) && !listing->is_plain ? cli_outline(listing) : NULL;
    g_autoptr(GPtrArray) rows = outline ? cli_rows(listing, outline) : plain_rows(listing);
    const char *indent = listing->indent ?: "";
    unsigned changes = 0, folds = 0, more = 0;
    bool has_folded = false;

    EACH (const struct cli_row, row, rows) {
        if (++*(row->change ? &changes : &folds) > (listing->most ?: UINT_MAX)) {
            more += row->change || !row->fold ? 1 : row->fold->changes->len;
            continue;
        }
        fputs(indent, stream);
        cli_print_row(stream, row);
        has_folded |= !row->change && row->fold && !cli_fold_is_open(listing, row->fold);
        if (marked && row->change && row->conflict) {
            g_hash_table_add(marked, (void *)row->change->path);
            g_hash_table_add(marked, (void *)(row->change->from ?: row->change->path));
        }
    }
    if (more > 0)
        fprintf(stream, "%sand %u more\n", indent, more);
    fflush(stream);
    return has_folded;
}

/* Reports the conflicts that no printed row has shown. */
static void say_unmarked(const struct cli_listing *listing, GHashTable *marked)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result rest = {0};

    EACH (const struct ux_conflict, conflict, listing->options.outlook->conflicts)
        if (!g_hash_table_contains(marked, conflict->path))
            ux_commit_result_add_conflict(&rest, conflict->path, conflict->reason, conflict->kind);
    if (rest.conflicts)
        cli_list_conflicts(&rest);
}

bool cli_print_outlook(FILE *stream, struct cli_listing listing)
{
    const struct ux_commit_result *outlook = listing.options.outlook;
    g_autoptr(GHashTable) marked = g_hash_table_new(g_str_hash, g_str_equal);

    listing.git = cli_git_lines(outlook);
    const bool has_folded = cli_print_listing(stream, &listing, marked);

    if (!cli_is_terminal(stream) || listing.is_plain)
        cli_say_git(outlook);
    if (outlook->conflicts)
        say_unmarked(&listing, marked);
    return has_folded;
}

json_t *cli_json_listing(const struct cli_listing *listing)
{
    g_autoptr(GPtrArray) matched = cli_listing_matched(listing);
    json_t *array = json_array();

    EACH (const struct ux_change, change, matched)
        json_array_append_new(array, cli_json_change(change));
    return array;
}
