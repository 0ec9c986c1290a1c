/* Both a path and a pattern are given a final slash, so that every name ends with a slash. */
#include "policy/patterns.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "ux/path.h"

/* A token is a literal byte, or one of these wildcards. */
enum token {
    IN_NAME = 256, /* a star */
    ANYTHING,      /* two stars within a name */
    NAMES,         /* two stars and their slash: any number of whole names */
};

/*
 * A node of the trie. It refers to others by index, and 0 means none. Children are sorted by
 * descending token, so the wildcards come first.
 */
struct node {
    uint32_t child, sibling, values;
    uint16_t token, traits;
};

struct value {
    void *value;
    uint32_t next;
};

/* A set of nodes that the match has reached. */
struct states {
    uint32_t *at;
    size_t count;
};

struct patterns {
    GArray *nodes, *values;
};

/*
 * The working memory of a match. Each thread has its own, so that a match writes nothing shared.
 * `step` only ever grows, so `joined` needs no clearing between matches.
 */
struct scratch {
    struct states now, next;
    uint64_t step;
    size_t capacity;
    uint64_t joined[]; /* for each node, the step at which it last joined the states */
};

static struct node *node_at(const struct patterns *patterns, uint32_t index)
{
    return &g_array_index(patterns->nodes, struct node, index);
}

struct patterns *patterns_new(void)
{
    struct patterns *patterns = g_new0(struct patterns, 1);

    patterns->nodes = g_array_set_size(g_array_new(false, true, sizeof(struct node)), 1);
    patterns->values = g_array_set_size(g_array_new(false, true, sizeof(struct value)), 1);
    return patterns;
}

void patterns_free(struct patterns *patterns)
{
    g_array_unref(patterns->nodes);
    g_array_unref(patterns->values);
    g_free(patterns);
}

static uint32_t extend(struct patterns *patterns, uint32_t parent, unsigned token, unsigned traits)
{
    uint32_t *link = &node_at(patterns, parent)->child;

    while (*link && node_at(patterns, *link)->token > token)
        link = &node_at(patterns, *link)->sibling;
    uint32_t index = *link;
    if (!index || node_at(patterns, index)->token != token) {
        struct node node = {.sibling = index, .token = token};
        *link = index = patterns->nodes->len;
        g_array_append_val(patterns->nodes, node);
    }
    node_at(patterns, index)->traits |= traits;
    return index;
}

char *patterns_split(const char *target, char **glob)
{
    const char *wild = strchrnul(target, '*');

    while (*wild && wild > target && wild[-1] != '/')
        wild--;

    g_autofree char *rest =
        g_strconcat(*wild ? "/" : "", wild, strchr(ux_path_name(wild), '*') ? "" : "/**", NULL);
    g_autofree char *tidy = g_canonicalize_filename(rest + strspn(rest, "/"), "/");

    *glob = g_strdup(tidy + 1);
    return g_strndup(target, wild - target);
}

void patterns_add(struct patterns *patterns, const char *literal, const char *glob, void *value,
                  unsigned traits)
{
    g_autofree char *whole =
        g_strconcat(literal, literal[1] ? "/" : "", glob, *glob ? "/" : "", NULL);
    const char *wild = whole + strlen(literal);
    uint32_t at = 0;

    for (const char *c = whole; *c;) {
        size_t stars = c < wild ? 0 : strspn(c, "*");
        bool names = stars > 1 && c[-1] == '/' && c[stars] == '/';
        at = extend(patterns, at,
                    names       ? NAMES
                    : stars > 1 ? ANYTHING
                    : stars     ? IN_NAME
                                : (uint8_t)*c,
                    traits);
        c += MAX(stars, 1) + names;
    }
    struct value added = {value, node_at(patterns, at)->values};
    node_at(patterns, at)->values = patterns->values->len;
    g_array_append_val(patterns->values, added);
}

static struct scratch *scratch_for(size_t nodes)
{
    static GPrivate own = G_PRIVATE_INIT(g_free);
    struct scratch *scratch = g_private_get(&own);

    if (scratch && scratch->capacity >= nodes)
        return scratch;
    const size_t capacity = 2 * nodes;
    scratch = g_malloc0(sizeof *scratch + capacity * (sizeof(uint64_t) + 2 * sizeof(uint32_t)));
    scratch->capacity = capacity;
    scratch->now.at = (uint32_t *)(scratch->joined + capacity);
    scratch->next.at = scratch->now.at + capacity;
    g_private_replace(&own, scratch);
    return scratch;
}

static void join(struct scratch *scratch, uint32_t index)
{
    if (scratch->joined[index] != scratch->step)
        scratch->next.at[scratch->next.count++] = index;
    scratch->joined[index] = scratch->step;
}

/* The first child that may follow the character PREVIOUS. A NAMES wildcard ends only at a slash. */
static uint32_t first_child(const struct node *node, uint8_t previous)
{
    return node->token == NAMES && previous != '/' ? 0 : node->child;
}

/* Moves every state on by the character C. PREVIOUS is the character before C. */
static void advance(const struct patterns *patterns, struct scratch *scratch, uint8_t previous,
                    uint8_t c)
{
    struct states *next = &scratch->next, old = scratch->now;

    scratch->step++;
    next->count = 0;
    for (size_t i = 0; i < old.count; i++) {
        const struct node *node = node_at(patterns, old.at[i]);
        uint32_t child = first_child(node, previous);
        if (node->token > IN_NAME || (node->token == IN_NAME && c != '/'))
            join(scratch, old.at[i]);
        while (child && node_at(patterns, child)->token > c)
            child = node_at(patterns, child)->sibling;
        if (child && node_at(patterns, child)->token == c)
            join(scratch, child);
    }
    /* A wildcard may match nothing. */
    for (size_t i = 0; i < next->count; i++)
        for (uint32_t child = first_child(node_at(patterns, next->at[i]), c);
             child && node_at(patterns, child)->token >= IN_NAME;
             child = node_at(patterns, child)->sibling)
            join(scratch, child);
    scratch->now = *next;
    *next = old;
}

unsigned patterns_match(const struct patterns *patterns, const char *path, GPtrArray *found)
{
    struct scratch *scratch = scratch_for(patterns->nodes->len);
    unsigned traits = 0;
    uint8_t previous = 0;

    scratch->now.at[0] = 0;
    scratch->now.count = 1;
    for (; *path && scratch->now.count > 0; previous = *path++)
        advance(patterns, scratch, previous, *path);
    if (previous != '/')
        advance(patterns, scratch, previous, '/');

    for (size_t i = 0; i < scratch->now.count; i++) {
        const struct node *node = node_at(patterns, scratch->now.at[i]);
        const struct value *values = (void *)patterns->values->data;
        for (uint32_t each = node->values; each; each = values[each].next)
            g_ptr_array_add(found, values[each].value);
        traits |= node->traits;
    }
    return traits;
}
