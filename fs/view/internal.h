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
    const char *name;
    uint64_t cookie; /* its offset in a listing: a hash of the name */
    struct node *parent, *node;
    struct entry *alias;      /* the node's next name */
    struct witness *replaced; /* if staged: what the base had here, or NULL */
    bool staged;
};

struct directory {
    GTree *entries;      /* of struct entry, by cookie */
    char *origin;        /* the directory of the base that shows through, or NULL */
    int watch;           /* its inotify watch, or -1 */
    uint32_t base_links; /* its origin's link count when last seen */
    bool entered;        /* some name was looked up in it */
    bool listed;         /* the entries include all of its origin's */
};

struct node {
    uint64_t id;
    uint64_t number; /* st_ino. attr.ino is its origin's own */
    uint64_t lookups;
    struct attr attr;
    struct source *source; /* its origin's, or NULL if it has none */
    struct entry *names;
    struct directory *directory;
    struct staged *staged;
    GBytes *bytes;           /* inline contents, while the stage lacks them */
    uint32_t resizing_until; /* see watch_is_resizing() */
    bool stale : 1;          /* dropped, and only waiting to be forgotten */
    bool shared : 1;         /* in view->inodes */
    bool no_xattrs : 1;      /* its origin is known to have none */
    bool witnessed : 1;      /* its first read is on record */
    bool bytes_dirty : 1;    /* its inline row is out of date */
    bool data_dirty : 1;     /* its data file is not yet synced */
    bool untrimmed : 1;      /* its data file may have bytes beyond its size */
    bool stored : 1;         /* the stage has, or is getting, a row for it */
    bool reached : 1;        /* scratch space for a rebase */
};

enum {
    DESCRIPTORS = 128
};

struct writer {
    GThread *thread;
    GCond wake, landed;
    GHashTable *nodes, *entries; /* sets of those whose rows are out of date */
    struct stage_batch *batch;   /* rows of what is no longer in memory */
    struct stage_batch *unwritten;
    GArray *in_flight; /* ids of the nodes whose bytes that batch has */
    GArray *waiters;
    GArray *holds;
    size_t bytes; /* inline contents written since the last batch */
    uint32_t generation, held;
    int failure;
    bool durable, dirty, busy, stopping;
};

struct view {
    GMutex lock;
    struct base *base;
    struct stage *stage;
    uint64_t next_id;
    GHashTable *nodes;   /* id -> node */
    GHashTable *inodes;  /* the set of base files that have several links */
    GHashTable *origins; /* path in the base -> staged node */
    GHashTable *reads;   /* fingerprint of a path -> its first read */
    GHashTable *watches; /* inotify watch -> node */
    GArray *notices;
    int inotify, wake;
    unsigned most_watches;
    struct {
        uint64_t id;
        int fd;
    } descriptors[DESCRIPTORS];
    struct writer writer;
};

/* node.c */
struct node *node_new(struct view *view, uint64_t id, const struct attr *attr);
void node_set_origin(struct view *view, struct node *node, struct source *source, const char *path);
int node_get(struct view *view, uint64_t id, struct node **ret);
int node_get_directory(struct view *view, uint64_t id, struct node **ret);
char *node_origin(const struct node *node);        /* its path in the base, or NULL */
struct source *node_side(const struct node *node); /* the source that it would be committed to */
void node_describe(struct node *node, struct view_node *ret);
void node_share(struct view *view, struct node *node);
void node_unshare(struct view *view, struct node *node);
void node_release(struct view *view, struct node *node); /* frees it if nothing needs it */
void node_unstage(struct view *view, struct node *node);
void node_free(struct view *view, struct node *node);
GHashTable *node_inodes_new(void);

static inline bool node_is_root(const struct node *node)
{
    return node->id < STAGE_FIRST_ID;
}

/* Whether its contents, or for a directory some of its entries, are read from the base. */
static inline bool node_follows_base(const struct node *node)
{
    return node->source && (!node->staged || node->staged->content == CONTENT_BASE);
}

/* entry.c */
GTree *entry_tree_new(void);
struct entry *entry_find(struct node *parent, const char *name);
struct entry *entry_after(struct node *parent, uint64_t cookie);
struct entry *entry_add(struct node *parent, const char *name); /* or finds it */
void entry_attach(struct entry *entry, struct node *node);
struct node *entry_detach(struct entry *entry); /* the caller releases the node */
void entry_free(struct view *view, struct entry *entry);
char *entry_origin(const struct entry *entry); /* the path in the base that it stands for */

/* descriptor.c: each stays open until the next call here */
int descriptor_of_directory(struct view *view, struct node *node);
int descriptor_of_origin(struct view *view, struct node *node);
int descriptor_of_data(struct view *view, struct node *node);
void descriptor_keep(struct view *view, struct node *node, int fd);
void descriptor_drop(struct view *view, struct node *node);

/* lookup.c */
int lookup_base(struct view *view, struct node *parent, const char *path, struct attr *attr,
                struct source **source);
int lookup_entry(struct view *view, struct node *parent, const char *name, struct entry **ret);
int lookup_list(struct view *view, struct node *node);

/* watch.c */
unsigned watch_allowance(void);
void watch_add(struct view *view, struct node *node);
void watch_remove(struct view *view, struct node *node);
bool watch_is_loose(const struct node *node);
void watch_note_resizing(struct node *node);
bool watch_is_resizing(const struct node *node);
void watch_notice(struct view *view, struct node *node, const char *name);
GArray *watch_notices_new(void);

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
int copy_up_content(struct view *view, struct node *node, uint64_t keep);
int copy_up_to_file(struct view *view, struct node *node);

/* witness.c */
GHashTable *witness_table_new(void);
void witness_load(struct view *view, struct fingerprint path, const struct witness *seen);
void witness_read(struct view *view, struct node *node, int fd, const void *whole);
struct witness *witness_of_entry(struct view *view, const struct entry *entry);
void witness_content(struct view *view, struct entry *entry);

/* content.c */
int content_bytes(struct view *view, struct node *node, GBytes **ret);
void content_set_bytes(struct view *view, struct node *node, GBytes *bytes); /* takes them */
void content_drop_data(struct view *view, struct node *node);
int content_trim(int fd, uint64_t size);
int content_truncate(struct view *view, struct node *node, uint64_t size);

/* metadata.c */
int metadata_xattrs(struct node *node, GBytes **ret);
void metadata_touch(struct view *view, struct node *node, unsigned changed);

/* acl.c */
void acl_inherit(GBytes *parent, mode_t umask, uint32_t *mode, GBytes **xattrs);
void acl_follow_mode(GBytes **xattrs, uint32_t mode);
void acl_set_mode(GBytes **xattrs, uint32_t *mode);

/* writer.c */
void writer_open(struct view *view, uint32_t last, const struct view_options *options);
void writer_stop(struct view *view);
void writer_close(struct view *view);
void writer_reset(struct view *view); /* forgets all that is not yet written */
void writer_wait_idle(struct view *view);
void writer_wait_room(struct view *view);
struct stage_batch *writer_batch(struct view *view);
void writer_mark_node(struct view *view, struct node *node);
void writer_mark_entry(struct view *view, struct entry *entry);
