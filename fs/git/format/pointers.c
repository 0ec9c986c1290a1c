/*
 * Config files are scanned here, and not by git or libgit2, because a view has to know where in the
 * text a value is, and cannot wait for a program. git follows no include for core.worktree or
 * core.bare.
 */
#include "git/format/pointers.h"

#include <string.h>

/* A value, and the bytes that spell it. */
struct span {
    char *value;
    size_t start, end;
};

struct scanner {
    const char *text;
    size_t at, size;
};

enum pointer_kind git_pointer_kind_of(const char *name)
{
    if (strcmp(name, ".git") == 0)
        return POINTER_DOT_GIT;
    if (strcmp(name, "gitdir") == 0)
        return POINTER_BACK;
    if (strcmp(name, "config") == 0 || strcmp(name, "config.worktree") == 0)
        return POINTER_SETTINGS;
    return POINTER_NONE;
}

bool git_pointer_belongs_in(enum pointer_kind kind, const char *directory)
{
    g_autofree char *above = g_path_get_dirname(directory);

    if (kind == POINTER_BACK)
        return g_str_has_suffix(above, "/worktrees");
    return kind == POINTER_DOT_GIT || g_str_has_suffix(directory, "/.git") ||
           strstr(directory, "/.git/modules/");
}

/* The end of the text and CRLF both read as a newline. */
static char peek(const struct scanner *scanner)
{
    const size_t left = scanner->size - scanner->at;
    const char *here = scanner->text + scanner->at;

    if (left == 0 || (left > 1 && here[0] == '\r' && here[1] == '\n'))
        return '\n';
    return *here;
}

static char take(struct scanner *scanner)
{
    const char next = peek(scanner);

    if (scanner->at < scanner->size)
        scanner->at += scanner->text[scanner->at] == next ? 1 : 2;
    return next;
}

static bool is_blank(char next)
{
    return next == ' ' || next == '\t' || next == '\r';
}

static void skip_blanks(struct scanner *scanner)
{
    while (is_blank(peek(scanner)))
        take(scanner);
}

/* Takes a name, and returns whether it is WANTED, in any case. */
static bool take_name(struct scanner *scanner, const char *wanted)
{
    const size_t start = scanner->at;

    while (g_ascii_isalnum(peek(scanner)) || peek(scanner) == '-')
        take(scanner);
    return scanner->at - start == strlen(wanted) &&
           g_ascii_strncasecmp(scanner->text + start, wanted, strlen(wanted)) == 0;
}

/* Takes a section's header, after its bracket. Returns whether it is [core], with no subsection. */
static bool take_header(struct scanner *scanner)
{
    const bool is_core = take_name(scanner, "core") && peek(scanner) == ']';

    for (bool is_quoted = false; peek(scanner) != '\n';) {
        const char next = take(scanner);

        if (next == ']' && !is_quoted)
            break;
        if (next == '\\')
            take(scanner);
        is_quoted ^= next == '"';
    }
    return is_core;
}

static void take_escape(struct scanner *scanner, GString *value)
{
    static const char letters[] = "ntb", meanings[] = "\n\t\b";
    const char next = take(scanner);
    const char *letter = next ? strchr(letters, next) : NULL;

    if (letter)
        g_string_append_c(value, meanings[letter - letters]);
    else if (next != '\n') /* an escaped newline only continues the line */
        g_string_append_c(value, next);
}

/* Takes a value, after its equals sign, up to a comment or the end of its last line. */
static struct span take_value(struct scanner *scanner)
{
    GString *value = g_string_new(NULL);
    size_t length = 0; /* without the blanks at its end */

    skip_blanks(scanner);
    struct span span = {.start = scanner->at, .end = scanner->at};

    for (bool is_quoted = false; peek(scanner) != '\n';) {
        if (!is_quoted && (peek(scanner) == '#' || peek(scanner) == ';'))
            break;
        const char next = take(scanner);

        if (next == '"')
            is_quoted = !is_quoted;
        else if (next == '\\')
            take_escape(scanner, value);
        else if (is_quoted || !is_blank(next) || value->len > 0)
            g_string_append_c(value, next);
        if (is_quoted || !is_blank(next)) {
            length = value->len;
            span.end = scanner->at;
        }
    }
    span.value = g_string_free(g_string_truncate(value, length), false);
    return span;
}

/* The last value of core.KEY. */
static struct span find_setting(struct scanner scanner, const char *key)
{
    struct span found = {0};

    for (bool in_core = false; scanner.at < scanner.size;) {
        const char next = peek(&scanner);

        if (next == '#' || next == ';') {
            while (take(&scanner) != '\n')
                continue;
        } else if (!g_ascii_isalpha(next)) {
            if (take(&scanner) == '[')
                in_core = take_header(&scanner);
        } else {
            const bool is_wanted = take_name(&scanner, key) && in_core;

            skip_blanks(&scanner);
            if (take(&scanner) != '=')
                continue;
            const struct span span = take_value(&scanner);

            g_free(is_wanted ? found.value : span.value);
            if (is_wanted)
                found = span;
        }
    }
    return found;
}

/* All that follows PREFIX, but for the end of the line. */
static struct span find_rest(struct scanner scanner, const char *prefix)
{
    struct span span = {.start = strlen(prefix), .end = scanner.size};

    if (span.end < span.start || memcmp(scanner.text, prefix, span.start) != 0)
        return (struct span){0};
    while (span.end > span.start &&
           (scanner.text[span.end - 1] == '\n' || scanner.text[span.end - 1] == '\r'))
        span.end--;
    span.value = g_strndup(scanner.text + span.start, span.end - span.start);
    return span;
}

static struct scanner scan(GBytes *text)
{
    const size_t size = text ? g_bytes_get_size(text) : 0;

    return (struct scanner){size > 0 ? g_bytes_get_data(text, NULL) : "", .size = size};
}

static struct span find_path(enum pointer_kind kind, GBytes *text)
{
    if (kind == POINTER_SETTINGS)
        return find_setting(scan(text), "worktree");
    return find_rest(scan(text), kind == POINTER_DOT_GIT ? "gitdir: " : "");
}

char *git_pointer_read(enum pointer_kind kind, GBytes *text)
{
    g_autofree char *path = find_path(kind, text).value;

    return path && *path && strlen(path) < PATH_MAX ? g_steal_pointer(&path) : NULL;
}

static void append_value(GString *text, const char *value)
{
    const bool needs_quotes =
        strpbrk(value, "#;\r") || *value == ' ' || g_str_has_suffix(value, " ");

    g_string_append(text, needs_quotes ? "\"" : "");
    for (; *value; value++) {
        if (*value == '\n')
            g_string_append(text, "\\n");
        else if (*value == '\t')
            g_string_append(text, "\\t");
        else if (*value == '"' || *value == '\\')
            g_string_append_c(g_string_append_c(text, '\\'), *value);
        else
            g_string_append_c(text, *value);
    }
    g_string_append(text, needs_quotes ? "\"" : "");
}

GBytes *git_pointer_replace(enum pointer_kind kind, GBytes *text, const char *path)
{
    const struct scanner old = scan(text);
    const struct span span = find_path(kind, text);
    GString *new = g_string_new_len(old.text, (ssize_t)span.start);

    g_free(span.value);
    if (kind == POINTER_SETTINGS)
        append_value(new, path);
    else
        g_string_append(new, path);
    g_string_append_len(new, old.text + span.end, (ssize_t)(old.size - span.end));
    return g_string_free_to_bytes(new);
}

bool git_pointer_is_expected(GBytes *settings)
{
    g_autofree char *bare = find_setting(scan(settings), "bare").value;

    return g_strcmp0(bare, "false") == 0;
}
