/* What a commit found and what it left, for its revision. Errors are described. */
#pragma once

#include "commit/plan.h"
#include "revision/quick_scan.h"
#include "revision/versions.h"

/* Starts the search for edits that were made outside. NULL if the revision is to have a snapshot.
 */
struct quick_scan *delta_start_quick_scan(const struct plan *plan, const struct image *image);

/* Once all steps are taken, and before what they displaced has left its slots. It takes the glance.
 */
int delta_record(struct plan *plan, const struct image *image, struct base *live,
                 struct quick_scan **quick_scan, struct versions **ret);

/* Where in the store the entry that STEP displaces ends up. */
char *delta_displaced_path(const struct plan *plan, const struct step *step);

/* before.c: works out `before` from `after`, by taking the steps of PLAN back. */
struct slots {
    /* What STEP displaced, on VOLUME. NULL if that is nowhere. */
    int (*load)(struct slots *slots, const struct step *step, uint32_t volume,
                struct tree_entry **ret);
    /* If given, it takes the entry that a step of a kind that is not known here had put in place.
     */
    void (*take)(struct slots *slots, const struct step *step, struct tree_entry *entry);
};
int delta_find_before(const struct plan *plan, struct slots *slots, struct versions *versions);

/*
 * Until its displaced name is dropped, a file that lives on has a ctime that allows for that. This
 * records that it was done by NOW, so that any later change to the file shows.
 */
int delta_note_dropped(struct store *store, struct versions *versions, int64_t now);

/* The directory of TOP that holds the canonical PATH, or NULL; and PATH's name in it. */
struct tree_entry *delta_find_parent(struct tree_entry *top, const char *workspace,
                                     const char *path, const char **name);

/* spool.c: a revision's own copy of what it wrote, which stands in until that is packed. */
struct spool {
    struct store *store;
    struct versions *versions;
    int directory, fd;
    GString *buffer;
    uint64_t written, links;
};
struct spool spool_begin(struct store *store, struct versions *versions);
void spool_end(struct spool *spool);

/* Gives ENTRY the contents of NODE. If they cannot be kept, it stays a file that is only seen. */
void spool_add(struct spool *spool, const struct image *image, const struct image_node *node,
               struct tree_entry *entry);

/* Ends GLANCE and gives its tree to the revision, with copies of the small files that changed. */
void spool_add_quick_scan(struct spool *spool, struct base *live, struct quick_scan *quick_scan);

/* unshare.c: after the commit point, parts what was displaced from its links that live on. */
void unshare_displaced(struct store *store, const struct versions *versions);
