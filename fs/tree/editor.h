/*
 * Making an image by hand: taking entries out of a base's tree, and putting them or foreign files
 * in. The base is only read. Paths are canonical. Errors are described.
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

/* *RET is NULL if PATH's parent is no directory. Its node is NULL if nothing is at PATH. */
int editor_name(struct editor *editor, const char *path, struct image_name **ret);
int editor_name_in(struct editor *editor, struct image_node *directory, const char *name,
                   struct image_name **ret);

/* The base's own row and node for PATH, wherever they are by now. Either may be NULL. */
int editor_own_name(struct editor *editor, const char *path, struct image_name **name,
                    struct image_node **node);

/* Returns what NAME had. NODE may be NULL. */
struct image_node *editor_put(struct image_name *name, struct image_node *node);

/* Deletes each entry of DIRECTORY by name. */
void editor_empty(struct editor *editor, struct image_node *directory);

/* PARTS are of enum attr_part. */
void editor_set(struct image_node *node, const struct attr *attr, unsigned parts, GBytes *xattrs);

/* Makes it fit to be listed, committed or stored. It is edited no more. */
int editor_finish(struct editor *editor);

/* store.c: writes a finished image, or one of the scratch, into an empty stage, with its own copy
 * of every foreign file. */
int image_store(const struct image *image, struct stage *stage);

/* Brings a COPY of the generation that IMAGE was loaded from into line with what has been done to
 * IMAGE since. It is fit only to be served. */
int image_write_back(const struct image *image, struct stage *copy);
