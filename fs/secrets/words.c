#include "secrets/words.h"

#include <string.h>

struct words words_begin(struct excerpt source)
{
    const size_t room = strlen(source.text) + 1;

    return (struct words){source, .word = {g_malloc(room), g_new(size_t, room)}};
}

void words_clear(struct words *words)
{
    g_free(words->word.text);
    g_free(words->word.origins);
}

/* A comment, a here-document and a substitution each have their own rules for quotes. */
static bool changes_quoting(const char *at)
{
    return *at == '#' || *at == '`' || (*at == '<' && at[1] == '<') ||
           (*at == '$' && at[1] && strchr("({'", at[1]));
}

static void skip_separators(struct words *words)
{
    const char *text = words->source.text;

    words->starts_command = words->at == 0;
    for (; text[words->at]; words->at++) {
        const char *at = text + words->at;

        if (*at == '\\' && at[1] == '\n') {
            words->at++;
            continue;
        }
        if (!strchr(WORDS_BLANKS WORDS_OPERATORS, *at))
            return;
        words->starts_command |= !strchr(WORDS_BLANKS, *at);
        words->is_ambiguous |= changes_quoting(at);
    }
}

static bool is_escape(const char *at, char quote)
{
    return *at == '\\' && at[1] && quote != '\'' && (!quote || strchr("\"\\$`", at[1]));
}

bool words_next(struct words *words)
{
    const struct excerpt *source = &words->source;
    size_t length = 0;
    char quote = 0;

    skip_separators(words);
    const size_t start = words->at;
    for (; source->text[words->at]; words->at++) {
        const char *at = source->text + words->at;

        if (!quote && strchr(WORDS_BLANKS WORDS_OPERATORS, *at))
            break;
        if (quote ? *at == quote : *at == '\'' || *at == '"') {
            quote = (char)(quote ? 0 : *at);
            continue;
        }
        words->is_ambiguous |= quote != '\'' && changes_quoting(at);
        words->at += is_escape(at, quote);
        words->word.text[length] = source->text[words->at];
        words->word.origins[length++] = source->origins ? source->origins[words->at] : words->at;
    }
    words->word.text[length] = '\0';
    words->is_ambiguous |= quote != 0;
    words->is_script = length < words->at - start &&
                       strpbrk(words->word.text, WORDS_BLANKS WORDS_OPERATORS "'\"\\");
    return words->at > start;
}
