/* Reading keys, and asking questions on the bottom row. */
#include <wctype.h>

#include "timeline/browser.h"

enum {
    FOREVER = -1,
    ERASE_LINE = 'U' - '@',
    DELETE = 127
};

int input_key(struct browser *browser, int milliseconds)
{
    struct pollfd terminal = {STDIN_FILENO};
    wint_t key;

    timeout(milliseconds);
    const int kind = get_wch(&key);
    if (kind == ERR)
        return poll(&terminal, 1, 0) > 0 ? INPUT_GONE : INPUT_IDLE;
    if (kind == OK)
        return key == '\r' ? '\n' : (int)key;
    if (key == KEY_RESIZE) {
        screen_lay_out(browser);
        detail_load(browser);
    }
    return key == KEY_ENTER ? '\n' : FUNCTION_KEY((int)key);
}

/* A long answer scrolls, so that its end stays visible. */
static void draw_prompt(struct browser *browser, const char *prompt, const char *answer)
{
    g_autofree struct line *whole = line_new(CLI_BOLD, "%s%s", prompt, answer);
    const char *shown = whole->text;

    for (int width = line_width(shown); *shown && width >= COLS - 1; width = line_width(shown))
        shown = g_utf8_next_char(shown);
    browser_say(browser, "%s", shown);
    screen_draw(browser);
    move(LINES - 1, line_width(shown));
    g_clear_pointer(&browser->message, g_free);
}

char *input_line(struct browser *browser, const char *prompt, const char *offered)
{
    GString *answer = g_string_new(offered);
    int key;

    curs_set(1);
    do {
        draw_prompt(browser, prompt, answer->str);
        key = input_key(browser, FOREVER);
        if (key == FUNCTION_KEY(KEY_BACKSPACE) || key == '\b' || key == DELETE)
            g_string_truncate(answer, (g_utf8_find_prev_char(answer->str, answer->str + answer->len)
                                           ?: answer->str) -
                                          answer->str);
        else if (key == ERASE_LINE)
            g_string_truncate(answer, 0);
        else if (key > 0 && iswprint(key))
            g_string_append_unichar(answer, key);
    } while (key != '\n' && key != ESCAPE && key != INPUT_GONE);
    curs_set(0);
    return g_string_free(answer, key != '\n');
}

static bool is_no_key(int key)
{
    return key == INPUT_IDLE || key == FUNCTION_KEY(KEY_RESIZE);
}

bool input_confirm(struct browser *browser, const char *question)
{
    int key;

    do {
        draw_prompt(browser, question, " [y/N] ");
        key = input_key(browser, FOREVER);
    } while (is_no_key(key));
    return key == 'y' || key == 'Y';
}

void input_dismiss(struct browser *browser, const char *title, GPtrArray *lines)
{
    browser_say(browser, "Press any key");
    do {
        screen_draw(browser);
        screen_draw_box(title, lines);
    } while (is_no_key(input_key(browser, FOREVER)));
    g_clear_pointer(&browser->message, g_free);
}
