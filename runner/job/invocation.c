/*
 * A variable was set for this command if the process that ran it lacks it. But /proc shows only
 * what that process started with, and not what a shell has exported since, as from its start-up
 * files. bash gives those away by their order. For another shell on a terminal, a note is kept.
 */
#include "job/invocation.h"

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

/* Whether LINE is that of a program such as timeout or sudo, which ends with OURS. */
static bool wraps(char **line, char **ours)
{
    const int more = (int)g_strv_length(line) - (int)g_strv_length(ours);

    return more > 0 && !is_shell(*line) &&
           g_strv_equal((const char *const *)line + more, (const char *const *)ours);
}

/* The nearest process above this one that does more than wrap it. *PROGRAM is what that ran. */
static pid_t find_caller(char **program)
{
    g_auto(GStrv) ours = read_strings(getpid(), "cmdline");

    for (pid_t pid = getppid();; pid = parent_of(pid)) {
        g_auto(GStrv) line = read_strings(pid, "cmdline");

        if (!ours || !line || !wraps(line, ours)) {
            *program = g_path_get_basename(ours && *ours ? *ours : "");
            return pid;
        }
        g_strfreev(ours);
        ours = g_steal_pointer(&line);
    }
}

/*
 * bash sets `_` to the program that it runs. If that is another, it may have changed the order. The
 * order matters only at a prompt, where a command gets a process group of its own. What a script
 * exports is meant for its commands.
 */
static bool is_ordered_by_bash(pid_t pid, const char *caller, const char *program)
{
    const char *ran = ux_path_name(g_getenv("_") ?: "");

    return strcmp(caller, "bash") == 0 && getpgid(pid) != getpgrp() &&
           (strcmp(ran, program) == 0 || strcmp(ran, "env") == 0);
}

/*
 * bash puts a command's own variables first, then those that it exports, of which SHELL leads, and
 * `_` last. What env(1) adds comes after that.
 */
static bool is_placed_as_own(const char *name, char **callers)
{
    g_auto(GStrv) names = g_listenv();
    bool is_own = true;

    for (char **each = names; *each && strcmp(*each, name) != 0; each++)
        if (strcmp(*each, "_") == 0)
            is_own = true;
        else if (g_strcmp0(g_environ_getenv(callers, *each), g_getenv(*each)) == 0)
            is_own = false;
    return is_own;
}

/* Leaves in NAMES those that the shell's last job did not have too. */
static void keep_new(pid_t shell, GPtrArray *names)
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

void invocation_keep_own(GPtrArray *names)
{
    g_autofree char *program = NULL;
    const pid_t pid = find_caller(&program);
    g_auto(GStrv) callers = read_strings(pid, "environ");
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid),
                    *path = g_file_read_link(link, NULL);
    const char *caller = ux_path_name(path ?: "");
    const bool is_ordered = is_ordered_by_bash(pid, caller, program);

    for (unsigned i = names->len; i-- > 0;) {
        const char *name = names->pdata[i], *theirs = g_environ_getenv(callers, name);

        if (!callers || g_strcmp0(theirs, g_getenv(name)) == 0 ||
            (is_ordered && !is_placed_as_own(name, callers)))
            g_ptr_array_remove_index(names, i);
    }
    if (!is_ordered && is_shell(caller) && isatty(STDERR_FILENO))
        keep_new(pid, names);
}
