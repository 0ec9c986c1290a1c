#include "audit/secrets.h"

#include <stdbool.h>
#include <string.h>

#include "ux/audit.h"
#include "ux/scope.h"

enum {
    SHORTEST = 4
};

struct secret {
    char *name, *value;
};

static void secret_free(void *pointer)
{
    struct secret *secret = pointer;

    g_free(secret->name);
    g_free(secret->value);
    g_free(secret);
}

static int longest_first(const void *a, const void *b)
{
    return (int)strlen((*(struct secret *const *)b)->value) -
           (int)strlen((*(struct secret *const *)a)->value);
}

/* In a command line, a quote is spelt otherwise. */
static void add_secret(GPtrArray *secrets, const char *variable, const char *value, bool quoted)
{
    GString *spelt = g_string_new(value);

    if (quoted)
        g_string_replace(spelt, "'", "'\\''", 0);
    struct secret secret = {g_strdup_printf("$%.*s", (int)(value - variable - 1), variable),
                            g_string_free(spelt, false)};
    g_ptr_array_add(secrets, g_memdup2(&secret, sizeof secret));
}

GPtrArray *secrets_new(char *const *variables)
{
    GPtrArray *secrets = g_ptr_array_new_with_free_func(secret_free);

    for (; variables && *variables; variables++) {
        const char *equals = strchr(*variables, '=');
        if (!equals || strlen(equals + 1) < SHORTEST)
            continue;
        add_secret(secrets, *variables, equals + 1, false);
        if (strchr(equals, '\''))
            add_secret(secrets, *variables, equals + 1, true);
    }
    g_ptr_array_sort(secrets, longest_first);
    return secrets;
}

/* One that runs past the end of a text which was cut on its way here counts too. */
static const struct secret *secret_at(GPtrArray *secrets, const char *text, bool was_cut)
{
    EACH (const struct secret, secret, secrets)
        if (*text == *secret->value && (g_str_has_prefix(text, secret->value) ||
                                        (was_cut && g_str_has_prefix(secret->value, text))))
            return secret;
    return NULL;
}

char *secrets_remove(GPtrArray *secrets, const char *text)
{
    const size_t length = strlen(text);
    const char *at = text;

    if ((!secrets || secrets->len == 0) && length <= UX_AUDIT_TEXT_MAX)
        return g_strdup(text);

    GString *clean = g_string_new(NULL);
    while (at < text + length && clean->len < UX_AUDIT_TEXT_MAX) {
        const struct secret *secret =
            secrets ? secret_at(secrets, at, length > UX_AUDIT_TEXT_MAX) : NULL;
        g_string_append_len(clean, secret ? secret->name : at, secret ? -1 : 1);
        at += secret ? strnlen(secret->value, text + length - at) : 1;
    }
    return g_string_free(g_string_append(clean, *at ? "..." : ""), false);
}

static const char *skip_value(const char *at, char quote)
{
    for (; *at && (quote || *at != ' '); at++)
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (*at == quote || (!quote && strchr("'\"", *at)))
            quote = (char)(quote ? 0 : *at);
    return at;
}

char *secrets_drop_assignments(const char *command)
{
    GString *clean = g_string_new(NULL);

    for (const char *at = command; *at;) {
        const char *name = at + (*at == '\'');
        size_t length = strspn(name, G_CSET_A_2_Z G_CSET_DIGITS "_");
        bool assigns = (at == command || strchr(" ;", at[-1])) && length > 0 && name[length] == '=';
        const char *end = assigns ? name + length + 1 : at + 1;

        g_string_append_len(clean, assigns ? name : at, end - (assigns ? name : at));
        g_string_append(clean, assigns ? "..." : "");
        at = assigns ? skip_value(end, (char)(name == at ? 0 : *at)) : end;
    }
    return g_string_free(clean, false);
}
