/*
 * A store's history, open for reading: its states, and the contents that they name. While it is
 * open, no file that it may need is removed. It is not thread-safe. Errors are described.
 *
 * A "place" is an entry that says where some contents can be read, so that contents_open() accepts
 * it. An unsaved file has to be located first, which gives a place for it.
 */
#pragma once

#include "revision/contents.h"
#include "revision/overlay.h"
#include "revision/versions.h"
#include "source/base.h"

struct archive {
    struct store *store;
    struct packs *packs;
    struct base *live;            /* the workspace as it is, with all its extra directories */
    char *gitdir;                 /* the external git directory, or NULL */
    char **extras;                /* every extra directory that any transaction has had */
    uint64_t first, last, packed; /* as from revision_range() and revision_last_packed() */
    int reader_lock;              /* has the shared lock that makes the sweep wait */

    /* By number, the revisions that have been read. All pending ones have been. */
    GHashTable *versions;

    GArray *snapshots; /* the numbers of the revisions that have a snapshot */

    /* Each of these is worked out when it is first needed. */
    GHashTable *frozen; /* a base for each snapshot, by number */

    /* By number, a scan of the workspace with the later revisions taken back. */
    GHashTable *seen;

    /* By inode, the files that those later revisions found or left. */
    GHashTable *unwound;

    struct tree_entry *scanned, *now; /* for archive_scan() and archive_now() */
    GHashTable *places;               /* by id, a place for each unsaved file that was found */
    GHashTable *searched;             /* the set of the trees whose files are in `places` */
    GHashTable *fingerprints;         /* the fingerprints of the places that checksum.c has read */
};

/* The caller holds the store's lock. */
int archive_open(struct store *store, struct archive **ret);

/*
 * Opens the archive and reads every revision, so that nothing needs the store's lock afterwards. It
 * takes that lock itself. The caller closes *RET, even on failure.
 */
int archive_open_all(struct store *store, struct archive **ret);

void archive_close(struct archive *archive);
DEFINE_OWNED(archive, archive_close)

/*
 * The trees of REVISION, which belong to the archive. The caller holds the store's lock, unless
 * they have been read before, as those from `packed` on always have.
 */
int archive_versions(struct archive *archive, uint64_t revision, struct versions **ret);

/* Reads the revisions that were made since it was opened. The caller holds the store's lock. */
int archive_catch_up(struct archive *archive);

/* overlay_compare(), for trees of this archive. */
int archive_compare(const struct archive *archive, const char *path, struct tree_entry *old,
                    struct tree_entry *new, overlay_visitor *visit, void *context);

/* The entry that the tree TOP has at PATH, borrowed; or NULL. */
int archive_find(const struct archive *archive, struct tree_entry *top, const char *path,
                 struct tree_entry **ret);

/* The entry in the note for the unsaved file ID. Without a note, *RET is left alone. The error is
 * not described. */
int archive_read_note(const struct archive *archive, const struct digest *id,
                      struct tree_entry **ret);

/* A base for the snapshot of REVISION, or NULL if it has none. The next call may close it. */
int archive_frozen(struct archive *archive, uint64_t revision, struct base **ret);

/*
 * state.c: the state that REVISION left, which belongs to the archive. REVISION may be one less
 * than the oldest.
 */
int archive_state(struct archive *archive, uint64_t revision, struct tree_entry **ret);

/* The workspace as it is, which belongs to the archive. It is scanned only once. */
int archive_now(struct archive *archive, struct tree_entry **ret);

/*
 * As archive_state(), with what later revisions found in mounts and extra directories. The caller
 * owns *RET.
 */
int archive_whole_state(struct archive *archive, uint64_t revision, struct tree_entry **ret);

/* Scans the workspace for the pending revisions, if they need that. It needs no lock. */
int archive_scan(struct archive *archive);

/*
 * locate.c: gives a place for the contents of ENTRY, which is at PATH in a tree of REVISION's. The
 * caller owns *RET, which is NULL if the contents are lost. It needs no lock.
 */
int archive_locate(struct archive *archive, uint64_t revision, const char *path,
                   struct tree_entry *entry, struct tree_entry **ret);

/* Locates those contents and opens them. -ENODATA if they are lost. It needs no lock. */
int archive_open_contents(struct archive *archive, uint64_t revision, const char *path,
                          struct tree_entry *entry, struct content *ret);

/* A new place for ENTRY if the file at PATH in BASE still has its contents, or else NULL. */
struct tree_entry *archive_locate_in(struct base *base, const char *path,
                                     const struct tree_entry *entry);

/* A new place for ENTRY that points at PATH on SOURCE, where the file has ATTR. */
struct tree_entry *archive_new_place(const struct tree_entry *entry, const struct source *source,
                                     const char *path, const struct attr *attr);
