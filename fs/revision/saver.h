/* Packing the contents and the directories of trees. Errors are described. */
#pragma once

#include "revision/archive.h"

enum {
    /* A larger file that was changed outside is packed only on request. */
    SAVER_SMALL_MAX = 4 << 20,
};

struct saver {
    struct archive *archive;
    bool (*is_volatile)(void *context, const char *path);
    void *context;
    GHashTable *packed; /* the id that a file had -> an entry with its packed contents */

    /* Of the tree that is being packed: */
    uint64_t revision;
    struct base *base;   /* in which the files that were only seen are looked for */
    uint64_t budget;     /* for those of them that are small, and changed; or SAVER_ALL */
    uint64_t reading[2]; /* for the checksums of the others; the second is for build directories */
    GHashTable *found;   /* if given, a file whose inode it lacks is packed whatever its size */
    bool leaves_stored;  /* files of a revision's directory stay there */
    bool needs_stored;   /* set if one does, or could not be packed */
    GPtrArray *missed;   /* if given, it gains the path of each file that should have been packed */
};

#define SAVER_ALL UINT64_MAX

struct saver saver_begin(struct archive *archive);
void saver_clear(struct saver *saver);

/* Packs the tree TOP. A file that is only seen, and was that in OLD too, stays so. */
int saver_pack_tree(struct saver *saver, struct tree_entry *top, struct tree_entry *old);

/*
 * Makes a note for each file that is only seen in the state OLD, and is gone from NEW, if its
 * contents can still be had. FROZEN is the snapshot of OLD, or NULL.
 */
int saver_rescue(struct saver *saver, struct tree_entry *old, struct tree_entry *new,
                 struct tree_entry *displaced, struct base *frozen);
