/*
 * History's trees. An entry is a file, a directory or the like as it was at some time. Entries are
 * reference-counted and shared between trees, so an entry in a tree may change only in ways that
 * preserve its meaning, as when its contents are packed. Errors are left for the caller to
 * describe.
 *
 * A file is "unsaved" if history has its metadata but no copy of its contents. They can be read
 * only for as long as the original file exists unchanged, in the workspace or in a snapshot.
 *
 * A directory is either complete or partial. A partial directory says nothing about the names that
 * it lacks, and has an entry of mode 0 for a name that is known to be absent. What a revision found
 * and what it left are trees of partial directories, with complete ones for the directories that it
 * added or removed.
 *
 * The top of every tree is a partial directory with two names: TREE_WORKSPACE, and TREE_HOST for
 * the paths to extra directories. So no tree depends on where the workspace is.
 */
#pragma once

#include "revision/packs.h"
#include "sys/attr.h"

#define TREE_WORKSPACE "."
#define TREE_HOST "/"

/* Where a regular file's contents are, or a directory's entries. Stored. */
enum storage {
    /* There are no contents, or they are the entry's `children`. */
    STORAGE_NONE,
    STORAGE_OBJECT, /* in the object `id` */
    STORAGE_CHUNKS, /* in the objects that the object `id` lists */
    /* Only in the original file, which `id` identifies, while that is unchanged. */
    STORAGE_UNSAVED,
    /* In the file `text`, absolute or in the store, whose mtime is `place`. `id` is as above. */
    STORAGE_FILE,
    /* At offset `place` in the store's file `text`. `id` is their fingerprint. */
    STORAGE_SPOOL,
    /* Not even the metadata is known, or whether there was an entry at all. */
    STORAGE_UNKNOWN,
};

struct tree_entry {
    /* If the ctime is not known, this has the latest that it can be. */
    struct attr attr;

    /* Tells inodes of different mounts apart. It is 0 on the workspace's own mount. */
    uint32_t volume;

    enum storage storage;
    bool is_partial;

    /* The directory was listed too late, so it may lack entries that were deleted meanwhile. */
    bool is_unsure;

    struct digest id;

    /*
     * The ctime that last revealed a write which left the size and mtime unchanged, or 0. It is
     * part of an unsaved file's id.
     */
    int64_t generation;

    int64_t place; /* an mtime or an offset, as `storage` says */

    /*
     * A path, as `storage` says; or a link's target; or the path in the store of a
     * displaced directory that cannot be listed.
     */
    char *text;

    GBytes *xattrs;

    /* By name. For a directory that is an object, this is NULL until tree_entry_load(). */
    GTree *children;
};

/* A directory starts out complete and empty. A file that is not empty starts out unsaved. */
struct tree_entry *tree_entry_new(const struct attr *attr, uint32_t volume);
struct tree_entry *tree_entry_new_partial(const struct attr *attr, uint32_t volume);
struct tree_entry *tree_entry_new_top(void);
struct tree_entry *tree_entry_new_absent(void);

/* An empty, complete directory with the metadata of DIRECTORY. */
struct tree_entry *tree_entry_new_like(const struct tree_entry *directory);

/* Both of these accept NULL. */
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

/* A copy that may be changed. A directory's copy shares its children, which must be loaded. */
struct tree_entry *tree_entry_copy(const struct tree_entry *entry);

/* A copy that shares no entry with the original. */
struct tree_entry *tree_entry_copy_all(const struct tree_entry *entry);

/* Gives ENTRY the contents that FROM has. */
void tree_entry_take_contents(struct tree_entry *entry, const struct tree_entry *from);
void tree_entry_set_storage(struct tree_entry *entry, enum storage storage, const char *text,
                            int64_t place);

/* The id that a file has while it is unsaved: a hash of its inode, size, mtime and generation. */
struct digest tree_entry_identify(const struct tree_entry *entry);

/* Whether the contents are in packs, or there are none. */
bool tree_entry_is_packed(const struct tree_entry *entry);

/* Compares what the entries record, and reads nothing. False may also mean "not known". */
bool tree_entry_has_same_contents(const struct tree_entry *a, const struct tree_entry *b);

/* The same for the inode and metadata too. Either may be NULL. */
bool tree_entry_is_same(const struct tree_entry *a, const struct tree_entry *b);
bool tree_entry_is_same_inode(const struct tree_entry *a, const struct tree_entry *b);

/* Whether the file NOW cannot have been written since it was THEN. */
bool tree_entry_is_unwritten(const struct tree_entry *now, const struct tree_entry *then);

/*
 * If the freshly scanned file SEEN has the inode, size and mtime of its earlier entry THEN, this
 * sets its generation, and the id that follows from that.
 */
void tree_entry_follow(struct tree_entry *seen, const struct tree_entry *then);

/*
 * Returns a new reference to an entry for the freshly scanned SEEN, which has the contents of its
 * earlier entry THEN if the file has not been written since. THEN may be NULL.
 */
struct tree_entry *tree_entry_inherit(struct tree_entry *seen, struct tree_entry *then);

/* A table whose keys are entries, which are equal if they have the same inode. It owns no key. */
GHashTable *tree_entry_table_new(GDestroyNotify free_value);

/*
 * Loads the children of ENTRY, if it is a directory whose children are not loaded. ENTRY may be
 * NULL.
 */
int tree_entry_load(struct packs *packs, struct tree_entry *entry);

/* The same for two entries. */
int tree_entry_load_both(struct packs *packs, struct tree_entry *a, struct tree_entry *b);

/* The child NAME, borrowed, or NULL. DIRECTORY may be any entry or NULL, but must be loaded. */
struct tree_entry *tree_entry_child(const struct tree_entry *directory, const char *name);

/* Takes the reference to CHILD. NULL removes the name. DIRECTORY must be loaded. */
void tree_entry_set_child(struct tree_entry *directory, const char *name, struct tree_entry *child);

/* The sorted names of the children of A and B, either of which may be NULL. Free only the array. */
GPtrArray *tree_entry_names(const struct tree_entry *a, const struct tree_entry *b);

#define EACH_CHILD(name, child, directory)                                                         \
    EACH_PAIR (name, struct tree_entry, child, (directory)->children)

/* encoding.c. A directory that is not an object yet is encoded with everything in it. */
GBytes *tree_entry_encode(const struct tree_entry *entry);
int tree_entry_decode(GBytes *bytes, struct tree_entry **ret);

/* Makes an object of a directory whose subdirectories are objects already. */
int tree_entry_store(struct packs *packs, struct tree_entry *directory);
