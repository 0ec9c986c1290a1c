/* The keys for a job that is running, and for a savepoint. */
#include "timeline/browser.h"
#include "ux/audit.h"
#include "ux/job.h"

static void answer(struct browser *browser, bool yes)
{
    const struct ux_transaction *transaction = browser_selected(browser).transaction;
    const json_t *asked = transaction ? browser_question(browser, transaction) : NULL;

    if (!asked) {
        browser_say(browser, "select a job that is asking something first");
        return;
    }
    const char *target = ux_json_text(asked, "target");
    g_autofree char *person = ux_audit_person(), *answered = NULL,
                    *question =
                        g_strdup_printf("%s %s: %s %s?", yes ? "Allow" : "Refuse",
                                        transaction->name, ux_json_text(asked, "action"), target);

    if (!input_confirm(browser, question))
        return;
    if (ux_transaction_answer(browser->workspace, transaction->name,
                              &(struct ux_answer){yes, person, target}, &answered) < 0)
        browser_say_error(browser);
    else
        browser_say(browser, "the job may%s %s", yes ? "" : " not", answered);
    browser_read_history(browser);
    browser_reset_detail(browser);
}

void live_allow(struct browser *browser)
{
    answer(browser, true);
}

void live_refuse(struct browser *browser)
{
    answer(browser, false);
}

void live_rewind(struct browser *browser)
{
    const struct entry entry = browser_selected(browser);
    const char *name = entry.transaction->name, *label = entry.savepoint->label;
    const bool is_turn = entry.savepoint->turn;
    g_autofree char *question =
        is_turn ? g_strdup_printf(
                      "Take back turn %.*s%s? The trash keeps it.", (int)strcspn(label, ":"), label,
                      browser_next_turn(entry.transaction, label) ? " and all later ones" : "")
                : g_strdup_printf("Rewind %s to %s? The trash keeps what came after.", name, label);
    uint64_t dropped = 0;

    if (!input_confirm(browser, question))
        return;
    files_release(browser);
    if (ux_transaction_rewind(browser->workspace, name, label, &dropped) < 0)
        browser_say_error(browser);
    else if (is_turn)
        browser_say(browser, "took back turn %s; the agent will be told", label);
    else
        browser_say(browser, "rewound %s to %s", name, label);
    browser_read_history(browser);
    browser_reset_detail(browser);
}

void live_open_shell(struct browser *browser)
{
    const struct ux_transaction *transaction = browser_selected(browser).transaction;

    if (!transaction || transaction->trash.id ||
        !json_object_get(browser->jobs, transaction->name)) {
        browser_say(browser, "select a job that is running first");
        return;
    }
    g_autofree char *uxfs = cli_sibling("uxfs");

    files_release(browser);
    endwin();
    const int status = cli_run_in_front((const char *[]){uxfs ?: "uxfs", "exec", transaction->name,
                                                         "--", g_getenv("SHELL") ?: "sh", NULL},
                                        NULL, -1);
    clearok(curscr, true);
    if (status != 0)
        browser_say(browser, "the shell in %s ended with status %d", transaction->name, status);
    browser_read_history(browser);
    browser_reset_detail(browser);
}
