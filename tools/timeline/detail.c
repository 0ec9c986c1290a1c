/* Loading the files pane and the diff pane for the selected entry, or for a preview. */
#include <inttypes.h>
#include <string.h>

#include "timeline/browser.h"
#include "ux/path.h"

enum {
    NOTES_SHOWN = 20,
    PROCESSES_SHOWN = 5,
    REST_FACTOR = 10,    /* reading a running job's changes takes a tenth of the time at most */
    LONGEST_DIFF = 50000 /* lines */
};

static void note(struct detail *detail, enum cli_colour colour, const char *name, const char *value)
{
    if (*value)
        line_add(detail->notes, colour, "%s%s", name, value);
}

/* PATHS may be NULL. Each path is canonical, or relative to the top of the workspace. */
static void note_paths(struct browser *browser, const char *heading, GPtrArray *paths)
{
    const char *top = ux_workspace_path(browser->workspace);

    for (unsigned i = 0; paths && i < MIN(paths->len, NOTES_SHOWN); i++) {
        g_autofree char *path = g_canonicalize_filename(paths->pdata[i], top),
                        *shown = ux_path_between(top, path);

        note(&browser->detail, CLI_YELLOW, heading, shown);
    }
    if (paths && paths->len > NOTES_SHOWN)
        line_add(browser->detail.notes, CLI_YELLOW, "and %u more", paths->len - NOTES_SHOWN);
}

static void note_reasons(struct detail *detail, GPtrArray *reasons, const char *heading)
{
    if (!reasons)
        return;
    EACH (const struct ux_reason, each, reasons)
        line_add(detail->notes, CLI_RED, "%s: %s %s: %s", heading, each->action, each->target,
                 each->reason);
}

static void note_conflicts(struct detail *detail, GPtrArray *conflicts)
{
    if (!conflicts)
        return;
    EACH (const struct ux_conflict, conflict, conflicts)
        line_add(detail->notes, CLI_RED, "conflict: %s: %s", conflict->path, conflict->reason);
}

static void note_job(struct detail *detail, const json_t *job)
{
    const json_t *processes = json_object_get(job, "processes");
    const size_t count = json_array_size(processes);

    EACH_JSON (question, json_object_get(job, "questions"))
        line_add(detail->notes, CLI_RED, "asking to %s %s: y allows it, x refuses",
                 ux_json_text(question, "action"), ux_json_text(question, "target"));
    for (size_t i = 0; i < MIN(count, PROCESSES_SHOWN); i++)
        line_add(detail->notes, CLI_CYAN, "running: %.70s",
                 ux_json_text(json_array_get(processes, i), "command"));
    if (count > PROCESSES_SHOWN)
        line_add(detail->notes, CLI_CYAN, "and %zu more", count - PROCESSES_SHOWN);
}

static int load_savepoint(struct browser *browser, struct entry entry)
{
    struct detail *detail = &browser->detail;

    const char *name = entry.transaction->name, *label = entry.savepoint->label;

    if (entry.savepoint->turn) {
        detail->title = g_strdup_printf("turn %.*s", (int)strcspn(label, ":"), label);
        line_add(detail->notes, CLI_BOLD, "What the agent changed in %s of %s", detail->title,
                 name);
        note(detail, CLI_PLAIN, "prompt: ", entry.savepoint->prompt);
        if (entry.savepoint->turn == UX_TURN_TAKEN_BACK)
            note(detail, CLI_CYAN, "",
                 "It was taken back. Its changes are in the trash, which t goes to.");
    } else {
        detail->title = g_strdup_printf("%s@%s..", name, label);
        line_add(detail->notes, CLI_BOLD, "What %s has changed since the savepoint %s", name,
                 label);
    }
    detail->is_committed = true;
    TRY(files_read(browser, entry.transaction));
    return files_list(browser);
}

static int load_transaction(struct browser *browser, const struct ux_transaction *transaction)
{
    struct detail *detail = &browser->detail;
    struct ux_review *review = &detail->outlook.review;
    g_autofree char *time = cli_local_time(transaction->begun),
                    *size = cli_size(transaction->bytes);

    detail->title = g_strdup(transaction->name);
    line_add(detail->notes, CLI_BOLD, "%s  %s  %s  %s  %s", transaction->name, time,
             transaction->state, size, transaction->agent);
    note(detail, CLI_PLAIN, "command: ", transaction->command);
    note(detail, CLI_PLAIN, "fork of ", transaction->parent);
    note_job(detail,
             transaction->trash.id ? NULL : json_object_get(browser->jobs, transaction->name));
    EACH (const struct ux_host_action, action, transaction->host_actions) {
        g_autofree char *line = cli_host_action(action);
        note(detail, CLI_YELLOW, "", line);
    }
    TRY(files_read(browser, transaction));
    if (transaction->trash.id) {
        g_autofree char *expiry = cli_local_time(transaction->trash.expires);

        note(detail, CLI_CYAN, "in the trash until ", expiry);
        note(detail, CLI_PLAIN, "",
             transaction->trash.is_scratch ? "It has only what was written outside the workspace."
                                           : "");
        return files_list(browser);
    }
    TRY(ux_transaction_review(browser->workspace, detail->changes, false, review));
    memcpy(detail->digest, review->digest, sizeof review->digest);
    note_reasons(detail, review->violations, "violation");
    note_reasons(detail, review->holds, "needs approval");
    if (ux_changes_foresee(detail->changes, &(struct ux_commit_options){0}, &detail->outlook) < 0)
        note(detail, CLI_YELLOW, "cannot tell what would conflict: ", ux_error()->message);
    note_conflicts(detail, detail->outlook.conflicts);
    return files_list(browser);
}

static int load_revision(struct browser *browser, uint64_t number, GPtrArray *missing)
{
    struct detail *detail = &browser->detail;
    OWNED(ux_revision) revision = NULL;

    detail->title = g_strdup_printf("r%" PRIu64, number);
    if (number < browser->first) {
        note(detail, CLI_PLAIN, "",
             "The state before the oldest revision. It can be compared and restored.");
        return 0;
    }
    TRY(ux_revision_get(browser->workspace, number, &revision));

    g_autofree char *time = cli_local_time(revision->time), *size = cli_size(revision->bytes),
                    *who = cli_revision_who(revision), *what = cli_revision_what(revision);
    line_add(detail->notes, CLI_BOLD, "%s  %s  %s  %s kept", detail->title, time, who, size);
    note(detail, CLI_PLAIN, "", what);
    for (const char *const *command = cli_revision_commands(revision); *command; command++)
        note(detail, CLI_PLAIN, "command: ", *command);
    for (const char *const *prompt = cli_revision_prompts(revision); *prompt; prompt++)
        note(detail, CLI_PLAIN, "prompt: ", *prompt);
    note(detail, CLI_PLAIN, "approved by ", revision->approver);
    for (const char **line = revision->git; *line; line++)
        ux_commit_result_add_git(&detail->outlook, *line);
    detail->is_committed = true;
    TRY(ux_history_show(browser->workspace, number, missing, &detail->changes));
    return files_list(browser);
}

/* A comparison with `now` scans the workspace, which in a large one takes a while. */
static int load_difference(struct browser *browser, uint64_t from, uint64_t to, GPtrArray *missing)
{
    if (to == UX_REVISION_NOW) {
        char *message = g_steal_pointer(&browser->message);

        browser_say(browser, "looking at the workspace...");
        screen_draw(browser);
        refresh();
        ux_replace(&browser->message, message);
    }
    browser->detail.is_committed = true;
    TRY(ux_history_diff(browser->workspace, from, to, missing, &browser->detail.changes));
    return files_list(browser);
}

static int load_comparison(struct browser *browser, uint64_t number, GPtrArray *missing)
{
    const uint64_t from = MIN(number, browser->marked), to = MAX(number, browser->marked);
    g_autofree char *name = browser_name_revision(to);

    browser->detail.title = g_strdup_printf("r%" PRIu64 "..%s", from, name);
    return load_difference(browser, from, to, missing);
}

static int load_now(struct browser *browser, GPtrArray *missing)
{
    struct detail *detail = &browser->detail;

    detail->title = browser_name_revision(UX_REVISION_NOW);
    TRY(load_difference(browser, browser->last, UX_REVISION_NOW, missing));

    const unsigned count = ux_changes_list(detail->changes)->len + missing->len;
    line_add(detail->notes, CLI_BOLD, "now  %u change%s made outside uxfs since r%" PRIu64, count,
             cli_plural(count), browser->last);
    return 0;
}

static int load_selection(struct browser *browser, GPtrArray *missing)
{
    const struct entry entry = browser_selected(browser);

    if (browser_count_entries(browser) == 0) {
        note(&browser->detail, CLI_PLAIN, "", "Nothing has been staged or committed here yet.");
        return 0;
    }
    if (entry.savepoint)
        return load_savepoint(browser, entry);
    if (entry.transaction)
        return load_transaction(browser, entry.transaction);
    if (browser->is_comparing && entry.revision != browser->marked)
        return load_comparison(browser, entry.revision, missing);
    if (entry.revision == UX_REVISION_NOW)
        return load_now(browser, missing);
    return load_revision(browser, entry.revision, missing);
}

static void add_to_diff(void *context, enum cli_colour colour, const char *text)
{
    struct browser *browser = context;

    if (browser->detail.diff->len < LONGEST_DIFF && !g_str_has_prefix(text, "index "))
        line_wrap(browser->detail.diff, colour, text, browser->panes[DIFF].columns);
}

/* The files pane may be too narrow for a fold's line, so the diff pane repeats it in full. */
static void describe_fold(struct browser *browser, const struct cli_row *row)
{
    add_to_diff(browser, CLI_BOLD, row->text);
    if (!row->fold)
        return;
    add_to_diff(browser, CLI_CYAN, "o opens and closes this fold, which has:");
    EACH (const struct ux_change, change, row->fold->changes) {
        g_autofree char *paths = cli_change_paths(change);
        g_autofree char *line = g_strdup_printf("%c %s", change->status, paths);

        add_to_diff(browser, cli_change_colour(change), line);
    }
}

static int load_patch(struct browser *browser)
{
    AUTO(ux_patch_clear) struct ux_patch patch = {0};
    struct detail *detail = &browser->detail;

    TRY(files_reacquire(browser));

    const struct cli_row *row = files_selected(browser);
    if (row && !row->change)
        describe_fold(browser, row);
    if (!row || !row->change)
        return 0;
    TRY(ux_change_patch(detail->changes, row->change, false, &patch));
    cli_patch_lines(&patch, add_to_diff, browser);
    if (patch.text->len == 0)
        add_to_diff(browser, CLI_PLAIN,
                    "A patch cannot express this change: it is to metadata, or not to a file.");
    if (detail->diff->len >= LONGEST_DIFF)
        line_add(detail->diff, CLI_YELLOW, "`uxfs diff` and `uxfs show` have the rest.");
    return 0;
}

static void load_files(struct browser *browser)
{
    g_autoptr(GPtrArray) missing = ux_list_new();
    struct detail *detail = &browser->detail;
    const int64_t start = g_get_monotonic_time();

    if (load_selection(browser, missing) < 0)
        note(detail, CLI_RED, "", ux_error()->message);
    note_paths(browser, "history lacks a version of ", missing);
    detail->is_loaded = true;
    detail->stale_at = start + (g_get_monotonic_time() - start) * REST_FACTOR;
}

void detail_load(struct browser *browser)
{
    struct detail *detail = &browser->detail;

    if (!detail->is_loaded)
        load_files(browser);
    if (detail->has_diff)
        return;
    detail->has_diff = true;
    browser->panes[DIFF].cursor = 0;
    g_ptr_array_set_size(detail->diff, 0);
    if (browser->panes[FILES].cursor == 0)
        EACH (const struct line, line, detail->notes)
            line_wrap(detail->diff, line->colour, line->text, browser->panes[DIFF].columns);
    if (load_patch(browser) < 0)
        line_add(detail->diff, CLI_RED, "%s", ux_error()->message);
}

void detail_refresh(struct browser *browser)
{
    const struct ux_transaction *transaction = browser_selected(browser).transaction;
    struct detail *detail = &browser->detail;

    if (!transaction || transaction->trash.id ||
        !json_object_get(browser->jobs, transaction->name) || !detail->is_loaded ||
        g_get_monotonic_time() < detail->stale_at)
        return;

    const size_t file = browser->panes[FILES].cursor, line = browser->panes[DIFF].cursor;
    g_autofree char *selected = files_name_selected(browser);
    GHashTable *opened = g_hash_table_ref(detail->opened);

    browser_reset_detail(browser);
    g_hash_table_unref(detail->opened);
    detail->opened = opened;
    load_files(browser);
    browser->panes[FILES].cursor = file;
    files_select(browser, selected);
    detail_load(browser);
    browser->panes[DIFF].cursor = MIN(line, MAX(detail->diff->len, 1) - 1);
    files_release(browser);
}

void detail_show_review(struct browser *browser, const struct ux_review *review)
{
    note_reasons(&browser->detail, review->violations, "violation");
    note_reasons(&browser->detail, review->holds, "needs approval");
    browser->detail.has_diff = false;
    browser->panes[FILES].cursor = 0;
    detail_load(browser);
}

void detail_show_conflicts(struct browser *browser, const struct ux_commit_result *result)
{
    /* Conflicts that were predicted are among the notes already. */
    if (!browser->detail.outlook.conflicts)
        note_conflicts(&browser->detail, result->conflicts);
    browser->detail.has_diff = false;
    browser->panes[FILES].cursor = 0;
}

static char **list_lacking(const struct browser *browser, GPtrArray *conflicts)
{
    GPtrArray *paths = g_ptr_array_new_null_terminated(1, NULL, true);

    EACH (const struct ux_conflict, conflict, conflicts)
        if (conflict->kind == UX_CONFLICT_MISSING)
            g_ptr_array_add(paths, g_canonicalize_filename(conflict->path,
                                                           ux_workspace_path(browser->workspace)));
    return (char **)g_ptr_array_free(paths, false);
}

static void note_lacking(struct detail *detail, GPtrArray *conflicts)
{
    unsigned count = 0;

    if (!conflicts)
        return;
    EACH (const struct ux_conflict, conflict, conflicts)
        if (conflict->kind == UX_CONFLICT_MISSING && count++ < NOTES_SHOWN)
            line_add(detail->notes, CLI_RED, "cannot bring back %s: %s", conflict->path,
                     conflict->reason);
    if (count > NOTES_SHOWN)
        line_add(detail->notes, CLI_RED, "and %u more", count - NOTES_SHOWN);
    note(detail, CLI_PLAIN, "", "A revision that `uxfs snapshot` made has every file.");
}

static int refuse_conflicts(const struct ux_commit_result *result)
{
    if (ux_commit_result_has_conflict(result, UX_CONFLICT_IN_USE))
        return ux_refuse(-ECANCELED, "a file is in use; stop the process that holds it");
    if (ux_commit_result_has_conflict(result, UX_CONFLICT_CHANGED))
        return ux_refuse(-ECANCELED, "a later edit is in the way; a restore would replace it");
    return ux_refuse(-ECANCELED,
                     "a path cannot go back; `--theirs PATH` on the command line leaves it");
}

int detail_preview(struct browser *browser, struct ux_reversal reversal, const char *title,
                   struct preview *ret)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0}, whole = {0};
    struct detail *detail = &browser->detail;
    struct ux_changes *changes = NULL;

    TRY(ux_history_preview(browser->workspace, &reversal, &result, &changes));
    if (ux_commit_result_has_conflict(&result, UX_CONFLICT_MISSING)) {
        whole = result;
        result = (struct ux_commit_result){0};
        ret->lacking = list_lacking(browser, whole.conflicts);
        reversal.theirs = (const char *const *)ret->lacking;
        TRY(ux_history_preview(browser->workspace, &reversal, &result, &changes));
    }
    if (result.conflicts) {
        note_lacking(detail, whole.conflicts);
        detail_show_conflicts(browser, &result);
        detail_load(browser);
        ret->is_in_use = ux_reversal_stops_openers(browser->workspace, &reversal, &result);
        return ret->is_in_use ? 0 : refuse_conflicts(&result);
    }
    browser_reset_detail(browser);
    detail->changes = changes;
    detail->outlook.git = g_steal_pointer(&result.git);
    detail->title = g_strdup(title);
    detail->is_loaded = true;
    note_lacking(detail, whole.conflicts);
    note_paths(browser, "stays as it is: ", whole.conflicts ? whole.yielded : result.yielded);
    TRY(files_list(browser));
    detail_load(browser);
    ret->changes = ux_changes_list(changes)->len;
    return 0;
}
