/*
 * The base: the read-only tree that a transaction starts from, named by the host's own paths.
 *
 * It is made of sources. The host's root is one and the workspace another, frozen if there is a
 * snapshot. Each mount and nested subvolume becomes one when it is first met. No open crosses from
 * one source to another, so a server that reads its base never enters a view, its own included.
 *
 * A base is not thread-safe, but its sources are. Only base_open() describes its errors.
 */
#pragma once

#include <glib.h>

#include "remote/remote.h"
#include "source/layer.h"
#include "sys/attr.h"
#include "ux/scope.h"

struct base;

/*
 * A tree that is on no filesystem. Paths are the base's. A missing entry has mode 0. Its functions
 * are thread-safe, and are otherwise like those below.
 */
struct source_tree {
    int (*find)(struct source_tree *tree, const char *path, struct attr *ret);
    int (*list)(struct source_tree *tree, const char *path, GPtrArray **ret);
    int (*read_link)(struct source_tree *tree, const char *path, GBytes **ret);
    int (*read_xattrs)(struct source_tree *tree, const char *path, GBytes **ret);
    int (*open)(struct source_tree *tree, const char *path, struct attr *attr);
    void (*free)(struct source_tree *tree);
};

/* Lives as long as its base. */
struct source {
    char *path;      /* where it is attached */
    char *location;  /* where it really is; NULL if it is masked */
    int fd;          /* its top, O_PATH; negative if it is masked */
    unsigned number; /* 0 for the workspace's own */
    struct place place;
    struct remote *attached;  /* or NULL. One that is, is frozen, and has no location */
    struct source_tree *tree; /* or NULL. As above; it is borrowed */
    bool in_workspace;
    bool frozen;
    bool read_only; /* a mount or subvolume that is to commit with the workspace, but cannot */
    bool remote;    /* it may be slow, and inotify does not know when it changes */
    bool is_upper;  /* it is a layer's, and has what jobs left there */
    bool masked;    /* shows as an empty directory, but for the way to what is exposed in it */
};

/* Lists end with NULL, and may be NULL. Everything is copied. */
struct base_options {
    const char *workspace;
    const char *snapshot;       /* where the workspace's frozen copy is, or NULL */
    const char *gitdir;         /* its git directory, if that is outside it; or NULL */
    const char *const *extras;  /* with that, the directories that count as part of the workspace */
    const char *const *masked;  /* besides stores, views and pseudo-filesystems */
    const char *const *exposed; /* shown even within a masked directory, as the workspace is */
    const char *alias;          /* a path outside the workspace that shows as a link to it */
    bool git_locks;             /* show git's locks, which are otherwise left out */
    GPtrArray *layers;          /* of struct base_layer. The base takes a reference */
};

int base_open(const struct base_options *options, struct base **ret);
void base_close(struct base *base);
DEFINE_OWNED(base, base_close)

/* Shows TREE in the place of the workspace and its extra directories. */
void base_show_tree(struct base *base, struct source_tree *tree);

/* Adds each remote in TABLE, which may be NULL. STORE and PINS are as for remote_new(). */
void base_attach(struct base *base, GVariant *table, const char *store, const char *pins);
GPtrArray *base_attached(const struct base *base); /* their sources; borrowed */

GPtrArray *base_layers(const struct base *base);
const char *base_workspace(const struct base *base);
const char *base_gitdir(const struct base *base); /* or NULL */

/* The extra directories and the git directory, but for those that are within another. */
const char *const *base_extras(const struct base *base);
bool base_commits(const struct base *base,
                  const char *path); /* it is in one, or in the workspace */

bool base_is_alias(const struct base *base, const char *path);

/* Whether PATH is, or leads to, the workspace or something masked, exposed or attached. */
bool base_is_pinned(const struct base *base, const char *path);

/*
 * Looks up PATH, whose parent belongs to PARENT and is open as DIRECTORY (ignored unless PARENT has
 * a location). Gives the source that PATH belongs to. If there is no such entry, its mode is 0.
 */
int base_lookup(struct base *base, struct source *parent, int directory, const char *path,
                struct attr *attr, struct source **source);

/* The same, with nothing at hand but the path. SOURCE may be NULL. */
int base_find(struct base *base, const char *path, struct attr *attr, struct source **source);

/* For a caller that has just renamed directories, and must not find one at its old path. */
void base_forget(struct base *base);

/* The device of the directory that PATH is in, or was in. With no PATH, that of the workspace. */
uint64_t base_device(struct base *base, const char *path);

/* These take a PATH that belongs to SOURCE. */
int source_open(const struct source *source, const char *path, int flags);
int base_open_directory(struct base *base, const struct source *source, const char *path);
int base_list(struct base *base, const struct source *source, const char *path, GPtrArray **ret);
int base_read_link(struct base *base, const struct source *source, const char *path, GBytes **ret);
int source_read_xattrs(const struct source *source, const char *path, GBytes **ret);

/* Opens a regular file to read, and gives what it is now. -ESTALE if it is no such file. */
int source_open_file(const struct source *source, const char *path, struct attr *attr);

/* These only fill the kernel's caches: with an entry, or with a directory and all its entries. */
int source_warm(const struct source *source, const char *path);
int source_warm_directory(const struct source *source, const char *path);

/* attached.c: for a source that is attached. A file whose size is not known yet is -EIO unless this
 * WAITS. */
uint64_t attached_number(const char *path); /* the inode number of what a remote has there */
int attached_find(const struct source *source, const char *path, bool waits, struct attr *ret);
int attached_list(const struct source *source, const char *path, GPtrArray **ret);
int attached_open(const struct source *source, const char *path, struct attr *attr);
int attached_read_link(const struct source *source, const char *path, GBytes **ret);
ssize_t attached_read(const struct source *source, const char *path, void *buffer, size_t size,
                      uint64_t offset);
bool attached_is_writable(const struct source *source, const char *path);
