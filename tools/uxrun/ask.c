/* Asking the user what becomes of a run's changes. */
#include <string.h>
#include <termios.h>

#include "uxrun/uxrun.h"

/* Enough to see what kind of thing would be lost. A review lists everything. */
enum {
    GLIMPSE = 20
};

bool ask_is_possible(void)
{
    return isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static void show_diff(const struct ux_job_result *so_far)
{
    g_autofree char *uxfs = cli_sibling("uxfs");
    const char *command[] = {uxfs ?: "uxfs",      "-C", so_far->workspace, "diff",
                             so_far->transaction, NULL};
    g_autoptr(GError) error = NULL;

    if (!g_spawn_sync(NULL, (char **)command, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL, NULL, NULL,
                      NULL, &error))
        cli_say("%s", error->message);
}

static void show_list(GPtrArray *list, unsigned most)
{
    for (unsigned i = 0; i < MIN(list->len, most); i++)
        cli_print_change(stderr, list->pdata[i]);
    if (list->len > most)
        fprintf(stderr, "and %u more\n", list->len - most);
}

/* The first letter of the answer that WORD is, or starts. "diff" must not be taken for "drop". */
static char understand(const char *word)
{
    static const char *const answers[] = {"commit", "keep", "drop", "list", "show"};

    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++)
        if (*word && g_ascii_strncasecmp(word, answers[i], strlen(word)) == 0)
            return *answers[i];
    return '\0';
}

/* Whole lines that were TYPED ahead, and that the job did not read, come first. */
static bool read_line(char **typed, char *line, int size)
{
    if (!*typed || !strchr(*typed, '\n'))
        return fgets(line, size, stdin);
    g_strlcpy(line, strsep(typed, "\n"), size);
    fputc('\n', stderr);
    return true;
}

enum ux_choice ask_user(const struct ux_job_result *so_far, struct ux_changes *changes)
{
    GPtrArray *list = ux_changes_list(changes);
    g_autofree char *ending = report_ending(so_far);
    g_autofree char *lines = g_strdup(so_far->typed);
    char *typed = lines;
    char line[64];

    cli_say("the job %s, and %u change%s staged:", ending, list->len,
            list->len == 1 ? " is" : "s are");
    show_list(list, so_far->job_status != 0 && ask_is_possible() ? GLIMPSE : list->len);
    if (!ask_is_possible())
        return UX_REVIEW;
    for (;;) {
        fputs("[c]ommit, [k]eep for later, [d]rop, [l]ist or [s]how the diff? ", stderr);
        if (!read_line(&typed, line, sizeof line)) {
            fputc('\n', stderr);
            return UX_KEEP;
        }
        char answer = understand(g_strstrip(line));

        if (answer == 'c' || answer == 'k' || answer == 'd')
            return answer == 'c' ? UX_COMMIT : answer == 'k' ? UX_KEEP : UX_DROP;
        if (answer == 'l')
            show_list(list, list->len);
        if (answer == 's')
            show_diff(so_far);
    }
}
