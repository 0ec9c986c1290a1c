/*
 * What each kind of remote implements. Nothing outside fs/remote knows their names.
 *
 * Errors are described. -ESTALE is for an object that is no longer the version that was asked for,
 * and -EHOSTDOWN for a remote that does not answer at all. `list` and `read` may be called from
 * several threads at once.
 */
#pragma once

#include "remote/remote.h"
#include "ux/error.h"

struct kind {
    const char *prefix; /* of its URLs */
    struct capacity capacity;
    uint64_t range; /* bytes that are worth reading at once; 0 if it can only be read whole */

    /* When it is added or updated: checks it, and sets what SPEC should keep, such as a pin. */
    int (*resolve)(GVariantDict *spec, const char *home);

    /* Of the pin, or if it IS_LIVE, of whatever the remote has now.
     * *TOP gets the key of its top. */
    int (*open)(GVariant *spec, const char *home, bool is_live, void **state, char **top);
    void (*close)(void *state);

    /* Gives listing_add() each entry, by whatever name the remote has for it. */
    int (*list)(void *state, const struct object *directory, GByteArray *listing);

    /* Appends SIZE bytes from OFFSET to the empty file TO. A SIZE of -1 is all, however many. */
    int (*read)(void *state, const struct object *file, uint64_t offset, int64_t size, int to);

    /* If it has this, its files have properties, which `write` sets. */
    int (*read_properties)(void *state, const struct object *file, char **ret);

    int (*write)(void *state, const struct edit *edit);

    /* If it has this, writes count only from here on. *PIN gets the new one. */
    int (*finish)(void *state, const char *message, char **pin);

    /* Whether it can hold NAME, if not all are good. PATH is the whole, from its top. */
    bool (*takes_name)(const char *name, const char *path);
};

extern const struct kind kind_git, kind_local, kind_rclone, kind_s3;

static inline int remote_refuse_changed(void)
{
    return ux_refuse(-ESTALE, "it has changed since this transaction first listed it");
}

/* listing.c */
void listing_add(GByteArray *listing, const struct object *object);

/* spec.c. A field that is missing is empty. */
const struct kind *spec_kind(GVariant *spec);
const char *spec_peek(GVariantDict *spec, const char *key); /* good until that field is set */
void spec_set(GVariantDict *spec, const char *key, const char *text);

/* How many seconds a remote may be silent for. */
int remote_patience(void);

/* child.c: runs a program. It is ended if it says nothing for too long. */
struct child {
    const char *const *command;
    const char *const *unset; /* variables; may be NULL */
    int output;               /* a file for its output, if TEXT is NULL */
    GString *text;
    bool shows_progress; /* its last line on standard error says how far it is */
    int status;          /* set if it ran to its end */
};
int child_run(struct child *child);
