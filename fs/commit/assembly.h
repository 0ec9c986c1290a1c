/*
 * The new entries of a commit, while they are made. In a large commit a file may not exist yet when
 * it has been added, so all that depends on the files is left to assembly_finish().
 */
#pragma once

#include "commit/internal.h"

struct assembly {
    struct plan *plan;
    const struct image *image;
    struct base *live;
    struct barrier *barrier;   /* gains all that is made */
    struct builders *builders; /* NULL while the leaves are few */
    unsigned leaves;
    GPtrArray *directories, *slots;
};

struct assembly assembly_begin(struct plan *plan, const struct image *image, struct base *live,
                               struct barrier *barrier);
void assembly_clear(struct assembly *assembly);

/*
 * Each makes or notes NODE at BUILT below the directory SIDE, on its way to PATH. A leaf that has
 * several names exists when the first returns; its errors are left for the caller to describe. A
 * directory exists already, and is added after all that is in it.
 */
int assembly_add_leaf(struct assembly *assembly, struct image_node *node, int workdir,
                      const char *built, const char *path);
void assembly_add_directory(struct assembly *assembly, const struct image_node *node, int workdir,
                            const char *built, const char *path);

/* STEP's slot gets NODE. The step's `after` and `signature` are set at the finish. */
void assembly_add_slot(struct assembly *assembly, const struct image_node *node, struct step *step,
                       const char *path);

/* Both describe their errors. The first fails if a leaf that was added earlier has. */
int assembly_check(struct assembly *assembly);
int assembly_finish(struct assembly *assembly);
