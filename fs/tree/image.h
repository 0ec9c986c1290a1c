/*
 * An image is a transaction's changes as a tree in memory, on top of its base. It is usually loaded
 * from a sealed generation of a stage. The change list is read from it, and a commit resolves
 * conflicts in it and makes its plan from it.
 *
 * A node is like an inode, and a name, or row, like a directory entry. A directory has names only
 * for the entries that changed or that lead to changes; the others show through from the base. The
 * origin of a node is the path that it has in the base. A survey is a call of image_survey().
 *
 * The image owns all its nodes and names until it is freed, even those that were removed from the
 * tree. It is not thread-safe. Paths are canonical. Errors are described.
 */
#pragma once

#include "tree/content.h"
#include "ux/error.h"
#include "ux/path.h"

/* Contents that are stored in history. fs/revision embeds this struct in one of its own. */
struct stored_contents {
    int (*open)(const struct stored_contents *stored, struct content *ret);
};

struct image_node {
    uint64_t id;
    struct attr attr;
    struct staged staged;
    GTree *names; /* a directory's struct image_name, by name */
    /* Its first name as of the last survey, or NULL; `alias` has the rest. */
    struct image_name *placed;
    bool was_moved;  /* at any survey, it had a name that is not in place */
    bool is_touched; /* image_touch() gave a time to it, or to something in it */
    GBytes *bytes;   /* inline contents that are in no stage */

    /*
     * A file with CONTENT_FOREIGN has either or both of these. A foreign directory needs neither,
     * because it has a name for each of its entries.
     */
    char *foreign; /* the real path of a file of the store or of a snapshot */
    const struct stored_contents *stored; /* borrowed */

    struct attr built; /* the new inode that a commit has built for it, if any */
};

struct image_name {
    struct image_node *parent;
    struct image_node *node;  /* NULL: deleted */
    struct image_name *alias; /* the next name of the same node */
    struct baseline replaced; /* what the base has under this name */
    bool forced;              /* the base's entry is displaced as a whole, whatever is in it */
    bool is_settled;          /* fs/git has merged it, and all below it, with the workspace's */
    char name[];
};

/* Says which directories to leave out of an image, with all that is in them. */
struct image_filter {
    bool (*omits)(const void *context, const char *path);
    const void *context;
};

struct image {
    struct stage *stage; /* borrowed, as is the base; NULL if the image has no stage */
    struct base *base;
    uint32_t generation;
    char *top; /* the path of the root */
    /*
     * Paths are shown relative to this. It equals `top`, unless an extra directory has widened
     * that.
     */
    const char *home;
    struct image_node *root; /* NULL if nothing at all is staged */
    bool has_scratch;        /* the stage has rows outside the workspace */
    bool has_withdrawn;      /* it has got the deletions that conflict/kin.c adds */
    GHashTable *origins;     /* path in the base -> node */
    GPtrArray *nodes, *names;
    GPtrArray *withheld;   /* the names of rewritten files that a partial commit leaves staged */
    GPtrArray *left_links; /* the names of files with several links that it leaves staged */
    /* The set of paths outside the workspace whose changes an approval drops. */
    GHashTable *abandoned;
    GHashTable *git_pins; /* path -> a row that changes nothing, and says what git saw there */
    const struct image_filter *filter; /* that it was loaded with, or NULL; borrowed */
};

/*
 * Loads the changes to the workspace and its extra directories or, with SCRATCH, all the others.
 * Names that turn out to change nothing are left out.
 */
int image_load(struct stage *stage, uint32_t generation, struct base *base, bool scratch,
               struct image **ret);

/* As image_load(), without reading the rows below what FILTER omits. Such an image must not commit.
 */
int image_load_some(struct stage *stage, uint32_t generation, struct base *base, bool scratch,
                    const struct image_filter *filter, struct image **ret);

/* Loads the generation of IMAGE afresh, with its filter. */
int image_load_again(const struct image *image, bool scratch, struct image **ret);
struct image *image_new(struct base *base, const char *top); /* with no stage and no root */
void image_free(struct image *image);
DEFINE_OWNED(image, image_free)

/* Works out each node's `placed` again. Call it after adding, removing or changing names. */
int image_survey(struct image *image);

/* Drops the names that change nothing, and surveys the image. */
int image_prune(struct image *image);

/* Clears from STAGED each change of metadata that ATTR shows was set back to its first value. */
void image_forget_undone(const struct attr *attr, struct staged *staged);

void image_set_bytes(struct image_node *node, GBytes *bytes, GBytes *xattrs); /* takes BYTES */

/* Adds a node that has no name yet. Takes over what STAGED points to. ID is 0 outside a stage. */
struct image_node *image_add_node(struct image *image, uint64_t id, const struct attr *attr,
                                  const struct staged *staged);

/* Adds a node for the unchanged entry that the base has at ORIGIN. */
struct image_node *image_add_base_node(struct image *image, const char *origin,
                                       const struct attr *attr);

/* Gives PARENT a name for NODE, in place of any that it has. A NULL node is a deletion. */
struct image_name *image_add_name(struct image *image, struct image_node *parent, const char *name,
                                  struct image_node *node, const struct baseline *replaced);

/* The row for a path of the base, wherever its directory is now. May be NULL. */
struct image_name *image_name_at(const struct image *image, const char *origin);

/* The node that retains the base's inode at ORIGIN, in place or under a new name. May be NULL. */
struct image_node *image_carrier(const struct image *image, const char *origin);

/* The node for a directory of the base, made if need be. NULL if the transaction deleted it. */
struct image_node *image_directory_at(struct image *image, const char *path);

/* The path of the base that NAME stands for, or NULL in a new directory. */
char *image_name_origin(const struct image_name *name);

/* The path that NAME has in the new tree. Its directory was placed at the last survey. */
char *image_name_path(const struct image *image, const struct image_name *name);

/* Where the base's file at ORIGIN is in the new tree. NULL if it is deleted or rewritten. */
char *image_destination(const struct image *image, const char *origin);

/* Whether NAME leads to the very inode that the base has there. */
bool image_is_in_place(const struct image_name *name);

static inline bool image_has_base_content(const struct image_node *node)
{
    return node->staged.content == CONTENT_BASE;
}

static inline bool image_is_changed(const struct image_node *node)
{
    return !image_has_base_content(node) || node->staged.changed & ATTR_ALL;
}

/* An idle link is a name that changes nothing. It only shows that a file has this name too. */
static inline bool image_is_idle_link(const struct image_name *name)
{
    const struct image_node *node = name->node;

    return node && !node->names && !image_is_changed(node) && image_is_in_place(name);
}

/* Searches WORKSPACE for the other hard links of each changed file, and adds names for them. */
int image_find_links(struct image *image, const char *workspace);

/* Gives each name of a hard-linked file the baseline fingerprint that another of its names has. */
void image_share_contents(struct image *image);

/* Sets the mtime of the base's file at ORIGIN, which has ATTR, without changing its contents. */
void image_touch(struct image *image, const char *origin, const struct attr *attr, int64_t mtime);

/* Takes the extra directories out of an image of the scratch. */
void image_drop_extras(struct image *image);

/*
 * Joins the staged extra directories to the workspace, under a common top. HOST is the root of the
 * scratch, or NULL.
 */
int image_join_extras(struct image *image, struct image_node *host);

/* Whether a commit gives NODE a new inode. */
bool image_is_rebuilt(const struct image_node *node);

/* How many names NODE had at the last survey. */
uint32_t image_count_names(const struct image_node *node);

/* Whether PATH is in a remote source that is attached to the image's base. */
bool image_is_remote(const struct image *image, const char *path);
