/* Asking the user what becomes of a run's changes. */
#include <stdio_ext.h>
#include <string.h>
#include <termios.h>

#include "uxrun/uxrun.h"

/* How many lines show what kind of thing would be lost. A review after success has no limit. */
enum {
    LINES_SHOWN = 20
};

bool ask_is_possible(void)
{
    return isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/* So that only an answer that is typed after the question was shown counts. */
static void discard_input(void)
{
    tcflush(STDIN_FILENO, TCIFLUSH);
    __fpurge(stdin);
}

static bool abbreviates(const char *word, const char *answer)
{
    return *word && g_ascii_strncasecmp(word, answer, strlen(word)) == 0;
}

enum ask_answer ask_yes_or_no(const char *question, enum ask_answer usual)
{
    char line[LINE_MAX];

    for (;;) {
        discard_input();
        fprintf(stderr, "%s [%s] ", question, usual == ASK_YES ? "Y/n" : "y/n");
        if (!fgets(line, sizeof line, stdin)) {
            clearerr(stdin);
            fputc('\n', stderr);
            return ASK_UNANSWERED;
        }
        if (abbreviates(g_strstrip(line), "yes") || (!*line && usual == ASK_YES))
            return ASK_YES;
        if (abbreviates(line, "no"))
            return ASK_NO;
    }
}

/* uxfs pages what it prints. PATH is a pathspec from the top of the workspace, or empty. */
static void run_uxfs(const struct ux_job_result *so_far, const char *command, const char *option,
                     const char *path)
{
    g_autofree char *uxfs = cli_sibling("uxfs");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add_many(builder, uxfs ?: "uxfs", "-C", so_far->workspace, command,
                            so_far->transaction, option, NULL);
    if (*path)
        g_strv_builder_add_many(builder, "--", path, NULL);

    g_auto(GStrv) words = g_strv_builder_end(builder);
    if (cli_run_in_front((const char *const *)words, NULL, -1) < 0)
        cli_report();
}

/* Returns whether anything is folded. */
static bool show_list(const struct ux_job_result *so_far, struct ux_changes *changes, unsigned most)
{
    return cli_print_outlook(stderr, (struct cli_listing){so_far->workspace,
                                                          {ux_changes_list(changes), changes,
                                                           .outlook = &so_far->commit},
                                                          .most = most});
}

/* The first letter of the answer that WORD abbreviates, or 0. "diff" must not pass for "drop". */
static char parse_answer(const char *word, const char *accept)
{
    const char *const answers[] = {accept, "keep", "drop", "list", "open", "show"};

    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++)
        if (abbreviates(word, answers[i]))
            return *answers[i];
    return '\0';
}

/* Reads an answer. Whole lines that the user TYPED ahead, and the job did not read, come first. */
static bool read_line(char **typed, char *line, int size)
{
    if (!*typed || !strchr(*typed, '\n'))
        return fgets(line, size, stdin);
    g_strlcpy(line, strsep(typed, "\n"), size);
    fputc('\n', stderr);
    return true;
}

/* ACCEPT is the word for a commit. Only `open` and `show` may be followed by a path. */
static enum ux_choice prompt(const struct ux_job_result *so_far, struct ux_changes *changes,
                             bool has_folds, const char *accept, char *typed)
{
    char line[PATH_MAX];

    for (;;) {
        fprintf(stderr, "[%c]%s, [k]eep for later, [d]rop, [l]ist%s or [s]how the diff? ", *accept,
                accept + 1, has_folds ? ", [o]pen the folds" : "");
        if (!read_line(&typed, line, sizeof line)) {
            fputc('\n', stderr);
            return UX_KEEP;
        }
        char *rest = g_strstrip(line);
        const char answer = parse_answer(strsep(&rest, " \t"), accept);
        const char *path = rest ? g_strchug(rest) : "";

        if (!*path && (answer == *accept || answer == 'k' || answer == 'd'))
            return answer == *accept ? UX_COMMIT : answer == 'k' ? UX_KEEP : UX_DROP;
        if (answer == 'l')
            has_folds = show_list(so_far, changes, 0);
        if (answer == 'o')
            run_uxfs(so_far, "status", "--all-paths", path);
        if (answer == 's')
            run_uxfs(so_far, "diff", NULL, path);
        if (answer == 's' && !*path && cli_has_outside_holds(&so_far->commit.review))
            run_uxfs(so_far, "diff", "--scratch", "");
    }
}

static bool show_staged(const struct ux_job_result *so_far, struct ux_changes *changes,
                        unsigned most)
{
    const unsigned count = ux_changes_list(changes)->len;
    g_autofree char *ending = report_ending(so_far);

    cli_quiet &= !ask_is_possible(); /* a question follows, which the user must understand */
    cli_say("the job %s, and %u change%s staged%s", ending, count, count == 1 ? " is" : "s are",
            count ? ":" : "");
    return show_list(so_far, changes, most);
}

enum ux_choice ask_user(const struct ux_job_result *so_far, struct ux_changes *changes)
{
    g_autofree char *typed = g_strdup(so_far->typed);
    const bool has_folds = show_staged(
        so_far, changes, so_far->job_status != 0 && ask_is_possible() ? LINES_SHOWN : 0);

    if (ux_changes_list(changes)->len == 0)
        cli_say("a commit would still set times, or carry out what the job requested");
    return ask_is_possible() ? prompt(so_far, changes, has_folds, "commit", typed) : UX_REVIEW;
}

enum ux_choice ask_approval(const struct ux_job_result *so_far, struct ux_changes *changes)
{
    if (!ask_is_possible())
        return UX_KEEP;
    const bool has_folds = show_staged(so_far, changes, LINES_SHOWN);

    cli_say_reasons(&so_far->commit.review, so_far->workspace);
    if (cli_has_outside_holds(&so_far->commit.review))
        cli_say("approving commits the workspace and drops what is outside it; to commit that too, "
                "keep it and run `uxfs commit %s --mount DIR`",
                so_far->transaction);
    discard_input();
    return prompt(so_far, changes, has_folds, "approve", NULL);
}
