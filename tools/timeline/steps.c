/* The box that shows the progress of a commit, up to its verification. */
#include <inttypes.h>
#include <sys/mman.h>

#include "timeline/browser.h"
#include "ux/text.h"

enum {
    TAIL_BYTES = 4096,
    TAIL_LINES = 8
};

/* The last lines that the verification wrote. */
static void add_output(GPtrArray *lines, int output)
{
    char tail[TAIL_BYTES];
    const ssize_t size =
        pread(output, tail, sizeof tail, MAX(lseek(output, 0, SEEK_CUR) - TAIL_BYTES, 0));

    if (size <= 0)
        return;

    g_autofree char *safe = g_strchomp(ux_text_escape_lines(tail, size));
    g_auto(GStrv) all = g_strsplit(g_strdelimit(safe, "\t", ' '), "\n", -1);
    line_add(lines, CLI_PLAIN, " ");
    for (char **line = all + MAX((int)g_strv_length(all) - TAIL_LINES, 0); *line; line++)
        line_add(lines, CLI_PLAIN, "%s", *line);
}

static GPtrArray *lines_of(const struct steps *steps)
{
    GPtrArray *lines = ux_list_new();

    for (int i = 0; i < STEPS; i++)
        if (steps->lines[i])
            line_add(lines, steps->lines[i]->colour, "%s", steps->lines[i]->text);
    add_output(lines, steps->verification.output);
    return lines;
}

void steps_set(struct steps *steps, enum step step, enum cli_colour colour, const char *format, ...)
{
    const char *const names[STEPS] = {"snapshot", steps->verb, "restart", "validate", "rollback"};
    g_autofree char *text = FORMATTED(format);

    g_free(steps->lines[step]);
    steps->lines[step] = line_new(colour, "%-9s %s", names[step], text);

    g_autoptr(GPtrArray) lines = lines_of(steps);
    screen_draw(steps->browser);
    screen_draw_box(steps->title, lines);
}

static void show_progress(void *context, enum ux_verify_step step,
                          const struct ux_host_action *action)
{
    struct steps *steps = context;

    if (step == UX_STOPPING || step == UX_RESTARTING) {
        steps_set(steps, STEP_RESTART, CLI_YELLOW, "%s", action->target);
    } else if (step == UX_VALIDATING) {
        if (steps->lines[STEP_RESTART])
            steps_set(steps, STEP_RESTART, CLI_GREEN, "done");
        steps_set(steps, STEP_VALIDATE, CLI_YELLOW, "running; Ctrl-C fails it");
    } else {
        steps_set(steps, steps->lines[STEP_VALIDATE] ? STEP_VALIDATE : STEP_RESTART, CLI_RED,
                  "failed");
        steps_set(steps, STEP_ROLLBACK, CLI_YELLOW,
                  step == UX_ROLLING_BACK ? "running" : "trying the old files");
    }
}

/* Leaves the curses screen if there is anything to restart, since polkit may prompt the user. */
int steps_prepare(struct steps *steps, const char *transaction)
{
    const struct browser *browser = steps->browser;
    const struct ux_transaction *selected =
        transaction ? browser_selected(browser).transaction : NULL;
    g_auto(GStrv) words = g_strsplit_set(browser->units ?: "", " ,", -1);
    GPtrArray *units = ux_list_new();
    g_autoptr(GPtrArray) reversed = NULL;

    for (char **word = words; *word; word++)
        if (**word)
            g_ptr_array_add(units, g_strdup(*word));
    steps->verification = (struct ux_verification){
        .command = browser->verify && *browser->verify ? browser->verify : NULL,
        .output = memfd_create("verification", MFD_CLOEXEC),
        .units = units,
        .reversal = steps->reversal,
        .progress = show_progress,
        .context = steps};
    steps->postcommit = ux_postcommit_new(browser->workspace, &steps->verification);
    if (steps->reversal)
        TRY(ux_reversal_host_actions(browser->workspace, steps->reversal, &reversed));
    if (units->len > 0 || (reversed && reversed->len > 0) ||
        (selected && selected->host_actions->len > 0))
        endwin();
    return ux_postcommit_prepare(steps->postcommit, transaction, false);
}

static void verify(struct steps *steps, uint64_t revision)
{
    struct ux_verified verified = {0};
    const int r = ux_postcommit_run(steps->postcommit, revision, &verified);

    clearok(curscr, true); /* the command may have written to the terminal */
    if (r == -EINTR) {
        steps_set(steps, STEP_VALIDATE, CLI_YELLOW, "cut short; the next command finishes it");
        return;
    }
    if (steps->lines[STEP_RESTART])
        steps_set(steps, STEP_RESTART, *verified.unit ? CLI_RED : CLI_GREEN,
                  *verified.unit ? "%s failed: %s" : "done", verified.unit, verified.why);
    if (!steps->verification.command || *verified.unit)
        steps_set(steps, STEP_VALIDATE, CLI_PLAIN, "skipped%s",
                  *verified.unit ? "" : ": no command was given");
    else if (verified.status == 0)
        steps_set(steps, STEP_VALIDATE, CLI_GREEN, "passed");
    else
        steps_set(steps, STEP_VALIDATE, CLI_RED, "failed with status %d", verified.status);
    if (r < 0)
        steps_set(steps, STEP_ROLLBACK, CLI_RED, "failed: %s", ux_error()->message);
    else if (!verified.undone_by)
        steps_set(steps, STEP_ROLLBACK, CLI_PLAIN, "not needed");
    else
        steps_set(steps, STEP_ROLLBACK, verified.status_after ? CLI_RED : CLI_GREEN,
                  "done: r%" PRIu64 " undoes r%" PRIu64 "%s; the old files %s", verified.undone_by,
                  revision, verified.replaced ? ", and keeps the later edits that it replaced" : "",
                  verified.status_after ? "fail too" : "pass");
}

static void show_outcome(struct steps *steps, int code, const struct ux_commit_result *result)
{
    if (code < 0)
        steps_set(steps, STEP_APPLY, CLI_RED, "failed: %s. %s", ux_error()->message,
                  ux_error()->remedy);
    else if (result->conflicts)
        steps_set(steps, STEP_APPLY, CLI_RED, "not done: %u conflict%s", result->conflicts->len,
                  cli_plural(result->conflicts->len));
    else if (result->review.is_unseen)
        steps_set(steps, STEP_APPLY, CLI_RED, "not done: it has changed since it was shown");
    else if (ux_commit_was_stopped(result))
        steps_set(steps, STEP_APPLY, CLI_RED, "not done: it needs approval, which `a` gives");
    else if (result->pending)
        steps_set(steps, STEP_APPLY, CLI_YELLOW, "r%" PRIu64 " is pending: run `uxfs source push`",
                  result->revision);
    else if (!result->revision)
        steps_set(steps, STEP_APPLY, CLI_GREEN, "nothing changed");
    else
        steps_set(steps, STEP_APPLY, CLI_GREEN, "done: r%" PRIu64 ", %" PRIu64 " change%s",
                  result->revision, result->changes, cli_plural(result->changes));
    if (code == 0 && !ux_commit_was_stopped(result))
        verify(steps, result->revision);
}

void steps_finish(struct steps *steps, int code, const struct ux_commit_result *result)
{
    struct browser *browser = steps->browser;
    AUTO_FD output = steps->verification.output;

    show_outcome(steps, code, result);
    ux_postcommit_free(steps->postcommit);
    g_ptr_array_unref(steps->verification.units);
    ux_postcommit_catch_up(browser->workspace);
    ux_commit_unblock_signals(NULL); /* a commit leaves the terminating signals blocked */

    g_autoptr(GPtrArray) lines = lines_of(steps);
    for (const char *const *line = cli_git_lines(result); *line; line++)
        line_add(lines, CLI_CYAN, "git: %s", *line);
    if (result->yielded)
        line_add(lines, CLI_YELLOW, "kept the workspace's version of %u path%s: %s%s",
                 result->yielded->len, cli_plural(result->yielded->len),
                 (const char *)result->yielded->pdata[0], result->yielded->len > 1 ? ", ..." : "");
    if (browser->message)
        line_add(lines, CLI_YELLOW, "%s", browser->message);
    browser_read_history(browser);
    if (result->revision) {
        browser->is_comparing = false;
        browser->focus = HISTORY;
        screen_move(browser, HISTORY, (int64_t)browser_newest_row(browser));
    }
    browser_reset_detail(browser);
    input_dismiss(browser, steps->title, lines);
    detail_load(browser);
    if (result->conflicts)
        detail_show_conflicts(browser, result);
    for (int i = 0; i < STEPS; i++)
        g_free(steps->lines[i]);
}
