/*
 * The view: POSIX operations over a base and a stage, with no mount needed.
 *
 * Nodes in memory answer every operation, and one thread writes their changes to the stage at least
 * once a second. Nodes are named by id, and STAGE_HOST and STAGE_WORKSPACE always exist. Each
 * operation that finds or makes a name counts a lookup of its node, which lives until all its
 * lookups are forgotten. A node that was dropped meanwhile answers -ESTALE. The caller checks
 * permissions, and what a policy refuses fails with -EACCES. Errors are those of the system call
 * that is being served, and are not described.
 *
 * Two locking rules are asserted by name:
 *
 * "View lock held" applies to every function here but view_open(), view_start(), view_close(),
 * view_lock() and view_notice_fds(). Those that look up, list, read or write may release the lock
 * while they wait for a disk or a remote.
 *
 * "View lock not held" applies to view_start(), view_close() and view_lock(), and to sending a
 * notice to the kernel, which may wait for a request of its own to be served first.
 */
#pragma once

#include <sys/statvfs.h>

#include "source/base.h"
#include "stage/stage.h"
#include "ux/audit.h"

struct view;

/* What a crash leaves of the staged changes. */
enum view_safety {
    VIEW_DISPOSABLE,  /* nothing that can be used */
    VIEW_SYNCED,      /* what view_sync() acknowledged, as on a native filesystem */
    VIEW_CHECKPOINTS, /* the whole view as it was at one instant, seconds before at most */
};

struct view_options {
    struct base *base;   /* the view owns it, even if view_open() fails */
    struct stage *stage; /* borrowed. Its pinned generations stay as they are */
    enum view_safety safety;
    uint64_t most_staged;      /* bytes, past which a change fails with -EDQUOT; or 0 */
    const char *mountpoint;    /* where links into the workspace are made to lead; or NULL */
    const char *git_directory; /* the external git directory, for a mount to show; or NULL */
    int64_t begun;             /* no later than the first change in the stage; or 0 */
    bool follows; /* the view is a read-only follower, reloaded with copies of another's stage */
    const struct ux_policy *policy; /* borrowed, and used under the lock; or NULL to allow all */
    struct ux_audit *audit;         /* borrowed: with a policy, records what is tried */

    /*
     * Frees space on the stage's disk until WANTED bytes are free, if it can. If WANTED is 0, it
     * frees space only if the disk is low. It is called after each batch, by the only thread that
     * may write the stage, with the view lock not held. May be NULL.
     */
    void (*make_room)(void *context, uint64_t wanted);
    void *context;
};

int view_open(const struct view_options *options, struct view **ret);
void view_start(struct view *view); /* starts the writer's thread */
void view_close(struct view *view); /* drops what is not yet written: seal first */

void view_lock(struct view *view);
void view_unlock(struct view *view);
bool view_lock_is_held(const struct view *view); /* by the calling thread */

#define VIEW_ASSERT_LOCKED(view) g_assert(view_lock_is_held(view) && "view lock held")
#define VIEW_ASSERT_UNLOCKED(view) g_assert(!view_lock_is_held(view) && "view lock not held")

/* Takes ownership of DIRECTORY, the /proc of the job that reads the view. */
void view_set_proc_directory(struct view *view, int directory);

/*
 * Says whether this thread serves the user and not the job. The policy applies all the same, but
 * what it refuses is no violation. Needs no lock.
 */
void view_set_guest(bool is_guest);

/* Replaces the policy by one that allows more, and shows PATH even within a masked directory. */
void view_widen(struct view *view, const struct ux_policy *policy, const char *path);

/* Names and attributes */

struct view_node {
    uint64_t id;
    struct stat stat;
    uint32_t generation; /* changes when the kernel must take the id for another file */
    bool unwatched;      /* the attributes may change without a notice */
    bool name_unwatched; /* so may the name that was looked up, even if the lookup failed */
    bool name_uncached;  /* the name must be looked up each time that it is used */
};

struct view_new {
    mode_t mode, umask;
    dev_t rdev;
    uid_t uid;
    gid_t gid;
    const char *target; /* of a symbolic link */
};

/*
 * A flag for view_set_attr(), beside enum attr_part. There, an owner or group of -1 is unchanged.
 */
enum {
    VIEW_SET_SIZE = 1 << 8
};

int view_lookup(struct view *view, uint64_t parent, const char *name, struct view_node *ret);
void view_forget(struct view *view, uint64_t id, uint64_t lookups);
int view_get_attr(struct view *view, uint64_t id, struct view_node *ret);
int view_set_attr(struct view *view, uint64_t id, const struct attr *given, unsigned parts,
                  struct view_node *ret);
int view_create(struct view *view, uint64_t parent, const char *name, const struct view_new *new,
                struct view_node *ret);
int view_link(struct view *view, uint64_t id, uint64_t parent, const char *name,
              struct view_node *ret);
int view_remove(struct view *view, uint64_t parent, const char *name, bool directory);

/* FLAGS are renameat2(2)'s. CALLER has the owner for a whiteout. */
int view_rename(struct view *view, uint64_t parent, const char *name, uint64_t new_parent,
                const char *new_name, unsigned flags, const struct view_new *caller);

/* The path of node ID or, given a NAME, of that entry in it. NULL if it has none. For g_free(). */
char *view_path(struct view *view, uint64_t id, const char *name);

int view_statfs(struct view *view, struct statvfs *ret);

/*
 * Lists the entries after OFFSET, for as long as EMIT returns true. An offset stays valid whatever
 * happens to the directory. An entry that EMIT accepts counts as looked up, unless its id is 0.
 */
typedef bool view_emit(void *context, const char *name, const struct view_node *node,
                       uint64_t offset);
int view_list(struct view *view, uint64_t id, uint64_t offset, view_emit *emit, void *context);

/* Gives all of a node's xattrs, in the form of sys/xattrs.h. The caller unrefs *RET. */
int view_get_xattrs(struct view *view, uint64_t id, GBytes **ret);

/* A NULL value removes the xattr. FLAGS are setxattr(2)'s. */
int view_set_xattr(struct view *view, uint64_t id, const char *name, const void *value, size_t size,
                   int flags);

/* Contents */

/*
 * The result of a read: either BYTES, which the caller unrefs, or SIZE bytes of FD at the offset
 * that was asked for. FD is borrowed, and valid until the next call into the view.
 */
struct view_extent {
    GBytes *bytes;
    int fd;
    size_t size;
};

struct view_position {
    uint64_t offset;
    bool is_append; /* then the offset is where the kernel believes that the file ends */
};

/* -ESTALE if the file changed outside, and its new bytes would be cut or padded to its old size. */
int view_read(struct view *view, uint64_t id, pid_t reader, size_t size, uint64_t offset,
              struct view_extent *ret);
int view_read_link(struct view *view, uint64_t id, char **ret);
int view_write(struct view *view, uint64_t id, const void *buffer, size_t size,
               struct view_position position);
int view_allocate(struct view *view, uint64_t id, int mode, uint64_t offset, uint64_t length);
off_t view_seek(struct view *view, uint64_t id, off_t offset, int whence);

/*
 * Queues a notice for a file after a failed write. Returns whether the writing program could read
 * the refused bytes back from the kernel's cache until that notice is sent.
 */
bool view_note_failed_write(struct view *view, uint64_t id, uint64_t offset, bool is_mapped);

/*
 * Returns the path of a file in the workspace that lacks what was written to it through a mapping,
 * and was neither deleted nor emptied since. NULL if there is none. The caller frees the path.
 */
char *view_find_unsaved(struct view *view);

/* Calls DONE, perhaps later and from another thread, once all changes so far are durable. */
void view_sync(struct view *view, void (*done)(void *context, int result), void *context);

/* Notices: what a cache of the view must drop */

struct view_notice {
    uint64_t id;
    char *name;     /* an entry of that directory, or NULL for the node's attributes and contents */
    unsigned tries; /* for the use of whoever takes the notice */
};

/* Gives two borrowed descriptors. When either is readable, call view_take_notices(). */
void view_notice_fds(struct view *view, int fds[2]);

/* Takes in the base's outside changes, and returns an array of struct view_notice. */
GArray *view_take_notices(struct view *view);

/* Queues a notice for every looked-up regular file, which makes the kernel write back its pages. */
void view_notice_files(struct view *view);

bool view_is_looked_up(struct view *view, uint64_t id);

/* Events: what a program that watches the view should hear of */

enum view_event_kind {
    VIEW_CREATED,
    VIEW_CHANGED,
    VIEW_REMOVED,
};

/* A change in what commits with the workspace, which no operation on the view has made. */
struct view_event {
    enum view_event_kind kind;
    const char *path;
    bool is_directory;
    uint64_t old; /* for a removal, the node that had the name, or 0 */
};

/* From now on calls LISTEN for each event, with the view lock held. NULL ends that. */
typedef void view_listener(void *context, const struct view_event *event);
void view_listen(struct view *view, view_listener *listen, void *context);

/*
 * Makes an event of an operation on the node ID, or on NAME in it, for a view with several mounts.
 * If it IS_UNSEEN by the mount that gets the notices, those are queued too.
 */
void view_report_change(struct view *view, enum view_event_kind kind, uint64_t id, const char *name,
                        bool is_unseen);

/* Counts a lookup of the node OLD if that has no name, and otherwise of a new one that has none. */
void view_find_ghost(struct view *view, uint64_t old, bool is_directory, struct view_node *ret);

/* Generations */

/*
 * Writes all changes so far, and starts a new generation. *RET is the sealed generation, which
 * stays as it is if the caller pins it before releasing the lock. This may release the lock first.
 */
int view_seal(struct view *view, uint32_t *ret);

/*
 * The last seal, after which the view may only be closed. It may be tried again after a failure. It
 * leaves a lazy stage unsynced.
 */
int view_finish(struct view *view);

/* The last few files that the job found hidden or blanked. The caller frees the lists. */
struct ux_missed view_missed(const struct view *view);

/* Whether a change has failed because of options.most_staged. */
bool view_met_limit(const struct view *view);

/*
 * Whether anything is staged at or below the base's PATH. A change in the workspace does not count
 * for the directories above the workspace.
 */
bool view_has_staged(struct view *view, const char *path);

/*
 * Someone else may edit the stage of a view that is in use. They call view_pause(), which may
 * release the lock, and seal. They then hold the lock until view_follow() or view_reload().
 */
void view_pause(struct view *view);

/* Before a commit: copies up the files that were moved from the workspace into the scratch. */
int view_copy_moved_out(struct view *view);

/*
 * Likewise, copies up each database that is in use and of which only a log is staged. The commit
 * would replace its main file, which must stay the same file for the program that has it open.
 */
int view_copy_open_databases(struct view *view);

/* Whether the node ID has a name outside the workspace. */
bool view_is_outside(struct view *view, uint64_t id);

/* The id of the node that the view has for the base's directory PATH, or 0. */
uint64_t view_find_directory(struct view *view, const char *path);

/* The lowest id that no node or data file has had. */
uint64_t view_next_id(const struct view *view);

enum view_edit_kind {
    VIEW_REWOUND,   /* a file that is no longer staged is the base's file that it came from */
    VIEW_COMMITTED, /* it is whatever the base now has under its name, with the same contents */
    VIEW_UPDATED,   /* the same, with any contents */
};

struct view_edit {
    enum view_edit_kind kind;
    struct stage_batch *rows;           /* all that was written, with `is_served` */
    const struct base_renewal *renewal; /* what becomes of the base, or NULL */
    GHashTable *rewritten; /* the set of paths that a commit gave other contents, or NULL */
    bool is_restaged;      /* the rows were written anew from an image, which has no pins for git */
};

/*
 * Takes in an EDIT, in time that depends on its size alone. Open files and working directories
 * stay usable, and a file that loses its last name lasts until it is closed.
 */
int view_follow(struct view *view, const struct view_edit *edit);

/*
 * Discards what is not yet written, and loads all of STAGE anew. Takes BASE; if that is NULL, the
 * base stays the same. Unless BY_NAME, a file is known again only by its inode in the base.
 */
int view_reload(struct view *view, struct base *base, struct stage *stage, bool by_name);

/* Fails every later change, for when the stage is gone and no new one can be had. */
void view_fail(struct view *view, int code);
