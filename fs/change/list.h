/* Building the change list. */
#pragma once

#include "change/image.h"
#include "ux/change.h"

/* An entry of the tree before the transaction, or after it. */
struct version {
    char *path, *shown;
    struct attr attr;
    const struct image_node *node; /* if it is staged */
    char *origin;                  /* the entry of the base that it is, or was made from */
    char *position;                /* the entry of the base whose place it took */
    bool has_children;
};

struct change {
    struct ux_change shown; /* first, so that a pointer to either is one to both */
    struct version *old, *new;
};

struct ux_changes {
    struct image *image;
    GPtrArray *versions, *list;
    /* Called last by ux_changes_free(), for whoever lent the image. */
    GDestroyNotify release;
    void *lender;
};

/* Borrows IMAGE. */
int changes_list(struct image *image, struct ux_changes **ret);

/* Turns a deletion and an addition into a rename. Call changes_tidy() afterwards. */
void changes_pair(struct change *deleted, struct change *added);
void changes_tidy(struct ux_changes *changes);

int version_open(const struct ux_changes *changes, const struct version *version,
                 struct content *ret);

/* What is at PATH once the changes are made. Its mode is 0 if nothing is, or it cannot be read. */
struct version changes_find(const struct ux_changes *changes, const char *path);
void version_clear(struct version *version);

/* The outermost directories that IMAGE changes something in, other than at EXCEPT. */
GPtrArray *changes_places(const struct image *image, const char *const *except);
