/* Packing the contents and the directories of trees. Errors are described. */
#pragma once

#include "revision/archive.h"

enum {
    /* A larger file that was changed outside is packed only by `uxfs snapshot`. */
    SAVER_SMALL_MAX = 4 << 20,
};

struct saver {
    struct archive *archive;
    bool (*is_volatile)(void *context, const char *path);
    void *context;

    /* By the id that a file had while unsaved, an entry with its packed contents. */
    GHashTable *packed;

    /* The caller sets these for the tree that is being packed. */
    uint64_t revision;
    struct base *base; /* where unsaved files are looked for */

    /* How many bytes of small, changed, unsaved files may be packed; or SAVER_ALL. */
    uint64_t budget;

    /*
     * How many bytes may be read for checksums of other unsaved files. [1] is for rebuildable ones.
     */
    uint64_t checksum_budget[2];

    /* If not NULL, a file whose inode is not in this table is packed whatever its size. */
    GHashTable *found;

    /* Files in a revision's directory are left there, unpacked. */
    bool leaves_stored;

    /* Is set if such a file was left, or could not be packed. */
    bool needs_stored;

    /* If not NULL, this gains the path of each file that SAVER_ALL could not read. */
    GPtrArray *missed;
};

#define SAVER_ALL UINT64_MAX

struct saver saver_begin(struct archive *archive);
void saver_clear(struct saver *saver);

/* Packs the tree TOP. An unsaved file that is unchanged since the tree OLD stays unsaved. */
int saver_pack_tree(struct saver *saver, struct tree_entry *top, struct tree_entry *old);

/*
 * For each unsaved file of the state OLD that is gone from NEW, makes a note of where its contents
 * are, if they still exist. DISPLACED is what the revision between them found, and FROZEN is the
 * snapshot of OLD. Any but OLD may be NULL.
 */
int saver_rescue(struct saver *saver, struct tree_entry *old, struct tree_entry *new,
                 struct tree_entry *displaced, struct base *frozen);
