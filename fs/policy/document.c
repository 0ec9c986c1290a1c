/* The parser of the policy language. Each line is one statement. */
#include "policy/document.h"

#include <stdio.h>
#include <string.h>

#include "ux/error.h"
#include "ux/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    LARGEST_FILE = 1 << 20,
    RULE_WORDS = 3,
    EXCEPTIONS_MAX = 16,
    WORDS_MAX = RULE_WORDS + EXCEPTIONS_MAX + 2, /* one more than any statement has */
};

const char *const ux_action_names[] = {"read",    "write",   "exec",    "list",
                                       "delete",  "setuid",  "connect", "install",
                                       "restart", "syscall", NULL};
const char *const ux_verdict_names[] = {"allow", "ask", "block", "deny", NULL};

enum keyword {
    KEYWORD_ROLE = UX_VERDICTS,
    KEYWORD_AGENT,
    KEYWORD_USE,
    KEYWORD_KEEP,
    KEYWORD_VOLATILE,
    KEYWORD_DEFAULT
};
static const char *const keywords[] = {"allow", "ask",  "block",    "deny",    "role", "agent",
                                       "use",   "keep", "volatile", "default", NULL};

struct word {
    char *text;
    unsigned column;
    bool quoted;
};

struct parser {
    struct document *document;
    struct section *section;
    const char *label;
    unsigned line, end; /* `end` is the column after the line's last word */
    struct word words[WORDS_MAX];
    unsigned count;
    bool indented; /* an earlier statement of this section is indented */
};

static void statement_free(struct statement *statement)
{
    g_free(statement->target);
    g_strfreev(statement->exceptions);
    g_free(statement->citation);
    g_free(statement);
}

static void section_free(struct section *section)
{
    g_ptr_array_unref(section->statements);
    g_free(section->name);
    g_free(section);
}

void document_free(struct document *document)
{
    g_hash_table_unref(document->roles);
    g_hash_table_unref(document->agents);
    g_ptr_array_unref(document->sections);
    g_free(document);
}

static void begin_section(struct parser *parser, char *name)
{
    parser->section = NEW(section, name, ux_list_of(statement_free), parser->line);
    parser->indented = false;
    g_ptr_array_add(parser->document->sections, parser->section);
}

static int fail_at(const struct parser *parser, unsigned column, const char *cause,
                   const char *remedy)
{
    return ux_remedy(ux_refuse(-EINVAL, "%s:%u:%u: %s", parser->label, parser->line, column, cause),
                     "%s", remedy);
}

static int fail_with(const struct parser *parser, const struct word *word, struct fault fault)
{
    if (!fault.cause)
        return 0;
    g_autofree char *cause = g_strdup_printf("'%.80s': %s", word->text, fault.cause);
    return fail_at(parser, word->column, cause, fault.remedy);
}

static bool is_blank(const char *at)
{
    return g_unichar_isspace(g_utf8_get_char(at));
}

static int split(struct parser *parser, const char *line)
{
    const char *at = line;

    while (parser->count < WORDS_MAX) {
        while (*at && is_blank(at))
            at = g_utf8_next_char(at);
        if (!*at || *at == '#')
            break;

        struct word word = {.column = g_utf8_pointer_to_offset(line, at) + 1,
                            .quoted = *at == '"' || *at == '\''};
        const char *start = at + word.quoted, *end = word.quoted ? strchr(start, *at) : start;
        if (!end)
            return fail_at(parser, word.column, "this quote is never closed",
                           "close it on the same line");
        while (!word.quoted && *end && !is_blank(end))
            end = g_utf8_next_char(end);
        word.text = g_strndup(start, end - start);
        parser->words[parser->count++] = word;
        at = end + word.quoted;
        parser->end = g_utf8_pointer_to_offset(line, at) + 1;
    }
    return 0;
}

static int expect(const struct parser *parser, unsigned count, const char *form)
{
    g_autofree char *remedy =
        g_strconcat("write `", form, "`, and quote a path that has spaces", NULL);

    if (parser->count < count)
        return fail_at(parser, parser->end, "the line ends too soon", remedy);
    if (parser->count > count)
        return fail_with(parser, &parser->words[count],
                         (struct fault){"one word too many", remedy});
    return 0;
}

/*
 * The index in CHOICES of the word at POSITION, ignoring case. Fails with CAUSE if it is not there.
 */
static int choose(const struct parser *parser, unsigned position, const char *const *choices,
                  const char *cause)
{
    const struct word *word = &parser->words[position];

    int index = ux_text_find(word->text, choices);

    if (index >= 0)
        return index;
    g_autofree char *remedy = ux_text_suggest(word->text, choices);
    return fail_with(parser, word, (struct fault){cause, remedy});
}

static int parse_heading(struct parser *parser, bool is_agent)
{
    GHashTable *known = is_agent ? parser->document->agents : parser->document->roles;
    const struct word *word = &parser->words[1];

    TRY(expect(parser, 2, is_agent ? "agent NAME" : "role NAME"));
    TRY(fail_with(parser, word, target_check_name(word->text)));
    begin_section(parser, g_ascii_strdown(word->text, -1));
    if (!g_hash_table_insert(known, parser->section->name, parser->section))
        return fail_with(parser, word,
                         (struct fault){"it is defined twice", "join the two, or rename one"});
    return 0;
}

static bool has_exceptions(const struct parser *parser, const struct statement *statement)
{
    const struct word *word = &parser->words[RULE_WORDS];

    return statement->kind == STATEMENT_RULE && parser->count > RULE_WORDS && !word->quoted &&
           g_ascii_strcasecmp(word->text, "except") == 0;
}

static int check_target(const struct parser *parser, const struct statement *rule,
                        const struct word *word)
{
    return fail_with(parser, word,
                     target_check(rule->verdict, rule->action, word->text, word->quoted));
}

static int check_exceptions(const struct parser *parser, const struct statement *rule)
{
    const struct word *first = &parser->words[RULE_WORDS + 1];

    if (rule->action > UX_SETUID)
        return fail_with(parser, first - 1,
                         (struct fault){"only a rule on paths can have exceptions",
                                        "write a rule for each that is meant"});
    if (parser->count == RULE_WORDS + 1)
        return fail_at(parser, parser->end, "the line ends too soon",
                       "write a path after `except`");
    if (parser->count == WORDS_MAX)
        return fail_with(parser, &parser->words[WORDS_MAX - 1],
                         (struct fault){"a rule has at most 16 exceptions",
                                        "cover more with each, as in data/**"});
    for (const struct word *word = first; word < parser->words + parser->count; word++)
        TRY(check_target(parser, rule, word));
    return 0;
}

static int parse_rule(const struct parser *parser, struct statement *rule)
{
    const bool is_default = rule->kind == STATEMENT_DEFAULT;

    if (!has_exceptions(parser, rule))
        TRY(expect(parser, RULE_WORDS,
                   is_default ? "default ACTION VERDICT" : "VERDICT ACTION TARGET"));
    rule->action = TRY(choose(parser, 1, ux_action_names, "no action has that name"));
    if (has_exceptions(parser, rule))
        TRY(check_exceptions(parser, rule));
    if (is_default)
        rule->verdict = TRY(choose(parser, 2, ux_verdict_names, "no verdict has that name"));
    if (rule->verdict == UX_ASK &&
        (rule->action == UX_READ || rule->action == UX_EXEC || rule->action == UX_SYSCALL))
        return fail_with(parser, &parser->words[1],
                         (struct fault){"`ask` does not apply to it", "use allow, block or deny"});
    if (!is_default && rule->action == UX_LIST && rule->verdict != UX_ALLOW)
        return fail_with(parser, &parser->words[1],
                         (struct fault){"it can only be allowed, since names are no secret",
                                        "refuse `read` instead"});
    if (is_default &&
        (rule->action == UX_LIST || rule->action == UX_SETUID || rule->action == UX_SYSCALL))
        return fail_with(parser, &parser->words[1],
                         (struct fault){"it has no default to change", "write a rule instead"});
    return is_default ? 0 : check_target(parser, rule, &parser->words[2]);
}

static void add_statement(struct parser *parser, struct statement statement)
{
    const struct word *last = &parser->words[parser->count - 1];
    const struct word *target = has_exceptions(parser, &statement) ? &parser->words[2] : last;
    GString *citation = g_string_new(NULL);

    g_string_printf(citation, "%s:%u:", parser->label, parser->line);
    for (const struct word *word = parser->words; word <= last; word++)
        g_string_append_printf(citation, word->quoted ? " \"%s\"" : " %s", word->text);
    statement.citation = g_string_free(citation, false);
    statement.target = statement.kind == STATEMENT_USE ? g_ascii_strdown(target->text, -1)
                                                       : g_strdup(target->text);
    if (target < last)
        statement.exceptions = g_new0(char *, last - target);
    for (int i = 0; i < last - target - 1; i++)
        statement.exceptions[i] = g_strdup(target[i + 2].text);
    statement.line = parser->line;
    statement.column = target->column;
    g_ptr_array_add(parser->section->statements, g_memdup2(&statement, sizeof statement));
}

static int parse_statement(struct parser *parser)
{
    int keyword = TRY(choose(parser, 0, keywords, "no statement starts with it"));
    const struct word *second = &parser->words[1];
    struct statement statement = {.kind = STATEMENT_RULE, .verdict = keyword};

    if (keyword == KEYWORD_ROLE || keyword == KEYWORD_AGENT)
        return parse_heading(parser, keyword == KEYWORD_AGENT);
    /*
     * Such a line looks as if it applied to every agent, but it would belong to the section above.
     */
    if (parser->indented && parser->words[0].column == 1 && parser->section->name)
        return fail_at(parser, 1, "this line is not indented, as those above it are",
                       "indent it; or, for it to hold for all, move it above the first heading");
    parser->indented |= parser->words[0].column > 1;

    if (keyword == KEYWORD_USE) {
        statement.kind = STATEMENT_USE;
        TRY(expect(parser, 2, "use ROLE"));
    } else if (keyword == KEYWORD_KEEP) {
        statement.kind = STATEMENT_KEEP;
        TRY(expect(parser, 2, "keep PATH"));
        TRY(fail_with(parser, second, target_check_keep(second->text, second->quoted)));
    } else if (keyword == KEYWORD_VOLATILE) {
        statement.kind = STATEMENT_VOLATILE;
        TRY(expect(parser, 2, "volatile PATH"));
        TRY(fail_with(parser, second,
                      target_check(UX_ALLOW, UX_WRITE, second->text, second->quoted)));
    } else {
        statement.kind = keyword == KEYWORD_DEFAULT ? STATEMENT_DEFAULT : STATEMENT_RULE;
        TRY(parse_rule(parser, &statement));
    }
    add_statement(parser, statement);
    return 0;
}

static int parse_line(struct parser *parser, const char *start, size_t length)
{
    const char *bad;

    if (!g_utf8_validate_len(start, length, &bad))
        return fail_at(parser, g_utf8_pointer_to_offset(start, bad) + 1, "this is not UTF-8 text",
                       "save the file as UTF-8");

    g_autofree char *line = g_strndup(start, length);
    int r = split(parser, line);
    if (r == 0 && parser->count > 0)
        r = parse_statement(parser);
    while (parser->count > 0)
        g_free(parser->words[--parser->count].text);
    return r;
}

int document_parse(const char *label, const char *text, size_t size, struct document **ret)
{
    OWNED(document) document = g_new(struct document, 1);
    struct parser parser = {.document = document, .label = label};
    const char *end = text + size;

    *document =
        (struct document){ux_list_of(section_free), g_hash_table_new(g_str_hash, g_str_equal),
                          g_hash_table_new(g_str_hash, g_str_equal)};
    begin_section(&parser, NULL);
    if (size >= strlen(BYTE_ORDER_MARK) &&
        memcmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    for (const char *stop = text; text < end; text = ++stop) {
        while (stop < end && *stop != '\n' && *stop != '\r')
            stop++;
        parser.line++;
        TRY(parse_line(&parser, text, stop - text));
        stop += stop + 1 < end && stop[0] == '\r' && stop[1] == '\n';
    }
    *ret = g_steal_pointer(&document);
    return 0;
}

/* FILE may be a pipe, and may never end, so it is read only up to the limit. */
int document_read(const char *file, char **text, struct document **ret)
{
    FILE *stream = fopen(file, "re");
    int r = stream ? 0 : ux_errno();

    *text = g_malloc0(LARGEST_FILE + 2);
    size_t size = stream ? fread(*text, 1, LARGEST_FILE + 1, stream) : 0;
    if (stream) {
        r = ferror(stream) ? ux_errno() : 0;
        fclose(stream);
    }
    if (r < 0)
        return ux_remedy(ux_fail(r, "cannot read the policy %s", file),
                         "name a file that you may read");
    if (size > LARGEST_FILE)
        return ux_remedy(ux_refuse(-EFBIG, "the policy %s is larger than the limit of 1 MiB", file),
                         "cover more with each rule, as in data/**");
    return document_parse(file, *text, size, ret);
}

int document_check_not_empty(const struct document *document, const char *file)
{
    const struct section *first = document->sections->pdata[0];

    if (document->sections->len > 1 || first->statements->len > 0)
        return 0;
    return ux_remedy(ux_refuse(-EINVAL, "the policy %s has no statement", file),
                     "give it a rule, or run without a policy");
}
