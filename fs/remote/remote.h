/*
 * A tree that is attached to a workspace from elsewhere, such as a bucket or a git repository.
 * docs/sources.md has what each kind guarantees.
 *
 * A directory is listed when it is first needed. That listing, with the version of each object in
 * it, is then pinned: the remote goes on showing it, whatever changes on the server. Paths are
 * relative to the remote's top, which is "". Any thread may use a remote. Errors are described. A
 * failure to read is also sent as a notice, and is then returned as -EIO.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "ux/scope.h"

/*
 * A spec is how a store records a remote. It is a dictionary with the remote's `path` in the
 * workspace, `url`, `write`, `cache`, `added`, and the fields of its kind, such as `pin`.
 *
 * This gives the text in the field KEY, which points into SPEC, or "" if it is missing.
 */
const char *spec_text(GVariant *spec, const char *key);
bool spec_is_writable(GVariant *spec);

/* The source's own directory in STORE, which has its cache and its mirror. For g_free(). */
char *spec_home(GVariant *spec, const char *store);

/* Whether both have the same path and URL. Their pins may differ. */
bool spec_is_same(GVariant *a, GVariant *b);

/* A floating copy of SPEC in which KEY has TEXT. */
GVariant *spec_with(GVariant *spec, const char *key, const char *text);

/* Checks SPEC against the remote. *RET is a copy of SPEC with its pin brought up to date. */
int spec_resolve(GVariant *spec, const char *store, GVariant **ret);

enum object_flag {
    OBJECT_READ_ONLY = 1 << 0, /* everything below it is read-only too */
    OBJECT_WHOLE = 1 << 1,     /* it cannot be read by range */
    OBJECT_USED = 1 << 2,
    /* Each download may differ, so it is stored with the pins, and not in the cache. */
    OBJECT_GENERATED = 1 << 3,
};

/* A file, link or directory of a remote. Its strings live as long as the remote. */
struct object {
    /* -1 if it is unknown until the object is generated, as for an exported document. */
    int64_t size;

    int64_t mtime;
    uint32_t mode, flags;
    const char *name;
    const char *key; /* how its kind addresses it */
    const char *version;
};

/* What a remote can store. */
struct capabilities {
    mode_t modes; /* the bits of a file's mode that it stores */
    bool has_links, has_empty_directories;
    uint64_t largest; /* the size limit of a file, or 0 for none */
};

struct remote;

/*
 * Pinned listings are stored in the directory PINS. If that is NULL, the remote shows what the
 * server has now. Nothing is fetched yet.
 */
struct remote *remote_new(GVariant *spec, const char *store, const char *pins);
void remote_free(struct remote *remote);
DEFINE_OWNED(remote, remote_free)

GVariant *remote_spec(const struct remote *remote);
const char *remote_pins(const struct remote *remote); /* or NULL */
const struct capabilities *remote_capabilities(const struct remote *remote);
bool remote_takes_name(const struct remote *remote, const char *path);

/*
 * Finds the object at PATH. RET's mode is 0 if there is none. Its size may be -1, unless the caller
 * WAITS for it to be generated.
 */
int remote_find(struct remote *remote, const char *path, bool waits, struct object *ret);

/* Each struct object in the directory PATH. The array belongs to the remote. */
int remote_list(struct remote *remote, const char *path, GPtrArray **ret);

/* Reads up to SIZE bytes of the file at PATH, through the cache. Returns the count. */
ssize_t remote_read(struct remote *remote, const char *path, void *buffer, size_t size,
                    uint64_t offset);

/* Returns a descriptor of a local file that has the whole contents of PATH. */
int remote_open(struct remote *remote, const char *path);

/*
 * A file's properties are what a remote stores with it besides its bytes, such as an S3 object's
 * type and metadata. They are a text that only the kind parses. *RET is NULL if the kind has none.
 */
int remote_properties(struct remote *remote, const char *path, char **ret);

/* Where the properties are stored that go with the contents in the local FILE. For g_free(). */
char *properties_path(const char *file);

/* Reads those stored properties. *RET is NULL if there are none. */
int properties_load(const char *file, char **ret);

/* The path and the version of each object that was read with these pins, as `a(ayay)`. */
GVariant *remote_used(const struct remote *remote);

/* Why the last read failed, in any process, for g_free(); or NULL if a read has worked since. */
char *spec_last_failure(GVariant *spec, const char *store);

/*
 * One change to a remote. A mode of 0 means that there is no entry. A file that is overwritten
 * retains its properties, unless others are stored with its new contents.
 */
struct edit {
    const char *path;
    uint32_t old_mode, new_mode;
    const char *version; /* the version that the remote must still have */
    bool is_leaf;        /* a new directory with nothing in it */
    const char *file;    /* the real path of the new contents: a file, or a link */
};

/*
 * Applies EDITS from index *DONE on, and advances *DONE past those that have taken effect. An edit
 * that the remote already has is no conflict. *PIN is set if there is a new pin. STOP is called
 * before each edit, and ends the work if it fails.
 */
int remote_send(GVariant *spec, const char *store, GArray *edits, const char *message,
                int (*stop)(void), uint32_t *done, char **pin);

/* Returns whether the object at PATH has MODE and the contents of the local FILE. */
int remote_equals(struct remote *remote, const char *path, uint32_t mode, const char *file);

/* Fails unless the rclone on the PATH can write safely. */
int rclone_check_version(void);
