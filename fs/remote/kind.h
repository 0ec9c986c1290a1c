/*
 * What each kind of remote implements, and the helpers that it may call. A kind is a file
 * kind_NAME.c that defines `const struct kind kind_NAME`, and is named in the table in kinds.c.
 * No other code knows the kinds by name.
 *
 * Errors are described. -ESTALE is for an object that is no longer the version that was asked for,
 * and -EHOSTDOWN for a remote that does not answer at all. `list` and `read` may be called from
 * several threads at once.
 */
#pragma once

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "remote/remote.h"
#include "sys/files.h"
#include "ux/error.h"

struct kind {
    const char *prefix; /* what its URLs start with */
    const char *syntax; /* how the user is told to write one */
    struct capabilities capabilities;

    /* How many bytes are worth reading at once; 0 if a file can only be read whole. */
    uint64_t range;

    /*
     * Checks the source when it is added or updated, and sets the fields that SPEC should record,
     * such as a pin. HOME is the source's own directory in the store.
     */
    int (*resolve)(GVariantDict *spec, const char *home, bool is_writable);

    /*
     * Connects to the pinned version or, if IS_LIVE, to whatever the remote has now. *STATE, which
     * must not be NULL, is passed to the other functions, and may borrow SPEC and HOME. *TOP gets
     * the key of the top directory, for g_free().
     */
    int (*open)(GVariant *spec, const char *home, bool is_live, void **state, char **top);
    void (*close)(void *state);

    /*
     * Calls listing_add() for each entry, even if the remote's name for it is no valid file name.
     */
    int (*list)(void *state, const struct object *directory, GByteArray *listing);

    /* Writes SIZE bytes from OFFSET to the empty file TO. A SIZE of -1 means the whole file. */
    int (*read)(void *state, const struct object *file, uint64_t offset, int64_t size, int to);

    /* Optional. A kind that has this has files with properties, and its `write` sets them. */
    int (*read_properties)(void *state, const struct object *file, char **ret);

    /* Applies EDIT. -ESTALE, which need not be described, unless the object has its version. */
    int (*write)(void *state, const struct edit *edit);

    /* Optional. If a kind has this, its writes take effect only here. *PIN gets the new pin. */
    int (*finish)(void *state, const char *message, char **pin);

    /* Optional. Whether the remote can store NAME, which is the last name of PATH. */
    bool (*takes_name)(const char *name, const char *path);
};

extern const struct kind kind_git, kind_s3, kind_rclone, kind_local;

static inline int remote_refuse_changed(void)
{
    return ux_refuse(-ESTALE, "it has changed since this transaction first listed it");
}

/* listing.c: appends OBJECT to a listing that is being built. */
void listing_add(GByteArray *listing, const struct object *object);

/* spec.c: the text in the field KEY, or "". It is valid until that field is set. */
const char *spec_peek(GVariantDict *spec, const char *key);
void spec_set(GVariantDict *spec, const char *key, const char *text);

/* How many seconds a remote may be silent for. */
int remote_timeout(void);

/* child.c: a program to run. */
struct child {
    const char *const *command;
    const char *const *unset; /* environment variables to remove; may be NULL */

    /* Its standard output is appended to `text`, or to the file `output` if that is NULL. */
    int output;
    GString *text;

    /* Its latest line on standard error is shown as progress. */
    bool shows_progress;

    int status; /* set to its exit status, if it ran to its end */
};

/* Runs the program, and kills it if it is silent for too long. -EIO unless it exits with 0. */
int child_run(struct child *child);
