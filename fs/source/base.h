/*
 * The base: the read-only tree that a transaction starts from, named by the host's own paths.
 *
 * A base is made of sources. The host's root is one source. The workspace is another, which is
 * frozen if there is a snapshot. Each mount and nested subvolume becomes a source when it is first
 * looked up. No open crosses from one source to another, so a server that reads its base never
 * enters a view, its own included.
 *
 * A base is not thread-safe, but its sources are. Only base_open() describes its errors.
 */
#pragma once

#include "remote/remote.h"
#include "source/layer.h"
#include "sys/attr.h"
#include "ux/scope.h"

struct base;

/*
 * A tree that is on no filesystem, such as a past state. Its functions take the base's paths, are
 * thread-safe, and otherwise act like base_find() and the others below. A missing entry has mode 0.
 */
struct source_tree {
    int (*find)(struct source_tree *tree, const char *path, struct attr *ret);
    int (*list)(struct source_tree *tree, const char *path, GPtrArray **ret);
    int (*read_link)(struct source_tree *tree, const char *path, GBytes **ret);
    int (*read_xattrs)(struct source_tree *tree, const char *path, GBytes **ret);
    int (*open)(struct source_tree *tree, const char *path, struct attr *attr);
    void (*free)(struct source_tree *tree);
};

/* A source lives as long as its base. */
struct source {
    char *path;      /* where the base shows the source */
    char *location;  /* its real path; NULL if it is masked, attached or a tree */
    int fd;          /* an O_PATH descriptor of its top; negative if masked or attached */
    unsigned number; /* 0 for the workspace's own source */
    int preserved; /* for a fork's live source, the base's directory of preserved files; else -1 */
    struct place place;
    /* The remote behind this source, or NULL for a local one. Such a source is frozen. */
    struct remote *attached;
    /* The borrowed tree behind this source, or NULL. Such a source is frozen too. */
    struct source_tree *tree;
    bool in_workspace;
    bool frozen;
    bool read_only; /* a mount or subvolume that is to commit with the workspace, but cannot */
    bool remote;    /* the source may be slow, and inotify does not report its changes */
    bool is_upper;  /* the upper source of a layer, which has what earlier jobs left */
    bool masked;    /* shows as a directory with only the names that lead to exposed paths */
};

/* Lists end with NULL, and may be NULL. Everything is copied. */
struct base_options {
    const char *workspace;
    const char *snapshot;       /* where the workspace's frozen copy is, or NULL */
    const char *preserved;      /* where a fork's preserved files are, or NULL */
    const char *gitdir;         /* the external git directory, or NULL */
    const char *const *extras;  /* the other directories that commit with the workspace */
    const char *const *masked;  /* to mask, besides stores, views and pseudo-filesystems */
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
/* What a base is to show after a commit, an abort or an update. It borrows everything. */
struct base_renewal {
    const char *snapshot, *preserved; /* as in struct base_options */
    GVariant *table;                  /* these three are as for base_attach() */
    const char *store, *pins;
    int64_t begun, time; /* when the transaction now counts as begun, and when it was renewed */
};

/* False if the workspace's files would only be read live, as they are now. */
bool base_needs_renewal(const struct base *base, const struct base_renewal *renewal);

/* Changes BASE in place, so that its sources stay valid. No other thread may be using those. */
int base_renew(struct base *base, const struct base_renewal *renewal);

/* Adds PATH to the exposed paths. */
void base_expose(struct base *base, const char *path);

GPtrArray *base_attached(const struct base *base); /* the remotes' sources; borrowed */

GPtrArray *base_layers(const struct base *base);

/* Takes LAYER. Nothing at its path may have been looked up yet. */
int base_add_layer(struct base *base, struct base_layer *layer);
const char *base_workspace(const struct base *base);
const char *base_gitdir(const struct base *base); /* or NULL */

/* The extra directories and the external git directory, leaving out any that is within another. */
const char *const *base_extras(const struct base *base);

/* Whether PATH is in the workspace or in one of those directories. */
bool base_commits(const struct base *base, const char *path);

bool base_is_alias(const struct base *base, const char *path);

/*
 * Whether PATH cannot be renamed or removed, because it is or leads to the workspace or a masked,
 * exposed or attached path, or leads to a layer.
 */
bool base_is_immovable(const struct base *base, const char *path);

/*
 * Looks up PATH, whose parent directory belongs to the source PARENT and is open as DIRECTORY.
 * DIRECTORY is ignored unless PARENT has a location. *SOURCE is the source that PATH belongs to. A
 * missing entry is no error: its mode is 0.
 */
int base_lookup(struct base *base, struct source *parent, int directory, const char *path,
                struct attr *attr, struct source **source);

/* As base_lookup(), for a caller that has only the path. SOURCE may be NULL. */
int base_find(struct base *base, const char *path, struct attr *attr, struct source **source);

/*
 * Drops the base's cached directory. Call this after renaming directories, so that none is found at
 * its old path.
 */
void base_forget(struct base *base);

/* The device of the directory that PATH is in, or was in. With no PATH, that of the workspace. */
uint64_t base_device(struct base *base, const char *path);

/* Each of these takes a PATH that belongs to SOURCE. The caller closes or frees the result. */
int source_open(const struct source *source, const char *path, int flags);
int base_open_directory(struct base *base, const struct source *source, const char *path);
int base_list(struct base *base, const struct source *source, const char *path, GPtrArray **ret);
int base_read_link(struct base *base, const struct source *source, const char *path, GBytes **ret);
int source_read_xattrs(const struct source *source, const char *path, GBytes **ret);

/* Opens a regular file to read, and gives its attributes. -ESTALE if PATH is no regular file. */
int source_open_file(const struct source *source, const char *path, struct attr *attr);

/* Gives the present attributes of such a file, which is open as FD. PATH may be NULL. */
int source_read_attr(const struct source *source, const char *path, int fd, struct attr *attr);

/* Replaces ATTR, which the workspace has at PATH, if another file is preserved there. */
int source_find_preserved(const struct source *source, const char *path, struct attr *attr);

/* These only fill the kernel's caches, with one entry or with a directory and all its entries. */
int source_warm(const struct source *source, const char *path);
int source_warm_directory(const struct source *source, const char *path);

/*
 * The functions below are for a source whose `attached` is set. If a file's size is not known yet,
 * attached_find() fetches it if it WAITS, and otherwise fails with -EIO.
 */
uint64_t attached_number(const char *path); /* the inode number of a remote's file at PATH */
int attached_find(const struct source *source, const char *path, bool waits, struct attr *ret);
int attached_list(const struct source *source, const char *path, GPtrArray **ret);
int attached_open(const struct source *source, const char *path, struct attr *attr);
int attached_read_link(const struct source *source, const char *path, GBytes **ret);
ssize_t attached_read(const struct source *source, const char *path, void *buffer, size_t size,
                      uint64_t offset);
bool attached_is_writable(const struct source *source, const char *path);
