/* A change as a line, as JSON, and as a patch on a terminal. */
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "ux/text.h"

char *cli_change_paths(const struct ux_change *change)
{
    bool directory = S_ISDIR(change->new_mode ?: change->old_mode);
    g_autofree char *whole = g_strconcat(change->path, directory ? "/" : "", NULL);
    g_autofree char *path = ux_text_quote(whole);
    g_autofree char *from = change->from ? ux_text_quote(change->from) : NULL;

    return g_strconcat(from ?: "", from ? " -> " : "", path, NULL);
}

enum cli_colour cli_change_colour(const struct ux_change *change)
{
    return !change->old_mode ? CLI_GREEN : !change->new_mode ? CLI_RED : CLI_YELLOW;
}

static const char *type_of(uint32_t mode)
{
    static const char *const names[IFTODT(S_IFMT) + 1] = {[DT_REG] = "file",
                                                          [DT_DIR] = "directory",
                                                          [DT_LNK] = "symlink",
                                                          [DT_FIFO] = "fifo",
                                                          [DT_SOCK] = "socket"};

    return names[IFTODT(mode)] ?: "device";
}

json_t *cli_json_change(const struct ux_change *change)
{
    json_t *item = json_pack("{s:s#, s:s}", "status", &change->status, 1, "type",
                             type_of(change->new_mode ?: change->old_mode));

    ux_json_set_bytes(item, "path", change->path);
    ux_json_set_bytes(item, "from", change->from);
    return item;
}

static enum cli_colour colour_of(const char *line, bool in_hunk)
{
    if (*line == '@')
        return CLI_CYAN;
    if (!in_hunk)
        return CLI_BOLD;
    return *line == '+' ? CLI_GREEN : *line == '-' ? CLI_RED : CLI_PLAIN;
}

void cli_patch_lines(const struct ux_patch *patch,
                     void (*visit)(void *context, enum cli_colour colour, const char *line),
                     void *context)
{
    g_autofree char *safe = ux_text_escape_lines(patch->text->str, patch->text->len);
    bool in_hunk = false;

    for (char *rest = safe, *line; (line = strsep(&rest, "\n")) && rest;) {
        /* A hunk lasts until the next `diff` header. */
        in_hunk = *line == '@' || (in_hunk && *line != 'd');
        visit(context, colour_of(line, in_hunk), line);
    }
}
