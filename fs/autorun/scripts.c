/*
 * Guards the scripts that a command names. There is no shell here to say what a command would run,
 * so each of its words is tried as a path. Most files that a command names are only read, as a
 * linter's are. A file therefore counts as a script only if it is executable, or if the command has
 * an interpreter that could run it.
 */
#include <string.h>

#include "autorun/guard.h"
#include "git/format/settings.h"
#include "ux/path.h"

#define SEPARATORS " \t\r\n;&|<>()[],=`"

enum {
    DIRECTORIES_MAX = 8
};

static const char interpreters[] =
    "(.*/)?(\\.|source(_env|_up)?(_if_exists)?|dotenv(_if_exists)?|(ba|da|z|k|fi|pw)?sh|"
    "python[0-9.]*|uvx?|node|deno|bun|tsx|ts-node|ruby|perl|php|lua|[gm]?awk|sed|go|java)$";
static const char script_names[] =
    ".*\\.((ba|z|fi)?sh|ps1|py|[cm]?[jt]s|rb|pl|php|lua|awk|sed|go|jar|java)$";

/*
 * Splits COMMAND into every word that might be a path. Unlike a shell, this also splits inside
 * quotes, since COMMAND may be JSON or contain a quoted script. With ONLY_AT_QUOTES a word ends
 * only at a quote, which finds the paths that have spaces.
 */
static char **split(const char *command, bool only_at_quotes)
{
    g_autofree char *text = g_strdup(command);
    char *to = text;

    for (const char *at = command; *at; at++) {
        if (*at == '\\' && at[1] == 'n') {
            *to++ = '\n';
            at++;
        } else if (*at != '\\' && (only_at_quotes || !strchr("\"'", *at))) {
            *to++ = *at;
        }
    }
    *to = '\0';
    return g_strsplit_set(text, only_at_quotes ? "\"'" : SEPARATORS "{}:", -1);
}

/* Skips a leading variable, which is assumed to be the project or the settings file's directory. */
static const char *without_variable(const char *word)
{
    word += *word == '!';
    return *word == '$' ? strchrnul(word, '/') : word;
}

static void guard_path(struct survey *survey, const char *project, const char *path,
                       const char *file, bool is_run)
{
    AUTO(trace_clear) struct trace start = trace_begin(project);
    AUTO(trace_clear) struct trace trace = trace_follow(survey, &start, path);

    if (!trace.change || !S_ISREG(trace.mode) || !(is_run || trace.mode & 0111) ||
        survey_is_in_package(survey, trace.path) ||
        !g_hash_table_add(survey->guarded, g_strdup(trace.path)))
        return;
    g_autofree char *description =
        g_strdup_printf("a script that %s runs", survey_relative(survey, file) ?: file);
    const struct kind kind = {description, .syntax = SYNTAX_PROGRAM, .harmless = COMMENT_LINE};

    autorun_check_file(survey, &trace, &(struct guard){&kind, ux_path_name(trace.path)}, NULL);
}

static void guard_word(struct survey *survey, const char *project, const char *file,
                       const char *word, bool is_run)
{
    const char *path = without_variable(word), *relative = path + strspn(path, "/");

    if (!*relative || strlen(path) >= PATH_MAX || !(is_run || strchr(path, '/')))
        return;
    g_autofree char *directory = g_path_get_dirname(file);
    g_autofree char *beside = ux_path_join(directory, relative);
    g_autofree char *whole = g_str_has_prefix(path, "~/") ? git_settings_expand_path(path) : NULL;

    guard_path(survey, project, relative, file, is_run);
    if (strcmp(directory, project) != 0)
        guard_path(survey, project, beside, file, is_run);
    if (whole || *path == '/')
        guard_path(survey, project, whole ?: path, file, is_run);
}

/* `python -m a.b` runs a/b.py, or a/b/__main__.py. */
static void guard_module(struct survey *survey, const char *project, const char *file,
                         const char *module)
{
    g_autofree char *path = g_strdelimit(g_strdup(module), ".", '/');
    g_autofree char *plain = g_strconcat(path, ".py", NULL);
    g_autofree char *package = g_strconcat(path, "/__main__.py", NULL);

    guard_word(survey, project, file, plain, true);
    guard_word(survey, project, file, package, true);
}

/* Guards the scripts among WORDS, which are a command that runs in DIRECTORY. */
static void guard_words(struct survey *survey, const char *directory, const char *file,
                        char **words, bool has_interpreter)
{
    const char *previous = "";
    bool is_operand = false;

    for (char **word = words; *word; word++) {
        if (**word && strcmp(previous, "-m") == 0 && has_interpreter)
            guard_module(survey, directory, file, *word);
        previous = **word ? *word : previous;
        if (!**word || **word == '-')
            continue;
        guard_word(survey, directory, file, *word,
                   is_operand || (has_interpreter && entries_match(script_names, *word)));
        if (g_str_has_prefix(*word, "dotenv"))
            guard_word(survey, directory, file, ".env", true);
        /* In "$(dirname "$0")/script", the operand comes only after the variables and dirname. */
        is_operand = entries_match(interpreters, *word) ||
                     (is_operand && entries_match("\\$[^/]*$|dirname$", *word));
    }
}

/* The word after `cd`, `--directory` or an MCP server's "cwd" is another working directory. */
static void guard_other_directories(struct survey *survey, const char *project, const char *file,
                                    char **words)
{
    static const char *const changers[] = {"cd", "cwd", "-C", "--cwd", "--directory", NULL};
    const char *previous = "";
    unsigned count = 0;

    for (char **word = words; *word && count < DIRECTORIES_MAX; word++) {
        if (**word && g_strv_contains(changers, previous)) {
            const char *path = without_variable(*word);
            g_autofree char *directory =
                g_canonicalize_filename(path + (path == *word ? 0 : strspn(path, "/")), project);

            guard_words(survey, directory, file, words, true);
            count++;
        }
        previous = **word ? *word : previous;
    }
}

void autorun_guard_scripts(struct survey *survey, const char *project, const char *file,
                           const char *command)
{
    g_auto(GStrv) words = split(command, false), quoted = split(command, true);
    bool has_interpreter = false;

    for (char **word = words; *word && !has_interpreter; word++)
        has_interpreter = strcmp(*word, ".") != 0 && entries_match(interpreters, *word);
    guard_words(survey, project, file, words, has_interpreter);
    if (has_interpreter)
        guard_other_directories(survey, project, file, words);
    for (char **word = quoted; *word; word++)
        if (strchr(*word, ' '))
            guard_word(survey, project, file, *word, has_interpreter);
}

void autorun_guard_file(struct survey *survey, const struct trace *trace, const void *context)
{
    const struct guard *guard = context;
    g_autoptr(GPtrArray) commands = ux_list_new();

    autorun_check_file(survey, trace, guard, commands);
    EACH (const char, command, commands)
        autorun_guard_scripts(survey, guard->project, trace->path, command);
}
