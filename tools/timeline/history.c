/*
 * The first pane: open transactions, the workspace as it is now, revisions from the newest, then
 * the trash. Only those in sight are read.
 */
#include <inttypes.h>
#include <string.h>

#include "timeline/browser.h"

size_t history_newest_row(const struct browser *browser)
{
    return browser->transactions->len + 1;
}

size_t history_trash_row(const struct browser *browser)
{
    return browser->last ? history_newest_row(browser) + browser->last + 2 - browser->first
                         : browser->transactions->len;
}

size_t history_count(const struct browser *browser)
{
    return history_trash_row(browser) + browser->trash->len;
}

static struct entry history_entry(const struct browser *browser, size_t row)
{
    if (row < browser->transactions->len)
        return (struct entry){browser->transactions->pdata[row]};
    if (row >= history_trash_row(browser) && row < history_count(browser))
        return (struct entry){browser->trash->pdata[row - history_trash_row(browser)]};
    if (row == browser->transactions->len)
        return (struct entry){.revision = browser->last ? UX_REVISION_NOW : 0};
    return (struct entry){.revision = browser->last - (row - history_newest_row(browser))};
}

struct entry history_selected(const struct browser *browser)
{
    return history_entry(browser, browser->panes[HISTORY].cursor);
}

/* The row that ENTRY has now, or -1. */
static int64_t find(const struct browser *browser, struct entry entry)
{
    const uint64_t id = entry.transaction ? entry.transaction->trash.id : 0;
    const GPtrArray *list = id ? browser->trash : browser->transactions;

    for (unsigned i = 0; entry.transaction && i < list->len; i++) {
        const struct ux_transaction *each = list->pdata[i];
        if (each->trash.id == id && strcmp(each->name, entry.transaction->name) == 0)
            return (int64_t)(id ? history_trash_row(browser) + i : i);
    }
    if (entry.transaction || !browser->last)
        return -1;
    if (entry.revision == UX_REVISION_NOW)
        return browser->transactions->len;
    if (entry.revision + 1 < browser->first)
        return -1;
    return (int64_t)(history_newest_row(browser) + browser->last - entry.revision);
}

/* Never `now`, since showing that takes a scan of the workspace. */
static size_t first_choice(const struct browser *browser)
{
    return browser->transactions->len == 0 && browser->last ? history_newest_row(browser) : 0;
}

int history_read(struct browser *browser)
{
    const bool was_empty = history_count(browser) == 0;
    const struct entry before = history_selected(browser);
    const uint64_t last = browser->last;
    g_autoptr(GPtrArray) transactions = NULL;
    GPtrArray *trash;

    TRY(ux_history_range(browser->workspace, &browser->first, &browser->last));
    TRY(ux_transaction_list(browser->workspace, &transactions));
    TRY(ux_trash_list(browser->workspace, &trash));

    G_GNUC_UNUSED g_autoptr(GPtrArray) old = browser->transactions, old_trash = browser->trash;
    browser->transactions = g_steal_pointer(&transactions);
    browser->trash = trash;

    const int64_t row = was_empty ? -1 : find(browser, before);
    const struct ux_transaction *now = row < 0 ? NULL : history_entry(browser, row).transaction;
    if (row < 0 || (before.revision == UX_REVISION_NOW && browser->last != last) ||
        (before.transaction && now && strcmp(before.transaction->state, now->state) != 0))
        detail_forget(browser);
    browser->panes[HISTORY].cursor = row < 0 ? first_choice(browser) : (size_t)row;
    return 0;
}

char *history_name(uint64_t revision)
{
    return revision == UX_REVISION_NOW ? g_strdup("now") : g_strdup_printf("r%" PRIu64, revision);
}

struct line *history_line(const struct browser *browser, size_t row)
{
    const struct entry entry = history_entry(browser, row);
    const struct ux_transaction *open = entry.transaction;
    const char mark = browser->is_comparing && entry.revision == browser->marked ? '*' : ' ';
    const int digits = g_snprintf(NULL, 0, "%" PRIu64, browser->last);
    OWNED(ux_revision) revision = NULL;

    if (open && open->trash.id)
        return line_new(CLI_CYAN, " trash %" PRIu64 " %s [dropped: %s] %s", open->trash.id,
                        open->name, open->trash.cause, open->command);
    if (open)
        return line_new(strcmp(open->state, "refused") == 0 ? CLI_RED : CLI_YELLOW, " %s [%s] %s",
                        open->name, open->state, *open->command ? open->command : open->mountpoint);
    if (entry.revision == UX_REVISION_NOW)
        return line_new(CLI_CYAN, "%c%-*s the edits made outside since r%" PRIu64, mark, digits + 1,
                        "now", browser->last);
    if (entry.revision < browser->first)
        return line_new(CLI_PLAIN, "%cr%-*" PRIu64 " the oldest state", mark, digits,
                        entry.revision);
    if (ux_revision_get(browser->workspace, entry.revision, &revision) < 0)
        return line_new(CLI_RED, "%s", ux_error()->message);

    g_autoptr(GDateTime) when = g_date_time_new_from_unix_local(revision->time);
    g_autofree char *time = g_date_time_format(when, "%m-%d %R"),
                    *what = cli_revision_what(revision);
    return line_new(CLI_PLAIN, "%cr%-*" PRIu64 " %s %s  %s", mark, digits, entry.revision, time,
                    *revision->agent ? revision->agent : revision->person, what);
}

bool history_matches(const struct browser *browser, size_t row)
{
    const struct entry entry = history_entry(browser, row);
    g_autofree struct line *line = history_line(browser, row);
    OWNED(ux_revision) revision = NULL;

    if (text_contains(line->text, browser->needle))
        return true;
    if (entry.transaction || entry.revision == UX_REVISION_NOW ||
        ux_revision_get(browser->workspace, entry.revision, &revision) < 0)
        return false;
    for (size_t i = 0; i < revision->count; i++) {
        const struct ux_change change = ux_revision_change(revision, i);
        if (text_contains(change.path, browser->needle) ||
            text_contains(change.from ?: "", browser->needle))
            return true;
    }
    for (const char **command = revision->commands; *command; command++)
        if (text_contains(*command, browser->needle))
            return true;
    return text_contains(revision->person, browser->needle);
}
