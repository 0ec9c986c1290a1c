#include "ux/error.h"

#include <stdarg.h>
#include <string.h>

struct ux_error *ux_error(void)
{
    static _Thread_local struct ux_error latest;
    return &latest;
}

void ux_error_describe(int code, bool add_cause, const char *format, ...)
{
    /* Built aside, since the arguments may quote the description that this one replaces. */
    struct ux_error error = {.code = code};
    const char *meaning = code == -EBADMSG ? "the store is damaged" : strerror(-code);
    g_autofree char *cause = add_cause ? g_strconcat(": ", meaning, NULL) : g_strdup("");
    va_list arguments;

    va_start(arguments, format);
    g_vsnprintf(error.message, sizeof error.message - strlen(cause), format, arguments);
    va_end(arguments);
    g_strlcat(error.message, cause, sizeof error.message);
    if (code == -ENOSPC || code == -EDQUOT)
        g_strlcpy(error.remedy, "free some disk space, then try again", sizeof error.remedy);
    *ux_error() = error;
}

void ux_error_advise(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_vsnprintf(ux_error()->remedy, sizeof ux_error()->remedy, format, arguments);
    va_end(arguments);
}
