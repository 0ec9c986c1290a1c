#include "net/inspect.h"

#include <string.h>

#include "ux/destinations.h"

enum {
    TLS_HANDSHAKE = 0x16,
    HOST_SHOWN = 100
};

int inspector_refuse(struct inspector *inspector, const char *reason)
{
    inspector->refusal = g_strdup(reason);
    return -1;
}

static bool is_same_host(const char *name, const char *host)
{
    static const char *const local[] = {"127.0.0.1", "[::1]", NULL};

    return strcmp(host, name) == 0 ||
           (strcmp(name, LOCALHOST) == 0 &&
            (g_strv_contains(local, host) || g_str_has_suffix(host, "." LOCALHOST)));
}

int inspector_check_host(struct inspector *inspector, const char *what, const char *host,
                         size_t size)
{
    g_autofree char *lower =
        g_ascii_strdown(host, (ssize_t)(size - (size && host[size - 1] == '.')));

    if (!inspector->name || (!memchr(host, '\0', size) && is_same_host(inspector->name, lower)))
        return 0;
    g_autofree char *reason = g_strdup_printf("its %s is %.*s", what, HOST_SHOWN, lower);
    return inspector_refuse(inspector, reason);
}

bool inspector_feed(struct inspector *inspector, const uint8_t *data, size_t size)
{
    if (!inspector->read && size > 0) {
        inspector->read = *data == TLS_HANDSHAKE ? tls_read : http_read;
        inspector->pending = g_string_new(NULL);
    }
    for (size_t at = 0; at < size && inspector->unread != INSPECT_ALL && !inspector->refusal;) {
        size_t skipped = MIN(inspector->unread, size - at);
        int taken = skipped ? 0 : inspector->read(inspector, data + at, size - at);

        inspector->unread -= skipped;
        at += skipped + MAX(taken, 0);
    }
    if (inspector->refusal && !inspector->name) {
        g_clear_pointer(&inspector->refusal, g_free);
        inspector->unread = INSPECT_ALL;
    }
    return !inspector->refusal;
}

uint64_t inspector_skip(struct inspector *inspector)
{
    uint64_t unread = inspector->unread;

    if (unread != INSPECT_ALL)
        inspector->unread = 0;
    return unread;
}

void inspector_clear(struct inspector *inspector)
{
    if (inspector->pending)
        g_string_free(inspector->pending, true);
    g_free(inspector->refusal);
    g_free(inspector->http.method);
    g_free(inspector->http.path);
}
