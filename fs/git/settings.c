/* git's settings, as git itself reads them: a parser of our own would differ from it somewhere. */
#include "git/settings.h"

#include <string.h>

#include "git/program.h"
#include "ux/error.h"
#include "ux/scope.h"

/* Matched against KEY, a newline and the value. Only a subsection keeps its case. */
static const char commands[] =
    "^(core\\.(fsmonitor(?!\n(true|false)$)|hookspath|sshcommand|editor|pager|askpass|gitproxy|"
    "alternaterefscommand)"
    "|[^\n]*\\.(cmd|command|helper|program|driver|textconv|browser|[a-z]*(cmd|command|hook))"
    "|filter\\.[^\n]*\\.(clean|smudge|process)|(diff\\.external|sequence\\.editor|init\\."
    "templatedir)"
    "|(pager|hook|man|browser|sendemail)\\.[^\n]*|(diff|merge)tool\\.[^\n]*\\.path"
    "|include(if\\.[^\n]*)?\\.path|remote\\.[^\n]*\\.(uploadpack|receivepack|vcs)"
    "|protocol\\.([^\n]*\\.)?allow|interactive\\.difffilter|imap\\.tunnel|instaweb\\.httpd"
    "|lfs\\.(customtransfer|extension)\\.[^\n]*)\n"
    "|^(alias|submodule)\\.[^\n]*\n\\s*!"
    "|^alias\\.[^\n]*\n(?![a-z-]*$|(add|branch|checkout|commit|diff|log|status|switch|stash) )"
    "|ext::";

/* Up to any error, after which git refuses to run at all. */
static int list_settings(GBytes *file, GPtrArray **ret)
{
    static const char *const command[] = {"git",           "config", "--file", "-",
                                          "--no-includes", "--null", "--list", NULL};
    g_autoptr(GBytes) output = NULL;
    size_t size;

    TRY(git_program_run(command, GIT_SETTINGS_NONE, file, &output));
    const char *list = g_bytes_get_data(output, &size);

    *ret = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = list; at < list + size; at += strlen(at) + 1)
        g_ptr_array_add(*ret, g_strconcat(at, strchr(at, '\n') ? "" : "\ntrue", NULL));
    return 0;
}

int settings_find_command(GBytes *old, GBytes *new, char **ret)
{
    g_autoptr(GRegex) regex =
        g_regex_new(commands, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GPtrArray) before = NULL;
    g_autoptr(GPtrArray) after = NULL;

    *ret = NULL;
    TRY(list_settings(new, &after));
    EACH (const char, setting, after) {
        g_autoptr(GError) gave_up = NULL;
        if (!g_regex_match_full(regex, setting, -1, 0, 0, NULL, &gave_up) && !gave_up)
            continue;
        if (old && !before)
            TRY(list_settings(old, &before));
        if (before && g_ptr_array_find_with_equal_func(before, setting, g_str_equal, NULL))
            continue;
        *ret = g_strndup(setting, strcspn(setting, "\n"));
        break;
    }
    return 0;
}

int settings_find_value(GBytes *file, const char *key, char **ret)
{
    g_autoptr(GPtrArray) settings = NULL;
    const char *value = NULL;

    TRY(list_settings(file, &settings));
    EACH (const char, setting, settings)
        if (g_str_has_prefix(setting, key) && setting[strlen(key)] == '\n')
            value = setting + strlen(key) + 1;
    *ret = g_strdup(value);
    return 0;
}
