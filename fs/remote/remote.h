/*
 * A tree that is attached to a workspace from elsewhere: a bucket, a repository, a folder.
 * docs/sources.md has what each kind guarantees.
 *
 * A directory is listed when it is first needed, and that listing, with the version of each object
 * in it, is what the remote is from then on. Paths are from its top, which is "". Any thread may
 * use a remote. Errors are described; those of reading also go to ux_notify(), and are then -EIO.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "ux/scope.h"

/*
 * A spec is how a store records a remote: a dictionary with its `path` in the workspace, `url`,
 * `write`, `cache`, `added`, and what its kind keeps, such as a `pin`. A table is an array of them.
 */
const char *spec_text(GVariant *spec, const char *key); /* empty if it is missing */
bool spec_is_writable(GVariant *spec);
char *spec_home(GVariant *spec, const char *store); /* the directory for its cache and mirror */
bool spec_is_same(GVariant *a, GVariant *b);        /* whatever their pins */
GVariant *spec_with(GVariant *spec, const char *key, const char *text);

/* Asks the remote, to check SPEC and to bring its pin up to date. */
int spec_resolve(GVariant *spec, const char *store, GVariant **ret);

enum object_flag {
    OBJECT_READ_ONLY = 1 << 0, /* as is all below it */
    OBJECT_WHOLE = 1 << 1,     /* it cannot be read by range */
    OBJECT_USED = 1 << 2,
    OBJECT_MADE = 1 << 3, /* anew each time, so it is kept with the pins, not in the cache */
};

/* Lives as long as its remote. */
struct object {
    int64_t size; /* -1 if it is known only once it has been made, as an export is */
    int64_t mtime;
    uint32_t mode, flags;
    const char *name;
    const char *key; /* by which its kind reaches it */
    const char *version;
};

/* What a remote can store. */
struct capacity {
    mode_t modes; /* the bits of a file's mode */
    bool has_links, has_empty_directories;
    uint64_t largest; /* or 0 */
};

struct remote;

/* Listings are kept in the directory PINS. With none, it shows what the remote has now. */
struct remote *remote_new(GVariant *spec, const char *store, const char *pins);
void remote_free(struct remote *remote);
DEFINE_OWNED(remote, remote_free)

GVariant *remote_spec(const struct remote *remote);
const char *remote_pins(const struct remote *remote); /* or NULL */
const struct capacity *remote_capacity(const struct remote *remote);
bool remote_takes_name(const struct remote *remote, const char *path);

/* RET's mode is 0 if there is no such object. Unless it may WAIT for one, its size may be -1. */
int remote_find(struct remote *remote, const char *path, bool waits, struct object *ret);
int remote_list(struct remote *remote, const char *path,
                GPtrArray **ret); /* of objects; borrowed */

/* contents.c. The second gives a file with all of it. */
ssize_t remote_read(struct remote *remote, const char *path, void *buffer, size_t size,
                    uint64_t offset);
int remote_open(struct remote *remote, const char *path);

/*
 * A file's properties are what a remote keeps with it besides its bytes, such as an S3 object's
 * type and metadata. They are a text that only its kind reads. *RET is NULL if the kind has none.
 */
int remote_properties(struct remote *remote, const char *path, char **ret);

/* send.c: where those for the contents at the real path FILE are stored; and them, or NULL. */
char *properties_path(const char *file);
int properties_load(const char *file, char **ret);

/* The path and the version of each object that was read with these pins, as `a(ayay)`. */
GVariant *remote_used(const struct remote *remote);

/* Why reading last failed, in whichever process; or NULL if it has worked since. */
char *spec_last_failure(GVariant *spec, const char *store);

/* One change. A mode of 0 is for no entry. A file that is overwritten keeps its properties, unless
 * others are stored for its new contents. */
struct edit {
    const char *path;
    uint32_t old_mode, new_mode;
    const char *version; /* that it must have now */
    bool is_leaf;        /* a new directory with nothing in it */
    const char *file;    /* the real path of the new contents: a file, or a link */
};

/* send.c: makes the edits from *DONE on, which then counts those that the remote has. One that it
 * has already is no conflict. *PIN is set if there is a new one. STOP may fail, to end it early. */
int remote_send(GVariant *spec, const char *store, GArray *edits, const char *message,
                int (*stop)(void), uint32_t *done, char **pin);

/* Whether the object at PATH is the same as FILE, which has MODE. */
int remote_equals(struct remote *remote, const char *path, uint32_t mode, const char *file);

/* rclone.c: whether the one on the PATH can write safely. */
int rclone_check_version(void);
