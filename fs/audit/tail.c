/* Following a log as it grows, and across its rotation. */
#include <fcntl.h>
#include <string.h>

#include "audit/log.h"
#include "ux/audit.h"

struct ux_audit_tail {
    int store, log; /* the log is -1 until it exists */
    GString *rest;  /* the start of a line that is still being written */
};

struct ux_audit_tail *ux_audit_tail_new(const char *store, bool from_start)
{
    struct ux_audit_tail *tail =
        NEW(ux_audit_tail, open(store, O_PATH | O_DIRECTORY | O_CLOEXEC), -1, g_string_new(NULL));

    tail->log = openat(tail->store, LOG_FILE, O_RDONLY | O_CLOEXEC);
    if (!from_start && tail->log >= 0)
        lseek(tail->log, 0, SEEK_END);
    return tail;
}

void ux_audit_tail_free(struct ux_audit_tail *tail)
{
    if (!tail)
        return;
    fd_close(&tail->store);
    fd_close(&tail->log);
    g_string_free(tail->rest, true);
    g_free(tail);
}

static void read_to_end(struct ux_audit_tail *tail, void (*visit)(void *, json_t *), void *context)
{
    char bytes[16 << 10];

    for (ssize_t size; (size = read(tail->log, bytes, sizeof bytes)) > 0;) {
        const char *line = g_string_append_len(tail->rest, bytes, size)->str, *end;

        for (; (end = memchr(line, '\n', tail->rest->str + tail->rest->len - line));
             line = end + 1) {
            g_autoptr(json_t) record = json_loadb(line, end - line, 0, NULL);

            if (json_is_object(record))
                visit(context, record);
        }
        g_string_erase(tail->rest, 0, line - tail->rest->str);
    }
}

/* No one adds to a log that has become a segment, so that is looked for before the last read. */
void ux_audit_tail_read(struct ux_audit_tail *tail, void (*visit)(void *context, json_t *record),
                        void *context)
{
    if (tail->log >= 0 && !log_is_current(tail->store, tail->log)) {
        read_to_end(tail, visit, context);
        fd_close(&tail->log);
        g_string_truncate(tail->rest, 0);
    }
    if (tail->log < 0)
        tail->log = openat(tail->store, LOG_FILE, O_RDONLY | O_CLOEXEC);
    if (tail->log >= 0)
        read_to_end(tail, visit, context);
}
