/*
 * The browser's state, and the entries of the history pane: open transactions, the workspace as it
 * is now, revisions from the newest, and then the trash. Only the visible revisions are read.
 */
#include <inttypes.h>
#include <string.h>

#include "timeline/browser.h"
#include "ux/job.h"

void browser_release_changes(struct detail *detail)
{
    g_clear_pointer(&detail->rows, g_ptr_array_unref);
    g_clear_pointer(&detail->outline, ux_outline_free);
    g_clear_pointer(&detail->changes, ux_changes_free);
}

static void detail_clear(struct detail *detail)
{
    GPtrArray *lists[] = {detail->notes, detail->files, detail->diff};

    for (size_t i = 0; i < G_N_ELEMENTS(lists) && lists[i]; i++)
        g_ptr_array_unref(lists[i]);
    browser_release_changes(detail);
    g_clear_pointer(&detail->opened, g_hash_table_unref);
    ux_commit_result_clear(&detail->outlook);
    g_free(detail->title);
}

void browser_reset_detail(struct browser *browser)
{
    detail_clear(&browser->detail);
    browser->detail = (struct detail){.notes = ux_list_new(),
                                      .files = ux_list_new(),
                                      .opened = ux_table_new(NULL),
                                      .diff = ux_list_new()};
    browser->panes[FILES].cursor = 0;
}

void browser_clear(struct browser *browser)
{
    detail_clear(&browser->detail);
    g_ptr_array_unref(browser->transactions);
    g_ptr_array_unref(browser->trash);
    g_array_unref(browser->open);
    json_decref(browser->jobs);
    g_free(browser->needle);
    g_free(browser->verify);
    g_free(browser->units);
    g_free(browser->message);
}

void browser_say(struct browser *browser, const char *format, ...)
{
    ux_replace(&browser->message, FORMATTED(format));
}

void browser_say_error(struct browser *browser)
{
    browser_say(browser, "%s", ux_error()->message);
}

size_t browser_newest_row(const struct browser *browser)
{
    return browser->open->len + 1;
}

size_t browser_trash_row(const struct browser *browser)
{
    return browser->last ? browser_newest_row(browser) + browser->last + 2 - browser->first
                         : browser->open->len;
}

size_t browser_count_entries(const struct browser *browser)
{
    return browser_trash_row(browser) + browser->trash->len;
}

static struct entry entry_at(const struct browser *browser, size_t row)
{
    if (row < browser->open->len)
        return g_array_index(browser->open, struct entry, row);
    if (row >= browser_trash_row(browser) && row < browser_count_entries(browser))
        return (struct entry){browser->trash->pdata[row - browser_trash_row(browser)]};
    if (row == browser->open->len)
        return (struct entry){.revision = browser->last ? UX_REVISION_NOW : 0};
    return (struct entry){.revision = browser->last - (row - browser_newest_row(browser))};
}

struct entry browser_selected(const struct browser *browser)
{
    return entry_at(browser, browser->panes[HISTORY].cursor);
}

/* The row that ENTRY has now, or -1. */
static int64_t find(const struct browser *browser, struct entry entry)
{
    const uint64_t id = entry.transaction ? entry.transaction->trash.id : 0;
    const size_t first = id ? browser_trash_row(browser) : 0,
                 end = id ? browser_count_entries(browser) : browser->open->len;

    for (size_t row = first; entry.transaction && row < end; row++) {
        const struct entry each = entry_at(browser, row);

        if (each.transaction && each.transaction->trash.id == id &&
            strcmp(each.transaction->name, entry.transaction->name) == 0 &&
            g_strcmp0(each.savepoint ? each.savepoint->label : NULL,
                      entry.savepoint ? entry.savepoint->label : NULL) == 0)
            return (int64_t)row;
    }
    if (entry.transaction || !browser->last)
        return -1;
    if (entry.revision == UX_REVISION_NOW)
        return browser->open->len;
    if (entry.revision + 1 < browser->first)
        return -1;
    return (int64_t)(browser_newest_row(browser) + browser->last - entry.revision);
}

/* The row to select at first. Never `now`, since showing that takes a scan of the workspace. */
static size_t first_choice(const struct browser *browser)
{
    return browser->transactions->len == 0 && browser->last ? browser_newest_row(browser) : 0;
}

static void list_open(struct browser *browser)
{
    g_array_set_size(browser->open, 0);
    json_object_clear(browser->jobs);
    EACH (const struct ux_transaction, each, browser->transactions) {
        g_array_append_vals(browser->open, &(struct entry){each}, 1);
        for (unsigned i = each->savepoints->len; i-- > 0;)
            g_array_append_vals(
                browser->open,
                &(struct entry){each, .savepoint =
                                          &g_array_index(each->savepoints, struct ux_savepoint, i)},
                1);
        if (strcmp(each->state, "running") == 0)
            json_object_set_new(browser->jobs, each->name,
                                ux_transaction_describe_job(browser->workspace, each->name));
    }
}

const char *browser_next_turn(const struct ux_transaction *transaction, const char *label)
{
    bool is_after = false;

    EACH_OF (const struct ux_savepoint, each, transaction->savepoints) {
        if (is_after && each->turn)
            return each->label;
        is_after |= strcmp(each->label, label) == 0;
    }
    return NULL;
}

const json_t *browser_question(const struct browser *browser,
                               const struct ux_transaction *transaction)
{
    const json_t *job =
        transaction->trash.id ? NULL : json_object_get(browser->jobs, transaction->name);

    return json_array_get(json_object_get(job, "questions"), 0);
}

int browser_read_history(struct browser *browser)
{
    const bool was_empty = browser_count_entries(browser) == 0;
    const struct entry before = browser_selected(browser);
    const uint64_t last = browser->last;
    g_autoptr(GPtrArray) transactions = NULL;
    GPtrArray *trash;

    TRY(ux_history_range(browser->workspace, &browser->first, &browser->last));
    TRY(ux_transaction_list(browser->workspace, &transactions));
    TRY(ux_trash_list(browser->workspace, &trash));

    G_GNUC_UNUSED g_autoptr(GPtrArray) old = browser->transactions, old_trash = browser->trash;
    browser->transactions = g_steal_pointer(&transactions);
    browser->trash = trash;
    list_open(browser);

    const int64_t row = was_empty ? -1 : find(browser, before);
    const struct ux_transaction *now = row < 0 ? NULL : entry_at(browser, row).transaction;
    if (row < 0 || (before.revision == UX_REVISION_NOW && browser->last != last) ||
        (before.transaction && now && strcmp(before.transaction->state, now->state) != 0))
        browser_reset_detail(browser);
    browser->panes[HISTORY].cursor = row < 0 ? first_choice(browser) : (size_t)row;
    return 0;
}

char *browser_name_revision(uint64_t revision)
{
    return revision == UX_REVISION_NOW ? g_strdup("now") : g_strdup_printf("r%" PRIu64, revision);
}

static struct line *savepoint_line(const struct ux_savepoint *savepoint)
{
    g_autoptr(GDateTime) when = g_date_time_new_from_unix_local(savepoint->time);
    g_autofree char *time = g_date_time_format(when, savepoint->time ? "%T" : "");

    if (savepoint->turn == UX_TURN_ACCEPTED)
        return line_new(CLI_GREEN, "   [accepted] turn %s  %s", savepoint->label, time);
    if (savepoint->turn == UX_TURN_TAKEN_BACK)
        return line_new(CLI_CYAN, "   [taken back] turn %s  %s", savepoint->label, time);
    return line_new(CLI_PLAIN, "   %s %s  %s", savepoint->turn ? "turn" : "savepoint",
                    savepoint->label, time);
}

static struct line *open_line(const struct browser *browser, struct entry entry)
{
    const struct ux_transaction *open = entry.transaction;
    const bool is_asking = browser_question(browser, open);

    if (entry.savepoint)
        return savepoint_line(entry.savepoint);
    return line_new(is_asking || strcmp(open->state, "refused") == 0 ? CLI_RED : CLI_YELLOW,
                    " %s [%s%s%s%s] %s", open->name, open->state, is_asking ? ", asking" : "",
                    *open->parent ? ", fork of " : "", open->parent,
                    *open->command ? open->command : open->mountpoint);
}

struct line *browser_entry_line(const struct browser *browser, size_t row)
{
    const struct entry entry = entry_at(browser, row);
    const struct ux_transaction *open = entry.transaction;
    const char mark = browser->is_comparing && entry.revision == browser->marked ? '*' : ' ';
    const int digits = g_snprintf(NULL, 0, "%" PRIu64, browser->last);
    OWNED(ux_revision) revision = NULL;

    if (open && open->trash.id)
        return line_new(CLI_CYAN, " trash %" PRIu64 " %s [dropped: %s] %s", open->trash.id,
                        open->name, open->trash.cause, open->command);
    if (open)
        return open_line(browser, entry);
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

bool browser_entry_matches(const struct browser *browser, size_t row)
{
    const struct entry entry = entry_at(browser, row);
    g_autofree struct line *line = browser_entry_line(browser, row);
    OWNED(ux_revision) revision = NULL;

    if (line_contains(line->text, browser->needle))
        return true;
    if (entry.transaction || entry.revision == UX_REVISION_NOW ||
        ux_revision_get(browser->workspace, entry.revision, &revision) < 0)
        return false;
    for (size_t i = 0; i < revision->count; i++) {
        const struct ux_change change = ux_revision_change(revision, i);
        if (line_contains(change.path, browser->needle) ||
            line_contains(change.from ?: "", browser->needle))
            return true;
    }
    for (const char **prompt = revision->prompts; *prompt; prompt++)
        if (line_contains(*prompt, browser->needle))
            return true;
    for (const char **command = revision->commands; *command; command++)
        if (line_contains(*command, browser->needle))
            return true;
    return line_contains(revision->person, browser->needle);
}
