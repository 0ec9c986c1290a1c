#include "ux/notice.h"

#include <stdint.h>

#include "ux/error.h"

enum {
    FIRST_DELAY = G_USEC_PER_SEC,
    NEXT_DELAY = 2 * G_USEC_PER_SEC,
    NEW_TASK_GAP = 20 * G_USEC_PER_SEC, /* a report after so long a silence starts a new task */
};

static struct ux_notice_handler current;

struct ux_notice_handler ux_notice_set_handler(struct ux_notice_handler handler)
{
    const struct ux_notice_handler previous = current;

    current = handler;
    return previous;
}

G_GNUC_PRINTF(2, 0)
static void deliver(enum ux_notice_kind kind, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);

    if (current.call)
        current.call(
            current.context,
            &(struct ux_notice){kind, kind == UX_NOTICE_WARNING ? ux_error()->code : 0, text});
}

void ux_notice_send(enum ux_notice_kind kind, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    deliver(kind, format, arguments);
    va_end(arguments);
}

int ux_warn_if(int code)
{
    if (code < 0)
        ux_warn("%s", ux_error()->message);
    return code;
}

void ux_progress(const char *format, ...)
{
    static _Thread_local int64_t last, due;
    const int64_t now = g_get_monotonic_time();
    va_list arguments;

    if (!last || now - last > NEW_TASK_GAP)
        due = now + FIRST_DELAY;
    last = now;
    if (now < due)
        return;
    due = now + NEXT_DELAY;
    va_start(arguments, format);
    deliver(UX_NOTICE_PROGRESS, format, arguments);
    va_end(arguments);
}
