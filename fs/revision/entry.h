/*
 * History's trees. An entry is a file, a directory or the like as it was at some time. Entries are
 * counted and shared between trees, so one that is in a tree is changed only in ways that keep its
 * meaning, as when its contents are packed. Errors are left for the caller to describe.
 *
 * A directory is either complete, or partial. A partial one says nothing about the names that it
 * lacks, and has an entry of mode 0 for a name that is known to be absent. What a revision found
 * and what it left are trees of partial directories, with complete ones for those that came or
 * went.
 *
 * The top of every tree is a partial directory with two names: TREE_WORKSPACE, and TREE_HOST for
 * the way to extra directories. So no tree depends on where the workspace is.
 */
#pragma once

#include "revision/packs.h"
#include "sys/attr.h"

#define TREE_WORKSPACE "."
#define TREE_HOST "/"

/* Where a regular file's contents are, or a directory's entries. Stored. */
enum keeping {
    KEEPING_NONE,    /* there are none, or they are the entry's `children` */
    KEEPING_OBJECT,  /* in the object `id` */
    KEEPING_CHUNKS,  /* in the objects that the object `id` lists */
    KEEPING_SEEN,    /* only in the file that `id` identifies, for as long as that is unchanged */
    KEEPING_FILE,    /* as above, and that is `text` in the store, whose mtime is `place` */
    KEEPING_SPOOL,   /* at `place` in the file `text` of the store; `id` is their fingerprint */
    KEEPING_UNKNOWN, /* not even the metadata is known, or whether there was an entry at all */
};

struct tree_entry {
    struct attr attr; /* where its ctime is not known, it has the latest that it may be */
    uint32_t volume;  /* tells inodes of different mounts apart; 0 on the workspace's own */
    enum keeping keeping;
    bool is_partial;
    bool is_unsure; /* it was listed too late, so entries may have been deleted from it before */
    struct digest id;
    int64_t generation; /* 0, or the ctime that last gave away a write which kept the mtime */
    int64_t place;
    char
        *text; /* as above; a link's target; where a displaced directory is that cannot be listed */
    GBytes *xattrs;
    GTree *children; /* by name. For a directory that is an object, NULL until they are needed */
};

/* A directory starts out complete and empty. A file's contents start out as seen. */
struct tree_entry *tree_entry_new(const struct attr *attr, uint32_t volume);
struct tree_entry *tree_entry_new_partial(const struct attr *attr, uint32_t volume);
struct tree_entry *tree_entry_new_top(void);
struct tree_entry *tree_entry_new_absent(void);

/* These take NULL. */
struct tree_entry *tree_entry_ref(struct tree_entry *entry);
void tree_entry_unref(struct tree_entry *entry);
DEFINE_OWNED(tree_entry, tree_entry_unref)

static inline bool tree_entry_exists(const struct tree_entry *entry)
{
    return entry && entry->attr.mode;
}

static inline bool tree_entry_is_directory(const struct tree_entry *entry)
{
    return entry && S_ISDIR(entry->attr.mode);
}

/* One that can be changed. A directory's shares its children, which must have been loaded. */
struct tree_entry *tree_entry_copy(const struct tree_entry *entry);
struct tree_entry *tree_entry_copy_all(const struct tree_entry *entry); /* and this shares none */

/* Gives ENTRY the contents that FROM has. */
void tree_entry_take_contents(struct tree_entry *entry, const struct tree_entry *from);
void tree_entry_set_keeping(struct tree_entry *entry, enum keeping keeping, const char *text,
                            int64_t place);

/* The id that a file has for as long as it is only seen. */
struct digest tree_entry_identify(const struct tree_entry *entry);

/* Whether the contents are in packs, or there are none. */
bool tree_entry_is_packed(const struct tree_entry *entry);

/* The first two go by what the entries say, and read nothing. A false may mean "not known". */
bool tree_entry_has_same_contents(const struct tree_entry *a, const struct tree_entry *b);
bool tree_entry_is_same(const struct tree_entry *a, const struct tree_entry *b); /* takes NULL */
bool tree_entry_is_same_inode(const struct tree_entry *a, const struct tree_entry *b);

/* Whether the file NOW cannot have been written since it was THEN. */
bool tree_entry_is_unwritten(const struct tree_entry *now, const struct tree_entry *then);

/* Gives the file SEEN its generation, and the id for that, if it has THEN's inode, size and mtime.
 */
void tree_entry_follow(struct tree_entry *seen, const struct tree_entry *then);

/* A new reference: to SEEN, or to an entry with what THEN knows of it. THEN may be NULL. */
struct tree_entry *tree_entry_inherit(struct tree_entry *seen, struct tree_entry *then);

/* A table whose keys are entries, and equal if they are of the same inode. It owns no key. */
GHashTable *tree_entry_table_new(GDestroyNotify free_value);

/* Loads the children of ENTRY, if it is a directory that lacks them. ENTRY may be NULL. */
int tree_entry_load(struct packs *packs, struct tree_entry *entry);

/* These need the children loaded. The first takes any entry or NULL, and the second takes CHILD. */
struct tree_entry *tree_entry_child(const struct tree_entry *directory, const char *name);
void tree_entry_set_child(struct tree_entry *directory, const char *name, struct tree_entry *child);

/* The names that either has, in order. They point into the entries, either of which may be NULL. */
GPtrArray *tree_entry_names(const struct tree_entry *a, const struct tree_entry *b);

#define EACH_CHILD(name, child, directory)                                                         \
    for (GTreeNode *child##_at = g_tree_node_first((directory)->children); child##_at;             \
         child##_at = g_tree_node_next(child##_at))                                                \
        for (const char *name = g_tree_node_key(child##_at); name; name = NULL)                    \
            for (struct tree_entry *child = g_tree_node_value(child##_at); child; child = NULL)

/* encoding.c. A directory that is not an object yet is encoded with all that is in it. */
GBytes *tree_entry_encode(const struct tree_entry *entry);
int tree_entry_decode(GBytes *bytes, struct tree_entry **ret);

/* Makes an object of a directory whose subdirectories are objects already. */
int tree_entry_store(struct packs *packs, struct tree_entry *directory);
