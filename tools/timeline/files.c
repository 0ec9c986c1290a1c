/* The files pane: the outline of the selection's changes, with folds that open and close. */
#include "timeline/browser.h"

static struct cli_listing listing_of(const struct browser *browser)
{
    const struct detail *detail = &browser->detail;

    return (struct cli_listing){ux_workspace_path(browser->workspace),
                                {ux_changes_list(detail->changes), detail->changes,
                                 .outlook = &detail->outlook, .is_committed = detail->is_committed},
                                .git = cli_git_lines(&detail->outlook),
                                .opened = detail->opened};
}

static void make_lines(struct browser *browser)
{
    const struct cli_listing listing = listing_of(browser);
    struct detail *detail = &browser->detail;

    g_clear_pointer(&detail->rows, g_ptr_array_unref);
    detail->rows = cli_rows(&listing, detail->outline);
    g_ptr_array_set_size(detail->files, 0);
    EACH (const struct cli_row, row, detail->rows)
        line_add(detail->files, row->conflict ? CLI_RED : row->colour, "%c %s%s", row->mark,
                 row->text, row->conflict ? "  (conflict)" : "");
}

int files_list(struct browser *browser)
{
    struct detail *detail = &browser->detail;

    TRY(ux_changes_find_similar(detail->changes));

    const struct cli_listing listing = listing_of(browser);
    detail->outline = cli_outline(&listing);
    make_lines(browser);
    return 0;
}

const struct cli_row *files_selected(const struct browser *browser)
{
    const GPtrArray *rows = browser->detail.rows;
    const size_t row = browser->panes[FILES].cursor;

    return rows && row < rows->len ? rows->pdata[row] : NULL;
}

int files_read(struct browser *browser, const struct ux_transaction *transaction)
{
    struct ux_changes **changes = &browser->detail.changes;
    const struct ux_savepoint *savepoint = browser_selected(browser).savepoint;
    const char *end =
        savepoint && savepoint->turn ? browser_next_turn(transaction, savepoint->label) : NULL;

    if (savepoint)
        return ux_history_compare(browser->workspace,
                                  &(struct ux_state){transaction->name, savepoint->label},
                                  &(struct ux_state){transaction->name, end}, changes);

    return transaction->trash.id
               ? ux_trash_changes(browser->workspace, transaction->trash.id, changes)
               : ux_transaction_changes(browser->workspace, transaction->name, false, changes);
}

/* A line starts with the mark of its change, which may differ by the time that it is read again. */
char *files_name_selected(const struct browser *browser)
{
    const GPtrArray *lines = browser->detail.files;
    const size_t row = browser->panes[FILES].cursor;

    return row < lines->len ? g_strdup(((const struct line *)lines->pdata[row])->text + 1) : NULL;
}

void files_select(struct browser *browser, const char *name)
{
    const GPtrArray *lines = browser->detail.files;
    size_t *cursor = &browser->panes[FILES].cursor;

    *cursor = MIN(*cursor, MAX(lines->len, 1) - 1);
    for (unsigned i = 0; name && (*cursor > 0 || browser->focus != HISTORY) && i < lines->len; i++)
        if (strcmp(((const struct line *)lines->pdata[i])->text + 1, name) == 0)
            *cursor = i;
}

int files_reacquire(struct browser *browser)
{
    const struct ux_transaction *transaction = browser_selected(browser).transaction;

    if (browser->detail.changes || browser->detail.files->len == 0 || !transaction)
        return 0;
    g_autofree char *selected = files_name_selected(browser);

    TRY(files_read(browser, transaction));
    TRY(files_list(browser));
    files_select(browser, selected);
    return 0;
}

void files_release(struct browser *browser)
{
    if (browser_selected(browser).transaction)
        browser_release_changes(&browser->detail);
}

void files_toggle_fold(struct browser *browser)
{
    struct detail *detail = &browser->detail;

    if (files_reacquire(browser) < 0) {
        browser_say_error(browser);
        return;
    }
    const struct cli_row *selected = files_selected(browser);
    const struct ux_fold *fold = selected ? selected->fold : NULL;

    if (!fold) {
        browser_say(browser, "select a folded line among the files first");
        return;
    }
    g_autofree char *key = cli_fold_key(fold);
    if (!g_hash_table_remove(detail->opened, key))
        g_hash_table_add(detail->opened, g_steal_pointer(&key));
    make_lines(browser);
    for (unsigned i = detail->rows->len; i-- > 0;)
        if (((const struct cli_row *)detail->rows->pdata[i])->fold == fold)
            browser->panes[FILES].cursor = i;
    detail->has_diff = false;
}

int64_t files_open_match(struct browser *browser)
{
    struct detail *detail = &browser->detail;

    if (files_reacquire(browser) < 0 || !detail->outline)
        return -1;
    EACH (const struct ux_fold, fold, detail->outline->folds) {
        EACH (const struct ux_change, change, fold->changes) {
            if (!line_contains(change->path, browser->needle))
                continue;
            g_hash_table_add(detail->opened, cli_fold_key(fold));
            make_lines(browser);
            detail->has_diff = false;
            for (unsigned i = 0; i < detail->rows->len; i++)
                if (((const struct cli_row *)detail->rows->pdata[i])->change == change)
                    return i;
        }
    }
    return -1;
}
