/*
 * The job's /etc/hosts. Allowed names are left out of it: a job that found one there would never
 * ask the name server, and so would not get the address that leads to the relay.
 */
#include <string.h>

#include "net/internal.h"

static bool is_relayed(const struct net *net, const char *word)
{
    g_autofree char *name = hostname_normalize(word, strlen(word));

    if (strcmp(name, LOCALHOST) == 0 || g_str_has_prefix(name, "ip6-") ||
        g_ascii_strcasecmp(name, g_get_host_name()) == 0)
        return false;
    return destinations_allow_name(net->rules, name, 0);
}

/* Returns whether it left out a name. */
static bool copy_line(const struct net *net, char *line, GString *copy)
{
    const char *address = NULL;
    bool changed = false;

    line[strcspn(line, "#")] = '\0';
    for (char *word; (word = strsep(&line, " \t\r"));) {
        if (!*word)
            continue;
        if (!address)
            address = word;
        else if (is_relayed(net, word))
            changed = true;
        else
            g_string_append_printf(copy, "%s %s\n", address, word);
    }
    return changed;
}

char *net_hosts(const struct net *net)
{
    g_autofree char *text = NULL;
    bool changed = false;

    if (net->rules->len == 0 || !g_file_get_contents("/etc/hosts", &text, NULL, NULL))
        return NULL;
    GString *copy = g_string_new(NULL);

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        changed |= copy_line(net, line, copy);
    return g_string_free(copy, !changed);
}

void hosts_find(const char *name, GPtrArray *addresses)
{
    g_autofree char *text = NULL;

    g_file_get_contents("/etc/hosts", &text, NULL, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *address = NULL;

        line[strcspn(line, "#")] = '\0';
        for (char *word; (word = strsep(&line, " \t\r"));) {
            if (address && g_ascii_strcasecmp(word, name) == 0)
                g_ptr_array_add(addresses, g_strdup(address));
            address = address ?: *word ? word : NULL;
        }
    }
}
