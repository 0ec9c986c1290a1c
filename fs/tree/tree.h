/*
 * Reads an image as the whole tree that it amounts to, with its base showing through. Paths are
 * canonical. Errors are described.
 */
#pragma once

#include "tree/image.h"

/* An entry of the tree before a transaction, or after it. Its mode is 0 if there is none. */
struct version {
    char *path;
    char *shown; /* set only in a change list, for a path outside the workspace */
    struct attr attr;
    const struct image_node *node; /* if it is staged */
    char *origin;                  /* the entry of the base that it is, or was made from */
    char *position;                /* the entry of the base whose place it took */
    bool has_children;
};

void tree_version_clear(struct version *version);

/* The entry at PATH, which the caller clears. An entry that cannot be read counts as missing. */
struct version tree_find(const struct image *image, const char *path);
bool tree_has(void *image, const char *path); /* a callback for git/format/layout.h */

/* Gives the entry NAME of DIRECTORY. The caller clears *RET, even after a failure. */
int tree_child(const struct image *image, const struct version *directory, const char *name,
               struct version *ret);

/* Adds the names in DIRECTORY, deleted ones included, to NAMES, from ux_table_new(NULL). */
int tree_names(const struct image *image, const struct version *directory, GHashTable *names);

typedef int tree_visit(void *context, const struct version *old, const struct version *new);

/*
 * Calls VISIT for each entry below DIRECTORY, at any depth, with the entry as NEW and a NULL OLD.
 */
int tree_walk(const struct image *image, const struct version *directory, tree_visit *visit,
              void *context);

/* Whether history knows two versions to have the same contents. */
static inline bool tree_share_contents(const struct version *a, const struct version *b)
{
    return a->node && b->node && a->node->stored && a->node->stored == b->node->stored;
}

/*
 * The real path of the file that has VERSION's contents, for g_free(). It is NULL if the contents
 * are in the stage, in a pack or in a remote source.
 */
char *tree_locate(const struct image *image, const struct version *version);

/* Adds to IMAGE a foreign node, with no name yet, that is a copy of VERSION of the image FROM. */
struct image_node *image_add_foreign(struct image *image, const struct image *from,
                                     const struct version *version);
