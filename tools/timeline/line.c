/* Lines of text, measured in the terminal's cells. */
#include <string.h>
#include <wchar.h>

#include "timeline/browser.h"
#include "ux/text.h"

enum {
    TAB_STOP = 8
};

static struct line *line_of(enum cli_colour colour, const char *safe)
{
    struct line *line = g_malloc(sizeof *line + strlen(safe) + 1);

    line->colour = colour;
    g_stpcpy(line->text, safe);
    return line;
}

struct line *line_new(enum cli_colour colour, const char *format, ...)
{
    g_autofree char *raw = FORMATTED(format);

    g_autofree char *safe = ux_text_escape(raw);
    return line_of(colour, safe);
}

/* The character at TEXT, or a stand-in if the locale lacks it. */
static wchar_t character(const char *text)
{
    const wchar_t wide = (wchar_t)g_utf8_get_char(text);
    return wcwidth(wide) < 0 ? L'?' : wide;
}

int line_width(const char *safe)
{
    int width = 0;

    for (; *safe; safe = g_utf8_next_char(safe))
        width += wcwidth(character(safe));
    return width;
}

void line_wrap(GPtrArray *lines, enum cli_colour colour, const char *safe, int columns)
{
    g_autoptr(GString) piece = g_string_new(NULL);

    for (int used = 0; *safe; safe = g_utf8_next_char(safe)) {
        const int width = *safe == '\t' ? TAB_STOP - used % TAB_STOP : wcwidth(character(safe));

        if (used > 0 && used + width > columns) {
            g_ptr_array_add(lines, line_of(colour, piece->str));
            g_string_truncate(piece, 0);
            used = 0;
        }
        if (*safe == '\t')
            g_string_append_printf(piece, "%*s", width, "");
        else
            g_string_append_unichar(piece, g_utf8_get_char(safe));
        used += width;
    }
    g_ptr_array_add(lines, line_of(colour, piece->str));
}

/* A colour pair that is not set up is drawn in the default colours, as NO_COLOR wants. */
void line_start_colours(void)
{
    if (!*cli_colour(stdout, CLI_RED) || start_color() == ERR || use_default_colors() == ERR)
        return;
    init_pair(CLI_RED, COLOR_RED, -1);
    init_pair(CLI_GREEN, COLOR_GREEN, -1);
    init_pair(CLI_YELLOW, COLOR_YELLOW, -1);
    init_pair(CLI_CYAN, COLOR_CYAN, -1);
}

/* Fills all COLUMNS. A line that does not fit ends in `>`. */
void line_draw(int row, int column, int columns, const struct line *line, attr_t extra)
{
    const bool fits = line_width(line->text) <= columns;
    const attr_t look = extra | (line->colour == CLI_BOLD ? A_BOLD
                                 : COLOR_PAIRS > 0        ? (attr_t)COLOR_PAIR(line->colour)
                                                          : 0);
    int left = columns - !fits;

    if (columns <= 0 || move(row, column) == ERR)
        return;
    attrset((int)look);
    for (const char *at = line->text; *at && wcwidth(character(at)) <= left;
         at = g_utf8_next_char(at)) {
        addnwstr((wchar_t[]){character(at)}, 1);
        left -= wcwidth(character(at));
    }
    printw("%*s%s", left, "", fits ? "" : ">");
    attrset(A_NORMAL);
}

bool line_contains(const char *text, const char *needle)
{
    g_autofree char *safe = ux_text_escape(text);
    g_autofree char *folded = g_utf8_casefold(safe, -1), *wanted = g_utf8_casefold(needle, -1);

    return strstr(folded, wanted);
}
