/* Starting and ending a program, and printing JSON. */
#include <fcntl.h>
#include <locale.h>

#include "cli/cli.h"
#include "ux/mask.h"
#include "ux/path.h"

enum {
    STATUS_FAILURE = 1,
    STATUS_USAGE = 2
};

static bool has_printed_json; /* on standard output, where a second value would spoil the first */

static void say_notice(void *unused, const struct ux_notice *notice)
{
    if (cli_quiet && notice->kind != UX_NOTICE_WARNING)
        return;
    if (notice->kind != UX_NOTICE_PROGRESS || isatty(STDERR_FILENO))
        cli_say_text(notice->text, notice->kind != UX_NOTICE_PROGRESS);
}

void cli_start(const char *program, int argc, char **argv)
{
    ux_history_enable_packer(argc, argv);
    /* Open any closed standard stream, or a file of the store could get its descriptor. */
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
    cli_say_text("cannot write to standard output", true);
    return status ?: failure;
}

int cli_exit_status(int result)
{
    if (result >= 0 || result == CLI_HELPED)
        return cli_finish(MAX(result, 0), STATUS_FAILURE);
    cli_report_failure();
    return result == UX_USAGE ? STATUS_USAGE : STATUS_FAILURE;
}

void cli_print_version(void)
{
    if (cli_json)
        cli_json_result(json_pack("{s:s}", "version", UX_VERSION));
    else
        printf("%s (Uncaged) %s\n", g_get_prgname(), UX_VERSION);
}

char *cli_sibling(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *directory = self ? g_path_get_dirname(self) : NULL;
    g_autofree char *path = directory ? ux_path_join(directory, name) : NULL;

    return path && access(path, X_OK) == 0 ? g_steal_pointer(&path) : NULL;
}

/* DEL is the one control character that Jansson leaves as it is. */
static int write_json(const char *bytes, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++)
        if ((bytes[i] == '\177' ? fputs("\\u007F", stream) : fputc_unlocked(bytes[i], stream)) < 0)
            return -1;
    return 0;
}

static int print_json(FILE *stream, const json_t *value, size_t flags)
{
    has_printed_json |= stream == stdout;
    if (json_dump_callback(value, write_json, stream,
                           flags | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(16)) < 0 ||
        fputc('\n', stream) < 0)
        return ux_fail(ux_errno(), "cannot write JSON");
    return 0;
}

int cli_json_print(FILE *stream, json_t *value)
{
    ux_mask_json(value);
    TRY(print_json(stream, value, JSON_INDENT(2)));
    return TRY_AS(SYS(fflush(stream)), "cannot write JSON");
}

int cli_json_print_line(FILE *stream, json_t *value)
{
    ux_mask_json(value);
    return print_json(stream, value, JSON_COMPACT);
}

int cli_json_print_exact(FILE *stream, const json_t *value)
{
    return print_json(stream, value, JSON_COMPACT);
}

int cli_json_result(json_t *result)
{
    g_autoptr(json_t) owned = result;

    return cli_json ? cli_json_print(stdout, result) : 0;
}

json_t *cli_json_error(void)
{
    g_autofree char *masked = ux_mask(ux_error()->message),
                    *message = g_utf8_make_valid(masked, -1),
                    *remedy = g_utf8_make_valid(ux_error()->remedy, -1);

    return json_pack("{s:s, s:s, s:s?}", "code", ux_error_word(), "message", message, "remedy",
                     *remedy ? remedy : NULL);
}

void cli_report_failure(void)
{
    PRESERVE_ERROR();

    cli_report();
    if (!has_printed_json)
        cli_json_result(json_pack("{s:o}", "error", cli_json_error()));
}
