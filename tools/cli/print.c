/* Messages and listings. */
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <termios.h>

#include "cli/cli.h"
#include "ux/mask.h"
#include "ux/path.h"
#include "ux/text.h"

enum {
    CONFLICTS_SHOWN = 100,
    INPUTS_SHOWN = 10
};

static void say(const char *raw, bool may_wait)
{
    g_autofree char *masked = ux_mask_values(raw), *safe = ux_text_escape(masked);
    struct termios modes;
    bool as_is = tcgetattr(STDERR_FILENO, &modes) == 0 && !(modes.c_oflag & OPOST); /* for a job */
    g_autofree char *line = g_strconcat(g_get_prgname(), ": ", safe, as_is ? "\r\n" : "\n", NULL);

    if (!may_wait || !cli_pager_defer(line))
        fputs(line, stderr);
}

static void say_notice(void *unused, const struct ux_notice *notice)
{
    if (notice->kind != UX_NOTICE_PROGRESS || isatty(STDERR_FILENO))
        say(notice->text, notice->kind != UX_NOTICE_PROGRESS);
}

void cli_start(const char *program, int argc, char **argv)
{
    ux_history_enable_packer(argc, argv);
    /* Otherwise a file of the store could become standard output. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            abort();
    setlocale(LC_CTYPE, "");
    g_set_prgname(program);
    ux_notice_set_handler((struct ux_notice_handler){say_notice});
}

int cli_finish(int status, int failure)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    cli_say("cannot write to standard output");
    return status ?: failure;
}

void cli_print_version(void)
{
    printf("%s (Uncaged) %s\n", g_get_prgname(), UX_VERSION);
}

void cli_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    say(raw, true);
}

void cli_report(void)
{
    g_autofree char *message = ux_mask(ux_error()->message);

    cli_say("%s", message);
    if (*ux_error()->remedy)
        cli_say("hint: %s", ux_error()->remedy);
}

char *cli_sibling(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *directory = self ? g_path_get_dirname(self) : NULL;
    g_autofree char *path = directory ? ux_path_join(directory, name) : NULL;

    return path && access(path, X_OK) == 0 ? g_steal_pointer(&path) : NULL;
}

const char *const *cli_git_lines(const struct ux_commit_result *result)
{
    static const char *const none[] = {NULL};
    return result->git ? UX_STRV(result->git) : none;
}

void cli_say_git(const struct ux_commit_result *result)
{
    for (const char *const *line = cli_git_lines(result); *line; line++)
        cli_say("git: %s", *line);
}

/* DEL is the one control character that Jansson leaves as it is. */
static int write_json(const char *bytes, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++)
        if ((bytes[i] == '\177' ? fputs("\\u007F", stream) : fputc_unlocked(bytes[i], stream)) < 0)
            return -1;
    return 0;
}

static int print_json(FILE *stream, json_t *value, size_t flags)
{
    ux_mask_json(value);
    if (json_dump_callback(value, write_json, stream,
                           flags | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(16)) < 0 ||
        fputc('\n', stream) < 0)
        return ux_fail(ux_errno(), "cannot write JSON");
    return 0;
}

int cli_json_print(FILE *stream, json_t *value)
{
    TRY(print_json(stream, value, JSON_INDENT(2)));
    return TRY_AS(SYS(fflush(stream)), "cannot write JSON");
}

int cli_json_print_line(FILE *stream, json_t *value)
{
    return print_json(stream, value, JSON_COMPACT);
}

const char *cli_colour(FILE *stream, enum cli_colour colour)
{
    static const char *const codes[] = {
        [CLI_PLAIN] = "\033[m",   [CLI_BOLD] = "\033[1m",    [CLI_RED] = "\033[31m",
        [CLI_GREEN] = "\033[32m", [CLI_YELLOW] = "\033[33m", [CLI_CYAN] = "\033[36m",
    };
    static FILE *known;
    static bool wanted;

    if (stream != known)
        wanted = cli_is_terminal(stream) && !*(g_getenv("NO_COLOR") ?: "") &&
                 g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    known = stream;
    return wanted ? codes[colour] : "";
}

void cli_say_dropped(const char *what, uint64_t id, const char *workspace)
{
    g_autofree char *uxfs = id ? cli_uxfs_for(workspace) : NULL;

    if (id)
        cli_say("the trash keeps %s for %d days: `%s recover %" PRIu64 "`", what, UX_TRASH_DAYS,
                uxfs, id);
}

static void say_scratch(GPtrArray *places)
{
    enum {
        SHOWN = 5
    };
    g_autoptr(GString) list = g_string_new(NULL);

    for (unsigned i = 0; i < MIN(places->len, SHOWN); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)places->pdata[i]);
    if (places->len > SHOWN)
        g_string_append_printf(list, " and %u more", places->len - SHOWN);
    if (places->len > 0)
        cli_say("writes outside the workspace were dropped, in %s", list->str);
}

static void say_stale_inputs(const GPtrArray *paths)
{
    for (unsigned i = 0; i < MIN(paths->len, INPUTS_SHOWN); i++)
        cli_say("%s changed outside after it was read; what was made from it may be out of date",
                (const char *)paths->pdata[i]);
    if (paths->len > INPUTS_SHOWN)
        cli_say("and so did %u more", paths->len - INPUTS_SHOWN);
}

static void say_yielded(const GPtrArray *paths)
{
    enum {
        KEPT_SHOWN = 5
    };
    g_autoptr(GString) list = g_string_new(NULL);

    for (unsigned i = 0; i < MIN(paths->len, KEPT_SHOWN); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)paths->pdata[i]);
    cli_say("kept the workspace's version of %u path%s: %s%s", paths->len, cli_plural(paths->len),
            list->str, paths->len > KEPT_SHOWN ? ", ..." : "");
}

void cli_say_committed(const struct ux_commit_result *result, const char *workspace)
{
    if (!result->revision)
        cli_say("nothing changed");
    else if (!result->changes)
        cli_say("committed r%" PRIu64 ": only times changed", result->revision);
    else
        cli_say("committed r%" PRIu64 ": %" PRIu64 " change%s", result->revision, result->changes,
                cli_plural(result->changes));
    cli_say_git(result);
    if (result->merged)
        cli_say("merged %u file%s that had changed on both sides", result->merged,
                cli_plural(result->merged));
    if (result->yielded)
        say_yielded(result->yielded);
    if (result->stale_inputs && result->git &&
        result->stale_inputs->len > 1) /* git reads them all */
        cli_say("%s changed outside after it was read, and so did %u more",
                (const char *)result->stale_inputs->pdata[0], result->stale_inputs->len - 1);
    else if (result->stale_inputs)
        say_stale_inputs(result->stale_inputs);
    if (result->has_rest)
        cli_say("the rest stays staged");
    if (result->swapped)
        cli_say("a shell that was in the workspace still sees the old tree: `cd \"$PWD\"` there");
    if (result->scratch)
        say_scratch(result->scratch);
    cli_say_dropped(result->given_up                              ? "what was given up"
                    : result->scratch && result->scratch->len > 0 ? "those writes"
                                                                  : "its savepoints",
                    result->dropped, workspace);
}

char *cli_uxfs_for(const char *workspace)
{
    g_autofree char *here = getcwd(NULL, 0);
    g_autofree char *quoted = g_shell_quote(workspace);

    return g_strcmp0(here, workspace) == 0 ? g_strdup("uxfs")
                                           : g_strconcat("uxfs -C ", quoted, NULL);
}

void cli_list_conflicts(const struct ux_commit_result *result)
{
    GPtrArray *conflicts = result->conflicts;

    for (unsigned i = 0; i < MIN(conflicts->len, CONFLICTS_SHOWN); i++) {
        const struct ux_conflict *conflict = conflicts->pdata[i];
        cli_say("conflict: %s: %s", conflict->path, conflict->reason);
    }
    if (conflicts->len > CONFLICTS_SHOWN)
        cli_say("and %u more conflicts", conflicts->len - CONFLICTS_SHOWN);
}

void cli_say_conflicts(const struct ux_commit_result *result,
                       const struct ux_commit_options *options, const char *workspace,
                       const char *name)
{
    cli_list_conflicts(result);
    cli_say("nothing was committed; transaction %s is kept", name);
    cli_hint_conflicts(result, options, workspace, name);
}

static bool has_file(const struct ux_commit_result *result, const char *workspace)
{
    EACH (const struct ux_conflict, conflict, result->conflicts) {
        g_autofree char *path = g_canonicalize_filename(conflict->path, workspace);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return true;
    }
    return false;
}

void cli_hint_conflicts(const struct ux_commit_result *result,
                        const struct ux_commit_options *options, const char *workspace,
                        const char *name)
{
    const char *command = options->approver ? "approve" : "commit";
    g_autofree char *uxfs = cli_uxfs_for(workspace);

    if (ux_commit_result_has_conflict(result, UX_CONFLICT_IN_USE))
        cli_say("hint: stop each process that is named above, then run `%s %s %s`", uxfs, command,
                name);
    if (ux_commit_result_has_conflict(result, UX_CONFLICT_CHANGED))
        cli_say("hint: `%s %s %s --ours PATH` takes the transaction's version, --theirs the "
                "workspace's%s",
                uxfs, command, name,
                options->merge || !has_file(result, workspace)
                    ? ""
                    : "; --merge joins changes to different lines");
    else if (ux_commit_result_has_conflict(result, UX_CONFLICT_ONLY_THEIRS))
        cli_say(
            "hint: `%s %s %s --theirs PATH` keeps the workspace's version, and commits the rest",
            uxfs, command, name);
    if (result->conflicts->len > 1 && !ux_commit_result_has_conflict(result, UX_CONFLICT_IN_USE))
        cli_say("hint: PATH may be a directory, such as `.`, and the options may repeat");
    if (result->fits_a_branch && !options->branch)
        cli_say("hint: `%s %s %s --branch NAME` lands the work as a git branch, and leaves the "
                "checkout alone",
                uxfs, command, name);
}
