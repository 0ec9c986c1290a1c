#include "net/inspector.h"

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
