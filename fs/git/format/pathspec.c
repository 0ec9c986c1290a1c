/* Parses and matches pathspecs. include/ux/pathspec.h has the rules. */
#include "ux/pathspec.h"

#include <string.h>
#include <sys/stat.h>

#include "git/format/layout.h"
#include "git/format/wildcard.h"
#include "ux/error.h"
#include "ux/path.h"
#include "ux/text.h"

enum magic {
    MAGIC_TOP = 1 << 0,
    MAGIC_EXCLUDE = 1 << 1,
    MAGIC_GLOB = 1 << 2,
    MAGIC_ICASE = 1 << 3,
    MAGIC_LITERAL = 1 << 4,
};

/* In the order of those bits. */
static const char *const magic_names[] = {"top", "exclude", "glob", "icase", "literal", NULL};

struct item {
    char *word;
    unsigned magic;
    char *path;         /* canonical, with any wildcards in it */
    char *start;        /* where the pattern begins. This part is never a pattern */
    char *verbatim;     /* for a word such as ":name": its path with the colon; or NULL */
    bool has_wildcard;  /* in what follows START */
    bool ends_in_slash; /* so it matches only a directory */
    bool has_matched;
};

/* The items that include, or those that exclude. */
struct group {
    GPtrArray *all;
    GPtrArray *patterns; /* the items that a look-up by path does not find */
    GHashTable *by_path; /* path -> GPtrArray of the items that name it */
    GHashTable *entered; /* the set of those paths, and of the directories above them */
    unsigned matched;
};

struct ux_pathspec {
    struct group included, excluded;
};

static void item_free(struct item *item)
{
    g_free(item->word);
    g_free(item->path);
    g_free(item->start);
    g_free(item->verbatim);
    g_free(item);
}
DEFINE_OWNED(item, item_free)

static struct group group_new(void)
{
    return (struct group){
        ux_list_of(item_free), g_ptr_array_new(),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        ux_table_new(NULL)};
}

static void group_clear(struct group *group)
{
    g_hash_table_unref(group->entered);
    g_hash_table_unref(group->by_path);
    g_ptr_array_unref(group->patterns);
    g_ptr_array_unref(group->all);
}

void ux_pathspec_free(struct ux_pathspec *spec)
{
    group_clear(&spec->included);
    group_clear(&spec->excluded);
    g_free(spec);
}

static int refuse_magic(const char *word, const char *problem, const char *remedy)
{
    return ux_remedy(ux_refuse(UX_USAGE, "the path '%.200s' %s", word, problem),
                     "%s; a name that starts with a colon is written ./NAME", remedy);
}

static int parse_long_magic(const char *word, unsigned *magic, const char **rest)
{
    const char *first = word + strlen(":("), *end = strchr(first, ')');

    if (!end)
        return refuse_magic(word, "has no ) after its magic", "write it as :(glob)PATTERN");

    g_autofree char *list = g_strndup(first, end - first);
    for (char *left = list, *name; (name = strsep(&left, ","));) {
        if (g_strv_contains(magic_names, name)) {
            *magic |= 1U << ux_text_find(name, magic_names);
        } else if (*name) {
            g_autofree char *problem = g_strdup_printf("has the unknown magic '%.40s'", name),
                            *remedy = ux_text_suggest(name, magic_names);
            return refuse_magic(word, problem, remedy);
        }
    }
    if (*magic & MAGIC_GLOB && *magic & MAGIC_LITERAL)
        return refuse_magic(word, "is both glob and literal", "choose one");
    *rest = end + 1;
    return 0;
}

static int parse_short_magic(const char *word, unsigned *magic, const char **rest)
{
    static const char reserved[] = "\"#%&',-;<=>@_`~";
    const char *at = word + 1;

    for (; *at && strchr("/!^", *at); at++)
        *magic |= *at == '/' ? MAGIC_TOP : MAGIC_EXCLUDE;
    if (*at && strchr(reserved, *at))
        return refuse_magic(word, "has an unknown magic after its colon",
                            "the short forms are :/ :! and :^");
    *rest = at + (*at == ':');
    return 0;
}

/*
 * *REST is what follows the magic. If a file has the very name of the word, the word has no magic.
 */
static int parse_magic(const struct ux_pathspec_origin *origin, struct item *item,
                       const char **rest)
{
    g_autofree char *verbatim = NULL;
    const char *word = *rest = item->word;
    struct stat status;

    if (*word != ':')
        return 0;
    if (origin->resolve(origin->context, word, &verbatim) == 0 && lstat(verbatim, &status) == 0) {
        ux_notify("%s is the name of a file here, and is taken as that", word);
        item->magic = MAGIC_LITERAL;
        return 0;
    }
    TRY(word[1] == '(' ? parse_long_magic(word, &item->magic, rest)
                       : parse_short_magic(word, &item->magic, rest));
    if (!item->magic)
        item->verbatim = g_steal_pointer(&verbatim);
    return 0;
}

static int parse_item(const struct ux_pathspec_origin *origin, const char *here, struct item *item)
{
    const char *rest;

    TRY(parse_magic(origin, item, &rest));

    const bool from_top = item->magic & MAGIC_TOP;
    g_autofree char *given =
        from_top ? g_build_filename(origin->top, rest, NULL) : g_strdup(*rest ? rest : ".");
    TRY(origin->resolve(origin->context, given, &item->path));

    item->start = g_strdup(from_top ? origin->top : here);
    while (!ux_path_below(item->path, item->start))
        git_path_up(item->start);
    item->has_wildcard =
        !(item->magic & MAGIC_LITERAL) && wildcard_is_in(ux_path_below(item->path, item->start));
    item->ends_in_slash = g_str_has_suffix(rest, "/");
    return 0;
}

static void index_path(struct group *group, char *path, struct item *item)
{
    g_autofree char *above = g_strdup(path);

    if (!g_hash_table_contains(group->by_path, path))
        g_hash_table_insert(group->by_path, path, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(group->by_path, path), item);
    while (g_hash_table_add(group->entered, g_strdup(above)) && git_path_up(above))
        continue;
}

static void add_item(struct ux_pathspec *spec, struct item *item)
{
    struct group *group = item->magic & MAGIC_EXCLUDE ? &spec->excluded : &spec->included;

    g_ptr_array_add(group->all, item);
    if (item->has_wildcard || item->magic & MAGIC_ICASE)
        g_ptr_array_add(group->patterns, item);
    index_path(group, item->path, item);
    if (item->verbatim)
        index_path(group, item->verbatim, item);
}

int ux_pathspec_parse(char *const *words, const struct ux_pathspec_origin *origin,
                      struct ux_pathspec **ret)
{
    OWNED(ux_pathspec) spec = NEW(ux_pathspec, group_new(), group_new());
    g_autofree char *here = NULL;

    if (*words && origin->resolve(origin->context, ".", &here) < 0)
        here = g_strdup(origin->top);
    for (; *words; words++) {
        OWNED(item) item = NEW(item, .word = g_strdup(*words));

        TRY(parse_item(origin, here, item));
        add_item(spec, g_steal_pointer(&item));
    }
    *ret = g_steal_pointer(&spec);
    return 0;
}

bool ux_pathspec_is_empty(const struct ux_pathspec *spec)
{
    return spec->included.all->len + spec->excluded.all->len == 0;
}

bool ux_pathspec_has_exclusions(const struct ux_pathspec *spec)
{
    return spec->excluded.all->len > 0;
}

char **ux_pathspec_spell(const struct ux_pathspec *spec)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    EACH (const struct item, item, spec->included.all)
        g_strv_builder_add(paths, item->path);
    return g_strv_builder_end(paths);
}

char **ux_pathspec_plain_paths(const struct ux_pathspec *spec)
{
    if (ux_pathspec_has_exclusions(spec) || spec->included.patterns->len > 0)
        return NULL;
    EACH (const struct item, item, spec->included.all)
        if (item->verbatim)
            return NULL;
    return ux_pathspec_spell(spec);
}

/* Whether SPELLED is PATH or a directory above it, ignoring case. */
static bool names_in_any_case(const char *spelled, const char *path, bool takes_itself)
{
    const size_t length = strlen(spelled);

    return g_ascii_strncasecmp(spelled, path, length) == 0 &&
           (path[length] == '/' || (!path[length] && takes_itself));
}

/* How much of PATH is compared with PATTERN. `*.log` must not pick single files out of a .git. */
static size_t measure_subject(const char *pattern, const char *path)
{
    const char *inside = strstr(path, "/.git/");

    if (strstr(pattern, ".git/"))
        return strlen(path);
    if (g_str_has_prefix(path, ".git/"))
        return strlen(".git");
    return inside ? inside - path + strlen("/.git") : strlen(path);
}

static bool pattern_matches(const struct item *item, const char *whole, bool is_directory)
{
    const char *pattern = ux_path_below(item->path, item->start),
               *path = ux_path_below(whole, item->start);
    const unsigned flags = (item->magic & MAGIC_GLOB ? WILDCARD_BY_NAME : 0) |
                           (item->magic & MAGIC_ICASE ? WILDCARD_ANY_CASE : 0);

    if (!path || !*path)
        return false;
    if (item->magic & MAGIC_ICASE &&
        names_in_any_case(pattern, path, is_directory || !item->ends_in_slash))
        return true;
    if (!item->has_wildcard || item->ends_in_slash)
        return false;

    g_autofree char *subject = g_strndup(path, measure_subject(pattern, path));
    return wildcard_match(pattern, subject, flags);
}

static bool note_match(struct group *group, struct item *item)
{
    group->matched += !item->has_matched;
    item->has_matched = true;
    return true;
}

static bool group_matches(struct group *group, const char *path, bool is_directory)
{
    g_autofree char *above = g_strdup(path);
    bool matches = false;

    EACH (struct item, item, group->patterns)
        if (!(matches && item->has_matched) && pattern_matches(item, path, is_directory))
            matches = note_match(group, item);
    do {
        GPtrArray *items = g_hash_table_lookup(group->by_path, above);

        EACH (struct item, item, items)
            if (is_directory || !item->ends_in_slash)
                matches = note_match(group, item);
        is_directory = true;
    } while (git_path_up(above));
    return matches;
}

bool ux_pathspec_match(struct ux_pathspec *spec, const char *path, bool is_directory)
{
    return (spec->included.all->len == 0 || group_matches(&spec->included, path, is_directory)) &&
           (spec->excluded.all->len == 0 || !group_matches(&spec->excluded, path, is_directory));
}

static bool names_or_contains(const struct group *group, const char *path)
{
    g_autofree char *above = g_strdup(path);

    do
        if (g_hash_table_contains(group->by_path, above))
            return true;
    while (git_path_up(above));
    return false;
}

bool ux_pathspec_covers(const struct ux_pathspec *spec, const char *directory)
{
    EACH (const struct item, item, spec->excluded.patterns)
        if (ux_path_overlaps(item->start, directory))
            return false;
    return (spec->included.all->len == 0 || names_or_contains(&spec->included, directory)) &&
           !names_or_contains(&spec->excluded, directory) &&
           !g_hash_table_contains(spec->excluded.entered, directory);
}

bool ux_pathspec_enters(const struct ux_pathspec *spec, const char *directory)
{
    return g_hash_table_contains(spec->included.entered, directory);
}

bool ux_pathspec_has_unmatched(const struct ux_pathspec *spec)
{
    return spec->included.matched < spec->included.all->len;
}

GPtrArray *ux_pathspec_unmatched(const struct ux_pathspec *spec)
{
    GPtrArray *words = g_ptr_array_new();

    EACH (const struct item, item, spec->included.all)
        if (!item->has_matched)
            g_ptr_array_add(words, item->word);
    return words;
}
