/*
 * The parts of a commit, in the order of the steps in docs/commit.md. commit.c drives them.
 *
 * Functions that carry out a whole step describe their errors. A function with a RACED parameter
 * returns -EAGAIN if someone else changed a path meanwhile, and points *RACED to that path.
 */
#pragma once

#include "commit/delta.h"

/* ---- The plan and its journal: plan.c ---- */

/* Makes an empty plan for REVISION, and opens the directory TOP. */
int plan_new(struct store *store, const char *top, uint64_t revision, struct plan **ret);

/* As plan_encode(), but without the steps and the touches. */
GVariant *plan_encode_workdirs(const struct plan *plan);

/* Durably journals the plan's workdirs and swap, but no steps, so that recovery can remove them. */
int plan_journal_workdirs(const struct plan *plan);

/*
 * Step 4: durably journals the whole plan. A swap needs nothing more, since its steps change only a
 * snapshot that the journal already names.
 */
int plan_journal(struct plan *plan);

/* Deletes the journal at the end of a rollback. */
int plan_drop_journal(const struct plan *plan);

/* Opens PATH, which may be NULL, with O_PATH. Returns -ENOENT unless it is the inode of TOUCH. */
int plan_open_touched(const struct plan *plan, const struct touch *touch, const char *path);

/* ---- Workdirs: workdir.c ---- */

/* The revision's directory, relative to the store. For g_free(). */
char *workdir_revision_path(const struct plan *plan);

/* Returns the index of the workdir for entries of DIRECTORY, and creates the workdir if need be. */
int workdir_for(struct plan *plan, struct base *live, const char *directory);

/* Returns a descriptor that belongs to the plan. */
int workdir_open(struct plan *plan, unsigned index);

/* Adds WORKDIR to BARRIER, with the directories in the store that lead to it. */
int workdir_sync(const struct workdir *workdir, struct barrier *barrier);

/* Sets the `mtime` of WORKDIR to the one that its parent has now. */
int workdir_note_time(struct plan *plan, struct workdir *workdir);

/* Removes a workdir with everything in it. It is no error if the workdir is gone already. */
int workdir_remove(struct plan *plan, unsigned index);

/* Removes the directory of REVISION from the store, if it exists. */
int workdir_remove_from_store(struct store *store, uint64_t revision);

/* ---- Metadata that is set in place: touch.c ---- */

/* Whether ATTR is of a directory of our own whose mode keeps us from renaming in it. */
bool touch_needs_rights(const struct attr *attr);

/* Before any rename: gives us those rights to the entry at PATH, and adds it to BARRIER. */
int touch_begin(const struct plan *plan, const struct touch *touch, const char *path,
                struct barrier *barrier);

/* Adds FD, from plan_open_touched(), to BARRIER. */
int touch_sync(const struct plan *plan, const struct touch *touch, int fd, struct barrier *barrier);

/* As attr_apply(), but it is no error if we may not set the mtime of someone else's directory. */
int touch_apply(int fd, const struct attr *attr, unsigned parts, GBytes *xattrs);

/* Sorts the touches by the depth of their old or new paths, deepest first. */
void touch_sort(struct plan *plan, bool by_old_path);

/* The number of names in a plan's PATH. It is 0 for "." and for NULL. */
unsigned touch_path_depth(const char *path);

/* ---- Step 2, besides fs/conflict: packages.c, inputs.c and times.c ---- */

/* Takes the locks of dpkg and apt, if WORKSPACE contains them. Freeing *RET releases them. */
int commit_lock_package_managers(const char *workspace, GArray **ret);

/* A file that the workspace will have with other contents than those that the transaction used. */
struct stale_input {
    int64_t used;     /* when the transaction first read or wrote it */
    struct attr attr; /* in the workspace; the mode is 0 if the file is gone */
    bool is_withheld; /* the transaction's version is dropped, or left for a later commit */
    bool is_read;     /* it was changed outside after the transaction had read it */
    char path[];
};

/* Gives an array of struct stale_input, sorted by `used`. */
int inputs_find_stale(const struct validation *validation, struct base *live, GPtrArray **ret);

/* The mtimes that one attempt at a commit has changed. Starts out zeroed. */
struct times {
    GArray *originals; /* what the image had before, for times_clear() */
    GArray *renewals;  /* of struct renewal, for the revision */
    int64_t newest;    /* the latest time that was assigned */
};

/*
 * Chooses the files' mtimes. It sets them in the image and in CHANGES or, for a file that the
 * transaction did not change, adds a touch to PLAN. It also lists the stale inputs in the result.
 */
int times_choose(const struct validation *validation, struct base *live, struct ux_changes *changes,
                 struct plan *plan, struct times *ret);

/* Also gives the image its original times back, ready for another attempt. */
void times_clear(struct times *times);

/* ---- Step 3: prepare.c and build.c ---- */

/*
 * Fills in PLAN, builds every new entry in its slot, and syncs the new and the displaced entries.
 */
int prepare_plan(struct plan *plan, struct image *image, struct base *live);

/* What it takes to build one new entry that is not a directory. */
struct material {
    struct image_node *node;
    struct content content;
    GBytes *xattrs;
};
#define MATERIAL_NONE ((struct material){.content.fd = -1})

/* *RET starts as MATERIAL_NONE, and must be cleared even after a failure. */
int build_material_read(const struct image *image, struct image_node *node, struct base *live,
                        struct material *ret);
void build_material_clear(struct material *material);

/*
 * Creates NAME in DIRECTORY, without syncing it, and sets the node's `built`. Returns a descriptor,
 * which is O_PATH unless the entry is a regular file. Any thread may call this.
 */
int build_entry(const struct material *material, int directory, const char *name);

/* Gives a new entry all its metadata. XATTRS may be NULL. */
int build_metadata(int fd, const struct attr *attr, GBytes *xattrs);

/* ---- Step 5: apply.c, git_step.c and recheck.c ---- */

/* Takes the steps, sets the metadata, and syncs. After a failure the plan must be rolled back. */
int apply_plan(struct plan *plan, struct git_work *git, const char **raced);

/* Steps are taken in order of rank. Outside a git directory, that just puts the detaches first. */
int git_step_rank(const struct plan *plan, const struct step *step);

/*
 * Before any step: takes git's lock on the path of STEP, if git locks that path. Returns -EEXIST if
 * git has replaced the entry, and -ETXTBSY if git does not release the lock.
 */
int git_step_lock(const struct plan *plan, const struct step *step);

/* Releases that lock, if this plan holds it. */
int git_step_unlock(const struct plan *plan, const struct step *step);

/*
 * After a step in PARENT whose lock could not be taken: waits until git does not hold the lock. The
 * errors are those of git_step_lock().
 */
int git_step_await_lock(const struct plan *plan, const struct step *step, int parent);

/*
 * Whether a rollback must leave the entry that STEP attached, because git may depend on it by now.
 * USED is a cache by git directory, which starts out empty.
 */
bool git_step_stays(const struct plan *plan, const struct step *step, int parent, GHashTable *used);

/* After the steps: checks that no process has begun to use a displaced file since step 2. */
int recheck_displaced(const struct validation *validation, struct plan *plan, const char **raced);

/* ---- Step 6: delta.c and spool.c ---- */

/* Starts to search for outside edits. Returns NULL if the revision will have a snapshot instead. */
struct quick_scan *delta_start_quick_scan(const struct plan *plan, const struct image *image);

/*
 * Gives the revision's trees. Call it when all steps are taken, and the displaced entries are still
 * in their slots. On success it takes over *QUICK_SCAN, which may be NULL.
 */
int delta_record(struct plan *plan, const struct image *image, struct base *live,
                 struct quick_scan **quick_scan, struct versions **ret);

/* The revision's own copy of the contents that it wrote, which history uses until it is packed. */
struct spool {
    struct store *store;
    struct versions *versions;
    int directory, fd; /* the revision's directory and its file `new`, opened on first use */
    GString *buffer;   /* what has yet to be written to that file */
    uint64_t written, links;
};
struct spool spool_begin(struct store *store, struct versions *versions);
void spool_end(struct spool *spool);

/* Stores the contents of NODE for ENTRY. If that fails, ENTRY stays STORAGE_UNSAVED. */
void spool_add(struct spool *spool, const struct image *image, const struct image_node *node,
               struct tree_entry *entry);

/* Finishes QUICK_SCAN, and gives the revision its tree and copies of the small changed files. */
void spool_add_quick_scan(struct spool *spool, struct base *live, struct quick_scan *quick_scan);

/* ---- After the commit point: displaced.c, unshare.c and before.c ---- */

/* Whether any displaced entry is outside the store, or is a link that has to be dropped (I7). */
bool displaced_needs_storing(const struct plan *plan);

/* Drops those links, and moves the hidden workdirs to the store. It can be run again. */
int displaced_store_slots(struct plan *plan);

/* Moves NAME from DIRECTORY to STORED in the revision's directory. It can be run again. */
int displaced_store_tree(struct plan *plan, int directory, const char *name, const char *stored);

/* Replaces displaced files that still have other links with copies, as far as its limits allow. */
void unshare_displaced(struct store *store, const struct versions *versions);

/*
 * Dropping a link changes the file's ctime, so the revision first records a ctime in the future for
 * each surviving file. This lowers those to NOW, so that any later edit is noticed.
 */
int delta_note_dropped(struct store *store, struct versions *versions, int64_t now);

/* ---- Rolling back: rollback.c ---- */

/*
 * Undoes a plan from the journal that is not a swap, removes its workdirs, and drops the journal.
 */
int rollback_plan(struct plan *plan);

/*
 * Moves NAME, a version of PATH, from DIRECTORY to the store's `rescued`, and tells the user (I5).
 */
int rollback_rescue(struct plan *plan, int directory, const char *name, const char *path);

/* ---- With --swap: swap.c ---- */

/*
 * Before step 2: takes a writable snapshot of the workspace. The plan then acts on the snapshot,
 * which *LIVE shows. *OLD_SIGNATURE is that of the workspace, for swap_exchange().
 */
int swap_begin(struct plan *plan, struct base **live, uint64_t *old_signature);

/*
 * After step 5: exchanges the snapshot with the workspace, and checks that no one wrote meanwhile.
 */
int swap_exchange(struct plan *plan, uint64_t old_signature, const char **raced);

/* Puts the old tree back if it was exchanged, deletes the snapshot, and drops the journal. */
int swap_rollback(struct plan *plan);

/* After the commit point: moves the old tree to the store. It can be run again. */
int swap_store_old_tree(struct plan *plan);

/* forks.c: before the journal is written, preserves for each fork what PLAN is to change. */
int forks_preserve(const struct commit_request *request, const struct plan *plan,
                   struct base *live);
