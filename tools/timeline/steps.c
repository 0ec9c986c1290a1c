/* The box that follows a commit from its start to its verification. */
#include <inttypes.h>
#include <signal.h>
#include <string.h>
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
    g_ptr_array_add(lines, line_new(CLI_PLAIN, " "));
    for (char **line = all + MAX((int)g_strv_length(all) - TAIL_LINES, 0); *line; line++)
        g_ptr_array_add(lines, line_new(CLI_PLAIN, "%s", *line));
}

static GPtrArray *lines_of(const struct steps *steps)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (int i = 0; i < STEPS; i++)
        if (steps->lines[i])
            g_ptr_array_add(lines, line_new(steps->lines[i]->colour, "%s", steps->lines[i]->text));
    add_output(lines, steps->output);
    return lines;
}

void steps_set(struct steps *steps, enum step step, enum cli_colour colour, const char *format, ...)
{
    const char *const names[STEPS] = {"snapshot", steps->verb, "validate", "rollback"};
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(steps->lines[step]);
    steps->lines[step] = line_new(colour, "%-9s %s", names[step], text);

    g_autoptr(GPtrArray) lines = lines_of(steps);
    screen_draw(steps->browser);
    screen_draw_box(steps->title, lines);
}

static void show_progress(void *steps, enum ux_verify_step step)
{
    if (step == UX_VALIDATING) {
        steps_set(steps, STEP_VALIDATE, CLI_YELLOW, "running; Ctrl-C fails it");
        return;
    }
    steps_set(steps, STEP_VALIDATE, CLI_RED, "failed");
    steps_set(steps, STEP_ROLLBACK, CLI_YELLOW,
              step == UX_ROLLING_BACK ? "running" : "validating the old files");
}

static void verify(struct steps *steps, uint64_t revision)
{
    const struct ux_verification verification = {steps->browser->verify, steps->output,
                                                 show_progress, steps};
    struct ux_verified verified = {0};
    const int r = ux_history_verify(steps->browser->workspace, revision, &verification, &verified);

    clearok(curscr, true); /* the command may have written to the terminal */
    if (verified.status == 0)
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
    const char *verify_with = steps->browser->verify;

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
    else if (!result->revision)
        steps_set(steps, STEP_APPLY, CLI_GREEN, "nothing changed");
    else
        steps_set(steps, STEP_APPLY, CLI_GREEN, "done: r%" PRIu64 ", %" PRIu64 " change%s",
                  result->revision, result->changes, cli_plural(result->changes));
    if (code < 0 || ux_commit_was_stopped(result))
        return;
    if (verify_with && *verify_with)
        verify(steps, result->revision);
    else
        steps_set(steps, STEP_VALIDATE, CLI_PLAIN, "skipped: no command was given");
}

void steps_finish(struct steps *steps, int code, const struct ux_commit_result *result)
{
    struct browser *browser = steps->browser;
    AUTO_FD output = steps->output = memfd_create("verification", MFD_CLOEXEC);
    sigset_t none;

    show_outcome(steps, code, result);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL); /* a commit leaves those that end a process blocked */

    g_autoptr(GPtrArray) lines = lines_of(steps);
    if (browser->message)
        g_ptr_array_add(lines, line_new(CLI_YELLOW, "%s", browser->message));
    history_read(browser);
    if (result->revision) {
        browser->is_comparing = false;
        browser->focus = HISTORY;
        screen_move(browser, HISTORY, browser->transactions->len);
    }
    detail_forget(browser);
    input_dismiss(browser, steps->title, lines);
    detail_load(browser);
    if (result->conflicts)
        detail_show_conflicts(browser, result);
    for (int i = 0; i < STEPS; i++)
        g_free(steps->lines[i]);
}
