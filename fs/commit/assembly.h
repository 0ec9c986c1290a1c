/*
 * Builds the new entries of a commit in their slots (step 3). A large commit builds its files on
 * other threads, so a file may not exist yet when it has been added. Whatever depends on the files,
 * such as a directory's mtime or a slot's signature, is therefore left to assembly_finish().
 *
 * A leaf is an entry that is not a directory. BUILT is where an entry is built, relative to the
 * descriptor WORKDIR. PATH is where it will end up, and is used only in messages.
 */
#pragma once

#include "commit/internal.h"

struct assembly {
    struct plan *plan;
    const struct image *image;
    struct base *live;
    struct barrier *barrier;   /* everything that is built is added to it */
    struct builders *builders; /* NULL until there are enough leaves for threads to pay */
    unsigned leaves;
    GPtrArray *directories, *slots;
};

struct assembly assembly_begin(struct plan *plan, const struct image *image, struct base *live,
                               struct barrier *barrier);
void assembly_clear(struct assembly *assembly);

/*
 * Builds NODE, or queues it for a thread. A leaf with several names is always built at once, so
 * that the caller can link to it. Errors are left for the caller to describe.
 */
int assembly_add_leaf(struct assembly *assembly, struct image_node *node, int workdir,
                      const char *built, const char *path);

/* Notes a new directory, which the caller has created. Add it after everything that is in it. */
void assembly_add_directory(struct assembly *assembly, const struct image_node *node, int workdir,
                            const char *built, const char *path);

/* Notes that NODE is built in STEP's slot. assembly_finish() sets its `after` and `signature`. */
void assembly_add_slot(struct assembly *assembly, const struct image_node *node, struct step *step,
                       const char *path);

/* Fails if a thread has failed to build a leaf. Errors are described. */
int assembly_check(struct assembly *assembly);

/* Waits for all leaves, then finishes the directories and the slots. Errors are described. */
int assembly_finish(struct assembly *assembly);
