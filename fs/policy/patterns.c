/* Both a path and a pattern are given a final slash, so that every name ends with one. */
#include "policy/patterns.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "ux/path.h"

/* Beside the bytes. */
enum token {
    IN_NAME = 256, /* a star */
    ANYTHING,      /* two stars within a name */
    NAMES,         /* two stars and their slash: any number of whole names */
};

/* Links are indexes, and 0 is none. A node's wildcards come first among its children. */
struct node {
    uint32_t child, sibling, values;
    uint16_t token, traits;
    uint64_t step; /* at which it last joined the states */
};

struct value {
    void *value;
    uint32_t next;
};

struct states {
    uint32_t *at;
    size_t count;
};

struct patterns {
    GArray *nodes, *values;
    struct states now, next;
    size_t room;
    uint64_t step;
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
    g_free(patterns->now.at);
    g_free(patterns->next.at);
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

static void join(struct patterns *patterns, uint32_t index)
{
    struct node *node = node_at(patterns, index);

    if (node->step != patterns->step)
        patterns->next.at[patterns->next.count++] = index;
    node->step = patterns->step;
}

/* The first of the children that may follow, when the last character was PREVIOUS. */
static uint32_t first_child(const struct node *node, uint8_t previous)
{
    return node->token == NAMES && previous != '/' ? 0 : node->child;
}

static void advance(struct patterns *patterns, uint8_t previous, uint8_t c)
{
    struct states *next = &patterns->next, old = patterns->now;

    patterns->step++;
    next->count = 0;
    for (size_t i = 0; i < old.count; i++) {
        const struct node *node = node_at(patterns, old.at[i]);
        uint32_t child = first_child(node, previous);
        if (node->token > IN_NAME || (node->token == IN_NAME && c != '/'))
            join(patterns, old.at[i]);
        while (child && node_at(patterns, child)->token > c)
            child = node_at(patterns, child)->sibling;
        if (child && node_at(patterns, child)->token == c)
            join(patterns, child);
    }
    /* A wildcard may match nothing. */
    for (size_t i = 0; i < next->count; i++)
        for (uint32_t child = first_child(node_at(patterns, next->at[i]), c);
             child && node_at(patterns, child)->token >= IN_NAME;
             child = node_at(patterns, child)->sibling)
            join(patterns, child);
    patterns->now = *next;
    *next = old;
}

unsigned patterns_match(struct patterns *patterns, const char *path, GPtrArray *found)
{
    unsigned traits = 0;
    uint8_t previous = 0;

    if (patterns->room < patterns->nodes->len) {
        patterns->room = 2 * patterns->nodes->len;
        patterns->now.at = g_renew(uint32_t, patterns->now.at, patterns->room);
        patterns->next.at = g_renew(uint32_t, patterns->next.at, patterns->room);
    }
    patterns->now.at[0] = 0;
    patterns->now.count = 1;
    for (; *path && patterns->now.count > 0; previous = *path++)
        advance(patterns, previous, *path);
    if (previous != '/')
        advance(patterns, previous, '/');

    for (size_t i = 0; i < patterns->now.count; i++) {
        const struct node *node = node_at(patterns, patterns->now.at[i]);
        const struct value *values = (void *)patterns->values->data;
        for (uint32_t each = node->values; each; each = values[each].next)
            g_ptr_array_add(found, values[each].value);
        traits |= node->traits;
    }
    return traits;
}
