/* Asking the user what becomes of a run's changes. */
#include <stdio_ext.h>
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

static void show_diff(const struct ux_job_result *so_far, const char *option)
{
    g_autofree char *uxfs = cli_sibling("uxfs");
    const char *command[] = {uxfs ?: "uxfs", "-C", so_far->workspace, "diff", so_far->transaction,
                             option,         NULL};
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
static char understand(const char *word, const char *accept)
{
    const char *const answers[] = {accept, "keep", "drop", "list", "show"};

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

/* ACCEPT is the word for a commit. */
static enum ux_choice prompt(const struct ux_job_result *so_far, GPtrArray *list,
                             const char *accept, char *typed)
{
    char line[64];

    for (;;) {
        fprintf(stderr, "[%c]%s, [k]eep for later, [d]rop, [l]ist or [s]how the diff? ", *accept,
                accept + 1);
        if (!read_line(&typed, line, sizeof line)) {
            fputc('\n', stderr);
            return UX_KEEP;
        }
        char answer = understand(g_strstrip(line), accept);
        if (answer == *accept || answer == 'k' || answer == 'd')
            return answer == *accept ? UX_COMMIT : answer == 'k' ? UX_KEEP : UX_DROP;
        if (answer == 'l')
            show_list(list, list->len);
        if (answer == 's')
            show_diff(so_far, NULL);
        if (answer == 's' && cli_has_outside_holds(&so_far->commit.review))
            show_diff(so_far, "--scratch");
    }
}

static void show_staged(const struct ux_job_result *so_far, GPtrArray *list, unsigned most)
{
    g_autofree char *ending = report_ending(so_far);

    cli_say("the job %s, and %u change%s staged%s", ending, list->len,
            list->len == 1 ? " is" : "s are", list->len ? ":" : "");
    show_list(list, most);
}

enum ux_choice ask_user(const struct ux_job_result *so_far, struct ux_changes *changes)
{
    GPtrArray *list = ux_changes_list(changes);
    g_autofree char *typed = g_strdup(so_far->typed);

    show_staged(so_far, list, so_far->job_status != 0 && ask_is_possible() ? GLIMPSE : list->len);
    if (list->len == 0)
        cli_say("a commit would still set times, or carry out what the job requested");
    return ask_is_possible() ? prompt(so_far, list, "commit", typed) : UX_REVIEW;
}

/* Nothing that was typed before the reasons were shown counts. */
enum ux_choice ask_approval(const struct ux_job_result *so_far, struct ux_changes *changes)
{
    if (!ask_is_possible())
        return UX_KEEP;
    show_staged(so_far, ux_changes_list(changes), GLIMPSE);
    cli_say_reasons(&so_far->commit.review, so_far->workspace);
    if (cli_has_outside_holds(&so_far->commit.review))
        cli_say("approving commits the workspace and drops what is outside it; to commit that too, "
                "keep it and run `uxfs commit %s --mount DIR`",
                so_far->transaction);
    tcflush(STDIN_FILENO, TCIFLUSH);
    __fpurge(stdin);
    return prompt(so_far, ux_changes_list(changes), "approve", NULL);
}
