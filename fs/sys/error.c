#include "ux/error.h"

#include <stdarg.h>
#include <string.h>

const char *ux_error_name(int code)
{
    static const struct {
        enum ux_code code;
        const char *name;
    } names[] = {
        {UX_USAGE, "usage"},
        {UX_NO_WORKSPACE, "no-workspace"},
        {UX_DAMAGED, "damaged"},
        {UX_NOT_AS_CHECKED, "not-as-checked"},
        {UX_NOT_ALLOWED, "not-allowed"},
        {UX_NEEDS_PASSWORD, "needs-password"},
        {UX_UNREACHABLE, "unreachable"},
        {UX_SUPERSEDED, "superseded"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i].code == code)
            return names[i].name;
    return strerrorname_np(-code) ?: "EIO";
}

struct ux_error *ux_error(void)
{
    static _Thread_local struct ux_error latest;
    return &latest;
}

int ux_error_as(const char *word, int code)
{
    g_strlcpy(ux_error()->word, word, sizeof ux_error()->word);
    return code;
}

const char *ux_error_word(void)
{
    return *ux_error()->word ? ux_error()->word : ux_error_name(ux_error()->code);
}

void ux_error_restore(const struct ux_error *preserved)
{
    *ux_error() = *preserved;
}

void ux_error_describe(int code, bool add_cause, const char *format, ...)
{
    /* Use a copy, since the arguments may quote the description that is being replaced. */
    struct ux_error error = {.code = code};
    const char *meaning = code == UX_DAMAGED ? "the store is damaged" : strerror(-code);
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
