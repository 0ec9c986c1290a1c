/* Taking the logins out of a package manager's settings, and leaving the rest where it is. */
#include <string.h>

#include "ux/policy.h"

/* Such a value says where the secret is, and is none itself. */
static bool is_variable(const char *line)
{
    return g_regex_match_simple("^[^=]*[=:]\\s*\"?\\$\\{\\w+\\??\\}\"?\\s*$", line, G_REGEX_RAW, 0);
}

static bool has_secret(const char *line)
{
    static const char *const keys[] = {"_auth", "_password", "authtoken", "authident",
                                       "private key"};
    g_autofree char *lower = g_ascii_strdown(line, -1);

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (strstr(lower, keys[i]))
            return !is_variable(line);
    return false;
}

/* https://USER:PASSWORD@HOST becomes https://HOST. */
static void drop_login(char *line)
{
    for (char *host = line; (host = strstr(host, "://"));) {
        host += strlen("://");
        const char *at = memrchr(host, '@', strcspn(host, "/ "));
        if (at)
            memmove(host, at + 1, strlen(at + 1) + 1);
    }
}

void ux_policy_redact(char *text, size_t size)
{
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && text[end] && text[end] != '\n' && text[end] != '\r')
            end++;

        g_autofree char *line = g_strndup(text + start, end - start);
        drop_login(line);
        memset(text + start, ' ', end - start);
        memcpy(text + start, line, has_secret(line) ? 0 : strnlen(line, end - start));
    }
}
