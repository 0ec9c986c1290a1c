/*
 * The view's nodes. Private to fs/view.
 *
 * A node is clean, a mere cache of the base, until it is staged. Then it has a row, as has the
 * name that it was found by, and so every directory above it. Staged nodes stay in memory while
 * they have a link; clean ones go when they are forgotten.
 */
#pragma once

#include "ux/error.h"
#include "ux/path.h"
#include "ux/scope.h"
#include "view/view.h"

/*
 * A name in a directory.
 *
 *            | node                        | no node
 *   staged   | made, moved or changed here | deleted
 *   clean    | found in the base           | listed in the base, and not yet looked up
 */
struct entry {
    uint64_t cookie; /* its offset in a listing: a hash of the name */
    struct node *parent, *node;
    struct entry *alias;       /* the node's next name */
    struct baseline *replaced; /* if staged: what the base had here, or NULL */
    bool staged;
    bool hidden;       /* the base has it, and the policy makes it look absent */
    bool unlisted;     /* or leaves it out of listings */
    bool has_ancestor; /* the contents that it replaces have been witnessed */
    char name[];
};

struct directory {
    void *entries;       /* a tree of struct entry, by cookie */
    char *origin;        /* the directory of the base that shows through, or NULL */
    int watch;           /* its inotify watch, or -1 */
    uint32_t base_links; /* its origin's link count when last seen */
    bool entered;        /* some name was looked up in it */
    bool listed;         /* the entries include all of its origin's */
};

/* There is one for each file that the kernel knows, so what few need is in the view's tables. */
struct node {
    uint64_t id;
    uint64_t number; /* st_ino. attr.ino is its origin's own */
    struct attr attr;
    struct source *source; /* its origin's, or NULL if it has none */
    struct entry *names;
    struct directory *directory;
    struct staged *staged;
    uint32_t lookups;         /* once at its limit, it stays there */
    bool stale : 1;           /* dropped, and only waiting to be forgotten */
    bool borrows_number : 1;  /* in view->borrowed */
    bool shared : 1;          /* in view->inodes */
    bool no_xattrs : 1;       /* its origin is known to have none */
    bool has_baseline : 1;    /* its first read is on record */
    bool has_unread_edit : 1; /* its origin has changed since it was last read */
    bool bytes_dirty : 1;     /* its inline row is out of date */
    bool data_dirty : 1;      /* its data file is not yet synced */
    bool is_checkpointed : 1; /* a checkpoint names its data file, which is only appended to */
    bool untrimmed : 1;       /* its data file may have bytes beyond its size */
    bool stored : 1;          /* the stage has, or is getting, a row for it */
    bool copying : 1;         /* its contents are on their way to a new data file */
    bool reached : 1;         /* scratch space for a rebase */
    bool may_read : 1; /* the policy allows it under the names that it has, and that is on record */
    bool may_write : 1;
    bool is_blanked : 1;   /* in view->blanked */
    bool lacks_logins : 1; /* it is known to hold none that must be blanked */
    bool was_resized : 1;  /* not through the kernel, which may so have an old size */
    bool is_held : 1;      /* in view->held */
    bool is_made : 1;      /* by this view, so its making is on record */
};

enum {
    DESCRIPTORS = 128,
    HELD_MAX = 256, /* git repacks at 50 packs, and each has up to four files */
    RETRIES_SLOTS = 61,
};

struct writer {
    GThread *thread;
    GCond wake;
    GHashTable *nodes, *entries; /* sets of those whose rows are out of date */
    struct stage_batch *batch;   /* rows of what is no longer in memory */
    struct stage_batch *unwritten;
    GArray *in_flight; /* ids of the nodes whose bytes that batch has */
    GArray *waiters;
    GArray *retired;            /* the data files that only a pin still needs */
    size_t bytes;               /* inline contents written since the last batch */
    uint64_t collected, landed; /* how many batches */
    int64_t busy_since;
    int64_t sync_due; /* when a lazy stage is to be synced; 0 until it has rows */
    uint32_t generation;
    unsigned writing;   /* threads that are writing a data file without the lock */
    unsigned quiescing; /* and those that wait for them, so that no more may start */
    int failure;
    enum view_safety safety;
    bool dirty, busy, stopping;
};

struct room {
    void (*make)(void *context, uint64_t wanted);
    void *context;
    uint64_t allowance;           /* bytes that may be admitted before the next look at the disk */
    uint64_t admitted;            /* and those that the disk's free space may not show yet */
    uint64_t wanted;              /* free bytes that a thread is waiting for, or 0 */
    uint64_t last_wanted, landed; /* as of the last try at making room */
    int64_t tried;
};

/* What baseline.c has saved since it was last left alone for a while. */
struct burst {
    unsigned files;
    uint64_t bytes;
    int64_t last;
};

/* An older data file of a node's: see shadow.c. */
struct shadow {
    struct data_file data;
    uint64_t size;             /* up to which it is like the node's contents, but for these: */
    GArray *written, *punched; /* ranges */
    uint64_t free_after;       /* the batch that replaces the last checkpoint to name it */
};

struct fill {
    GThread *thread;
    uint64_t node; /* 0 once it is done */
    uint64_t size;
    int from, to;
};

struct quota {
    GHashTable *charges; /* staged node -> its bytes; NULL if there is no limit */
    uint64_t used, most;
    bool met;
};

/* See portal.c. Both are NULL if there is none. */
struct gitdir_alias {
    char *directory, *name;
};

struct view {
    GMutex lock;
    GCond settled; /* a batch landed, a copy ended, or the last thread that was away came back */
    unsigned away, gathering;
    struct base *base;
    struct stage *stage;
    uint64_t next_id;
    bool follows;
    int64_t begun;
    char *mountpoint;
    struct gitdir_alias gitdir_alias;
    GHashTable *rewritten; /* a file of git's -> what it shows, or NULL if that is what it has */
    GHashTable *blanked;   /* a file of settings -> its struct blanking */
    GHashTable *nodes;     /* the set of all, by id */
    GHashTable *bytes;     /* node -> its inline contents, while the stage lacks them */
    GHashTable *shadows;   /* node -> its struct shadow */
    GHashTable *unsaved;   /* the id of a file that lacks a mapping's writes -> its path, or NULL */
    GHashTable *resizing;  /* node -> until when: see view_watch_is_resizing() */
    GHashTable *held;      /* node -> a descriptor that the cache does not evict */
    GHashTable *borrowed;  /* the set of numbers that nodes kept when their inodes were replaced */
    GHashTable *inodes;    /* the set of base files that have several links */
    GHashTable *origins;   /* path in the base -> staged node */
    GHashTable *watches;   /* inotify watch -> node */
    GArray *notices;
    GArray *shared; /* see shared.c */
    int inotify, wake;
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
        struct ux_audit_writer *audit;
        int processes;
        GQueue missed;  /* the hidden paths that were looked up, the latest first */
        GQueue blanked; /* and the files that were read without their logins */
        struct retries {
            uint64_t node; /* that was last refused to READER */
            pid_t reader;
            unsigned sightings; /* of it in a call that the kernel retries, in a row */
        } retries[RETRIES_SLOTS];
    } guard;
};

/*
 * away.c. AWAY() evaluates CALL without the lock, unless someone is gathering. The base and the
 * stage last meanwhile; nodes and descriptors may go, and a generation may be sealed.
 */
bool unlocked_begin(struct view *view);
void unlocked_end(struct view *view, bool began);
void view_quiesce(struct view *view); /* waits until no one is away, the writer included */

#define AWAY(view, call)                                                                           \
    ({                                                                                             \
        bool began_ = unlocked_begin(view);                                                        \
        int result_ = (call);                                                                      \
        unlocked_end(view, began_);                                                                \
        result_;                                                                                   \
    })

/* warm.c: each may go away, and so comes first in an operation */
void warm_name(struct view *view, uint64_t parent, const char *name);
void warm_listing(struct view *view, uint64_t id);
void warm_child(struct view *view, uint64_t parent,
                const char *name); /* its listing, if it is a remote's */
void warm_attr(struct view *view, uint64_t id);
void warm_link(struct view *view, uint64_t id);
void warm_contents(struct view *view, uint64_t id, uint64_t size, uint64_t offset);
void warm_whole(struct view *view, uint64_t id); /* a remote's file, for a copy */

/* view.c */
int view_load_nodes(struct view *view);
void view_drop_nodes(struct view *view);

/* node.c */
struct node *node_new(struct view *view, uint64_t id, const struct attr *attr);
void node_set_origin(struct view *view, struct node *node, struct source *source, const char *path);
struct node *node_find(struct view *view, uint64_t id); /* even if it is stale */
int node_get(struct view *view, uint64_t id, struct node **ret);
int node_get_directory(struct view *view, uint64_t id, struct node **ret);
char *node_origin(const struct node *node);        /* its path in the base, or NULL */
struct source *node_side(const struct node *node); /* the source that it would be committed to */
void node_describe(struct view *view, struct node *node, struct view_node *ret);
void node_count_lookup(struct node *node);
void node_share(struct view *view, struct node *node);
void node_unshare(struct view *view, struct node *node);
void node_release(struct view *view, struct node *node); /* frees it if nothing needs it */
void node_unstage(struct view *view, struct node *node);
void node_free(struct view *view, struct node *node);
GHashTable *node_inodes_new(void);

/*
 * Gives NODE the number that it had, since programs notice when an open file's changes. If the
 * filesystem gives that to another file, the view shows that file with a number of its own.
 */
void node_keep_number(struct view *view, struct node *node, uint64_t number);

static inline bool node_is_root(const struct node *node)
{
    return node->id < STAGE_FIRST_ID;
}

static inline bool node_is_inline(const struct node *node)
{
    return node->staged && node->staged->content == CONTENT_INLINE;
}

/* Whether its contents, or for a directory some of its entries, are read from the base. */
static inline bool node_follows_base(const struct node *node)
{
    return node->source && (!node->staged || node->staged->content == CONTENT_BASE);
}

static inline bool node_is_remote(const struct node *node)
{
    return node_follows_base(node) && node->source->remote;
}

static inline bool node_is_attached(const struct node *node)
{
    return node_follows_base(node) && node->source->attached;
}

/* entry.c */
GPtrArray *view_entry_all(const struct node *parent);
struct entry *view_entry_find(struct node *parent, const char *name);
struct entry *view_entry_after(struct node *parent, uint64_t cookie);
struct entry *view_entry_add(struct node *parent, const char *name); /* or finds it */
void view_entry_attach(struct entry *entry, struct node *node);
struct node *view_entry_detach(struct entry *entry); /* the caller releases the node */
void view_entry_free(struct view *view, struct entry *entry);
char *view_entry_origin(const struct entry *entry); /* the path in the base that it stands for */

/* descriptor.c: each stays open until the next call here */
int descriptor_of_directory(struct view *view, struct node *node);
int descriptor_of_origin(struct view *view, struct node *node);
int descriptor_of_data(struct view *view, struct node *node);
int descriptor_of_contents(struct view *view, struct node *node); /* one of those two */
int descriptor_as_it_is(struct view *view, struct node *node);    /* the same, refreshing nothing */
int descriptor_copy(int fd); /* the caller's own, to take away. FD may be an error */
void descriptor_keep(struct view *view, struct node *node, int fd);
void descriptor_hold(struct view *view,
                     struct node *node); /* its cached one, until it is dropped */
void descriptor_drop(struct view *view, struct node *node);

/* lookup.c */
int lookup_base(struct view *view, struct node *parent, const char *path, struct attr *attr,
                struct source **source);
int lookup_entry(struct view *view, struct node *parent, const char *name, struct entry **ret);
int lookup_any_entry(struct view *view, struct node *parent, const char *name,
                     struct entry **ret); /* even one that a mount keeps out of reach */
int lookup_shown(struct view *view, struct node *parent, const char *name,
                 struct entry **ret); /* or the entry that the portal stands for */
int lookup_list(struct view *view, struct node *node);
bool lookup_is_hidden(struct node *parent, const char *name); /* once it was looked up */

/* guard.c: each passes all if there is no policy */
int guard_read(struct view *view, struct node *node, pid_t reader);
int guard_follow(struct view *view, const struct node *node);
int guard_list(struct view *view, struct node *node);
int guard_change(struct view *view, struct node *node);
int guard_create(struct view *view, const struct node *parent, const char *name, bool is_directory);
int guard_remove(struct view *view, const struct entry *entry);
/* OLD is the name that NODE has, or NULL if it has none. */
int guard_move(struct view *view, struct node *node, const struct entry *old,
               const struct node *parent, const char *name, bool is_link);
void guard_read_early(struct view *view, struct node *node); /* if that read would be allowed */
enum ux_manner guard_manner(struct view *view, const char *path, const struct attr *attr,
                            const struct source *source); /* in which the base's entry is shown */
void guard_note_hidden(struct view *view, const struct entry *entry);
void guard_note_masked(struct view *view, const struct node *directory, const char *name);
void guard_note_blanked(struct view *view, const char *path, enum login_syntax syntax);

/* shared.c. The second comes before a lookup, and returns whether NAME is such a file. */
GArray *shared_list(const struct view_options *options);
bool shared_catch_up(struct view *view, struct node *parent, const char *name);
int shared_publish(struct view *view, struct node *node); /* after a change to it */
int shared_withdraw(struct view *view, struct node *parent, const char *name);

/* capacity.c: what a remote could not store is refused now. Each passes all that is in none. */
int capacity_check_change(const struct node *node);
int capacity_check_name(const struct node *parent, const char *name);
int capacity_fit_new(const struct node *parent, struct attr *attr);
int capacity_fit_attr(const struct node *node, struct attr *wanted, unsigned parts);
int capacity_check_size(const struct node *node, uint64_t size);
int capacity_check_move(const struct node *node, const struct node *from, const struct node *to);
bool capacity_is_limited(const struct node *node); /* it has no xattrs, and no second name */

/* watch.c */
unsigned view_watch_allowance(void);
void view_watch_add(struct view *view, struct node *node);
void view_watch_close(struct view *view);
void view_watch_remove(struct view *view, struct node *node);
bool view_watch_is_loose(const struct node *node);
void view_watch_note_resizing(struct view *view, struct node *node, bool resizing);
bool view_watch_is_resizing(struct view *view, const struct node *node);
void view_watch_notice(struct view *view, struct node *node, const char *name);
GArray *view_watch_notices_new(void);

/* refresh.c: each takes in what the base has now */
void refresh_attr(struct view *view, struct node *node, const struct attr *fresh);
void refresh_node(struct view *view, struct node *node);
void refresh_entry(struct view *view, struct entry *entry);
void refresh_listing(struct view *view, struct node *node);
void refresh_directory(struct view *view, struct node *node);
void refresh_all(struct view *view);

/* copy_up.c */
int copy_up_node(struct view *view, struct node *node);
int copy_up_entry(struct view *view, struct entry *entry);
int copy_up_for_change(struct view *view, struct node *node);
int copy_up_xattrs(struct view *view, struct node *node);
int copy_up_to_file(struct view *view, struct node *node);

/* How large contents are copied. */
enum pace {
    PACE_LOCKED,
    PACE_UNLOCKED,
    PACE_BEHIND, /* by fill.c if it will, and otherwise away */
};
int copy_up_content(struct view *view, struct node *node, uint64_t keep, enum pace pace);

/* The same, for a change that may alter or cut off bytes that the file has now. */
int copy_up_to_overwrite(struct view *view, struct node *node, uint64_t keep);

/* shadow.c */
void shadow_keep(struct view *view, struct node *node, uint64_t size); /* its present data file */
void shadow_drop(struct view *view, struct node *node);
void shadow_drop_idle(struct view *view, bool all);
void shadow_note_change(struct view *view, struct node *node, uint64_t offset, uint64_t length,
                        bool is_hole);
void shadow_note_size(struct view *view, struct node *node, uint64_t size);
bool shadow_is_busy(struct view *view, struct node *node); /* a batch that is under way frees it */
struct shadow *shadow_take(struct view *view, struct node *node); /* NULL unless it is free */
int shadow_catch_up(struct shadow *shadow, int from, int to, uint64_t size); /* TO is its file */
void shadow_free(struct shadow *shadow);
DEFINE_OWNED(shadow, shadow_free)

/* room.c. The first two may release the lock, and so come first in an operation. */
int room_admit(struct view *view, uint64_t size); /* of new contents, or -ENOSPC */
int room_check(struct view *view, uint64_t size); /* of space that is taken at once, or -ENOSPC */
bool room_await_batch(struct view *view); /* hurries the next batch. False if that did not land */
bool room_make(struct view *view, uint64_t size); /* after -ENOSPC. True if a retry may succeed */
bool room_is_ample(struct view *view);            /* enough to write what is not needed */
void room_tidy(struct view *view);                /* by the writer, after a batch */

/* links.c: in a mounted view, a link into the workspace leads to the view. Each returns the target
 * to use instead, or NULL. */
char *link_as_shown(struct view *view, const struct node *node, const char *target);
char *link_as_stored(struct view *view, const char *target);
uint64_t link_shown_size(struct view *view, struct node *node);

/* namespace.c: gives NODE the name of ENTRY. Both are staged. */
void namespace_place(struct view *view, struct entry *entry, struct node *node);
void namespace_unstage(struct view *view, struct entry *entry); /* the base shows there again */

/* objects.c */
void objects_notice(struct view *view, struct entry *entry); /* the base has changed at ENTRY */

/* Comes before a lookup or a listing. True if NAME is missing, and may appear without a notice. */
bool objects_uncover(struct view *view, struct node *directory, const char *name);

/* fill.c */
bool fill_begin(struct view *view, struct node *node, int from, int to, uint64_t size);
void fill_close(struct view *view);

/* pin.c: comes before a file named LOCK is made in DIRECTORY. */
void pin_for_lock(struct view *view, struct node *directory, const char *lock);
void pin_for_lookup(struct view *view, uint64_t parent, const char *name); /* may unlock the view */
void pin_later_ref(struct view *view, struct node *directory,
                   const char *name);     /* before it is shown */
void pin_for_snapshot(struct view *view); /* once the view has a new base */

/* The git directory that holds DIRECTORY, or NULL. RELATIVE gains the way from there. */
struct node *pin_find_git_directory(struct view *view, struct node *directory, GString *relative);

/* Whether NODE is a loose object or a pack in the workspace, which the view has not changed. */
bool pin_is_base_object(struct view *view, struct node *node);

/* What it takes to give NODE new times, and nothing else. */
enum object_touch {
    TOUCH_PLAIN,
    TOUCH_COPIES,
    TOUCH_IGNORED
};
enum object_touch pin_judge_touch(struct view *view, struct node *node);

/* baseline.c */
enum baseline_use {
    BASELINE_DISCARDED, /* the contents are deleted or overwritten */
    BASELINE_MOVED,     /* they get another name */
    BASELINE_COPIED,    /* they are copied up, to be edited */
};
void baseline_save(struct view *view, struct node *node, enum baseline_use use); /* it is staged */

/* witness.c */
bool view_baseline_is_live(const struct source *source); /* and commits with the workspace */
bool view_baseline_is_due(const struct node *node);
void view_baseline_read(struct view *view, struct node *node, int fd, const void *whole);
int view_baseline_of_entry(struct view *view, const struct entry *entry, struct baseline **ret);
bool view_baseline_content(struct view *view,
                           struct entry *entry); /* true if it saved an ancestor */
void view_baseline_copy(struct view *view,
                        struct node *node); /* just after its contents were copied up */

/* content.c */
int content_bytes(struct view *view, struct node *node, GBytes **ret);
void content_set_bytes(struct view *view, struct node *node, GBytes *bytes); /* takes them */
int content_replace(struct view *view, struct node *node, GBytes *bytes);    /* of any size */
void content_drop_data(struct view *view, struct node *node);
void content_await(struct view *view, uint64_t id, uint64_t keep);
int content_trim(int fd, uint64_t size);
int content_truncate(struct view *view, struct node *node, uint64_t size);

/* metadata.c */
int metadata_xattrs(struct node *node, GBytes **ret);
void metadata_touch(struct view *view, struct node *node, unsigned changed);

/* quota.c */
void quota_charge(struct view *view, struct node *node); /* for what it has now */
int quota_check(struct view *view, uint64_t more);
int quota_check_range(struct view *view, const struct node *node, uint64_t offset, uint64_t size);
void quota_limit(const struct view *view, struct statvfs *space);

/* writer.c */
void writer_open(struct view *view, const struct view_options *options);
void writer_stop(struct view *view);
void writer_close(struct view *view);
void writer_reset(struct view *view); /* forgets all that is not yet written */

/* Waits while changes come faster than the stage takes them. */
void writer_throttle(struct view *view);

/* Writes to a data file, without the lock unless a batch is waiting to be collected. */
int writer_write_data(struct view *view, int fd, const void *buffer, size_t size, uint64_t offset);

/* Removes a data file once the stage and its pins no longer need it. */
void writer_retire_data(struct view *view, struct data_file data);
struct stage_batch *writer_batch(struct view *view);
void writer_mark_node(struct view *view, struct node *node);
void writer_mark_entry(struct view *view, struct entry *entry);
