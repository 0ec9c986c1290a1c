/*
 * The files of one git directory, in three versions. Its rows are taken out of the image, and each
 * try at the commit puts in new ones, made against the workspace as it is then. Hooks and the like
 * stay in the image as ordinary files. Names are relative to the directory. Errors are described.
 */
#pragma once

#include "git/format/layout.h"
#include "tree/tree.h"

enum git_side {
    SIDE_BASE,   /* what the transaction saw */
    SIDE_OURS,   /* what it made of that */
    SIDE_THEIRS, /* what the workspace has now */
    SIDES,
    SIDE_NEITHER = SIDE_BASE /* has won a dispute */
};

enum {
    GITDIR_METADATA = ATTR_MODE | ATTR_OWNER | ATTR_XATTRS
};

/* A file that the transaction wrote or deleted. */
struct gitfile {
    struct image_node *node; /* NULL if it is deleted */
    struct baseline replaced;
    char name[];
};

struct gitdir {
    struct image *image;
    struct base *live;
    struct image_node *node;
    char *path;
    GTree *changed;            /* struct gitfile, by name */
    GPtrArray *metadata;       /* struct gitfile, for entries whose mode, owner or xattrs changed */
    GHashTable *opaque;        /* the set of directories through which the base does not show */
    GHashTable *seen;          /* name -> the struct attr that this try found in the workspace */
    GPtrArray *taken, *placed; /* of struct image_name */
    bool is_dismantled;        /* it has lost its HEAD, or a directory of git's own was moved */
};

/* NODE has an origin. The image is not changed until gitdir_take(). */
struct gitdir *gitdir_new(struct image *image, struct image_node *node);
void gitdir_free(struct gitdir *dir);
DEFINE_OWNED(gitdir, gitdir_free)

void gitdir_take(struct gitdir *dir);
void gitdir_forget_changes(struct gitdir *dir); /* ours is then the base */

/* Leaves no trace by which a later edit to the image could find ROW, or bring it back. */
void gitdir_take_row(struct gitdir *dir, struct image_name *row);

/* Begins a try: takes out what the last one put in. */
int gitdir_begin(struct gitdir *dir, struct base *live);

/* *RET is NULL if that side has no such file. -ENODATA, undescribed, if the base's is not known. */
int gitdir_read(struct gitdir *dir, enum git_side side, const char *name, GBytes **ret);
int gitdir_differs(struct gitdir *dir, enum git_side side, const char *name);
int gitdir_stat(struct gitdir *dir, const char *name, struct attr *ret); /* in the workspace */
void gitdir_note_absent(struct gitdir *dir, const char *name); /* unless it has been seen */

/* Gives NAME a node of the transaction's; or BYTES, which are older than MTIME unless that is 0. */
int gitdir_put(struct gitdir *dir, const char *name, struct image_node *node);
int gitdir_write(struct gitdir *dir, const char *name, GBytes *bytes, int64_t mtime);
int gitdir_remove(struct gitdir *dir, const char *name);
int gitdir_apply_metadata(struct gitdir *dir); /* comes after those */

/* The name of a HEAD or packed-refs that this try relied on, and that has changed since; or NULL.
 */
const char *gitdir_find_stale(struct gitdir *dir);

/* A regular file of a tree, of up to INDEX_LARGEST bytes; or NULL. */
GBytes *gitdir_read_version(const struct image *image, const struct version *version);
GBytes *gitdir_read_path(const struct image *image, const char *directory, const char *name);
uint32_t gitdir_mode(const struct image *image, const char *directory, const char *name);
