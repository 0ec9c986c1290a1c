/*
 * The files of one git directory, on each of the three sides of a merge. The directory's rows are
 * taken out of the image, and each try at the commit puts in new rows, made against the workspace
 * as it is then. Hooks and the like stay in the image as ordinary files. Names are relative to the
 * git directory. Errors are described.
 */
#pragma once

#include "git/format/layout.h"
#include "tree/tree.h"

enum git_side {
    SIDE_BASE = 0,   /* what the transaction saw */
    SIDE_OURS = 1,   /* what the transaction left */
    SIDE_THEIRS = 2, /* what the workspace has now */
    SIDES = 3,
    SIDE_NEITHER = SIDE_BASE /* as the winner of a conflict: no side has won */
};

enum {
    GITDIR_METADATA = ATTR_MODE | ATTR_OWNER | ATTR_XATTRS
};

/* A file that the transaction wrote or deleted. */
struct gitfile {
    struct image_node *node; /* NULL if the file is deleted */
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
    GHashTable *opaque;        /* the set of directories whose old entries are hidden */
    GHashTable *seen;          /* name -> the struct attr that this try found in the workspace */
    GPtrArray *taken, *placed; /* the transaction's rows, and the rows that this try put in */
    bool is_dismantled;        /* its HEAD was deleted, or one of git's directories was moved */
};

/* NODE is a directory that exists in the base. The image is not changed until gitdir_take(). */
struct gitdir *gitdir_new(struct image *image, struct image_node *node);
void gitdir_free(struct gitdir *dir);
DEFINE_OWNED(gitdir, gitdir_free)

/* Takes the rows for objects, refs, reflogs, the index and so on out of the image. */
void gitdir_take(struct gitdir *dir);

/* Drops the transaction's changes to those files, so that our side reads as the base does. */
void gitdir_forget_changes(struct gitdir *dir);

/*
 * Takes ROW and all below it out of the image, so that no later edit can find it or bring it back.
 */
void gitdir_take_row(struct gitdir *dir, struct image_name *row);

/* Begins a try against LIVE, the workspace as it is now. Takes out the last try's rows. */
int gitdir_begin(struct gitdir *dir, struct base *live);

/*
 * Reads one side's version of a file. *RET is NULL if that side has no such file. -ENODATA,
 * undescribed, if the base's version can no longer be had.
 */
int gitdir_read(struct gitdir *dir, enum git_side side, const char *name, GBytes **ret);

/*
 * Returns whether a file on SIDE differs from the base's, or the base's cannot be read. An index is
 * compared by its entries.
 */
int gitdir_differs(struct gitdir *dir, enum git_side side, const char *name);

/*
 * The attributes of the workspace's file, as this try first saw them. The mode is 0 if there is no
 * such file. The commit replaces a file only if it still has these attributes.
 */
int gitdir_stat(struct gitdir *dir, const char *name, struct attr *ret);

/* Returns whether gitdir_stat() finds an entry at NAME. */
int gitdir_has(struct gitdir *dir, const char *name);

/* Makes this try expect no file at NAME, unless it has already seen one or a directory is there. */
void gitdir_note_absent(struct gitdir *dir, const char *name);

/*
 * Puts NODE, a file of the transaction's, at NAME. NULL deletes the entry. Makes the directories
 * above it.
 */
int gitdir_put(struct gitdir *dir, const char *name, struct image_node *node);

/* Puts a new file with BYTES at NAME. It gets MTIME, or with 0 the present time. */
int gitdir_write(struct gitdir *dir, const char *name, GBytes *bytes, int64_t mtime);

/* Deletes the workspace's file at NAME. Does nothing if that is missing or a directory. */
int gitdir_remove(struct gitdir *dir, const char *name);

/*
 * Makes the transaction's changes to modes, owners and xattrs. Call it after all files are put in.
 */
int gitdir_apply_metadata(struct gitdir *dir);

/*
 * The name of a HEAD or packed-refs that this try relied on, and that has changed on disk since; or
 * NULL. Borrowed.
 */
const char *gitdir_find_stale(struct gitdir *dir);

/*
 * The contents of VERSION. NULL unless it is a readable regular file of up to INDEX_LARGEST bytes.
 */
GBytes *gitdir_read_version(const struct image *image, const struct version *version);

/* The same for DIRECTORY/NAME in IMAGE. */
GBytes *gitdir_read_path(const struct image *image, const char *directory, const char *name);

/* The mode of DIRECTORY/NAME in IMAGE, or 0 if there is no such entry. */
uint32_t gitdir_mode(const struct image *image, const char *directory, const char *name);
