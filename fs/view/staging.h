/* Changing the view: taking nodes into the stage, and writing their changes to it. */
#pragma once

#include "view/cache.h"

/* dirty.c */

struct stage_batch *dirty_batch(struct view *view); /* the next batch, to add rows to */
void dirty_mark_node(struct view *view, struct node *node);
void dirty_mark_entry(struct view *view, struct entry *entry);

/* Marks the staged NODE, adds CHANGED to its flags, and updates its ctime and perhaps its mtime. */
void dirty_touch(struct view *view, struct node *node, unsigned changed);

/* Removes a data file once the stage and its pins no longer need it. */
void dirty_retire_data(struct view *view, struct data_file data);

/* quota.c. The checks fail with -EDQUOT. */

void quota_charge(struct view *view, struct node *node); /* updates NODE's share of the total */
int quota_check(struct view *view, uint64_t more);
int quota_check_range(struct view *view, const struct node *node, uint64_t offset, uint64_t size);
void quota_limit(const struct view *view, struct statvfs *space); /* caps SPACE at the quota */

/* room.c. The first four may release the lock. */

int room_admit(struct view *view, uint64_t size); /* SIZE bytes of new contents, or -ENOSPC */
int room_check(struct view *view, uint64_t size); /* the same for space that is taken at once */
bool room_await_batch(struct view *view); /* has the next batch written now. False on failure */
bool room_make(struct view *view, uint64_t size); /* after -ENOSPC. True if a retry may succeed */
bool room_is_ample(struct view *view);            /* whether optional data may be written */
void room_tidy(struct view *view); /* frees space after a batch, and releases the lock meanwhile */

/* shadow.c */

/* A node's previous data file. */
struct shadow {
    struct data_file data;
    uint64_t size;             /* up to here it matches the node's contents, except in: */
    GArray *written, *punched; /* the ranges that have changed since */
    uint64_t free_after;       /* the batch that replaces the last checkpoint to name this file */
};

void shadow_add(struct view *view, struct node *node, uint64_t size); /* from NODE's data file */
void shadow_drop(struct view *view, struct node *node);
void shadow_drop_idle(struct view *view, bool all);
void shadow_note_change(struct view *view, struct node *node, uint64_t offset, uint64_t length,
                        bool is_hole);
void shadow_note_size(struct view *view, struct node *node, uint64_t size);

/* Whether a checkpoint needs NODE's shadow until the batch that is under way has been written. */
bool shadow_is_busy(struct view *view, struct node *node);

/* Gives the caller NODE's shadow, or NULL if there is none or a checkpoint still needs it. */
struct shadow *shadow_take(struct view *view, struct node *node);

/* Makes TO, the shadow's file, equal to the first SIZE bytes of FROM. This needs no lock. */
int shadow_catch_up(struct shadow *shadow, int from, int to, uint64_t size);
void shadow_free(struct shadow *shadow);
DEFINE_OWNED(shadow, shadow_free)

/* data.c */

int data_get_bytes(struct view *view, struct node *node, GBytes **ret);   /* inline, or a link's */
void data_set_bytes(struct view *view, struct node *node, GBytes *bytes); /* takes BYTES */
void data_drop_file(struct view *view, struct node *node); /* with its shadow and descriptor */

/*
 * Records a change to NODE's data file FD that reaches END, and returns its RESULT. If the change
 * failed, the file may have bytes beyond the node's size.
 */
int data_note_written(struct view *view, struct node *node, int fd, uint64_t end, int result);

/* Makes a data file at least SIZE bytes long, and a hole from SIZE on. */
int data_trim_file(int fd, uint64_t size);

/* baseline.c and save_baseline.c */

bool view_baseline_is_live(const struct source *source); /* SOURCE commits, and is not frozen */
bool view_baseline_is_due(const struct node *node);      /* a read of NODE would be fingerprinted */

/*
 * Records NODE's first read. FD is the file, and WHOLE is all its contents or NULL if they were not
 * all read.
 */
void view_baseline_read(struct view *view, struct node *node, int fd, const void *whole);

/*
 * The baseline for an ENTRY that is being staged, to be freed. NULL if the base had nothing there.
 */
int view_baseline_of_entry(struct view *view, const struct entry *entry, struct baseline **ret);

/*
 * Fingerprints the base's contents at ENTRY, which are about to be replaced, unless they are large.
 * Returns true if it also saved them as an ancestor for a merge.
 */
bool view_baseline_content(struct view *view, struct entry *entry);

/*
 * Before NODE's contents are copied up to be edited in place. Such an edit is not made from a copy
 * that the job is only presumed to have.
 */
void view_baseline_extend(struct view *view, struct node *node);

/*
 * After NODE's contents were copied up, notes whether they are newer than the baseline. What a
 * program then writes into the copy may be based on what it read from the older version.
 */
void view_baseline_copy(struct view *view, struct node *node);

enum baseline_use {
    BASELINE_DISCARDED, /* the contents are deleted or overwritten */
    BASELINE_MOVED,     /* the contents get another name */
    BASELINE_COPIED,    /* the contents are copied up, to be edited */
};

/* Saves what the origin of the staged NODE contains, for a later diff. */
void view_baseline_save(struct view *view, struct node *node, enum baseline_use use);

/* fill.c */

/*
 * Starts copying SIZE bytes in the background. Returns false if the caller must copy them itself.
 */
bool fill_begin(struct view *view, struct node *node, int from, int to, uint64_t size);
void fill_close(struct view *view); /* joins the filler thread */

/* copy_up.c */

int copy_up_node(struct view *view, struct node *node); /* and its first name, and all above */
int copy_up_entry(struct view *view, struct entry *entry);
int copy_up_for_change(struct view *view, struct node *node); /* checks that NODE may change */
int copy_up_xattrs(struct view *view, struct node *node);

/* How large contents are copied. */
enum copy_mode {
    COPY_LOCKED,
    COPY_UNLOCKED,
    COPY_BACKGROUND, /* by fill.c if it can, and otherwise as COPY_UNLOCKED */
};

/* Gives the staged NODE contents that it may append to, with at least its first KEEP bytes. */
int copy_up_content(struct view *view, struct node *node, uint64_t keep, enum copy_mode mode);

/* The same, for a change that may alter or cut off bytes that the file has now. */
int copy_up_to_overwrite(struct view *view, struct node *node, uint64_t keep);

/*
 * After one of those, moves inline contents to a data file. Returns as descriptor_of_data() does.
 */
int copy_up_to_file(struct view *view, struct node *node);

/* naming.c. Each ENTRY and NODE is staged. */

void naming_attach(struct view *view, struct entry *entry, struct node *node);
struct node *naming_detach(struct view *view, struct entry *entry); /* returns ENTRY's node */
void naming_drop_link(struct view *view, struct node *node); /* after a detach; may free NODE */

/*
 * Frees a detached ENTRY and erases its row, unless the row is needed to hide a file of the base.
 */
void naming_vacate(struct view *view, struct entry *entry);

/* Discards ENTRY, so that the base shows under that name again. */
void naming_unstage(struct view *view, struct entry *entry);

/* shared_login.c. Each does nothing for a file that is no shared login. */

GArray *shared_login_list(const struct view_options *options); /* for view->shared_logins */

/*
 * Before a lookup, takes in what other jobs have published. Returns whether NAME is a shared login.
 */
bool shared_login_catch_up(struct view *view, struct node *parent, const char *name);
int shared_login_publish(struct view *view, struct node *node); /* after a change to NODE */
int shared_login_withdraw(struct view *view, struct node *parent, const char *name);

/* writer.c */

void writer_open(struct view *view, const struct view_options *options);
void writer_stop(struct view *view); /* joins the thread. View lock not held */
void writer_close(struct view *view);
void writer_reset(struct view *view); /* discards all that is not yet written */

/* Waits while changes come faster than the stage takes them. */
void writer_throttle(struct view *view);

/* Writes to a data file, without the lock unless a batch is waiting to be collected. */
int writer_write_data(struct view *view, int fd, const void *buffer, size_t size, uint64_t offset);
