/*
 * The state of a view, and its lock, which protects all of that state.
 *
 * The files of this folder are in layers, and each calls only those before it:
 *
 *   primitives     lock, entry, notices, node, events, quota, dirty, shadow, descriptor, data, room
 *   base cache     watches, origin, gitdir_alias, missed, blanking, release, refresh, resolve
 *   checks         capacity, guard
 *   staging        warm, baseline, save_baseline, fill, copy_up, naming
 *   special files  shared_login, blanking_edit, links, rewrite, pin, loose_objects
 *   writing        writer
 *   operations     io, metadata, lookup, namespace, failed
 *   lifetime       view, renew, follow, reload
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "view/node.h"

enum {
    DESCRIPTORS = 128,
    RETAINED_MAX = 256, /* git repacks at 50 packs, and each has up to four files */
    RETRIES_SLOTS = 61,
    BATCH_SOON = 8 << 20, /* bytes of inline contents at which a batch starts early */
};

struct writer {
    GThread *thread;
    GCond wake;
    GHashTable *nodes, *entries;   /* the sets of those whose rows are out of date */
    struct stage_batch *batch;     /* the other rows for the next batch */
    struct stage_batch *unwritten; /* the batch that is being written, or that met a full disk */
    GArray *in_flight;             /* ids of the nodes whose inline contents are in `unwritten` */
    GArray *waiters;               /* the callers of view_sync() */
    GArray *retired;               /* the data files that only a pin still needs */
    size_t bytes;                  /* inline contents written since the last batch */
    uint64_t collected, landed;    /* how many batches were collected, and were written */
    int64_t busy_since;
    int64_t sync_due; /* when a lazy stage is to be synced; 0 until it has rows */
    uint32_t generation;
    unsigned writing;  /* threads that are writing a data file without the lock */
    unsigned draining; /* threads that wait for those; meanwhile no more may start */
    int failure;       /* the error that changes now fail with, or 0 */
    enum view_safety safety;
    bool dirty, busy, stopping;
};

/* See room.c. */
struct room {
    void (*make)(void *context, uint64_t wanted);
    void *context;
    uint64_t allowance;           /* bytes that may be admitted before the disk is checked again */
    uint64_t admitted;            /* admitted bytes that the disk's free space may not show yet */
    uint64_t wanted;              /* free bytes that a thread is waiting for, or 0 */
    uint64_t last_wanted, landed; /* as of the last try at making room */
    int64_t tried;
};

/* What save_baseline.c has saved since the last pause. */
struct burst {
    unsigned files;
    uint64_t bytes;
    int64_t last;
};

/* The copy that the filler thread is making. See fill.c. */
struct fill {
    GThread *thread;
    uint64_t node; /* 0 once the copy is done */
    uint64_t size;
    int from, to;
};

struct quota {
    GHashTable *charges; /* staged node -> its bytes; NULL if there is no limit */
    uint64_t used, most;
    bool met;
};

/* See gitdir_alias.c. Both members are NULL if the view has no alias. */
struct gitdir_alias {
    char *directory, *name;
};

struct view {
    GMutex lock;
    _Atomic pthread_t owner; /* the thread that last took the lock, until it unlocks */
    GCond settled;           /* a batch was written, a copy ended, or `unlocked` fell to 0 */
    unsigned unlocked;       /* threads that are inside UNLOCKED() */
    unsigned quiescing;      /* threads that wait for those; meanwhile no more may start */
    struct base *base;
    struct stage *stage;
    uint64_t next_id;
    bool follows;
    int64_t begun;
    char *mountpoint;
    struct gitdir_alias gitdir_alias;
    GHashTable *rewritten; /* node of a git file -> the text shown, or NULL if that is as stored */
    GHashTable *blanked;   /* node of a settings file -> its struct blanking */
    GHashTable *nodes;     /* the set of all nodes, by id */
    GHashTable *bytes;     /* node -> its inline contents, while the stage lacks them */
    GHashTable *shadows;   /* node -> its struct shadow */
    GHashTable *unsaved;   /* the id of a file that lacks a mapping's writes -> its path, or NULL */
    GHashTable *resizing;  /* node -> a deadline in seconds: see notices_is_resizing() */
    GHashTable *retained;  /* node -> a descriptor that the cache does not evict */
    GHashTable *borrowed;  /* the set of numbers that nodes retain: see node_retain_number() */
    GHashTable *inodes;    /* the set of nodes of base files that have several links */
    GHashTable *origins;   /* path in the base -> staged node */
    GHashTable *watches;   /* inotify watch -> node */
    GArray *notices;
    struct {
        view_listener *listen; /* or NULL */
        void *context;
        GHashTable *muted; /* the set of paths that have no events just now, or NULL */
    } events;
    int64_t frozen_at;     /* no later than when the base's snapshot was taken */
    GArray *shared_logins; /* see shared_login.c */
    int inotify, wake;     /* `wake` is an eventfd that is readable while notices are queued */
    unsigned most_watches;
    struct {
        uint64_t id;
        int fd;
    } descriptors[DESCRIPTORS];
    struct writer writer;
    struct room room;
    struct burst burst;
    struct fill fill;
    struct quota quota;
    struct {
        const struct ux_policy *policy;
        struct ux_audit *audit;
        int processes;  /* the job's /proc */
        GQueue missed;  /* the hidden paths that were looked up, the latest first */
        GQueue blanked; /* the files that were read without their logins, likewise */
        struct retries {
            uint64_t node; /* the node that was last refused to READER */
            pid_t reader;
            unsigned streak; /* times in a row that READER was in a call that the kernel retries */
        } retries[RETRIES_SLOTS];
    } guard;
};

/* lock.c */

/* Releases the lock until view->settled is signalled. */
void view_wait(struct view *view);

/* The same for any CONDITION. Returns false once the monotonic DEADLINE, unless 0, has passed. */
bool view_wait_until(struct view *view, GCond *condition, int64_t deadline);

/* Waits until no thread is inside UNLOCKED() and the writer is idle. */
void view_quiesce(struct view *view);

/*
 * UNLOCKED() evaluates CALL without the lock, unless a thread is waiting in view_quiesce(). The
 * base and the stage stay the same meanwhile. Nodes may be freed, descriptors may be closed, and a
 * generation may be sealed.
 */
#define UNLOCKED(view, call)                                                                       \
    ({                                                                                             \
        bool began_ = view_unlocked_begin(view);                                                   \
        int result_ = (call);                                                                      \
        view_unlocked_end(view, began_);                                                           \
        result_;                                                                                   \
    })
bool view_unlocked_begin(struct view *view);
void view_unlocked_end(struct view *view, bool began);

/* io.c */

/*
 * Does the waiting that a change would otherwise do under the lock. The change retains the first
 * KEEP bytes of the file, and touches none before OFFSET. This may release the lock.
 */
void io_await_change(struct view *view, uint64_t id, uint64_t keep, uint64_t offset);
int io_truncate(struct view *view, struct node *node, uint64_t size); /* NODE is staged */

/* metadata.c: fills in the id and attributes that the kernel is given for NODE. */
void metadata_describe(struct view *view, struct node *node, struct view_node *ret);

/* view.c */

/* Makes NODE, which is new or no longer staged, the node of a row. Takes the members of STAGED. */
int view_load_node(struct view *view, struct node *node, struct staged *staged);

/* Stages the name of a row, unless its directory is deleted. */
int view_load_name(void *view, uint64_t parent, const char *name, uint64_t id,
                   const struct baseline *replaced);

int view_load_counters(struct view *view);
int view_load_nodes(struct view *view);  /* makes the staged nodes and the two roots */
void view_drop_nodes(struct view *view); /* frees every node, and leaves the stage as it is */

/*
 * renew.c. The first changes the base, and returns whether it then differs. If it does, the second
 * brings the nodes up to date.
 */
int renew_base(struct view *view, const struct base_renewal *renewal);
void renew_nodes(struct view *view, int64_t frozen_at);

/* No event tells a file that it has lost a link in a directory that is not watched. */
void renew_links(struct view *view);
