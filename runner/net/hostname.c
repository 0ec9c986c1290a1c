/* Writing host names in one form, and comparing them. */
#include <string.h>

#include "net/internal.h"

enum {
    HOST_SHOWN = 100
};

char *hostname_normalize(const char *name, size_t size)
{
    return g_ascii_strdown(name, (ssize_t)(size - (size && name[size - 1] == '.')));
}

char *hostname_with_port(const char *host, unsigned port)
{
    return g_strdup_printf(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}

static bool is_same_host(const char *name, const char *host)
{
    static const char *const local[] = {"127.0.0.1", "[::1]", NULL};

    return strcmp(host, name) == 0 ||
           (strcmp(name, LOCALHOST) == 0 &&
            (g_strv_contains(local, host) || g_str_has_suffix(host, "." LOCALHOST)));
}

int hostname_check(struct inspector *inspector, const char *what, const char *host, size_t size)
{
    g_autofree char *lower = hostname_normalize(host, size);

    if (!inspector->name || (!memchr(host, '\0', size) && is_same_host(inspector->name, lower)))
        return 0;
    g_autofree char *reason = g_strdup_printf("its %s is %.*s", what, HOST_SHOWN, lower);
    return inspector_refuse(inspector, reason);
}
