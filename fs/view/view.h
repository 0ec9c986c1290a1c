/*
 * The view: POSIX operations over a base and a stage, with no mount needed.
 *
 * Nodes in memory answer every operation, and one thread writes their changes to the stage at
 * least once a second. Nodes are named by id; STAGE_HOST and STAGE_WORKSPACE always exist. Each
 * operation that returns a node counts a lookup, and the node lives until all are forgotten. A
 * node that was dropped meanwhile answers -ESTALE. Permissions are the caller's to check; what a
 * policy refuses is -EACCES.
 *
 * Hold the view's lock for every call but view_open(), view_start() and view_close(). Those that
 * look up, list, read or write may release it while they wait for a disk. Errors are those of the
 * system call that is being served, and are not described.
 */
#pragma once

#include <sys/statvfs.h>

#include "source/base.h"
#include "stage/stage.h"
#include "ux/audit.h"

struct view;

/* What a crash leaves of the changes. */
enum view_safety {
    VIEW_DISPOSABLE,  /* nothing that can be used */
    VIEW_SYNCED,      /* what view_sync() acknowledged, as on a native filesystem */
    VIEW_CHECKPOINTS, /* all as it was at one instant, at most a few seconds before */
};

struct view_options {
    struct base *base;   /* taken, even on failure */
    struct stage *stage; /* borrowed. What it has pinned stays as it is */
    enum view_safety safety;
    uint64_t most_staged;      /* bytes, past which a change fails with -EDQUOT; or 0 */
    const char *mountpoint;    /* where links into the workspace are made to lead; or NULL */
    const char *git_directory; /* outside the workspace, for git in the mount to use; or NULL */
    int64_t begun;             /* no later than the first change in the stage; or 0 */
    bool follows; /* it only reads, and is reloaded with copies of another view's stage */
    const struct ux_policy *policy; /* borrowed, and used under the lock; or NULL to allow all */
    struct ux_audit_writer *audit;  /* borrowed: with a policy, records what is tried */

    /*
     * Frees space on the stage's disk, so that WANTED bytes are free if it can. With 0, it does so
     * only if the disk is low. It is called after each batch, by the only thread that may write
     * the stage, and without the lock. May be NULL.
     */
    void (*make_room)(void *context, uint64_t wanted);
    void *context;
};

int view_open(const struct view_options *options, struct view **ret);
void view_start(struct view *view); /* starts the writer's thread */
void view_close(struct view *view); /* drops what is not yet written: seal first */

void view_lock(struct view *view);
void view_unlock(struct view *view);

/* Takes the /proc of the job that reads the view. */
void view_see_processes(struct view *view, int directory);

/* Names and attributes */

struct view_node {
    uint64_t id;
    struct stat stat;
    bool loose;         /* its attributes may change without a notice */
    bool name_loose;    /* so may the name that was looked up, even if that failed */
    bool name_uncached; /* the name must be looked up each time that it is used */
};

struct view_new {
    mode_t mode, umask;
    dev_t rdev;
    uid_t uid;
    gid_t gid;
    const char *target; /* of a symbolic link */
};

/* Beside the parts in enum attr_part. An owner or group of -1 stays as it is. */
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

int view_statfs(struct view *view, struct statvfs *ret);

/*
 * Lists the entries after OFFSET, for as long as EMIT returns true. An offset stays good whatever
 * happens to the directory. An entry that EMIT accepts counts as looked up, unless its id is 0.
 */
typedef bool view_emit(void *context, const char *name, const struct view_node *node,
                       uint64_t offset);
int view_list(struct view *view, uint64_t id, uint64_t offset, view_emit *emit, void *context);

/* The whole set, in the form of sys/xattrs.h. */
int view_get_xattrs(struct view *view, uint64_t id, GBytes **ret);

/* A NULL value removes. FLAGS are setxattr(2)'s. */
int view_set_xattr(struct view *view, uint64_t id, const char *name, const void *value, size_t size,
                   int flags);

/* Contents */

/* What was read: BYTES, which the caller frees, or else SIZE bytes of FD, until the next call. */
struct view_extent {
    GBytes *bytes;
    int fd;
    size_t size;
};

struct view_place {
    uint64_t offset;
    bool is_append; /* then the offset is where the kernel believes that the file ends */
};

/* -ESTALE if the file changed outside, and its new bytes would be cut or padded to its old size. */
int view_read(struct view *view, uint64_t id, pid_t reader, size_t size, uint64_t offset,
              struct view_extent *ret);
int view_read_link(struct view *view, uint64_t id, char **ret);
int view_write(struct view *view, uint64_t id, const void *buffer, size_t size,
               struct view_place place);
int view_allocate(struct view *view, uint64_t id, int mode, uint64_t offset, uint64_t length);
off_t view_seek(struct view *view, uint64_t id, off_t offset, int whence);

/* Queues a notice for the file. Returns whether the writer could read the refused bytes back until
 * that is sent. */
bool view_note_failed_write(struct view *view, uint64_t id, uint64_t offset, bool is_mapped);

/* The path of a file in the workspace that lacks what was written to it through a mapping, and was
 * neither deleted nor emptied since. NULL if there is none. */
char *view_find_unsaved(struct view *view);

/* Calls DONE, perhaps later and from another thread, once all changes so far are durable. */
void view_sync(struct view *view, void (*done)(void *context, int result), void *context);

/* Notices: what a cache of the view must drop */

struct view_notice {
    uint64_t id;
    char *name;     /* an entry of that directory, or NULL for the node's attributes and contents */
    unsigned tries; /* free for the taker's use */
};

/* Two descriptors. When either is readable, call view_take_notices(). */
void view_notice_fds(struct view *view, int fds[2]);

/* Takes in the base's outside changes, and returns an array of struct view_notice. */
GArray *view_take_notices(struct view *view);

/* Queues a notice for every regular file that is looked up, which makes a cache write it back. */
void view_notice_files(struct view *view);

bool view_is_looked_up(struct view *view, uint64_t id);

/* Generations */

/*
 * Writes all changes so far, and starts a new generation. The sealed one stays as it is if the
 * caller pins it before it lets go of the lock. This may release the lock first.
 */
int view_seal(struct view *view, uint32_t *ret);

/* The last seal, after which the view is only closed. It may be tried again, and it leaves a lazy
 * stage unsynced. */
int view_finish(struct view *view);

struct ux_missed view_missed(const struct view *view); /* the caller frees its lists */

bool view_met_limit(const struct view *view);

/* Whether anything is staged at or below PATH, in the workspace if it is there,
 * else the scratch. */
bool view_has_staged(struct view *view, const char *path);

/*
 * Moves a view that is in use onto a new base and an empty stage: call view_rebase_begin(), which
 * may release the lock, then hold it until view_rebase(). If COMMITTED, the new base has the
 * view's changes and its nodes live on; otherwise the changed ones are dropped.
 */
void view_rebase_begin(struct view *view);
void view_rebase(struct view *view, struct base *base, struct stage *stage, bool committed);

/* In place of view_rebase(), for a STAGE that has rows. With no BASE, it keeps its own. */
int view_reload(struct view *view, struct base *base, struct stage *stage, bool committed);

/* Fails every later change, for when the stage is gone and no new one can be had. */
void view_fail(struct view *view, int code);
