/* Where the panes are, and drawing them. */
#include "timeline/browser.h"

enum {
    LEAST_ROWS = 8,
    LEAST_COLUMNS = 30,
    WIDEST_BOX = 76
};

static void place(struct pane *pane, int top, int left, int rows, int columns)
{
    *pane = (struct pane){top, left, rows, columns, pane->cursor, pane->first};
}

void screen_lay_out(struct browser *browser)
{
    const int upper = MAX((LINES - 3) * 2 / 5, 1), left = COLS * 3 / 5;

    place(&browser->panes[HISTORY], 1, 0, upper, left);
    place(&browser->panes[FILES], 1, left + 1, upper, COLS - left - 1);
    place(&browser->panes[DIFF], upper + 2, 0, MAX(LINES - upper - 3, 1), COLS);
    browser->detail.has_diff = false;
}

size_t screen_count(const struct browser *browser, enum pane_id pane)
{
    if (pane == HISTORY)
        return browser_count_entries(browser);
    return (pane == FILES ? browser->detail.files : browser->detail.diff)->len;
}

void screen_move(struct browser *browser, enum pane_id id, int64_t row)
{
    struct pane *pane = &browser->panes[id];
    const int64_t last = (int64_t)screen_count(browser, id) - 1;
    const size_t cursor = MAX(MIN(row, last), 0);

    if (cursor == pane->cursor)
        return;
    pane->cursor = cursor;
    if (id == HISTORY)
        browser_reset_detail(browser);
    if (id == FILES)
        browser->detail.has_diff = false;
}

static void draw_title(const struct browser *browser, enum pane_id id, const char *name)
{
    const struct pane *pane = &browser->panes[id];
    const size_t count = screen_count(browser, id);
    g_autofree struct line *title =
        line_new(CLI_BOLD, " %s %zu/%zu ", name, MIN(pane->cursor + 1, count), count);

    mvhline(pane->top - 1, pane->left, ACS_HLINE, pane->columns);
    line_draw(pane->top - 1, pane->left + 1, MIN(line_width(title->text), pane->columns - 1), title,
              browser->focus == id ? A_REVERSE : 0);
}

static void draw_pane(struct browser *browser, enum pane_id id, const char *name)
{
    GPtrArray *lines = id == FILES ? browser->detail.files : browser->detail.diff;
    struct pane *pane = &browser->panes[id];
    const size_t count = screen_count(browser, id), rows = pane->rows;

    pane->first = id == DIFF ? pane->cursor : MIN(pane->first, pane->cursor);
    pane->first = pane->cursor >= pane->first + rows ? pane->cursor + 1 - rows : pane->first;
    draw_title(browser, id, name);
    for (size_t row = pane->first; row < MIN(count, pane->first + rows); row++) {
        g_autofree struct line *made = id == HISTORY ? browser_entry_line(browser, row) : NULL;
        const attr_t cursor = browser->focus == id ? A_REVERSE : A_BOLD | A_UNDERLINE;

        line_draw(pane->top + (int)(row - pane->first), pane->left, pane->columns,
                  made ?: lines->pdata[row], id != DIFF && row == pane->cursor ? cursor : 0);
    }
}

static const char *key_hints(const struct browser *browser)
{
    const struct ux_transaction *transaction = browser_selected(browser).transaction;

    if (transaction && transaction->trash.id)
        return "r recover  / search  Tab pane  ? keys  q quit";
    if (browser_selected(browser).savepoint && browser_selected(browser).savepoint->turn)
        return "u take back  c accept up to here  a approve  Tab pane  ? keys  q quit";
    if (browser_selected(browser).savepoint)
        return "r rewind to here  c commit up to here  ! shell  Tab pane  ? keys  q quit";
    if (transaction && browser_question(browser, transaction))
        return "y allow  x refuse  ! shell  c commit  Tab pane  ? keys  q quit";
    if (transaction && json_object_get(browser->jobs, transaction->name))
        return "c commit  p commit file  ! shell  d drop  Tab pane  ? keys  q quit";
    if (transaction)
        return "c commit  a approve  d drop  / search  Tab pane  ? keys  q quit";
    if (browser_selected(browser).revision == UX_REVISION_NOW)
        return browser->focus == HISTORY
                   ? "r put all back  Space compare  Ctrl-L look again  Tab pane  ? keys  q quit"
                   : "r put this file back  o open  / search  Tab pane  ? keys  q quit";
    return browser->focus == HISTORY
               ? "r restore  u undo  Space compare  / search  Tab pane  ? keys  q quit"
               : "r restore this file  o open  / search  Tab pane  ? keys  q quit";
}

void screen_draw(struct browser *browser)
{
    const struct pane *files = &browser->panes[FILES];
    g_autofree struct line *bottom = browser->message
                                         ? line_new(CLI_BOLD, "%s", browser->message)
                                         : line_new(CLI_CYAN, "%s", key_hints(browser));

    erase();
    if (LINES < LEAST_ROWS || COLS < LEAST_COLUMNS) {
        mvaddstr(0, 0, "too small; q quits");
        return;
    }
    draw_pane(browser, HISTORY, "History");
    draw_pane(browser, FILES, browser->detail.title ?: "Files");
    draw_pane(browser, DIFF, "Diff");
    mvvline(files->top, files->left - 1, ACS_VLINE, files->rows);
    mvaddch(0, files->left - 1, ACS_TTEE);
    mvaddch(files->top + files->rows, files->left - 1, ACS_BTEE);
    line_draw(LINES - 1, 0, COLS - 1, bottom, 0);
}

void screen_draw_box(const char *title, GPtrArray *given)
{
    g_autoptr(GPtrArray) lines = ux_list_new();
    g_autofree struct line *heading = line_new(CLI_BOLD, " %s ", title),
                           *blank = line_new(CLI_PLAIN, " ");
    const int width = MIN(COLS, WIDEST_BOX), left = (COLS - width) / 2;

    EACH (const struct line, line, given)
        line_wrap(lines, line->colour, line->text, width - 4);

    const int height = MIN(LINES, (int)lines->len + 2), top = (LINES - height) / 2;
    for (int row = 0; row < height; row++)
        line_draw(top + row, left, width, blank, 0);
    for (int row = 1; row < height - 1; row++)
        line_draw(top + row, left + 2, width - 4, lines->pdata[row - 1], 0);

    WINDOW *frame = derwin(stdscr, height, width, top, left);
    box(frame, 0, 0);
    delwin(frame);
    line_draw(top, left + 2, MIN(line_width(heading->text), width - 4), heading, 0);
    refresh();
}
