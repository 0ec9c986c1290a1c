/* The keys that change something. Each shows what it will do, and asks first. */
#include <inttypes.h>
#include <string.h>

#include "timeline/browser.h"
#include "ux/audit.h"
#include "ux/job.h"

/* Returns whether to go ahead. */
static bool ask(struct browser *browser, const char *question)
{
    g_autofree char *whole = browser->units && *browser->units
                                 ? g_strdup_printf("%s Then restart %s?", question, browser->units)
                                 : g_strdup(question);

    if (!input_confirm(browser, whole))
        return false;

    char *command =
        input_line(browser, "Verify with (Enter goes ahead, Esc cancels): ", browser->verify);
    if (command) {
        g_free(browser->verify);
        browser->verify = g_strstrip(command);
    }
    return command;
}

void action_choose_units(struct browser *browser)
{
    char *units = input_line(browser, "After each change, restart: ", browser->units);

    if (units) {
        g_free(browser->units);
        browser->units = g_strstrip(units);
    }
}

/* On Btrfs, so that edits from outside have a revision of their own before they are replaced. */
static void take_snapshot(struct steps *steps)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    g_autofree char *message = g_strconcat("before ", steps->title, NULL);

    steps_set(steps, STEP_SNAPSHOT, CLI_YELLOW, "running");
    if (ux_history_snapshot(steps->browser->workspace,
                            &(struct ux_snapshot){message, .if_instant = true}, &result) == 0 &&
        result.revision)
        steps_set(steps, STEP_SNAPSHOT, CLI_GREEN, "done: r%" PRIu64, result.revision);
    else
        steps_set(steps, STEP_SNAPSHOT, CLI_PLAIN,
                  "none here; the revision keeps what it replaces");
}

static char *word_question(const struct browser *browser, const struct ux_reversal *reversal,
                           const char *title, const struct preview *preview)
{
    GString *question = g_string_new(title);
    g_autoptr(GPtrArray) host_actions = NULL;

    question->str[0] = g_ascii_toupper(*title);
    if (preview->is_held)
        g_string_append(question, ", once those files are free");
    else
        g_string_append_printf(question, ", with %u change%s", preview->changes,
                               cli_plural(preview->changes));
    if (preview->lacking) {
        const unsigned count = g_strv_length(preview->lacking);

        g_string_append_printf(question, ", but not %u path%s that history lacks", count,
                               cli_plural(count));
    }
    if (ux_reversal_host_actions(browser->workspace, reversal, &host_actions) == 0 &&
        host_actions->len > 0) {
        const struct ux_host_action *first = host_actions->pdata[0];

        g_string_append_printf(question, ", and %s %s", first->verb, first->target);
        if (host_actions->len > 1)
            g_string_append_printf(question, " (and %u more)", host_actions->len - 1);
    }
    return g_string_free(g_string_append_c(question, '?'), false);
}

static void reverse(struct browser *browser, struct ux_reversal reversal, const char *file)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    const char *verb = reversal.is_undo ? "undo" : "restore";
    g_autofree char *title = g_strdup_printf("%s %s%sr%" PRIu64, verb, file ?: "",
                                             file ? " to " : "", reversal.revision);
    struct steps steps = {browser, title, verb, .reversal = &reversal};
    AUTO(preview_clear) struct preview preview = {0};

    if (detail_preview(browser, reversal, title, &preview) < 0) {
        screen_say_error(browser);
        return;
    }
    if (preview.lacking && !preview.is_held && preview.changes == 0) {
        screen_say(browser, "history lacks all that would come back; another revision may have it");
        return;
    }
    reversal.theirs = (const char *const *)preview.lacking;

    g_autofree char *question = word_question(browser, &reversal, title, &preview);
    if (!ask(browser, question)) {
        detail_forget(browser);
        return;
    }
    struct ux_commit_options options = {0};
    const int r = steps_prepare(&steps, NULL);

    if (r == 0 && !reversal.is_undo)
        take_snapshot(&steps);
    steps_set(&steps, STEP_APPLY, CLI_YELLOW, "running");
    steps_finish(&steps, r ?: ux_postcommit_reverse(steps.postcommit, &reversal, &options, &result),
                 &result);
}

static bool is_on_revision(struct browser *browser)
{
    const bool is = history_count(browser) > 0 && !history_selected(browser).transaction;

    if (!is)
        screen_say(browser, "select a revision first");
    return is;
}

/* It changes nothing in the workspace, so it asks nothing. */
static void recover(struct browser *browser, uint64_t id)
{
    g_autofree char *name = NULL;

    detail_forget(browser);
    if (ux_trash_recover(browser->workspace, id, NULL, &name) < 0) {
        screen_say_error(browser);
        return;
    }
    history_read(browser);
    for (unsigned i = 0; i < browser->transactions->len; i++)
        if (strcmp(((struct ux_transaction *)browser->transactions->pdata[i])->name, name) == 0)
            screen_move(browser, HISTORY, i);
    screen_say(browser, "recovered as transaction %s", name);
}

static bool only_deletes(const struct cli_row *row)
{
    if (row->change)
        return row->change->status == 'D';
    EACH (const struct ux_change, change, row->fold->changes)
        if (change->status != 'D')
            return false;
    return true;
}

static bool is_compared(const struct browser *browser)
{
    return browser->is_comparing && browser->marked != history_selected(browser).revision;
}

/* From `now`, the way back leads to the revision that it is shown against. */
static uint64_t choose_target(const struct browser *browser)
{
    const uint64_t selected = history_selected(browser).revision;

    if (selected != UX_REVISION_NOW)
        return selected;
    return is_compared(browser) ? browser->marked : browser->last;
}

/* What the revision deleted comes back from the one before. What was moved since moves back. */
static void restore_row(struct browser *browser, struct ux_reversal reversal,
                        const struct cli_row *row)
{
    if (!row->change && (!row->fold || row->fold->kind != UX_FOLD_IGNORED)) {
        screen_say(browser, "select a file or an ignored tree; o opens a fold");
        return;
    }
    const char *top = ux_workspace_path(browser->workspace);
    const bool is_against_now = history_selected(browser).revision == UX_REVISION_NOW ||
                                (is_compared(browser) && browser->marked == UX_REVISION_NOW);
    g_autofree char *file = g_strdup(row->change ? row->change->path : row->fold->name),
                    *path = g_canonicalize_filename(file, top),
                    *origin = is_against_now && row->change && row->change->from
                                  ? g_canonicalize_filename(row->change->from, top)
                                  : NULL;

    reversal.revision -= only_deletes(row) && !is_against_now && !is_compared(browser);
    reversal.paths = reversal.named = (const char *const[]){path, origin, NULL};
    reverse(browser, reversal, file);
}

void action_restore(struct browser *browser)
{
    const struct ux_reversal reversal = {.revision = choose_target(browser)};

    if (history_selected(browser).transaction && history_selected(browser).transaction->trash.id) {
        recover(browser, history_selected(browser).transaction->trash.id);
        return;
    }
    if (!is_on_revision(browser))
        return;
    if (browser->focus == HISTORY)
        reverse(browser, reversal, NULL);
    else if (files_selected(browser))
        restore_row(browser, reversal, files_selected(browser));
}

void action_undo(struct browser *browser)
{
    if (history_selected(browser).revision == UX_REVISION_NOW)
        screen_say(browser, "these edits are no revision; r puts them back");
    else if (is_on_revision(browser))
        reverse(browser, (struct ux_reversal){true, history_selected(browser).revision}, NULL);
}

/* Its name, for g_free(). The browser no longer holds it. */
static char *take_transaction(struct browser *browser)
{
    const struct ux_transaction *transaction = history_selected(browser).transaction;

    if (!transaction || transaction->trash.id)
        screen_say(browser,
                   transaction ? "recover it first, with r" : "select a transaction first");
    detail_let_go(browser);
    return transaction && !transaction->trash.id ? g_strdup(transaction->name) : NULL;
}

/* An approval overrules a check that has failed. */
static int check_no_commands(struct ux_workspace *workspace, const char *name, bool approves,
                             struct ux_transaction **ret)
{
    TRY(ux_transaction_choose(workspace, name, ret));
    if ((!*(*ret)->requirements.check || (approves && (*ret)->has_failed_check)) &&
        !*(*ret)->requirements.verify)
        return 0;
    return ux_refuse(-EINVAL, "its run asked for a --check or a --verify, which `uxfs %s %s` runs",
                     approves ? "approve" : "commit", name);
}

static void commit(struct browser *browser, const char *approver)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    g_autofree char *name = take_transaction(browser), *digest = g_strdup(browser->detail.digest);
    struct ux_commit_options options = {.approver = *digest ? approver : NULL,
                                        .digest = *digest ? digest : NULL};

    if (!name)
        return;

    g_autofree char *title = g_strconcat(approver ? "approve " : "commit ", name, NULL);
    g_autofree char *question =
        g_strdup_printf("%s %s?", approver ? "Approve and commit" : "Commit", name);
    struct steps steps = {browser, title, "commit"};
    if (!ask(browser, question))
        return;
    detail_let_go(browser);

    OWNED(ux_transaction) transaction = NULL;
    const int r = steps_prepare(&steps, name)
                      ?: check_no_commands(browser->workspace, name, approver, &transaction);
    if (r == 0 && *transaction->requirements.message)
        options.message = transaction->requirements.message;
    steps_set(&steps, STEP_APPLY, CLI_YELLOW, "running");
    steps_finish(&steps,
                 r
                     ?: ux_commit_run(&(struct ux_commit){browser->workspace, name, &options,
                                                          steps.postcommit, .is_authorized = true},
                                      &result),
                 &result);
}

void action_commit(struct browser *browser)
{
    commit(browser, NULL);
}

void action_approve(struct browser *browser)
{
    g_autofree char *person = ux_audit_person();
    commit(browser, person);
}

void action_drop(struct browser *browser)
{
    g_autofree char *name = take_transaction(browser), *person = ux_audit_person();
    g_autofree char *question = g_strdup_printf(
        "Drop the changes of %s? The trash keeps them for %d days.", name ?: "", UX_TRASH_DAYS);
    const struct ux_abort_options options = {*browser->detail.digest ? person : NULL};

    if (!name || !input_confirm(browser, question))
        return;
    detail_let_go(browser);
    if (ux_transaction_abort(browser->workspace, name, &options, &(uint64_t){0}) < 0)
        screen_say_error(browser);
    else
        screen_say(browser, "dropped the changes of %s", name);
    ux_postcommit_catch_up(browser->workspace);
    history_read(browser);
    detail_forget(browser);
}
