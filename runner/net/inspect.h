/*
 * Reading what a job sends on a connection, for the host that it asks the server for. An address
 * may serve many, and the job was given only one.
 *
 * Nothing is held back, so that any protocol works. Bytes are refused when they would complete a
 * TLS server name or an HTTP line that names another host. What is neither passes unread.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define INSPECT_ALL UINT64_MAX
#define TLS_HANDSHAKE 0x16 /* the type of the record that a TLS connection starts with */

/* Starts out zeroed, but for the first three. */
struct inspector {
    const char *name; /* NULL if any will do, and so nothing is refused */
    void (*on_request)(void *context, const char *method, const char *path);
    void *context;

    char *refusal;
    uint64_t unread; /* how many of the next bytes need no look, or INSPECT_ALL */
    int (*read)(struct inspector *inspector, const uint8_t *data, size_t size);
    GString *pending;
    struct {
        size_t header, body; /* how much of the record's header is in, and of its body is not */
    } tls;
    struct {
        int (*on_line)(struct inspector *inspector, char *line);
        char *method, *path;
        int64_t length; /* of the body, or -1 */
        bool chunked;
        bool is_certain; /* what comes next has to be HTTP */
    } http;
};

/* False if none of DATA may pass, with the reason in `refusal`. */
bool inspector_feed(struct inspector *inspector, const uint8_t *data, size_t size);

/* How many of the bytes that come next may pass without being fed. They then must not be. */
uint64_t inspector_skip(struct inspector *inspector);
void inspector_clear(struct inspector *inspector);

/* For tls.c and http.c. A reader returns how many bytes it took, or -1 after a refusal. */
int tls_read(struct inspector *inspector, const uint8_t *data, size_t size);
int http_read(struct inspector *inspector, const uint8_t *data, size_t size);
int hostname_check(struct inspector *inspector, const char *what, const char *host, size_t size);

static inline int inspector_refuse(struct inspector *inspector, const char *reason)
{
    inspector->refusal = g_strdup(reason);
    return -1;
}
