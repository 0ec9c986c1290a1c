/*
 * Divides a file into values, as the file's own tool would. Each read_ function takes up to one
 * line, or more if a value continues, and returns where it stopped. None of them can fail.
 */
#include "logins/scan.h"
#include "ux/scope.h"

enum {
    DEPTH_MAX = 64 /* keys that nest deeper have no scope, so their logins are not put back */
};

struct level {
    size_t indent;
    const char *scope;
};

struct parser {
    struct scan *scan;
    const char *start, *end; /* of the file */
    struct value current;    /* the scope, section and key that apply */
    bool in_comment;
    struct level levels[DEPTH_MAX];
    unsigned depth;
};

static const char *read_line(struct parser *parser, const char *line);

static const char *line_end(const struct parser *parser, const char *at)
{
    return skip_until(at, parser->end, "\r\n");
}

static const char *scope_within(struct parser *parser, const char *scope, struct span name)
{
    if (!parser->scan->lists_all || !scope)
        return scope;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

    g_checksum_update(sum, (const guchar *)scope, (gssize)strlen(scope) + 1);
    g_checksum_update(sum, (const guchar *)name.start, (gssize)span_size(name));
    return g_string_chunk_insert(parser->scan->scopes, g_checksum_get_string(sum));
}

/* Records a value, whose secrets are those of the scan from index FIRST on. */
static void record_value(struct parser *parser, struct span key, struct span text, unsigned first)
{
    struct value value = {parser->current.scope,
                          parser->current.section,
                          key,
                          text,
                          first,
                          parser->scan->secrets->len - first,
                          parser->in_comment};

    /* A secret in a quote that never closes takes in the spaces after the value. */
    if (value.count > 0)
        value.text.end =
            MAX(text.end,
                g_array_index(parser->scan->secrets, struct span, first + value.count - 1).end);
    if (value.count > 0 || parser->scan->lists_all)
        g_array_append_val(parser->scan->values, value);
}

/* Finds the secrets in the value from START to END, and records it. Returns END. */
static const char *add_value(struct parser *parser, struct span key, const char *start,
                             const char *end)
{
    const unsigned first = parser->scan->secrets->len;
    struct span text = {start, end};

    while (text.end > start && g_ascii_isspace(text.end[-1]))
        text.end--;
    logins_find_in_value(parser->scan, key, text);
    record_value(parser, key, text, first);
    return end;
}

/* A comment may be a disabled setting, so it is parsed as one, without affecting later lines. */
static const char *read_comment(struct parser *parser, const char *at)
{
    const char *end = line_end(parser, at), *file_end = parser->end;
    const struct value before = parser->current;

    at = skip_over(at, end, "#;!");
    if (parser->in_comment || parser->scan->syntax == LOGIN_JSON)
        return add_value(parser, (struct span){0}, at, end);
    parser->end = end;
    parser->in_comment = true;
    while (at < end)
        at = read_line(parser, at);
    parser->end = file_end;
    parser->in_comment = false;
    parser->current = before;
    return end;
}

static const char *string_end(const struct parser *parser, const char *at)
{
    const char triple[] = {*at, *at, *at, '\0'};

    if (span_starts((struct span){at, parser->end}, triple)) {
        const char *close = memmem(at + 3, (size_t)(parser->end - at - 3), triple, 3);
        return close ? close + 3 : parser->end;
    }
    const char *end = at + 1;

    while (end < parser->end && *end != *at && *end != '\n')
        end += *end == '\\' && *at == '"' && end + 1 < parser->end ? 2 : 1;
    return MIN(end + 1, parser->end);
}

static const char *read_git_heading(struct parser *parser, const char *at)
{
    const char *end = at;

    while (end < parser->end && !is_among(*end, "]\r\n"))
        end = *end == '"' ? string_end(parser, end) : end + 1;
    end += end < parser->end && *end == ']';
    parser->current = (struct value){"", {at + 1, skip_until(at + 1, end, " \t.]")}};
    add_value(parser, (struct span){0}, at, end);
    parser->current.scope = scope_within(parser, "", (struct span){at, end});
    return end;
}

static const char *read_git(struct parser *parser, const char *line, const char *at)
{
    static const char letters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.";
    const char *end = parser->end;
    const struct span key = {at, skip_over(at, end, letters)};
    const char *sign = skip_over(key.end, end, " \t");
    bool is_quoted = false;

    if (*at == '[' && !parser->in_comment)
        return read_git_heading(parser, at);
    if (sign == end || *sign != '=')
        return add_value(parser, (struct span){0}, line, line_end(parser, at));
    for (at = sign + 1; at < end && *at != '\n' && (is_quoted || !is_among(*at, "#;")); at++) {
        if (*at == '\\' && at + 1 < end)
            at += span_starts((struct span){at, end}, "\\\r\n") ? 2 : 1;
        else if (*at == '"')
            is_quoted = !is_quoted;
    }
    return add_value(parser, key, sign + 1, at);
}

/*
 * npm's keys may contain colons, and end at `=`. pip's keys may end at a colon, and those of Yarn 1
 * and Java at a space. A URL or a token alone on a line has no key, and neither does prose in a
 * comment.
 */
static const char *read_ini(struct parser *parser, const char *line, const char *at)
{
    const char *end = line_end(parser, at);
    const char *stops = is_among(*at, "/@") ? "= \t" : "=: \t";
    const struct span key = {at, *at == '"' ? MIN(closing_quote(at, end) + 1, end)
                                            : skip_until(at, end, stops)};
    const char *sign = skip_over(key.end, end, " \t");
    const bool has_sign = sign < end && is_among(*sign, "=:");

    if (*at == '[' && !parser->in_comment) {
        parser->current.scope = scope_within(parser, "", span_trim((struct span){at, end}));
        return end;
    }
    if (span_starts((struct span){key.end, end}, "://") ||
        (!has_sign && parser->in_comment && *at != '"') ||
        (sign == end && logins_is_known_token(key)))
        return add_value(parser, (struct span){0}, line, end);
    while (parser->scan->syntax == LOGIN_PROPERTIES && end < parser->end && end[-1] == '\\')
        end =
            line_end(parser, end + (span_starts((struct span){end, parser->end}, "\r\n") ? 2 : 1));
    return add_value(parser, span_unquote(key), has_sign ? sign + 1 : key.end, end);
}

static void enter_level(struct parser *parser, size_t indent, struct span key)
{
    if (parser->depth < DEPTH_MAX)
        parser->levels[parser->depth++] = (struct level){indent, parser->current.scope};
    parser->current.scope =
        parser->depth < DEPTH_MAX ? scope_within(parser, parser->current.scope, key) : NULL;
}

/* The colon that ends the key at AT, or END. */
static const char *yaml_colon(const char *at, const char *end)
{
    if (is_among(*at, "{["))
        return end;
    if (is_among(*at, "\"'"))
        at = closing_quote(at, end);
    for (; at < end && !(*at == '#' && at[-1] == ' '); at++)
        if (*at == ':' && (at + 1 == end || is_among(at[1], " \t")))
            return at;
    return end;
}

/* A scalar may be below its key, or go on in the lines that are indented further. */
static const char *yaml_value_end(const struct parser *parser, const char *at, size_t indent)
{
    const char *end = line_end(parser, at), *first = skip_over(at, end, " \t");
    const bool is_block = first < end && is_among(*first, "|>");

    if (first < end && is_among(*first, "\"'")) {
        do
            first = MIN(closing_quote(first, parser->end) + 1, parser->end);
        while (first < parser->end && *first == '\'' && first[-1] == '\'');
        return skip_until(first, parser->end, "#\r\n");
    }
    const char *comment = memmem(at, (size_t)(end - at), " #", 2);

    while (is_block || !comment) {
        const char *line = skip_over(end, parser->end, "\r\n");
        const char *text = skip_over(line, parser->end, " "), *next = line_end(parser, text);

        if (text == next || (size_t)(text - line) <= indent ||
            (!is_block && (is_among(*text, "#-") || yaml_colon(text, next) < next)))
            return end;
        end = next;
    }
    return comment;
}

static const char *read_yaml(struct parser *parser, const char *line, const char *at)
{
    const char *end = line_end(parser, at);
    const char *item = line;

    while (end - at > 1 && at[0] == '-' && at[1] == ' ') {
        item = at + 1;
        at = skip_over(item, end, " ");
    }
    const char *colon = at < end ? yaml_colon(at, end) : end;
    const size_t indent = (size_t)(at - line);

    while (!parser->in_comment && parser->depth > 0 &&
           parser->levels[parser->depth - 1].indent >= indent)
        parser->current.scope = parser->levels[--parser->depth].scope;
    if (colon == end)
        return add_value(parser, (struct span){0}, item, end);
    const struct span key = span_unquote((struct span){at, colon});
    const char *value_end = yaml_value_end(parser, colon + 1, indent);

    /* A key may be a URL with a login. */
    if (span_has(key, "://"))
        add_value(parser, (struct span){0}, at, colon);
    add_value(parser, key, colon + 1, value_end);
    if (!parser->in_comment)
        enter_level(parser, indent, key);
    return value_end;
}

static const char *read_punctuation(struct parser *parser, const char *at)
{
    if (!parser->in_comment && *at == '{')
        enter_level(parser, 0, parser->current.key);
    else if (!parser->in_comment && *at == '}' && parser->depth > 0)
        parser->current.scope = parser->levels[--parser->depth].scope;
    if (is_among(*at, "{}"))
        parser->current.section = *at == '{' ? parser->current.key : (struct span){0};
    if (is_among(*at, "]{}"))
        parser->current.key = (struct span){0};
    return at + 1;
}

/*
 * Reads one token of JSON or TOML. Only a string can be blanked. In a list, an option such as
 * `--api-key` is the key of the string after it.
 */
static const char *read_token(struct parser *parser, const char *line, const char *at)
{
    const bool is_string = is_among(*at, "\"'");
    const char *end =
        is_string ? string_end(parser, at) : skip_until(at + 1, parser->end, " \t\r\n\"'=:,[]{}#");

    if (is_among(*at, "=:,[]{}"))
        return read_punctuation(parser, at);
    const char *next = skip_over(end, parser->end, " \t\r\n");
    const struct span inner = span_unquote((struct span){at, end});
    const bool is_key = next < parser->end && is_among(*next, "=:");
    const bool is_option =
        span_starts(inner, "--") && !span_starts(inner, "---") && !span_has(inner, "=");
    /* The values in Codex's env_http_headers are the names of variables, not secrets. */
    const bool is_named = !is_key && !(is_option && span_starts(parser->current.key, "--")) &&
                          !span_has(parser->current.section, "env_http_headers");

    if (is_string)
        add_value(parser, is_named ? parser->current.key : (struct span){0}, at, end);
    else if (parser->in_comment &&
             (!is_key || span_starts((struct span){next, parser->end}, "://")))
        return add_value(parser, (struct span){0}, line, parser->end);
    if (is_key || is_option)
        parser->current.key = inner;
    else if (!is_string || span_starts(parser->current.key, "--"))
        parser->current.key = (struct span){0};
    return end;
}

static const char *read_toml(struct parser *parser, const char *line, const char *at)
{
    if (*at != '[' || parser->current.key.start || parser->depth > 0 || parser->in_comment)
        return read_token(parser, line, at);
    const struct span heading = {at, skip_until(at, parser->end, "]\r\n")};

    parser->current = (struct value){"", heading};
    add_value(parser, (struct span){0}, at, heading.end);
    parser->current.scope = scope_within(parser, "", heading);
    return heading.end;
}

/* A whole line is one value. A quote at its start begins a Vim comment, and opens no string. */
static const char *read_script(struct parser *parser, const char *line, const char *at)
{
    const unsigned first = parser->scan->secrets->len;
    struct span text = {at, line_end(parser, at)};

    if (span_starts(text, "\" ") || span_starts(text, "\"let "))
        text.start++;
    const char *end = logins_find_in_line(parser->scan, text, *at == '#' ? text.end : parser->end);

    record_value(parser, (struct span){0},
                 (struct span){line, span_trim((struct span){at, end}).end}, first);
    return end;
}

/* A reflog may be long, and few of its lines have a URL. */
static const char *read_urls(struct parser *parser, const char *at)
{
    const char *url = memmem(at, (size_t)(parser->end - at), "://", strlen("://"));
    const char *line = url;

    while (line && line > at && !is_among(line[-1], "\r\n"))
        line--;
    return line ? read_script(parser, line, line) : parser->end;
}

static const char *read_line(struct parser *parser, const char *line)
{
    const enum login_syntax syntax = parser->scan->syntax;
    const char *at = skip_over(line, parser->end, " \t");
    const char *comments = syntax == LOGIN_GIT || syntax == LOGIN_INI ? "#;"
                           : syntax == LOGIN_PROPERTIES               ? "#!"
                                                                      : "#";

    if (at == parser->end || is_among(*at, "\r\n")) {
        /* A line that was nothing but a token is blanked to spaces, and must still be a value. */
        if (at > line && (line == parser->start || is_among(line[-1], "\n#;!")))
            add_value(parser, (struct span){0}, line, at);
        return skip_over(at, parser->end, "\r\n");
    }
    if (syntax == LOGIN_URLS)
        return read_urls(parser, at);
    if (syntax == LOGIN_SCRIPT)
        return read_script(parser, line, at);
    if (is_among(*at, comments))
        return read_comment(parser, at);
    if (syntax == LOGIN_JSON && span_starts((struct span){at, parser->end}, "//"))
        return read_comment(parser, at + 2);
    switch (syntax) {
    case LOGIN_GIT:
        return read_git(parser, line, at);
    case LOGIN_YAML:
        return read_yaml(parser, line, at);
    case LOGIN_TOML:
        return read_toml(parser, line, at);
    case LOGIN_JSON:
        return read_token(parser, line, at);
    default:
        return read_ini(parser, line, at);
    }
}

struct scan logins_scan_text(enum login_syntax syntax, GBytes *text, bool lists_all)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct scan scan = {syntax, lists_all, ux_array_of(struct value), ux_array_of(struct span),
                        g_string_chunk_new(1024)};
    const char *at = g_bytes_get_data(text, NULL);

    if (syntax == LOGIN_NONE || !at)
        return scan;
    struct parser parser = {&scan, at, at + g_bytes_get_size(text), {""}};

    if (span_starts((struct span){at, parser.end}, byte_order_mark))
        at += strlen(byte_order_mark);
    while (at < parser.end)
        at = read_line(&parser, at);
    return scan;
}

void logins_scan_clear(struct scan *scan)
{
    g_array_unref(scan->values);
    g_array_unref(scan->secrets);
    g_string_chunk_free(scan->scopes);
}
