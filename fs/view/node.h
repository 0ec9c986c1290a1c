/*
 * Nodes and entries: the view's files and their names, in memory.
 *
 * A node is clean, a mere cache of the base, until it is staged. A staged node has a row in the
 * stage, and so have the name that it was found by and every directory above it. Staged nodes stay
 * in memory while they have a link. Clean nodes are freed when the kernel forgets them.
 */
#pragma once

#include "ux/error.h"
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
    bool hidden;       /* the base has this name, but the policy makes it look absent */
    bool unlisted;     /* the policy leaves this name out of listings */
    bool has_ancestor; /* the replaced contents have been fingerprinted, and saved if text */
    char name[];
};

struct directory {
    void *entries;       /* a tree of struct entry, by cookie */
    char *origin;        /* the directory of the base that shows through, or NULL */
    int watch;           /* its inotify watch, or -1 */
    uint32_t base_links; /* its origin's link count when last seen */
    uint32_t lives;      /* how often it has come back after it was removed */
    bool entered;        /* some name was looked up in it */
    bool listed;         /* the entries include all of its origin's */
};

/* There is a node for each file that the kernel knows, so rare state is in tables of the view. */
struct node {
    uint64_t id;
    uint64_t number; /* the st_ino that is reported; attr.ino is the origin's */
    struct attr attr;
    struct source *source; /* of the origin, or NULL if the node was made in the stage */
    struct entry *names;
    struct directory *directory; /* NULL unless this is a directory */
    struct staged *staged;       /* NULL while the node is clean */
    uint32_t lookups;            /* the kernel's references; sticks at UINT32_MAX */
    bool stale : 1;              /* dropped, and only waiting to be forgotten */
    bool borrows_number : 1;     /* in view->borrowed */
    bool is_indexed : 1;         /* in view->inodes */
    bool no_xattrs : 1;          /* the origin is known to have no xattrs */
    bool has_baseline : 1;       /* the first read is recorded */
    bool has_unread_edit : 1;    /* the origin has changed since it was last read */
    bool bytes_dirty : 1;        /* the row of inline contents is out of date */
    bool data_dirty : 1;         /* the data file is not yet synced */
    bool is_checkpointed : 1; /* a checkpoint names the data file, so only appends may change it */
    bool untrimmed : 1;       /* the data file may have bytes beyond attr.size */
    bool stored : 1;          /* the stage has, or is getting, a row for the node */
    bool copying : 1;         /* the contents are being copied to a new data file */
    bool may_read : 1;   /* the policy allows reads under the present names, and that is audited */
    bool may_write : 1;  /* likewise for writes */
    bool is_blanked : 1; /* in view->blanked */
    bool lacks_logins : 1; /* known to contain no login that must be blanked */
    bool was_resized : 1;  /* the size changed without the kernel, which may cache the old one */
    bool retains_fd : 1;   /* in view->retained */
    bool is_made : 1;      /* this view created the node, and that is audited */
};

/* entry.c */

GPtrArray *view_entry_all(const struct node *parent);
struct entry *view_entry_find(struct node *parent, const char *name); /* or NULL */
struct entry *view_entry_after(struct node *parent, uint64_t cookie); /* or NULL */
struct entry *view_entry_add(struct node *parent, const char *name);  /* or finds it */
void view_entry_attach(struct entry *entry, struct node *node);
struct node *view_entry_detach(struct entry *entry); /* the caller releases the node */
void view_entry_free(struct view *view, struct entry *entry);

/* The path that ENTRY stands for in the base, or NULL if its directory has no origin. */
char *view_entry_origin(const struct entry *entry);

/* Whether ENTRY, which may be NULL, hides a directory of git's objects. See loose_objects.c. */
bool view_entry_hides_objects(const struct entry *entry);

/* node.c. The caller frees each path and each GBytes that it is given. */

struct node *node_new(struct view *view, uint64_t id, const struct attr *attr);
void node_set_origin(struct view *view, struct node *node, struct source *source, const char *path);
struct node *node_find(struct view *view, uint64_t id);          /* even a stale node; or NULL */
int node_get(struct view *view, uint64_t id, struct node **ret); /* or -ESTALE */
int node_get_directory(struct view *view, uint64_t id, struct node **ret);
char *node_origin(const struct node *node); /* NODE's path in the base, or NULL */
char *node_directory_path(const struct view *view, const struct node *node); /* in the view */
char *node_path_in(const struct view *view, const struct node *parent, const char *name);
int node_xattrs(struct node *node, GBytes **ret);
void node_count_lookup(struct node *node);

/* The source that NODE would be committed to, or NULL if it has neither an origin nor a name. */
struct source *node_destination(const struct node *node);

/* Whether NODE's origin may change without an inotify event. */
bool node_is_unwatched(const struct node *node);

/* Takes in the FRESH attributes of NODE's origin, and queues a notice if they have changed. */
void node_refresh_attr(struct view *view, struct node *node, const struct attr *fresh);

/* view->inodes finds a node by its origin's inode, so that hard links share one node. */
GHashTable *node_inodes_new(void);
void node_index_inode(struct view *view, struct node *node);
void node_unindex_inode(struct view *view, struct node *node);

/*
 * Gives NODE the inode number that it had before, since programs notice when that of an open file
 * changes. If the filesystem reuses NUMBER for another file before node_release_number(), the view
 * shows that other file with a number from the stage's range.
 */
void node_retain_number(struct view *view, struct node *node, uint64_t number);
void node_release_number(struct view *view, struct node *node);

/* release.c */

void node_release(struct view *view, struct node *node); /* frees NODE if nothing needs it */
void node_unstage(struct view *view, struct node *node); /* in memory only: erases no row */
void node_free(struct view *view, struct node *node);    /* NODE has no names or entries left */

static inline bool node_is_root(const struct node *node)
{
    return node->id < STAGE_FIRST_ID;
}

static inline bool node_is_inline(const struct node *node)
{
    return node->staged && node->staged->content == CONTENT_INLINE;
}

/* Whether NODE's contents, or for a directory some of its entries, are read from the base. */
static inline bool node_follows_base(const struct node *node)
{
    return node->source && (!node->staged || node->staged->content == CONTENT_BASE);
}

static inline bool node_is_slow(const struct node *node)
{
    return node_follows_base(node) && node->source->remote;
}

static inline bool node_is_attached(const struct node *node)
{
    return node_follows_base(node) && node->source->attached;
}

static inline bool source_can_change(const struct source *source)
{
    return !source->frozen && !source->masked;
}
