/*
 * Reads the requests on an HTTP/1 connection (RFC 9112). A request is recognized as loosely as any
 * server might, and must then follow the standard, so that no server finds a request where this
 * code found none.
 */
#include <string.h>

#include "net/inspector.h"

/* The middle of a very long line is left out. */
enum {
    LINE_HEAD = 4096,
    LINE_TAIL = 64
};

#define TOKEN G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "!#$%&'*+-.^_`|~"

static int on_request_line(struct inspector *inspector, char *line);
static int on_chunk_size(struct inspector *inspector, char *line);

static int refuse_malformed(struct inspector *inspector)
{
    return inspector_refuse(inspector, "its HTTP request is malformed");
}

/*
 * The bytes are not HTTP/1. That is a refusal after a request, and otherwise ends the inspection.
 */
static int give_up(struct inspector *inspector)
{
    if (inspector->http.is_certain)
        return refuse_malformed(inspector);
    inspector->unread = INSPECT_ALL;
    return 0;
}

static int check_authority(struct inspector *inspector, const char *authority, size_t size)
{
    size_t host = size;

    while (host > 0 && g_ascii_isdigit(authority[host - 1]))
        host--;
    host = host > 0 && authority[host - 1] == ':' ? host - 1 : size;
    return hostname_check(inspector, "HTTP host", authority, host);
}

static int check_target(struct inspector *inspector, const char *method, const char *target)
{
    const char *scheme = *target == '/' ? NULL : strstr(target, "://");

    if (g_ascii_strcasecmp(method, "CONNECT") == 0 && !scheme)
        return check_authority(inspector, target, strlen(target));
    return scheme ? check_authority(inspector, scheme + 3, strcspn(scheme + 3, "/")) : 0;
}

static int on_trailer(struct inspector *inspector, char *line)
{
    if (!*line)
        inspector->http.on_line = on_request_line;
    return g_ascii_strncasecmp(line, "host:", strlen("host:")) == 0 ? refuse_malformed(inspector)
                                                                    : 0;
}

static int on_chunk_end(struct inspector *inspector, char *line)
{
    inspector->http.on_line = on_chunk_size;
    return *line ? refuse_malformed(inspector) : 0;
}

static int on_chunk_size(struct inspector *inspector, char *line)
{
    guint64 size;

    line[strcspn(line, ";")] = '\0';
    if (!g_ascii_string_to_unsigned(g_strchomp(line), 16, 0, INT64_MAX, &size, NULL))
        return refuse_malformed(inspector);
    inspector->unread = size;
    inspector->http.on_line = size ? on_chunk_end : on_trailer;
    return 0;
}

static int end_headers(struct inspector *inspector)
{
    if (inspector->http.chunked && inspector->http.length >= 0)
        return refuse_malformed(inspector);
    inspector->on_request(inspector->context, inspector->http.method, inspector->http.path);
    inspector->unread = MAX(inspector->http.length, 0);
    inspector->http.on_line = inspector->http.chunked ? on_chunk_size : on_request_line;
    return 0;
}

static int on_header(struct inspector *inspector, char *line)
{
    size_t length = strspn(line, TOKEN);
    guint64 number;

    if (!*line)
        return end_headers(inspector);
    if (length == 0 || line[length] != ':')
        return refuse_malformed(inspector);
    line[length] = '\0';
    char *value = g_strstrip(line + length + 1);

    if (g_ascii_strcasecmp(line, "host") == 0)
        return check_authority(inspector, value, strlen(value));
    if (g_ascii_strcasecmp(line, "upgrade") == 0)
        inspector->http.is_certain = false;
    if (g_ascii_strcasecmp(line, "transfer-encoding") == 0) {
        if (inspector->http.chunked || g_ascii_strcasecmp(value, "chunked") != 0)
            return refuse_malformed(inspector);
        inspector->http.chunked = true;
    }
    if (g_ascii_strcasecmp(line, "content-length") == 0) {
        if (!g_ascii_string_to_unsigned(value, 10, 0, INT64_MAX, &number, NULL) ||
            (inspector->http.length >= 0 && inspector->http.length != (int64_t)number))
            return refuse_malformed(inspector);
        inspector->http.length = (int64_t)number;
    }
    return 0;
}

static int on_request_line(struct inspector *inspector, char *line)
{
    if (!*g_strstrip(line))
        return 0;
    g_auto(GStrv) words = g_strsplit(line, " ", 3);
    const char *version = words[1] ? strrchr(line, ' ') + 1 : "";
    bool is_request =
        words[1] && words[2] && g_ascii_strncasecmp(version, "HTTP/", strlen("HTTP/")) == 0;

    /* With no version it may be HTTP/0.9, whose request is that one line. */
    if ((is_request || (words[1] && strcmp(words[0], "GET") == 0)) &&
        check_target(inspector, words[0], words[1]) < 0)
        return -1;
    if (!is_request || strcmp(line, "PRI * HTTP/2.0") == 0)
        return give_up(inspector);
    g_free(inspector->http.method);
    g_free(inspector->http.path);
    inspector->http = (__typeof__(inspector->http)){
        .on_line = on_header,
        .method = g_strdup(words[0]),
        .path = g_strdup(words[1]),
        .length = -1,
        .is_certain = strcmp(words[0], "CONNECT") != 0,
    };
    return 0;
}

static int end_line(struct inspector *inspector)
{
    GString *line = inspector->pending;
    bool first = inspector->http.on_line == on_request_line;

    if (line->len > 0 && line->str[line->len - 1] == '\r')
        g_string_truncate(line, line->len - 1);
    /* Some servers end a line at a bare CR or a NUL, so neither may be inside one. */
    if (!first && strcspn(line->str, "\r") != line->len)
        return refuse_malformed(inspector);
    int r = inspector->http.on_line(inspector, line->str);

    g_string_truncate(line, 0);
    return r;
}

int http_read(struct inspector *inspector, const uint8_t *data, size_t size)
{
    GString *line = inspector->pending;
    char byte = (char)*data;

    inspector->http.on_line = inspector->http.on_line ?: on_request_line;
    if (byte == '\n')
        return end_line(inspector) < 0 ? -1 : 1;
    if (inspector->http.on_line == on_request_line &&
        (g_ascii_isspace(byte) || byte == '\v' || !byte)) {
        if (byte && (line->len == 0 || line->str[line->len - 1] == ' '))
            return 1;
        byte = byte ? ' ' : '\1';
    }
    byte = (char)(byte == '\t' ? ' ' : byte);
    if (inspector->http.on_line == on_request_line && byte != ' ' && !strchr(TOKEN, byte) &&
        !strchr(line->str, ' '))
        return give_up(inspector) < 0 ? -1 : 1; /* no method has such a byte */
    if (line->len == 2 * LINE_HEAD) {
        if (inspector->http.on_line != on_request_line && strcspn(line->str, "\r") != line->len)
            return refuse_malformed(inspector);
        g_string_erase(line, LINE_HEAD, LINE_HEAD - LINE_TAIL);
    }
    g_string_append_c(line, byte);
    return 1;
}
