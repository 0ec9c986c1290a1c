/* A settings file as a list of values, with the secrets in each; and functions on spans of text. */
#pragma once

#include <string.h>

#include "ux/logins.h"

struct span {
    const char *start, *end;
};

struct value {
    const char *scope;   /* a digest of the headings or keys above the value, or NULL */
    struct span section; /* the name of its table, or the first word of git's heading */
    struct span key;
    struct span text;      /* as it is written, from just after the key's separator */
    unsigned first, count; /* the value's range in the scan's `secrets` */
    bool is_comment;
};

struct scan {
    enum login_syntax syntax;
    bool lists_all; /* `values` also has the values that contain no secret */
    GArray *values; /* of struct value, in the file's order. No two overlap */
    GArray *secrets;
    GStringChunk *scopes;
};

/* syntax.c: divides TEXT into values, and finds their secrets. The spans point into TEXT. */
struct scan logins_scan_text(enum login_syntax syntax, GBytes *text, bool lists_all);
void logins_scan_clear(struct scan *scan);

/* secrets.c: adds to SCAN the secrets in VALUE, which is the value of KEY. */
void logins_find_in_value(struct scan *scan, struct span key, struct span value);

/*
 * secrets.c: adds to SCAN the secrets in a LINE of a script. Returns the end of the line. A quoted
 * secret can continue on later lines, and so move that end as far as LIMIT.
 */
const char *logins_find_in_line(struct scan *scan, struct span line, const char *limit);

/* secrets.c: whether WORD has the format of a well-known service's token. */
bool logins_is_known_token(struct span word);

static inline size_t span_size(struct span span)
{
    return (size_t)(span.end - span.start);
}

static inline bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

/* The first character from AT on that is not in SET, or END. */
static inline const char *skip_over(const char *at, const char *end, const char *set)
{
    while (at < end && is_among(*at, set))
        at++;
    return at;
}

/* The first character from AT on that is in SET, or END. */
static inline const char *skip_until(const char *at, const char *end, const char *set)
{
    while (at < end && !is_among(*at, set))
        at++;
    return at;
}

/* The quote that closes the one at OPEN, or END. A backslash escapes only a double quote. */
static inline const char *closing_quote(const char *open, const char *end)
{
    const char *at = open + 1;

    while (at < end && *at != *open)
        at += *at == '\\' && *open == '"' && at + 1 < end ? 2 : 1;
    return at;
}

/* Ignores case, as span_is() does. span_has() does not. */
static inline bool span_starts(struct span span, const char *word)
{
    return span_size(span) >= strlen(word) &&
           g_ascii_strncasecmp(span.start, word, strlen(word)) == 0;
}

static inline bool span_is(struct span span, const char *word)
{
    return span_size(span) == strlen(word) && span_starts(span, word);
}

static inline bool span_has(struct span span, const char *part)
{
    return span.start && memmem(span.start, span_size(span), part, strlen(part));
}

static inline struct span span_trim(struct span span)
{
    span.start = skip_over(span.start, span.end, " \t\r\n");
    while (span.end > span.start && g_ascii_isspace(span.end[-1]))
        span.end--;
    return span;
}

/* SPAN without the spaces and the quotes around it. */
static inline struct span span_unquote(struct span span)
{
    span = span_trim(span);
    if (span_size(span) < 2 || !is_among(*span.start, "\"'") || span.end[-1] != *span.start)
        return span;
    const size_t quotes =
        span_size(span) >= 6 && span.start[1] == *span.start && span.start[2] == *span.start ? 3
                                                                                             : 1;

    return (struct span){span.start + quotes, span.end - quotes};
}
