/* The browser's keys, and its main loop. */
#include "timeline/timeline.h"

#include "timeline/browser.h"

enum {
    SETTLE_MILLISECONDS = 30, /* before loading, so that a repeating key skips the diffs */
    IDLE_MILLISECONDS = 1000,
    ESCAPE_MILLISECONDS = 50,
    REDRAW = 'L' - '@'
};

static void toggle_comparison(struct browser *browser)
{
    const struct entry entry = browser_selected(browser);

    if (!browser->is_comparing && (entry.transaction || browser_count_entries(browser) == 0)) {
        browser_say(browser, "select a revision first");
        return;
    }
    browser->is_comparing = !browser->is_comparing;
    browser->marked = entry.revision;

    g_autofree char *name = browser_name_revision(entry.revision);
    if (browser->is_comparing)
        browser_say(browser, "select a revision to compare %s with; Space ends that", name);
    browser_reset_detail(browser);
}

static void reload(struct browser *browser)
{
    clearok(curscr, true);
    browser_reset_detail(browser);
}

static void go_to_trash(struct browser *browser)
{
    browser->focus = HISTORY;
    if (browser->trash->len > 0)
        screen_move(browser, HISTORY, (int64_t)browser_trash_row(browser));
    else
        browser_say(browser, "the trash is empty");
}

static void show_keys(struct browser *browser);

/*
 * A row without an action is only for the help: navigate() or loop() handles its keys. A row
 * without a name shares the help of the one above.
 */
static const struct {
    const char *name, *help;
    int key;
    void (*act)(struct browser *browser);
} keys[] = {
    {"Up Down j k", "Move; also PgUp, PgDn, Home (g) and End (G)"},
    {"Tab Left Right", "Go to another pane"},
    {"/", "Search this pane: in the history, commands and paths too", '/', search_begin},
    {"n N", "Next or previous match", 'n', search_next},
    {NULL, NULL, 'N', search_previous},
    {"o", "Open or close the fold that is selected among the files", 'o', files_toggle_fold},
    {"Space", "Compare this revision with whichever is selected", ' ', toggle_comparison},
    {"r", "Restore the revision; in the other panes, just the file", 'r', actions_restore},
    {"", "On `now`, put back the outside edits; on a savepoint, rewind"},
    {"u", "Undo the revision, or take back the turn and later ones", 'u', actions_undo},
    {"c", "Commit the transaction, or accept it up to the selection", 'c', actions_commit},
    {"p", "Commit only the selected file", 'p', actions_accept_file},
    {"a", "Approve and commit it, as it is shown", 'a', actions_approve},
    {"d", "Drop it", 'd', actions_drop},
    {"!", "Open a shell in the running job", '!', live_open_shell},
    {"y x", "Allow or refuse what the job is asking", 'y', live_allow},
    {NULL, NULL, 'x', live_refuse},
    {"t", "Go to the trash, where r recovers an entry", 't', go_to_trash},
    {"s", "Choose services to restart after each of those", 's', actions_choose_units},
    {"Ctrl-L", "Read the selection again", REDRAW, reload},
    {"?", "Show these keys", '?', show_keys},
    {"q", "Quit"},
};

static void show_keys(struct browser *browser)
{
    g_autoptr(GPtrArray) lines = ux_list_new();

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].name)
            line_add(lines, CLI_PLAIN, "%-15s %s", keys[i].name, keys[i].help);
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

/* Loads the files and the diff first, unless the key only moves through the history. */
static void handle_key(struct browser *browser, int key)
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
            handle_key(browser, key);
        } else if (!is_ready) {
            detail_load(browser);
        } else {
            files_release(browser);
            if (browser_read_history(browser) < 0)
                browser_say_error(browser);
            detail_refresh(browser);
        }
    }
}

static void say_notice(void *browser, const struct ux_notice *notice)
{
    /* Progress would be out of date by the time that it is drawn. */
    if (notice->kind != UX_NOTICE_PROGRESS)
        browser_say(browser, "%s", notice->text);
}

int timeline_run(struct ux_workspace *workspace, const char *verify, const char *units)
{
    AUTO(browser_clear)
    struct browser browser = {workspace,
                              g_ptr_array_new(),
                              g_ptr_array_new(),
                              g_array_new(false, false, sizeof(struct entry)),
                              json_object(),
                              .verify = g_strdup(verify),
                              .units = g_strdup(units)};

    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return ux_remedy(ux_refuse(-ENOTTY, "the timeline needs a terminal"),
                         "a script can use `uxfs log --json`");
    TRY(browser_read_history(&browser));

    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen)
        return ux_remedy(
            ux_refuse(-ENOTTY, "the terminal '%s' is not known", g_getenv("TERM") ?: ""),
            "set TERM to one such as xterm-256color");

    const struct ux_notice_handler previous =
        ux_notice_set_handler((struct ux_notice_handler){say_notice, &browser});
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(ESCAPE_MILLISECONDS);
    line_start_colours();
    screen_lay_out(&browser);
    loop(&browser);
    endwin();
    delscreen(screen);
    ux_notice_set_handler(previous);
    return 0;
}
