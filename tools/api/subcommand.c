/*
 * The methods that are a command of uxfs or uxrun with --json. Each runs in a process of its own,
 * so a commit is finished even if the client and this server die, and no request waits for another.
 *
 * A parameter becomes the option of its name, unless the table makes it an operand.
 */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "api/internal.h"

enum {
    MESSAGES_MAX = 64 << 10
};

static const struct subcommand {
    const char *method;
    const char *words;    /* the start of the command line */
    const char *operands; /* the parameters that are operands, in order */
    const char *list;     /* the field of the result for an array that the command prints */
    bool has_messages;    /* the result has the command's standard error */
} subcommands[] = {
    {"start", "uxrun --detach --mount=.", "", .has_messages = true},
    {"stop", "uxfs stop", "transaction"},
    {"transactions", "uxfs list", "", "transactions"},
    {"status", "uxfs status", "transaction"},
    {"diff", "uxfs diff", "transaction range", "files"},
    {"savepoint", "uxfs savepoint", "transaction"},
    {"savepoints", "uxfs savepoint --list", "transaction", "savepoints"},
    {"rewind", "uxfs rewind", "transaction"},
    {"fork", "uxfs fork", "transaction"},
    {"update", "uxfs update", "transaction"},
    {"commit", "uxfs commit", "transaction", .has_messages = true},
    {"approve", "uxfs approve", "transaction", .has_messages = true},
    {"abort", "uxfs abort", "transaction"},
    {"recover", "uxfs recover", "id"},
    {"undo", "uxfs undo", "revision", .has_messages = true},
    {"log", "uxfs log", "", "revisions"},
    {"allow", "uxfs allow", "transaction action target"},
    {"publish", "uxfs publish", "transaction port"},
};

static const struct subcommand *find(const char *method)
{
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        if (strcmp(subcommands[i].method, method) == 0)
            return &subcommands[i];
    return NULL;
}

static char *spell(const json_t *value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    if (json_is_integer(value))
        return g_strdup_printf("%lld", json_integer_value(value));
    return g_strdup(json_string_value(value)
                        ?: g_ascii_formatd(number, sizeof number, "%.6f", json_real_value(value)));
}

static void add_option(GPtrArray *words, const char *key, const json_t *value)
{
    g_autofree char *name = g_strdelimit(g_strdup(key), "_", '-'),
                    *text = json_is_string(value) || json_is_number(value) ? spell(value) : NULL;

    EACH_JSON (item, value)
        add_option(words, key, item);
    if (text || json_is_true(value))
        g_ptr_array_add(words, g_strconcat("--", name, text ? "=" : NULL, text, NULL));
}

/* Takes the operands out of PARAMS. A `savepoint` goes with the transaction, as TXN@LABEL. */
static int add_operands(GPtrArray *words, const struct subcommand *subcommand, json_t *params)
{
    EACH_PIECE (key, subcommand->operands, " ") {
        const char *label = json_string_value(json_object_get(params, "savepoint"));
        g_autofree char *text =
            json_object_get(params, key) ? spell(json_object_get(params, key)) : NULL;

        if (text && strcmp(key, "transaction") == 0)
            TRY(ux_transaction_check_name(text));
        if (text && *text == '-')
            return ux_refuse(UX_USAGE, "`%s` starts with a dash", key);
        if (text)
            g_ptr_array_add(words, g_strconcat(text, label ? "@" : NULL, label, NULL));
        json_object_del(params, key);
        json_object_del(params, "savepoint");
    }
    return 0;
}

static int build_words(const struct subcommand *subcommand, json_t *given, GPtrArray *words)
{
    g_autoptr(json_t) params = json_copy(given);
    const json_t *rest = json_object_get(given, "paths") ?: json_object_get(given, "command");
    const char *key;
    json_t *value;

    EACH_PIECE (word, subcommand->words, " ")
        g_ptr_array_add(words, g_strdup(word));
    g_ptr_array_add(words, g_strdup("--json"));
    TRY(add_operands(words, subcommand, params));
    json_object_foreach (params, key, value)
        if (value != rest)
            add_option(words, key, value);
    if (rest)
        g_ptr_array_add(words, g_strdup("--"));
    EACH_JSON (item, rest)
        g_ptr_array_add(words, spell(item));
    return 0;
}

/* In a session of its own, so that it has no terminal to ask on, and no signal for us reaches it.
 */
static int run(char **words, const char *directory, int output, int messages)
{
    g_autofree char *program = cli_sibling(*words);
    AUTO(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    AUTO(posix_spawnattr_destroy) posix_spawnattr_t attributes;
    sigset_t ignored;
    pid_t child;
    int status;

    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, directory);
    TRY_AS(-posix_spawnp(&child, program ?: *words, &actions, &attributes, words, environ),
           "cannot run %s in %s", *words, directory);
    TRY_AS(SYS(TEMP_FAILURE_RETRY(waitpid(child, &status, 0))), "cannot wait for %s", *words);
    return WIFEXITED(status) ? WEXITSTATUS(status) : UX_STATUS_SIGNAL + WTERMSIG(status);
}

/* The end of what the command has said, for g_free(). */
static char *read_messages(int fd)
{
    g_autofree char *bytes = g_malloc(MESSAGES_MAX);
    const ssize_t size =
        pread(fd, bytes, MESSAGES_MAX, MAX(lseek(fd, 0, SEEK_END) - MESSAGES_MAX, 0));

    return g_utf8_make_valid(bytes, MAX(size, 0));
}

/* A conflict, a hold and the like have a status of their own, and are no failure here. */
static int take_output(const struct subcommand *subcommand, int status, int output,
                       const char *messages, json_t *result)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(output, false, NULL);
    g_autoptr(json_t) printed =
        file && g_mapped_file_get_length(file)
            ? json_loadb(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                         JSON_ALLOW_NUL, NULL)
            : NULL;

    TRY(wire_take_error(json_object_get(printed, "error")));
    if (status == UX_STATUS_NOT_FOUND || status == UX_STATUS_CANNOT_RUN)
        return ux_refuse(status == UX_STATUS_NOT_FOUND ? -ENOENT : -EACCES, "%.800s", messages);
    if (!printed || (status != 0 && (status < UX_STATUS_REFUSED || status > UX_STATUS_PENDING)))
        return ux_refuse(-EIO, "`%s` ended with status %d: %.800s", subcommand->words, status,
                         messages);
    if (subcommand->list)
        json_object_set(result, subcommand->list, printed);
    else
        json_object_update(result, printed);
    if (subcommand->has_messages)
        json_object_set_new(result, "messages", json_string(messages));
    return 0;
}

static int call_command(const struct subcommand *subcommand, struct api_call *call, json_t *params)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(8, g_free, true);

    TRY(build_words(subcommand, params, words));

    AUTO_FD output = TRY_AS(SYS(memfd_create("output", MFD_CLOEXEC)), "cannot run a command");
    AUTO_FD said = TRY_AS(SYS(memfd_create("messages", MFD_CLOEXEC)), "cannot run a command");
    const int status = TRY(run((char **)words->pdata, call->workspace, output, said));
    g_autofree char *messages = read_messages(said);

    return take_output(subcommand, status, output, messages, call->result);
}

int subcommand_call(struct api_call *call)
{
    return call_command(find(call->method), call, call->params);
}

/* An answer always names its question, so that it is never taken for an approval of changes. */
int subcommand_call_answer(struct api_call *call)
{
    const bool allows = json_is_true(json_object_get(call->params, "allow"));
    g_autoptr(json_t) params =
        json_pack("{s:O, s:O}", "transaction", json_object_get(call->params, "transaction"),
                  "request", json_object_get(call->params, "target"));

    return call_command(
        &(struct subcommand){"answer", allows ? "uxfs approve" : "uxfs reject", "transaction"},
        call, params);
}
