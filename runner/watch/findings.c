/*
 * Carries findings from the job's init to the supervisor. A message has a byte each for the kind,
 * the verdict and whether it is quiet, and then three strings, each with its NUL.
 */
#include <string.h>
#include <sys/socket.h>

#include "watch/internal.h"

enum {
    HEAD = 3,
    PARTS = 3,
    LONGEST_PART = UX_AUDIT_TEXT_MAX + 1, /* so that the log can tell that it was cut */
    BATCH_MAX = 4096, /* so that a busy job cannot starve the supervisor's other work */
};

void watch_send_finding(int findings, const struct ux_event *event)
{
    const char *parts[PARTS] = {event->target, event->detail, event->ruling.reason};
    g_autoptr(GString) message = g_string_new(NULL);

    g_string_append_len(message, (char[HEAD]){event->kind, event->ruling.verdict, event->is_quiet},
                        HEAD);
    for (size_t i = 0; i < PARTS; i++) {
        const char *part = parts[i] ?: "";
        g_string_append_c(g_string_append_len(message, part, (ssize_t)strnlen(part, LONGEST_PART)),
                          '\0');
    }
    TEMP_FAILURE_RETRY(send(findings, message->str, message->len, MSG_NOSIGNAL));
}

bool watch_collect(int findings, struct ux_audit *audit,
                   void (*see)(void *context, const struct ux_event *event), void *context)
{
    char message[HEAD + PARTS * (LONGEST_PART + 1)];

    for (unsigned i = 0; i < BATCH_MAX; i++) {
        ssize_t size = recv(findings, message, sizeof message, MSG_DONTWAIT);
        if (size <= 0)
            return size < 0 && errno == EAGAIN;

        const char *parts[PARTS] = {message + HEAD};
        for (size_t part = 1; part < PARTS; part++)
            parts[part] = strchr(parts[part - 1], '\0') + 1;
        const struct ux_event event = {(enum ux_event_kind)message[0],
                                       parts[0],
                                       *parts[1] ? parts[1] : NULL,
                                       {(enum ux_verdict)message[1], parts[2]},
                                       .is_quiet = message[2]};
        ux_audit_note(audit, &event);
        see(context, &event);
    }
    return true;
}
