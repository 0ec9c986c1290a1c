/* The secrets that this process knows of, and how they are masked in a text. */
#include "ux/mask.h"

#include <string.h>

#include "secrets/secret.h"
#include "secrets/syntax.h"
#include "ux/audit.h"

/* Quoting a text multiplies these characters, so any run of them matches any other run. */
#define QUOTING "'\"\\"

enum {
    LONGEST_QUOTING = 64 /* the longest run skipped, so that a text of quotes takes linear time */
};

/* The list only ever gains a new head, so a reader needs no lock. */
static GSList *known;
static GMutex adding;

static GSList *all_known(void)
{
    return g_atomic_pointer_get(&known);
}

static void add_known(struct secret *secret)
{
    LOCKED(&adding);
    g_atomic_pointer_set(&known, g_slist_prepend(known, secret));
}

void ux_mask_variables(char *const *variables)
{
    for (; *variables; variables++) {
        struct secret *secret = secret_new(*variables);

        if (secret)
            add_known(secret);
    }
}

const char *mask_known_value(const struct secret *secret)
{
    for (const GSList *each = all_known(); each; each = each->next) {
        const struct secret *other = each->data;

        if (other->value && secret_matches(secret, other->value))
            return other->value;
    }
    return NULL;
}

static int compare_digests(const void *a, const void *b)
{
    return strcmp(((const struct secret *)a)->digest, ((const struct secret *)b)->digest);
}

void mask_fingerprints(char *const *stored)
{
    for (; *stored; stored++) {
        OWNED(secret) secret = secret_parse(*stored);

        if (secret && !mask_known_value(secret) &&
            !g_slist_find_custom(all_known(), secret, compare_digests))
            add_known(g_steal_pointer(&secret));
    }
}

static const char *skip_any(const char *text, const char *set)
{
    for (int i = 0; i < LONGEST_QUOTING && *text && strchr(set, *text); i++)
        text++;
    return text;
}

/* The number that COUNT hexadecimal digits at TEXT stand for, or -1. */
static int read_hex(const char *text, int count)
{
    int number = 0;

    for (int i = 0; i < count; i++) {
        if (!g_ascii_isxdigit(text[i]))
            return -1;
        number = number << 4 | g_ascii_xdigit_value(text[i]);
    }
    return number;
}

/* *TEXT follows a backslash. If the escape encodes the start of *VALUE, advances both pointers. */
static bool match_escape(const char **text, const char **value)
{
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    const char *control = strchr(controls, **value);
    const int code = **text == 'u' ? read_hex(*text + 1, 4) : -1;

    if (code > 0 && (gunichar)code == g_utf8_get_char_validated(*value, -1)) {
        *text += strlen("uXXXX");
        *value = g_utf8_next_char(*value);
        return true;
    }
    if (**text != (control ? letters[control - controls] : **value))
        return false;
    ++*text;
    ++*value;
    return true;
}

/*
 * Advances *TEXT and *VALUE for as long as the text is an encoding of the value: as in a URL, in a
 * shell's quotes, in JSON, or in a host name, which is in lower case.
 */
static void match_encoded(const char **text, const char **value)
{
    for (const char *start = *text; **text && **value;) {
        const char found = **text, wanted = **value;

        if (found == '%' && read_hex(*text + 1, 2) == (uint8_t)wanted) {
            *text += strlen("%XX");
            ++*value;
        } else if (strchr(QUOTING, wanted) && strchr(QUOTING, found)) {
            *text = skip_any(*text, QUOTING);
            *value = skip_any(*value, QUOTING);
        } else if (found == wanted || found == g_ascii_tolower(wanted) ||
                   (found == '+' && wanted == ' ')) {
            ++*text;
            ++*value;
        } else {
            *text = g_ascii_isalnum(wanted) ? *text : skip_any(*text, "\\");
            if (*text == start || (*text)[-1] != '\\' || !match_escape(text, value))
                return;
        }
    }
}

/* A text, and for each of its bytes the secret that it is a part of. */
struct findings {
    const char *text;
    size_t length;
    const struct secret **owners; /* NULL until something is found */
};

/* Where two values overlap, both are masked, and the overlap takes the longer one's name. */
static void mark_secret(struct findings *findings, const struct secret *secret, const char *start,
                        const char *end)
{
    findings->owners = findings->owners ?: g_new0(const struct secret *, findings->length);
    for (const char *at = start; at < end; at++) {
        const struct secret **owner = &findings->owners[at - findings->text];

        if (!*owner || (*owner)->length < secret->length)
            *owner = secret;
    }
}

static void find_exact(struct findings *findings, const struct secret *secret)
{
    const char *end = findings->text + findings->length;

    for (const char *at = findings->text; (at = secret_find(secret, at, end - at));
         at += secret->length)
        mark_secret(findings, secret, at, at + secret->length);
}

/* Finds encoded copies of the value. A long text may have been truncated in the middle of one. */
static void find_encoded(struct findings *findings, const struct secret *secret)
{
    const char first = *secret->value;
    const char starts[] = {first, g_ascii_tolower(first), '%', '\\', '\'', '+', '\0'};
    const bool may_be_cut = findings->length > UX_AUDIT_TEXT_MAX;

    for (const char *at = findings->text; (at = strpbrk(at, starts));) {
        const char *end = at, *rest = secret->value;

        match_encoded(&end, &rest);
        if (*rest && !(may_be_cut && !*end && rest - secret->value >= SECRET_SHORTEST)) {
            at++;
            continue;
        }
        mark_secret(findings, secret, at, end);
        at = end;
    }
}

char *ux_mask_values(const char *text)
{
    struct findings findings = {text, text ? strlen(text) : 0};

    for (const GSList *each = all_known(); each && text; each = each->next) {
        const struct secret *secret = each->data;

        find_exact(&findings, secret);
        if (secret->value)
            find_encoded(&findings, secret);
    }
    if (!findings.owners)
        return g_strdup(text);

    g_autofree const struct secret **owners = findings.owners;
    GString *masked = g_string_new(NULL);
    for (size_t i = 0; i < findings.length; i++)
        if (!owners[i])
            g_string_append_c(masked, text[i]);
        else if (i == 0 || owners[i - 1] != owners[i])
            g_string_append(g_string_append_c(masked, '$'), owners[i]->name);
    return g_string_free(masked, false);
}

char *ux_mask(const char *text)
{
    g_autofree char *without_values = ux_mask_values(text);
    return text ? secrets_mask_by_syntax(without_values) : NULL;
}

/* Returns NULL for a member that is never masked, such as a status or a digest. */
static char *mask_member(const char *key, const char *text)
{
    static const char *const texts[] = {"command",  "commands", "detail", "error", "message",
                                        "question", "reason",   "url",    NULL};
    static const char *const names[] = {"from", "git", "method", "name", "path", "target", NULL};

    if (g_strv_contains(texts, key))
        return ux_mask(text);
    return all_known() && g_strv_contains(names, key) ? ux_mask_values(text) : NULL;
}

static void mask_string(json_t *string, const char *key)
{
    const char *text = json_string_value(string);
    g_autofree char *masked = mask_member(key, text);

    if (masked && strcmp(masked, text) != 0) {
        g_autofree char *valid = g_utf8_make_valid(masked, -1);
        json_string_set(string, valid);
    }
}

/* A text that is not UTF-8 has its exact bytes in a second member; see ux_json_set_bytes(). */
static void mask_exact_bytes(json_t *string, const char *key)
{
    g_autofree char *plain_key = g_strndup(key, strlen(key) - strlen("_base64"));
    size_t size;
    g_autofree char *bytes = (char *)g_base64_decode(json_string_value(string), &size);
    g_autofree char *text = g_strndup(bytes, size);
    g_autofree char *masked = mask_member(plain_key, text);
    g_autofree char *encoded = masked ? g_base64_encode((void *)masked, strlen(masked)) : NULL;

    if (encoded)
        json_string_set(string, encoded);
}

static void mask_json(json_t *value, const char *key)
{
    const char *inner_key;
    json_t *inner;
    size_t i;

    if (json_is_string(value) && g_str_has_suffix(key, "_base64"))
        mask_exact_bytes(value, key);
    else if (json_is_string(value))
        mask_string(value, key);
    json_array_foreach (value, i, inner)
        mask_json(inner, key);
    json_object_foreach (value, inner_key, inner)
        mask_json(inner, inner_key);
}

void ux_mask_json(json_t *value)
{
    mask_json(value, "");
}
