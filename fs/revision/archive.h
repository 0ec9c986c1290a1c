/*
 * A store's history, open for reading: its states, and the contents that they name. While it is
 * open, no file that it may need is removed. It is not thread-safe. Errors are described.
 */
#pragma once

#include "revision/contents.h"
#include "revision/overlay.h"
#include "revision/versions.h"
#include "source/base.h"

struct archive {
    struct store *store;
    struct packs *packs;
    struct base *live; /* the workspace as it is, with all its extra directories */
    char *gitdir;      /* or NULL */
    char **extras;     /* all that any transaction has had */
    uint64_t first, last, packed;
    int hold;
    GHashTable *versions; /* by number, those that were read. All that are pending have been */
    GArray *snapshots;    /* the revisions that have one */

    /* Each is worked out when it is first needed. */
    GHashTable *frozen;  /* a base for each snapshot, by number */
    GHashTable *seen;    /* by number, the workspace as it is with later revisions taken back */
    GHashTable *unwound; /* by inode, the files that those revisions found or left */
    struct tree_entry *scanned, *now;
    GHashTable *places; /* by id, an entry that says where a file that is only seen can be read */
    GHashTable *searched;
    GHashTable *prints; /* the fingerprints of the places that checksum.c has read */
};

/* These need the store's lock, unless they are given a revision that is pending, or `packed`. */
int archive_open(struct store *store, struct archive **ret);
void archive_close(struct archive *archive);
DEFINE_OWNED(archive, archive_close)
int archive_versions(struct archive *archive, uint64_t revision, struct versions **ret);

/* Learns of the revisions that were made since it was opened. */
int archive_catch_up(struct archive *archive);

/* The snapshot of REVISION. *RET is NULL if it has none. */
int archive_frozen(struct archive *archive, uint64_t revision, struct base **ret);

/* state.c. What these give is borrowed. The state that REVISION left, or the one before the oldest.
 */
int archive_state(struct archive *archive, uint64_t revision, struct tree_entry **ret);
int archive_now(struct archive *archive, struct tree_entry **ret);

/* The state, with what later revisions found in mounts and extra directories. The caller's. */
int archive_whole_state(struct archive *archive, uint64_t revision, struct tree_entry **ret);

/* Scans the workspace for the pending revisions, if they need that. It needs no lock. */
int archive_scan(struct archive *archive);

/*
 * locate.c. These need no lock. ENTRY is at PATH in a tree of REVISION's. The first gives an entry
 * with the same contents that contents_open() takes, or NULL if they cannot be had.
 */
int archive_locate(struct archive *archive, uint64_t revision, const char *path,
                   struct tree_entry *entry, struct tree_entry **ret);
int archive_open_contents(struct archive *archive, uint64_t revision, const char *path,
                          struct tree_entry *entry, struct content *ret);

/* The same as the first, but it only looks at PATH in BASE. */
struct tree_entry *archive_locate_in(struct base *base, const char *path,
                                     const struct tree_entry *entry);
