#include "git/attributes.h"

#include <string.h>

#include "git/format/layout.h"
#include "git/format/rules.h"
#include "git/ref.h"
#include "ux/path.h"

struct attribute_line {
    struct git_rules *pattern; /* NULL if the line defines a macro */
    char *macro;
    char **words;
};

struct attributes {
    const char *top;
    attributes_reader *read;
    const void *context;
    GHashTable *directories;         /* path -> an array of struct attribute_line */
    GPtrArray *overrides, *defaults; /* from info/attributes; from the system and the user */
    GHashTable *macros;              /* name -> its words */
};

static void attribute_line_free(struct attribute_line *line)
{
    g_clear_pointer(&line->pattern, git_rules_free);
    g_free(line->macro);
    g_strfreev(line->words);
    g_free(line);
}

/* Takes the pattern, which may be quoted as in C, from the start of *TEXT. */
static char *take_pattern(const char **text)
{
    const char *start = *text, *end = start + 1;

    while (*start == '"' && *end && *end != '"')
        end += *end == '\\' && end[1] ? 2 : 1;
    if (*start == '"' && *end == '"') {
        g_autofree char *quoted = g_strndup(start + 1, end - start - 1);

        *text = end + 1;
        return g_strcompress(quoted);
    }
    *text += strcspn(start, " \t\r");
    return g_strndup(start, *text - start);
}

/* Parses FILE into LINES, and returns LINES. Takes ownership of FILE, which may be NULL. */
static GPtrArray *add_attributes(GPtrArray *lines, GBytes *file)
{
    g_autoptr(GBytes) owned = file;
    g_autoptr(GPtrArray) texts = ref_lines(owned);

    EACH (char, text, texts) {
        const char *rest = g_strstrip(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0));

        if (!*rest || *rest == '#')
            continue;
        g_autofree char *pattern = take_pattern(&rest);
        g_autoptr(GBytes) rule = g_bytes_new(pattern, strlen(pattern));
        struct attribute_line line = {.words = g_strsplit_set(rest, " \t\r", -1)};

        if (g_str_has_prefix(pattern, "[attr]"))
            line.macro = g_strdup(pattern + strlen("[attr]"));
        else
            line.pattern = git_rules_parse(rule);
        g_ptr_array_add(lines, g_memdup2(&line, sizeof line));
    }
    return lines;
}

static GPtrArray *parse_attributes(GBytes *file)
{
    return add_attributes(ux_list_of(attribute_line_free), file);
}

static GPtrArray *attributes_in(struct attributes *all, const char *directory)
{
    GPtrArray *lines = g_hash_table_lookup(all->directories, directory);

    if (!lines) {
        lines = parse_attributes(all->read(all->context, directory, ".gitattributes"));
        g_hash_table_insert(all->directories, g_strdup(directory), lines);
    }
    return lines;
}

static GBytes *read_outside(const char *path)
{
    char *text;
    size_t size;

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &text, &size, NULL))
        return NULL;
    return g_bytes_new_take(text, size);
}

struct attributes *attributes_new(const char *work_tree, const char *git_directory,
                                  const char *users_file, attributes_reader *read,
                                  const void *context)
{
    static const char *const binary[] = {"-diff", "-merge", "-text", NULL};
    struct attributes *all = g_new(struct attributes, 1);
    g_autofree char *users =
        users_file ? g_canonicalize_filename(users_file, work_tree)
                   : g_build_filename(g_get_user_config_dir(), "git/attributes", NULL);

    *all = (struct attributes){
        .top = work_tree,
        .read = read,
        .context = context,
        .directories = ux_table_new(g_ptr_array_unref),
        .overrides = parse_attributes(read(context, git_directory, "info/attributes")),
        .defaults = add_attributes(parse_attributes(read_outside("/etc/gitattributes")),
                                   read_outside(users)),
        .macros = g_hash_table_new(g_str_hash, g_str_equal),
    };

    /* Only the files that apply to the whole work tree may define macros. */
    GPtrArray *const files[] = {all->defaults, attributes_in(all, work_tree), all->overrides};

    g_hash_table_insert(all->macros, (void *)"binary", (void *)binary);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        EACH (const struct attribute_line, line, files[i])
            if (line->macro)
                g_hash_table_insert(all->macros, line->macro, line->words);
    return all;
}

void attributes_free(struct attributes *all)
{
    g_hash_table_unref(all->macros);
    g_ptr_array_unref(all->defaults);
    g_ptr_array_unref(all->overrides);
    g_hash_table_unref(all->directories);
    g_free(all);
}

/* Adds each of WORDS to STATES, with macros expanded, unless STATES already has that attribute. */
static void apply_words(const struct attributes *all, char **words, GHashTable *states)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();

    for (;;) {
        for (; words && *words; words++)
            g_ptr_array_add(pending, *words);
        if (pending->len == 0)
            return;
        char *word = g_ptr_array_steal_index(pending, pending->len - 1);
        const char *start = word + (*word == '-' || *word == '!');
        g_autofree char *name = g_strndup(start, strcspn(start, "="));

        if (g_hash_table_contains(states, name))
            continue;
        words = g_hash_table_lookup(all->macros, word);
        g_hash_table_insert(states, g_steal_pointer(&name), word);
    }
}

static void apply_lines(const struct attributes *all, const GPtrArray *lines, const char *relative,
                        GHashTable *states)
{
    for (unsigned i = lines->len; i-- > 0;) {
        const struct attribute_line *line = lines->pdata[i];

        if (line->pattern &&
            git_rules_find_match(line->pattern, relative, false) == GIT_RULES_IGNORED)
            apply_words(all, line->words, states);
    }
}

GHashTable *attributes_find(struct attributes *all, const char *path)
{
    const char *top = all->top;
    GHashTable *states = ux_table_new(NULL);
    g_autofree char *directory = g_strdup(path);

    apply_lines(all, all->overrides, ux_path_below(path, top), states);
    while (strcmp(directory, top) != 0 && git_path_up(directory))
        apply_lines(all, attributes_in(all, directory), ux_path_below(path, directory), states);
    apply_lines(all, all->defaults, ux_path_below(path, top), states);
    return states;
}

const char *attributes_value(GHashTable *states, const char *name)
{
    const char *word = g_hash_table_lookup(states, name) ?: "";

    return g_str_has_prefix(word, name) && word[strlen(name)] == '=' ? word + strlen(name) + 1 : "";
}
