/*
 * Builds an image without a stage, as an undo does: by taking entries out of a base's tree, and
 * putting them or foreign files in. The base is only read. Paths are canonical. Errors are
 * described.
 */
#pragma once

#include "source/inodes.h"
#include "tree/tree.h"

struct editor {
    struct image *image; /* its top is / until it is finished */
    struct inodes *own;  /* the nodes of the base's files that have several links */
};

/* Borrows BASE. */
int editor_new(struct base *base, struct editor **ret);
void editor_free(struct editor *editor);
DEFINE_OWNED(editor, editor_free)

/*
 * Gives the image's name for PATH, which is added from the base if need be. *RET is NULL if PATH's
 * parent is not a directory. The name's node is NULL if nothing is at PATH.
 */
int editor_name(struct editor *editor, const char *path, struct image_name **ret);

/* The same, for the entry NAME of DIRECTORY, which may be NULL. */
int editor_name_in(struct editor *editor, struct image_node *directory, const char *name,
                   struct image_name **ret);

/*
 * Gives the name and the node that stand for the base's entry at PATH, wherever edits have moved
 * them since. Either may be NULL.
 */
int editor_own_name(struct editor *editor, const char *path, struct image_name **name,
                    struct image_node **node);

/* Puts NODE under NAME, or with NULL deletes the entry. Returns the node that NAME had. */
struct image_node *editor_put(struct image_name *name, struct image_node *node);

/* Deletes each entry of DIRECTORY by name. */
void editor_empty(struct editor *editor, struct image_node *directory);

/* Sets PARTS of NODE's metadata, which are of enum attr_part, from ATTR and XATTRS. */
void editor_set(struct image_node *node, const struct attr *attr, unsigned parts, GBytes *xattrs);

/* Makes the image ready to be listed, committed or stored. It must not be edited afterwards. */
int editor_finish(struct editor *editor);

/*
 * Writes a finished image, or an image of the scratch, into an empty stage. The stage gets its own
 * copy of every foreign file.
 */
int image_store(const struct image *image, struct stage *stage);

/*
 * COPY is a copy of the generation that IMAGE was loaded from. This applies to it the edits that
 * were made to IMAGE since. The resulting stage can be served in a view, but not committed.
 */
int image_write_back(const struct image *image, struct stage *copy);

/* Where image_restage() gets its ids. FIND_DIRECTORY may be NULL, and returns 0 if it has none. */
struct restaging {
    uint64_t next_id;
    uint64_t (*find_directory)(void *context, const char *path);
    void *context;
};

/*
 * Adds to BATCH the rows of IMAGE, in which a dry run of a commit has resolved every conflict with
 * LIVE. They are for its own stage, and make changes that start from LIVE. The contents that the
 * image has gained are written to data files at once.
 */
int image_restage(struct image *image, struct base *live, struct restaging *ids,
                  struct stage_batch *batch);

/*
 * LATER is a later generation of the stage that EARLIER is of, and EARLIER has just been committed
 * to LIVE. This turns LATER into the changes between the two, which start from LIVE, for
 * image_restage(). TOPS are the directories that commit. BEGAN is when that commit did. BATCH gets
 * the versions that a merge needs.
 */
int image_rebase(struct image *later, const struct image *earlier, const char *const *tops,
                 struct base *live, int64_t began, struct stage_batch *batch);
