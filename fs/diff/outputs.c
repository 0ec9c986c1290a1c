#include "diff/outputs.h"

#include <string.h>

enum {
    LARGEST_MAKEFILE = 16 << 20
};

/* A rule such as `%.o: %.c`, with canonical paths. */
struct pattern_rule {
    char *target, *source;
};

struct outputs {
    const struct image *image;
    struct base *live;
    struct derived *derived;
    GHashTable *visited; /* directory -> whether it, or one above it, has a makefile */
    GHashTable *targets; /* the set of paths that those makefiles have recipes for */
    GHashTable *inputs;  /* the set of paths that the recipes depend on */
    GPtrArray *patterns;
    bool has_variable_target;
};

static void pattern_rule_free(struct pattern_rule *rule)
{
    g_free(rule->target);
    g_free(rule->source);
    g_free(rule);
}

struct outputs *outputs_new(const struct image *image, struct base *live, struct derived *derived)
{
    return NEW(outputs, image, live, derived, ux_table_new(NULL), ux_table_new(NULL),
               ux_table_new(NULL), ux_list_of(pattern_rule_free));
}

void outputs_free(struct outputs *outputs)
{
    g_ptr_array_unref(outputs->patterns);
    g_hash_table_unref(outputs->inputs);
    g_hash_table_unref(outputs->targets);
    g_hash_table_unref(outputs->visited);
    g_free(outputs);
}

/*
 * LINE is a rule with a recipe. Variables are not expanded, so a target with one matches no file.
 */
static void read_rule(struct outputs *outputs, const char *directory, char *line)
{
    enum {
        MOST_PATTERNS = 64
    };
    char *sources = line + strcspn(line, ":=#"), *rest;

    if (*sources != ':' || sources[strspn(sources, ":")] == '=')
        return;
    *sources++ = '\0';
    const char *source = strtok_r(sources, " \t:;|", &rest);

    for (const char *word = source; word; word = strtok_r(NULL, " \t:;|", &rest))
        g_hash_table_add(outputs->inputs, g_canonicalize_filename(word, directory));
    outputs->has_variable_target |= strchr(line, '$') != NULL;
    for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        if (!strchr(word, '%')) {
            g_hash_table_add(outputs->targets, g_canonicalize_filename(word, directory));
        } else if (source && strchr(source, '%') && outputs->patterns->len < MOST_PATTERNS) {
            g_ptr_array_add(outputs->patterns,
                            NEW(pattern_rule, g_canonicalize_filename(word, directory),
                                g_canonicalize_filename(source, directory)));
        }
    }
}

/*
 * The text of a makefile, with continued lines joined. NULL if it is missing, unreadable or too
 * large.
 */
static char *read_makefile(const struct outputs *outputs, const char *path)
{
    AUTO(tree_version_clear) struct version file = tree_find(outputs->image, path);
    AUTO(content_close) struct content content = CONTENT_NONE;

    if (!S_ISREG(file.attr.mode) || file.attr.size == 0 || file.attr.size > LARGEST_MAKEFILE ||
        content_open(outputs->image, file.node, outputs->live, file.origin, &content) < 0 ||
        content_load(&content) < 0)
        return NULL;
    char *text = g_strndup(g_bytes_get_data(content.bytes, NULL), g_bytes_get_size(content.bytes));

    for (char *at = text; at && (at = strstr(at, "\\\n"));)
        memset(at, ' ', 2);
    return text;
}

/* Returns whether there is such a makefile. */
static bool read_rules(struct outputs *outputs, const char *directory, const char *name)
{
    static const char ninja_rule[] = "build ";
    g_autofree char *path = ux_path_join(directory, name), *text = read_makefile(outputs, path);
    const bool is_ninja = g_str_has_suffix(name, ".ninja");

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (is_ninja && g_str_has_prefix(line, ninja_rule) && !strstr(line, ": phony"))
            read_rule(outputs, directory, line + strlen(ninja_rule));
        else if (!is_ninja && *line != '\t' && ((rest && *rest == '\t') || strchr(line, ';')))
            read_rule(outputs, directory, line);
    }
    return text;
}

bool outputs_have_makefile(struct outputs *outputs, const char *path)
{
    static const char *const names[] = {"GNUmakefile", "makefile", "Makefile", "build.ninja"};
    g_autofree char *directory = g_path_get_dirname(path);
    void *known;

    if (g_hash_table_lookup_extended(outputs->visited, directory, NULL, &known))
        return known;
    /* The workspace's makefile may read from the extra directories beside it. */
    const char *way_home = ux_path_below(outputs->image->home, directory);
    g_autofree char *at_home = ux_path_join(outputs->image->home, names[0]);
    bool found = !way_home ? outputs_have_makefile(outputs, directory)
                           : *way_home && outputs_have_makefile(outputs, at_home);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        found |= read_rules(outputs, directory, names[i]);
    g_hash_table_insert(outputs->visited, g_steal_pointer(&directory), GINT_TO_POINTER(found));
    return found;
}

/* As for make, a pattern applies only if the file that it would start from exists. */
static bool follows_pattern(const struct outputs *outputs, const struct pattern_rule *rule,
                            const char *path)
{
    const char *wild = strrchr(rule->target, '%'), *source_wild = strrchr(rule->source, '%');

    if (!wild || !source_wild)
        return false; /* a `..` has removed the % from the canonical path */
    const size_t before = wild - rule->target, fixed = strlen(rule->target) - 1;

    if (strlen(path) <= fixed || strncmp(path, rule->target, before) != 0 ||
        !g_str_has_suffix(path, wild + 1))
        return false;
    g_autofree char *source =
        g_strdup_printf("%.*s%.*s%s", (int)(source_wild - rule->source), rule->source,
                        (int)(strlen(path) - fixed), path + before, source_wild + 1);
    AUTO(tree_version_clear) struct version found = tree_find(outputs->image, source);

    return found.attr.mode;
}

static bool is_compiled(const struct outputs *outputs, const char *path,
                        const struct image_node *node)
{
    static const char magic[] = "\177ELF";
    AUTO(content_close) struct content content = CONTENT_NONE;
    char start[sizeof magic] = "";

    if ((node && !(node->attr.mode & S_IXUSR)) ||
        content_open(outputs->image, node, outputs->live, node ? node->staged.origin : path,
                     &content) < 0 ||
        content.size < sizeof magic)
        return false;
    content_read(&content, start, strlen(magic), 0);
    return strcmp(start, magic) == 0;
}

bool outputs_include(struct outputs *outputs, const char *path, const struct image_node *node)
{
    if ((derived_has_name(outputs->derived, path) || is_compiled(outputs, path, node)) &&
        !derived_is_tracked(outputs->derived, path))
        return true;
    if (!outputs_have_makefile(outputs, path))
        return false;
    EACH (const struct pattern_rule, rule, outputs->patterns)
        if (follows_pattern(outputs, rule, path))
            return true;
    return g_hash_table_contains(outputs->targets, path);
}

static bool is_header(const char *path)
{
    return g_str_has_suffix(path, ".h") || g_str_has_suffix(path, ".hh") ||
           g_str_has_suffix(path, ".hpp");
}

bool outputs_may_include(struct outputs *outputs, const char *path, const struct image_node *node)
{
    return outputs_include(outputs, path, node) ||
           ((outputs->has_variable_target || !g_hash_table_contains(outputs->inputs, path)) &&
            !is_header(path) && derived_is_ignored(outputs->derived, path));
}
