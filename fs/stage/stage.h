/*
 * A transaction's write log: rows in LMDB, and data files for large contents.
 *
 * The rows form two trees, the workspace's and the scratch, in which every ancestor of a changed
 * entry has rows too. Each version of a row, and each data file, belongs to a generation. Reading a
 * generation gives, for each row, the newest version that is no newer than that generation. A
 * generation stays as it is for as long as it is pinned: later writes add versions and data files,
 * and replace only those that are newer than every pin.
 *
 * A data file never shrinks, so after any crash it is at least as long as its row says. Stages
 * share data files by hard links, and no stage writes to a file that is shared.
 *
 * One thread at a time may write, and others may read meanwhile. Errors are left for the caller to
 * describe, and damage is UX_DAMAGED. docs/store-format.md has the encoding.
 */
#pragma once

#include <sys/statvfs.h>

#include "sys/attr.h"
#include "sys/files.h"
#include "ux/scope.h"

struct stage;
struct stage_batch;

/* Ids of nodes and data files come from one counter, and are never reused. */
enum {
    STAGE_HOST = 2, /* the top of the scratch */
    STAGE_WORKSPACE = 3,
    STAGE_FIRST_ID = 4,
};

#define STAGE_LATEST UINT32_MAX

enum {
    STAGE_INLINE_MAX = 64 * 1024, /* contents up to this size live in LMDB */
    STAGE_ANCESTOR_MAX = 1 << 20, /* a work tree's file up to this size is saved as an ancestor */
};

/*
 * Where a node's contents are. For a directory, CONTENT_BASE means that its origin shows through.
 */
enum content_kind {
    CONTENT_BASE,
    CONTENT_INLINE,
    CONTENT_FILE,
    CONTENT_FOREIGN, /* only in an image: see image_node */
};

/* The flags in staged.changed, in addition to those of enum attr_part. */
enum {
    CHANGED_ENTRIES = 1 << 8, /* a directory's entries, and its mtime with them */
    MTIME_CHOSEN = 1 << 9,    /* a program set the mtime to some other time than the present */
    /* These two mark a file that a partial commit left staged, so that make still sees its order.
     */
    MTIME_BEFORE_PART = 1 << 10, /* the mtime is older than that of a partially committed file */
    MTIME_AFTER_PART = 1 << 11,  /* the mtime is newer than those of all such files */
    MTIME_NOTES = MTIME_CHOSEN | MTIME_BEFORE_PART | MTIME_AFTER_PART,
    COPIED_LATE = 1 << 12,    /* the origin changed between the first read and the copy-up */
    PINNED_FOR_GIT = 1 << 13, /* copied up unchanged, for git's sake: see view/pin.c */
};

struct data_file {
    uint64_t id;
    uint64_t generation;
};

/* What a node has in the stage besides its id and its attr. */
struct staged {
    struct attr base;      /* the origin's attributes when the node was first changed */
    struct data_file data; /* if CONTENT_FILE */
    uint32_t changed;      /* which parts differ from the origin's */
    uint32_t content;      /* enum content_kind */
    char *origin;          /* the path in the base, or NULL if the node was made in the stage */
    GBytes *xattrs;        /* if staged_owns_xattrs() */
};

static inline bool staged_owns_xattrs(const struct staged *staged)
{
    return staged->content == CONTENT_INLINE || staged->content == CONTENT_FILE ||
           staged->changed & ATTR_XATTRS;
}

/* Frees the members of STAGED, but not STAGED itself. */
void stage_clear_staged(struct staged *staged);

/* An entry of the base, as the transaction first saw it. Its mode is 0 if there was none. */
struct baseline {
    struct attr attr;
    struct fingerprint content; /* of the file's bytes or, for git's index, of its entries */
};

/*
 * The first time that a transaction read a file of the workspace. A job is also presumed to have a
 * copy of each file that it has committed. The next real read replaces such a presumed one.
 */
struct stage_read {
    struct baseline seen;
    int64_t time; /* 0 if the read is presumed */
    const char *path;
};

struct stage_counters {
    uint64_t generation; /* the newest generation that has rows */
    uint64_t next_id;
};

/*
 * Creates a stage in DIRECTORY, which exists. The stage is durable after stage_sync(), and from
 * then on so is each batch. Until then a LAZY stage syncs nothing, and a power cut may destroy all
 * of it.
 */
int stage_create(const char *directory, bool lazy, struct stage **ret);
int stage_open(const char *directory, struct stage **ret);
void stage_close(struct stage *stage);
DEFINE_OWNED(stage, stage_close)

/*
 * Checks every row, and that each file of GENERATION has its contents. The calling process must
 * have no other thread.
 */
int stage_verify(struct stage *stage, uint32_t generation);

/* Checks only the rows that are read before that: the counters, and the tentative generation. */
int stage_verify_counters(struct stage *stage);

/* The newest generation that anyone has pinned, or 0. Any thread may set it. */
void stage_set_pinned(struct stage *stage, uint32_t generation);
uint32_t stage_pinned(const struct stage *stage);

int stage_counters(struct stage *stage, struct stage_counters *ret);
uint64_t stage_version(struct stage *stage); /* grows with each batch */
int stage_statfs(struct stage *stage, struct statvfs *ret);
uint64_t stage_size(const char *directory);    /* the bytes that the stage takes on disk */
uint64_t stage_rows_size(struct stage *stage); /* the bytes that its rows alone take */

/* Returns the space of deleted rows to the filesystem. */
int stage_trim(struct stage *stage);

/* As file_disk_space() and file_settle_space(), for the stage's filesystem. */
int stage_disk_space(struct stage *stage, struct disk_space *ret);
void stage_settle_space(struct stage *stage);

/*
 * Nodes are visited first, then names, then first reads. The node callback owns the members of
 * STAGED, and frees them with stage_clear_staged(). Any callback may be NULL.
 */
struct stage_visitor {
    int (*node)(void *context, uint64_t id, const struct attr *attr, struct staged *staged);
    /* NODE is 0 where the name was deleted. */
    int (*name)(void *context, uint64_t parent, const char *name, uint64_t node,
                const struct baseline *replaced);
    int (*read)(void *context, const struct stage_read *read);
    int (*content)(void *context, uint64_t node); /* only in a batch: the inline contents change */
};

int stage_load(struct stage *stage, uint32_t generation, const struct stage_visitor *visitor,
               void *context);

/* These visit the row of one node, and the names in the directory PARENT. */
int stage_load_node(struct stage *stage, uint32_t generation, uint64_t id,
                    const struct stage_visitor *visitor, void *context);
int stage_load_names(struct stage *stage, uint32_t generation, uint64_t parent,
                     const struct stage_visitor *visitor, void *context);

/* The inline contents of NODE, which the caller unrefs. They are empty if there is no such row. */
int stage_read_inline(struct stage *stage, uint32_t generation, uint64_t node, GBytes **ret);

/*
 * Finds the first read of a file, by the fingerprint of its path, and returns whether it is only
 * presumed. Fails with -ENOENT if there is none.
 */
int stage_first_read(struct stage *stage, struct fingerprint path, struct baseline *ret);

/* Finds saved contents of a live base's file, by their fingerprint. Fails with -ENOENT if none. */
int stage_ancestor(struct stage *stage, struct fingerprint content, GBytes **ret);

/*
 * Finds the version at PATH that the transaction began its change from, or fails with -ENOENT if
 * the view saved none. REPLACED is the baseline in the name's row, which may be of an older
 * version.
 */
int stage_baseline(struct stage *stage, uint32_t generation, const char *path,
                   const struct baseline *replaced, struct baseline *ret);

/* Returns a descriptor, which the caller closes. FLAGS are open(2)'s. */
int stage_open_data(struct stage *stage, struct data_file data, int flags);

/* Hard-links the file DATA of FROM into TO, a stage in the same store, as NAME. */
int stage_link_data(struct stage *from, struct data_file data, struct stage *to,
                    struct data_file name);

/* Whether another stage has the data file that is open as FD. True if that cannot be told. */
bool stage_data_is_shared(int fd);
int stage_rename_data(struct stage *stage, struct data_file from, struct data_file to);

/* Removes a data file that no row names. */
void stage_remove_data(struct stage *stage, struct data_file data);

/*
 * On a full disk, the rows that would drop data files may have no room until those files are gone.
 * These functions free the space early: that of the data files newer than GENERATION, or that of
 * the files which BATCH drops.
 */
void stage_free_newer(struct stage *stage, uint32_t generation);
void stage_free_dropped(struct stage *stage, const struct stage_batch *batch);

/* Frees at once all the space of a stage that will not be used again, even if it is open. */
void stage_destroy(const char *directory);

/* Removes the rows and data files in DIRECTORY, and leaves whatever else is there. */
void stage_remove(int directory);

/* Makes durable every row, and every data file newer than GENERATION. */
int stage_sync(struct stage *stage, uint32_t generation);
bool stage_is_lazy(const struct stage *stage);

/*
 * Records on disk that a stage which began lazy has been synced, for stage_was_synced() to find
 * after a power cut.
 */
int stage_note_synced(struct stage *stage);
bool stage_was_synced(const char *directory);

/* Whole generations. PINS is an array of uint32_t generations, in ascending order. */

/* Fills the empty stage TO with the versions of FROM that PINS read. Data files are shared. */
int stage_copy_pinned(struct stage *from, const GArray *pins, bool with_reads, struct stage *to);

/* As stage_copy_pinned() for the one GENERATION, without the first reads. */
int stage_copy(struct stage *from, uint32_t generation, struct stage *to);

/*
 * A tentative generation is written before a commit point, and counts only if that is reached. The
 * first function gives the last such generation, or 0. The second removes it and all later rows.
 */
int stage_tentative(struct stage *stage, uint32_t *ret);
int stage_withdraw(struct stage *stage, uint32_t generation);

/* Destroys all that is newer than GENERATION, pinned or not. This works on a full disk. */
int stage_erase_newer(struct stage *stage, uint32_t generation);

/*
 * Removes the versions and data files that none of PINS reads. If the stage IS_SERVED, data files
 * that no row names are left, since its view may be about to use them.
 */
int stage_prune(struct stage *stage, const GArray *pins, bool is_served);

/* Estimates the bytes that the changes since GENERATION take. This is 0 only if there are none. */
int stage_measure_newer(struct stage *stage, uint32_t generation, uint64_t *ret);

/* A batch is a set of rows to write atomically. Of two rows with one key, the later wins. */
struct stage_batch *stage_batch_new(void);
void stage_batch_free(struct stage_batch *batch);
bool stage_batch_is_empty(const struct stage_batch *batch);
bool stage_batch_has_rows(const struct stage_batch *batch); /* first reads do not count */
void stage_batch_append(struct stage_batch *batch, struct stage_batch *later); /* frees LATER */

void stage_batch_set_tentative(struct stage_batch *batch);

/* Visits the rows in the order of their keys. For a deleted row, the pointers are NULL. */
int stage_batch_visit(struct stage_batch *batch, const struct stage_visitor *visitor,
                      void *context);

/* Deletes again what EARLIER deleted, which frees the versions that were still pinned then. */
void stage_batch_repeat_deletions(struct stage_batch *batch, struct stage_batch *earlier);

/* For each of these three functions, a NULL last argument deletes the row. */
void stage_put_node(struct stage_batch *batch, uint64_t id, const struct attr *attr,
                    const struct staged *staged);
void stage_put_name(struct stage_batch *batch, uint64_t parent, const char *name, uint64_t node,
                    const struct baseline *replaced);
void stage_put_inline(struct stage_batch *batch, uint64_t node, GBytes *content);

/* Gives NODE the inline contents that it had in GENERATION, which is pinned. */
void stage_restore_inline(struct stage_batch *batch, uint64_t node, uint32_t generation);

/* Saves CONTENT for stage_ancestor(). */
void stage_put_ancestor(struct stage_batch *batch, struct fingerprint content_key, GBytes *content);

/* Saves BASELINE for stage_baseline(). */
void stage_put_baseline(struct stage_batch *batch, const char *path,
                        const struct baseline *replaced, const struct baseline *baseline);

/* Of two reads of one path, the earlier wins. */
void stage_put_read(struct stage_batch *batch, const struct stage_read *read);

/* Replaces whatever read of PATH there is with READ, or deletes it if READ is NULL. */
void stage_set_read(struct stage_batch *batch, const char *path, const struct stage_read *read);

/* The first read of PATH in BATCH, or NULL. This is safe while another thread writes BATCH. */
const struct baseline *stage_batch_first_read(const struct stage_batch *batch,
                                              struct fingerprint path);

/* Has DATA synced before the batch's rows are written. */
void stage_put_data(struct stage_batch *batch, struct data_file data);

/* Has DATA removed after the batch's rows are written. */
void stage_drop_data(struct stage_batch *batch, struct data_file data);

/*
 * Writes BATCH into the generation in COUNTERS. PINNED is the newest generation that must stay as
 * it is, or 0. The caller still owns BATCH.
 */
int stage_write(struct stage *stage, struct stage_batch *batch, struct stage_counters counters,
                uint32_t pinned);
