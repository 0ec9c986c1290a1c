/* The keys, and the loop that takes them. */
#include "timeline/timeline.h"

#include "timeline/browser.h"

enum {
    SETTLE_MILLISECONDS = 30, /* so that a key which repeats does not wait for each diff */
    IDLE_MILLISECONDS = 1000,
    ESCAPE_MILLISECONDS = 50,
    REDRAW = 'L' - '@'
};

static void toggle_comparison(struct browser *browser)
{
    const struct entry entry = history_selected(browser);

    if (!browser->is_comparing && (entry.transaction || history_count(browser) == 0)) {
        screen_say(browser, "select a revision first");
        return;
    }
    browser->is_comparing = !browser->is_comparing;
    browser->marked = entry.revision;

    g_autofree char *name = history_name(entry.revision);
    if (browser->is_comparing)
        screen_say(browser, "select a revision to compare %s with; Space ends that", name);
    detail_forget(browser);
}

static void reload(struct browser *browser)
{
    clearok(curscr, true);
    detail_forget(browser);
}

static void go_to_trash(struct browser *browser)
{
    browser->focus = HISTORY;
    if (browser->trash->len > 0)
        screen_move(browser, HISTORY, (int64_t)history_trash_row(browser));
    else
        screen_say(browser, "the trash is empty");
}

static void show_keys(struct browser *browser);

/* Those without an action are only listed here. */
static const struct {
    const char *name, *help;
    int key;
    void (*act)(struct browser *browser);
} keys[] = {
    {"Up Down j k", "Move; also PgUp, PgDn, Home (g) and End (G)"},
    {"Tab Left Right", "Go to another pane"},
    {"/", "Search this pane: in the history, commands and paths too", '/', search_begin},
    {"n", "Next match", 'n', search_next},
    {"N", "Previous match", 'N', search_previous},
    {"o", "Open or close the fold that is selected among the files", 'o', files_toggle_fold},
    {"Space", "Compare this revision with whichever is selected", ' ', toggle_comparison},
    {"r", "Restore the revision; in the other panes, just the file", 'r', action_restore},
    {"", "On `now`, put back what was edited outside"},
    {"u", "Undo the revision", 'u', action_undo},
    {"c", "Commit the transaction", 'c', action_commit},
    {"a", "Approve and commit it, as it is shown", 'a', action_approve},
    {"d", "Drop it", 'd', action_drop},
    {"t", "Go to the trash, where r recovers an entry", 't', go_to_trash},
    {"s", "Choose services to restart after each of those", 's', action_choose_units},
    {"Ctrl-L", "Read the selection again", REDRAW, reload},
    {"?", "Show these keys", '?', show_keys},
    {"q", "Quit"},
};

static void show_keys(struct browser *browser)
{
    g_autoptr(GPtrArray) lines = ux_list_new();

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        g_ptr_array_add(lines, line_new(CLI_PLAIN, "%-15s %s", keys[i].name, keys[i].help));
    input_dismiss(browser, "Keys", lines);
}

static void navigate(struct browser *browser, int key)
{
    const struct pane *pane = &browser->panes[browser->focus];
    const int64_t count = (int64_t)screen_count(browser, browser->focus),
                  cursor = (int64_t)pane->cursor;
    const struct {
        int key, letter;
        int64_t row;
    } moves[] = {
        {KEY_UP, 'k', cursor - 1},
        {KEY_DOWN, 'j', cursor + 1},
        {KEY_PPAGE, 'b', cursor - pane->rows},
        {KEY_NPAGE, 'f', cursor + pane->rows},
        {KEY_HOME, 'g', 0},
        {KEY_END, 'G', browser->focus == DIFF ? count - pane->rows : count},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++)
        if (key == FUNCTION_KEY(moves[i].key) || key == moves[i].letter)
            screen_move(browser, browser->focus, moves[i].row);
    if (key == '\t' || key == '\n' || key == FUNCTION_KEY(KEY_RIGHT))
        browser->focus = (browser->focus + 1) % PANES;
    if (key == FUNCTION_KEY(KEY_BTAB) || key == FUNCTION_KEY(KEY_LEFT))
        browser->focus = (browser->focus + PANES - 1) % PANES;
}

/* Only a move in the history can do without the other panes. */
static void take(struct browser *browser, int key)
{
    g_clear_pointer(&browser->message, g_free);
    if (browser->focus != HISTORY)
        detail_load(browser);
    navigate(browser, key);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i].act && keys[i].key == key) {
            detail_load(browser);
            keys[i].act(browser);
        }
    }
}

static void loop(struct browser *browser)
{
    for (;;) {
        const bool is_ready = browser->detail.has_diff;

        screen_draw(browser);
        const int key = input_key(browser, is_ready ? IDLE_MILLISECONDS : SETTLE_MILLISECONDS);
        if (key == 'q' || key == INPUT_GONE)
            return;
        if (key != INPUT_IDLE) {
            take(browser, key);
        } else if (!is_ready) {
            detail_load(browser);
        } else {
            detail_let_go(browser);
            if (history_read(browser) < 0)
                screen_say_error(browser);
        }
    }
}

static void say_notice(void *browser, const struct ux_notice *notice)
{
    if (notice->kind !=
        UX_NOTICE_PROGRESS) /* progress would be over by the time that it is drawn */
        screen_say(browser, "%s", notice->text);
}

static void browser_clear(struct browser *browser)
{
    detail_clear(&browser->detail);
    g_ptr_array_unref(browser->transactions);
    g_ptr_array_unref(browser->trash);
    g_free(browser->needle);
    g_free(browser->verify);
    g_free(browser->units);
    g_free(browser->message);
}

int timeline_run(struct ux_workspace *workspace, const char *verify, const char *units)
{
    AUTO(browser_clear)
    struct browser browser = {workspace, g_ptr_array_new(), g_ptr_array_new(),
                              .verify = g_strdup(verify), .units = g_strdup(units)};

    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return ux_remedy(ux_refuse(-ENOTTY, "the timeline needs a terminal"),
                         "a script can use `uxfs log --json`");
    TRY(history_read(&browser));

    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen)
        return ux_remedy(
            ux_refuse(-ENOTTY, "the terminal '%s' is not known", g_getenv("TERM") ?: ""),
            "set TERM to one such as xterm-256color");

    const struct ux_notice_handler usual =
        ux_notice_set_handler((struct ux_notice_handler){say_notice, &browser});
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(ESCAPE_MILLISECONDS);
    text_start_colours();
    screen_lay_out(&browser);
    loop(&browser);
    endwin();
    delscreen(screen);
    ux_notice_set_handler(usual);
    return 0;
}
