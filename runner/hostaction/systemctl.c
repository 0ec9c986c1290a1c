/*
 * In a transaction on the whole system, systemctl is told that it is offline. It still edits unit
 * files, but it does not start or stop anything. The actions that it was asked for are therefore
 * read from its arguments, to be queued for the commit.
 */
#include <string.h>

#include "hostaction/broker.h"
#include "systemd/unit.h"

static bool leaves_system_alone(const char *option)
{
    static const char *const prefixes[] = {"--user", "--global", "--root", "--machine",
                                           "--host", "-M",       "-H",     "--dry-run"};

    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(option, prefixes[i]))
            return true;
    return false;
}

GPtrArray *hostaction_parse_systemctl(const char *line)
{
    GPtrArray *host_actions = ux_host_actions_new();
    g_auto(GStrv) words = NULL;
    const char *verb = NULL;

    if (!g_shell_parse_argv(line, NULL, &words, NULL))
        return host_actions;
    for (char **word = words + 1; *word; word++) {
        g_autofree char *unit = NULL;

        if (leaves_system_alone(*word)) {
            g_ptr_array_set_size(host_actions, 0);
            break;
        }
        if (!verb && **word != '-')
            verb = strcmp(*word, "force-reload") == 0 ? "try-reload-or-restart" : *word;
        else if (verb && unit_knows_verb(verb) && ux_unit_parse_name(*word, &unit) == 0)
            ux_host_actions_add(host_actions, &(struct ux_host_action){verb, unit, "", true});
    }
    return host_actions;
}
