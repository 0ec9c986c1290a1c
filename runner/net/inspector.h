/*
 * Reads what a job sends on a connection, to see which host it asks the server for. One address may
 * serve many hosts, and the job was allowed only one of them.
 *
 * No bytes are delayed, so that any protocol works. Bytes are refused when they would complete a
 * TLS server name or an HTTP line that names another host. Other protocols pass unread.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define INSPECT_ALL UINT64_MAX
#define TLS_HANDSHAKE 0x16 /* the type of the record that a TLS connection starts with */

/* The caller sets the first three fields, and zeroes the rest. */
struct inspector {
    const char *name; /* the allowed host; NULL if any will do, and then nothing is refused */
    void (*on_request)(void *context, const char *method, const char *path);
    void *context;

    char *refusal;
    uint64_t unread; /* how many of the next bytes need no look, or INSPECT_ALL */
    int (*read)(struct inspector *inspector, const uint8_t *data, size_t size);
    GString *pending;
    struct {
        size_t header, body; /* bytes of the record's header read, and of its body still to come */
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

/* How many of the next bytes need no inspection. The caller must not feed those bytes. */
uint64_t inspector_skip(struct inspector *inspector);
void inspector_clear(struct inspector *inspector);

/* The readers of each protocol. They return how many bytes they took, or -1 after a refusal. */
int tls_read(struct inspector *inspector, const uint8_t *data, size_t size);
int http_read(struct inspector *inspector, const uint8_t *data, size_t size);

/*
 * Refuses, and returns -1, unless HOST is the allowed one. WHAT names the field that HOST is from.
 */
int hostname_check(struct inspector *inspector, const char *what, const char *host, size_t size);

static inline int inspector_refuse(struct inspector *inspector, const char *reason)
{
    inspector->refusal = g_strdup(reason);
    return -1;
}
