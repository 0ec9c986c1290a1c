/* The keys that change the workspace or a transaction. Each shows its effect, and asks first. */
#include <inttypes.h>
#include <string.h>

#include "timeline/browser.h"
#include "ux/audit.h"
#include "ux/job.h"

/* Lets the user edit *SETTING. Returns false, and leaves it alone, if the user cancels. */
static bool edit(struct browser *browser, const char *prompt, char **setting)
{
    char *answer = input_line(browser, prompt, *setting);

    if (!answer)
        return false;
    ux_replace(setting, g_strstrip(answer));
    return true;
}

/* Asks QUESTION, and then for a command to verify with. Returns whether to go ahead. */
static bool ask(struct browser *browser, const char *question)
{
    g_autofree char *whole = browser->units && *browser->units
                                 ? g_strdup_printf("%s Then restart %s?", question, browser->units)
                                 : g_strdup(question);

    return input_confirm(browser, whole) &&
           edit(browser, "Verify with (Enter goes ahead, Esc cancels): ", &browser->verify);
}

void actions_choose_units(struct browser *browser)
{
    edit(browser, "After each change, restart: ", &browser->units);
}

/* On Btrfs, gives outside edits a revision of their own before a restore replaces them. */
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

static char *compose_question(const struct browser *browser, const struct ux_reversal *reversal,
                              const char *title, const struct preview *preview)
{
    GString *question = g_string_new(title);
    g_autoptr(GPtrArray) host_actions = NULL;

    question->str[0] = g_ascii_toupper(*title);
    if (preview->is_in_use)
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
    struct preview preview = {0};
    const int previewed = detail_preview(browser, reversal, title, &preview);
    g_auto(GStrv) lacking = preview.lacking;

    if (previewed < 0) {
        browser_say_error(browser);
        return;
    }
    if (lacking && !preview.is_in_use && preview.changes == 0) {
        browser_say(browser,
                    "history lacks all that would come back; another revision may have it");
        return;
    }
    reversal.theirs = (const char *const *)lacking;

    g_autofree char *question = compose_question(browser, &reversal, title, &preview);
    if (!ask(browser, question)) {
        browser_reset_detail(browser);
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
    const bool is = browser_count_entries(browser) > 0 && !browser_selected(browser).transaction;

    if (!is)
        browser_say(browser, "select a revision first");
    return is;
}

/* Recovering changes nothing in the workspace, so the user is not asked to confirm. */
static void recover(struct browser *browser, uint64_t id)
{
    g_autofree char *name = NULL;

    browser_reset_detail(browser);
    if (ux_trash_recover(browser->workspace, id, NULL, &name) < 0) {
        browser_say_error(browser);
        return;
    }
    browser_read_history(browser);
    for (unsigned i = 0; i < browser->transactions->len; i++)
        if (strcmp(((struct ux_transaction *)browser->transactions->pdata[i])->name, name) == 0)
            screen_move(browser, HISTORY, i);
    browser_say(browser, "recovered as transaction %s", name);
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
    return browser->is_comparing && browser->marked != browser_selected(browser).revision;
}

/* The revision to restore. On `now`, that is the revision that `now` is compared with. */
static uint64_t choose_target(const struct browser *browser)
{
    const uint64_t selected = browser_selected(browser).revision;

    if (selected != UX_REVISION_NOW)
        return selected;
    return is_compared(browser) ? browser->marked : browser->last;
}

/*
 * Restores one file or ignored tree. If the revision deleted it, it comes from the revision before.
 * A file that was renamed since is restored under both names, and so moves back.
 */
static void restore_row(struct browser *browser, struct ux_reversal reversal,
                        const struct cli_row *row)
{
    if (!row->change && (!row->fold || row->fold->kind != UX_FOLD_IGNORED)) {
        browser_say(browser, "select a file or an ignored tree; o opens a fold");
        return;
    }
    const char *top = ux_workspace_path(browser->workspace);
    const bool is_against_now = browser_selected(browser).revision == UX_REVISION_NOW ||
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

void actions_restore(struct browser *browser)
{
    const struct ux_reversal reversal = {.revision = choose_target(browser)};
    const struct ux_transaction *selected = browser_selected(browser).transaction;

    if (browser_selected(browser).savepoint) {
        live_rewind(browser);
        return;
    }
    if (selected && selected->trash.id) {
        recover(browser, selected->trash.id);
        return;
    }
    if (!is_on_revision(browser))
        return;
    if (browser->focus == HISTORY)
        reverse(browser, reversal, NULL);
    else if (files_selected(browser))
        restore_row(browser, reversal, files_selected(browser));
}

void actions_undo(struct browser *browser)
{
    if (browser_selected(browser).savepoint)
        live_rewind(browser);
    else if (browser_selected(browser).revision == UX_REVISION_NOW)
        browser_say(browser, "these edits are no revision; r puts them back");
    else if (is_on_revision(browser))
        reverse(browser, (struct ux_reversal){true, browser_selected(browser).revision}, NULL);
}

/* Releases the selected transaction's changes, and returns its name for g_free(), or NULL. */
static char *take_transaction(struct browser *browser)
{
    const struct entry entry = browser_selected(browser);
    const struct ux_transaction *transaction = entry.savepoint ? NULL : entry.transaction;

    if (!transaction || transaction->trash.id)
        browser_say(browser,
                    transaction ? "recover it first, with r" : "select a transaction first");
    files_release(browser);
    return transaction && !transaction->trash.id ? g_strdup(transaction->name) : NULL;
}

/*
 * Refuses a transaction with a stored --check or --verify, which the browser does not run. An
 * approval overrules a check that has failed.
 */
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

/*
 * Commits the transaction NAME. With a TURN, that is only up to the end of the turn at that label.
 * The turn's successor is looked up last, since the agent may have begun it during the question.
 */
static void commit(struct browser *browser, const char *name, struct ux_commit_options options,
                   const char *turn, const char *question)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    g_autofree char *title = g_strconcat(options.approver ? "approve " : "commit ", name, NULL);
    struct steps steps = {browser, title, "commit"};
    OWNED(ux_transaction) transaction = NULL;

    if (!ask(browser, question))
        return;
    files_release(browser);

    int r = steps_prepare(&steps, name);
    if (r == 0)
        r = check_no_commands(browser->workspace, name, options.approver, &transaction);
    if (r == 0 && *transaction->requirements.message)
        options.message = transaction->requirements.message;
    if (r == 0 && turn)
        options.savepoint = browser_next_turn(transaction, turn);
    steps_set(&steps, STEP_APPLY, CLI_YELLOW, "running");

    struct ux_commit request = {browser->workspace, name, &options, steps.postcommit,
                                .is_authorized = true};
    steps_finish(&steps, r ?: ux_commit_run(&request, &result), &result);
}

/* Commits the selected transaction: all of it, or with PATHS a part, which is called PART. */
static void commit_transaction(struct browser *browser, const char *approver,
                               const char *const *paths, const char *part)
{
    g_autofree char *name = take_transaction(browser), *digest = g_strdup(browser->detail.digest);
    const struct ux_commit_options options = {
        .approver = *digest ? approver : NULL, .digest = *digest ? digest : NULL, .paths = paths};

    if (!name)
        return;

    g_autofree char *question =
        part ? g_strdup_printf("Commit %s of %s?", part, name)
             : g_strdup_printf("%s %s?", approver ? "Approve and commit" : "Commit", name);
    commit(browser, name, options, NULL, question);
}

/* An approval is for the reasons that it shows first, which may be of earlier turns too. */
static void commit_up_to(struct browser *browser, const char *approver)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result foreseen = {0};
    const struct entry entry = browser_selected(browser);
    const bool is_turn = entry.savepoint->turn;
    g_autofree char *name = g_strdup(entry.transaction->name),
                    *label = g_strdup(entry.savepoint->label);
    struct ux_commit_options options = {
        .savepoint = is_turn ? browser_next_turn(entry.transaction, label) : label};
    struct ux_changes *changes = NULL;

    if (approver &&
        ux_transaction_preview(browser->workspace, name, &options, &foreseen, &changes) < 0) {
        browser_say_error(browser);
        return;
    }
    g_clear_pointer(&changes, ux_changes_free);
    if (ux_review_objects(&foreseen.review)) {
        options.approver = approver;
        options.digest = foreseen.review.digest;
        detail_show_review(browser, &foreseen.review);
    }

    const char *verb = options.approver ? "Approve and commit" : "Commit";
    g_autofree char *question = is_turn
                                    ? g_strdup_printf("%s %s up to and including turn %.*s?", verb,
                                                      name, (int)strcspn(label, ":"), label)
                                    : g_strdup_printf("%s %s as it was at %s?", verb, name, label);
    commit(browser, name, options, is_turn ? label : NULL, question);
}

static void commit_selection(struct browser *browser, const char *approver)
{
    if (browser_selected(browser).savepoint)
        commit_up_to(browser, approver);
    else
        commit_transaction(browser, approver, NULL, NULL);
}

void actions_commit(struct browser *browser)
{
    commit_selection(browser, NULL);
}

void actions_accept_file(struct browser *browser)
{
    const bool is_chosen = browser->focus != HISTORY && files_reacquire(browser) == 0;
    const struct cli_row *row = is_chosen ? files_selected(browser) : NULL;

    if (!row || !row->change) {
        browser_say(browser, "select a file of a transaction first; o opens a fold");
        return;
    }
    const char *top = ux_workspace_path(browser->workspace);
    g_autofree char *file = g_strdup(row->change->path), *path = g_canonicalize_filename(file, top),
                    *origin =
                        row->change->from ? g_canonicalize_filename(row->change->from, top) : NULL;

    commit_transaction(browser, NULL, (const char *const[]){path, origin, NULL}, file);
}

void actions_approve(struct browser *browser)
{
    g_autofree char *person = ux_audit_person();
    commit_selection(browser, person);
}

void actions_drop(struct browser *browser)
{
    g_autofree char *name = take_transaction(browser), *person = ux_audit_person();
    g_autofree char *question = g_strdup_printf(
        "Drop the changes of %s? The trash keeps them for %d days.", name ?: "", UX_TRASH_DAYS);
    const struct ux_abort_options options = {*browser->detail.digest ? person : NULL};

    if (!name || !input_confirm(browser, question))
        return;
    files_release(browser);
    if (ux_transaction_abort(browser->workspace, name, &options, &(uint64_t){0}) < 0)
        browser_say_error(browser);
    else
        browser_say(browser, "dropped the changes of %s", name);
    ux_postcommit_catch_up(browser->workspace);
    browser_read_history(browser);
    browser_reset_detail(browser);
}
