/*
 * A variable was set for this command if the process that ran the command lacks it. But /proc shows
 * only what that process started with, and not what a shell has exported since, as from its
 * start-up files. bash reveals those by their order in the environment. For other shells on a
 * terminal, a file records the names, so that each is reported only the first time.
 */
#include "environment/invocation.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "ux/path.h"
#include "ux/scope.h"

/* The strings in a file of /proc, or NULL if that cannot be read. */
static char **read_strings(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name), *text = NULL;
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    size_t size;

    if (!g_file_get_contents(path, &text, &size, NULL))
        return NULL;
    for (const char *at = text; at < text + size; at += strlen(at) + 1)
        g_strv_builder_add(strings, at);
    return g_strv_builder_end(strings);
}

static pid_t parent_of(pid_t pid)
{
    g_auto(GStrv) status = read_strings(pid, "status");
    const char *line = status && *status ? strstr(*status, "\nPPid:") : NULL;

    return line ? (pid_t)strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
}

static bool is_shell(const char *program)
{
    return g_str_has_suffix(program, "sh");
}

/* Whether the command LINE ends with OURS, as that of a wrapper such as timeout or sudo does. */
static bool wraps(char **line, char **ours)
{
    const int more = (int)g_strv_length(line) - (int)g_strv_length(ours);

    return more >= 0 && !is_shell(*line) &&
           g_strv_equal((const char *const *)line + more, (const char *const *)ours);
}

/* How a process was run. */
struct call {
    pid_t caller;       /* the nearest ancestor that is more than a wrapper */
    char **line;        /* the command line that the caller ran */
    char **given;       /* the variables that the process started with, in their order */
    char **inheritable; /* those that the caller started with, or NULL if unreadable */
    char *program;      /* the name of the caller's executable */
};

static void call_clear(struct call *call)
{
    g_strfreev(call->line);
    g_strfreev(call->given);
    g_strfreev(call->inheritable);
    g_free(call->program);
}

static struct call call_of(pid_t pid)
{
    struct call call = {parent_of(pid), read_strings(pid, "cmdline"),
                        pid == getpid() ? g_get_environ() : read_strings(pid, "environ")};

    for (;; call.caller = parent_of(call.caller)) {
        g_auto(GStrv) line = read_strings(call.caller, "cmdline");

        if (!call.line || !line || !wraps(line, call.line))
            break;
        g_strfreev(call.line);
        call.line = g_steal_pointer(&line);
    }
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", call.caller),
                    *path = g_file_read_link(link, NULL);

    call.inheritable = read_strings(call.caller, "environ");
    call.program = g_strdup(ux_path_name(path ?: ""));
    return call;
}

/* A command at a prompt gets a process group of its own, and one in a script does not. */
static bool is_at_prompt(const struct call *call)
{
    return getpgid(call->caller) != getpgrp();
}

static bool is_in_script(const struct call *call)
{
    g_auto(GStrv) line = read_strings(call->caller, "cmdline");

    return is_shell(call->program) && !is_at_prompt(call) && line && line[0] && line[1] &&
           !(line[1][0] == '-' && strchr(line[1], 'c'));
}

/*
 * Whether the environment is in the order that bash gave it. bash sets `_` to the program or script
 * that it runs. If `_` names some other program, that program may have changed the order. The order
 * matters only at a prompt, since whatever a script exports is meant for its commands.
 */
static bool is_ordered_by_bash(const struct call *call)
{
    const char *ran = ux_path_name(g_environ_getenv(call->given, "_") ?: "");
    bool is_direct = strcmp(ran, "env") == 0;

    for (char **word = call->line; word && *word && !is_direct; word++) {
        is_direct = strcmp(ran, ux_path_name(*word)) == 0;
        if (word == call->line && !is_shell(*word))
            break;
    }
    return strcmp(call->program, "bash") == 0 && is_at_prompt(call) && is_direct;
}

/*
 * bash puts a command's own variables first, then its exported variables, starting with SHELL, and
 * `_` last. The variables that env(1) adds come after `_`.
 */
static bool is_placed_as_explicit(const struct call *call, const char *name)
{
    bool is_explicit = true;

    for (char **each = call->given; each && *each; each++) {
        g_autofree char *other = g_strndup(*each, strcspn(*each, "="));

        if (strcmp(other, name) == 0)
            break;
        if (strcmp(other, "_") == 0)
            is_explicit = true;
        else if (g_strv_contains((const char *const *)call->inheritable, *each))
            is_explicit = false;
    }
    return is_explicit;
}

/* Records NAMES for the next job of SHELL, and removes those that its previous job had too. */
static void remove_reported(pid_t shell, GPtrArray *names)
{
    const char *directory = g_getenv("XDG_RUNTIME_DIR");
    g_autofree char *path = g_strdup_printf("%s/uxrun-withheld-%d", directory ?: "", shell);
    g_autofree char *before = NULL;
    g_autoptr(GString) now = g_string_new(NULL);

    if (!directory || !*directory)
        return;
    EACH (const char, name, names)
        g_string_append_printf(now, "%s\n", name);
    g_file_get_contents(path, &before, NULL, NULL);
    g_file_set_contents_full(path, now->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);

    g_auto(GStrv) had = g_strsplit(before ?: "", "\n", -1);
    for (unsigned i = names->len; i-- > 0;)
        if (g_strv_contains((const char *const *)had, names->pdata[i]))
            g_ptr_array_remove_index(names, i);
}

/* Adds to the set EXPLICIT those of NAMES that were set for the process PID, or for its script. */
static void find_explicit(pid_t pid, GPtrArray *names, GHashTable *explicit)
{
    AUTO(call_clear) struct call call = call_of(pid);
    g_autoptr(GPtrArray) found = g_ptr_array_new(), inherited = g_ptr_array_new();
    const bool is_ordered = is_ordered_by_bash(&call);

    if (!call.inheritable)
        return;
    EACH (char, name, names) {
        if (g_strcmp0(g_environ_getenv(call.inheritable, name), g_getenv(name)) == 0)
            g_ptr_array_add(inherited, name);
        else if (!is_ordered || is_placed_as_explicit(&call, name))
            g_ptr_array_add(found, name);
    }
    if (!is_ordered && is_shell(call.program) && isatty(STDERR_FILENO))
        remove_reported(call.caller, found);
    EACH (char, name, found)
        g_hash_table_add(explicit, name);
    if (is_in_script(&call))
        find_explicit(call.caller, inherited, explicit);
}

void invocation_remove_inherited(GPtrArray *names)
{
    g_autoptr(GHashTable) explicit = g_hash_table_new(NULL, NULL);

    find_explicit(getpid(), names, explicit);
    for (unsigned i = names->len; i-- > 0;)
        if (!g_hash_table_contains(explicit, names->pdata[i]))
            g_ptr_array_remove_index(names, i);
}
