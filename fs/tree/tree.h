/* An image as the whole tree that it amounts to, with its base showing through. */
#pragma once

#include "tree/image.h"

/* An entry of the tree before a transaction, or after it. Its mode is 0 if there is none. */
struct version {
    char *path, *shown;
    struct attr attr;
    const struct image_node *node; /* if it is staged */
    char *origin;                  /* the entry of the base that it is, or was made from */
    char *position;                /* the entry of the base whose place it took */
    bool has_children;
};

void tree_version_clear(struct version *version);

/* What cannot be read counts as missing. */
struct version tree_find(const struct image *image, const char *path);
bool tree_has(void *image, const char *path); /* as git/layout.h asks it */

/* These describe their errors. */
int tree_child(const struct image *image, const struct version *directory, const char *name,
               struct version *ret);
int tree_names(const struct image *image, const struct version *directory,
               GHashTable *names); /* adds them */

typedef int tree_visit(void *context, const struct version *old, const struct version *new);

/* Visits DIRECTORY's entries at any depth, as NEW, with no OLD. */
int tree_walk(const struct image *image, const struct version *directory, tree_visit *visit,
              void *context);

/* Whether history knows two versions to have the same contents. */
static inline bool tree_share_contents(const struct version *a, const struct version *b)
{
    return a->node && b->node && a->node->kept && a->node->kept == b->node->kept;
}

/* The real path of a version that is the base's, or foreign; otherwise NULL. */
char *tree_locate(const struct image *image, const struct version *version);

/* Gives IMAGE a foreign node that stands for VERSION of FROM, with no names yet. */
struct image_node *image_add_foreign(struct image *image, const struct image *from,
                                     const struct version *version);

GHashTable *tree_names_new(void);
