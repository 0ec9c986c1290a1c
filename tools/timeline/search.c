/* Searching the pane that has the focus. */
#include "timeline/browser.h"

static bool matches(const struct browser *browser, size_t row)
{
    GPtrArray *lines = browser->focus == FILES ? browser->detail.files : browser->detail.diff;

    if (browser->focus == HISTORY)
        return browser_entry_matches(browser, row);
    return line_contains(((const struct line *)lines->pdata[row])->text, browser->needle);
}

/* Searches every row once, starting SKIPPED rows from the cursor and wrapping around. */
static void search(struct browser *browser, size_t skipped, bool backwards)
{
    const size_t count = screen_count(browser, browser->focus),
                 cursor = browser->panes[browser->focus].cursor;

    if (!browser->needle) {
        browser_say(browser, "/ begins a search");
        return;
    }
    for (size_t distance = skipped; distance < count + skipped; distance++) {
        const size_t row = (backwards ? cursor + count - distance : cursor + distance) % count;
        if (matches(browser, row)) {
            screen_move(browser, browser->focus, (int64_t)row);
            return;
        }
    }
    const int64_t folded = browser->focus == FILES ? files_open_match(browser) : -1;

    if (folded >= 0)
        screen_move(browser, FILES, folded);
    else
        browser_say(browser, "not found: %s", browser->needle);
}

void search_begin(struct browser *browser)
{
    g_autofree char *needle = input_line(browser, "/", NULL);

    if (!needle || !*needle)
        return;
    ux_replace(&browser->needle, g_steal_pointer(&needle));
    search(browser, 0, false);
}

void search_next(struct browser *browser)
{
    search(browser, 1, false);
}

void search_previous(struct browser *browser)
{
    search(browser, 1, true);
}
