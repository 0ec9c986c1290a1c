#include "sys/progress.h"

#include <stdint.h>

enum {
    FIRST = G_USEC_PER_SEC,
    NEXT = 2 * G_USEC_PER_SEC,
    OTHER_WORK = 20 * G_USEC_PER_SEC, /* after so long a silence, that is what it is */
};

void progress_say(const char *format, ...)
{
    static _Thread_local int64_t last, due;
    const int64_t now = g_get_monotonic_time();
    va_list arguments;

    if (!last || now - last > OTHER_WORK)
        due = now + FIRST;
    last = now;
    if (now < due)
        return;
    due = now + NEXT;
    va_start(arguments, format);
    g_logv(NULL, G_LOG_LEVEL_INFO, format, arguments);
    va_end(arguments);
}
