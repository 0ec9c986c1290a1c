#include "git/format/rules.h"

#include <string.h>

#include "git/format/wildcard.h"
#include "ux/path.h"
#include "ux/scope.h"

struct rule {
    const char *pattern;
    bool is_negated, is_anchored, wants_directory;
};

struct git_rules {
    char *text; /* which the patterns point into */
    GArray *list;
};

static void trim(char *line)
{
    size_t length = strlen(line);

    length -= length > 0 && line[length - 1] == '\r';
    while (length > 0 && line[length - 1] == ' ' && (length < 2 || line[length - 2] != '\\'))
        length--;
    line[length] = '\0';
}

static struct rule parse_rule(char *line)
{
    struct rule rule = {.is_negated = *line == '!', .wants_directory = g_str_has_suffix(line, "/")};

    line[strlen(line) - rule.wants_directory] = '\0';
    line += rule.is_negated;
    rule.is_anchored = strchr(line, '/');
    rule.pattern = line + (*line == '/');
    return rule;
}

struct git_rules *git_rules_parse(GBytes *text)
{
    const struct git_rules rules = {
        g_strndup(g_bytes_get_data(text, NULL) ?: "", g_bytes_get_size(text)),
        ux_array_of(struct rule)};

    for (char *rest = rules.text, *line; (line = strsep(&rest, "\n"));) {
        trim(line);
        if (*line && *line != '#') {
            const struct rule rule = parse_rule(line);
            g_array_append_val(rules.list, rule);
        }
    }
    return g_memdup2(&rules, sizeof rules);
}

void git_rules_free(struct git_rules *rules)
{
    g_array_unref(rules->list);
    g_free(rules->text);
    g_free(rules);
}

enum git_rules_match git_rules_find_match(const struct git_rules *rules, const char *path,
                                          bool is_directory)
{
    for (unsigned i = rules->list->len; i-- > 0;) {
        const struct rule *rule = &g_array_index(rules->list, struct rule, i);

        if ((is_directory || !rule->wants_directory) &&
            wildcard_match(rule->pattern, rule->is_anchored ? path : ux_path_name(path),
                           WILDCARD_BY_NAME))
            return rule->is_negated ? GIT_RULES_NEGATED : GIT_RULES_IGNORED;
    }
    return GIT_RULES_NO_MATCH;
}
