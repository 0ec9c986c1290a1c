/*
 * A commit's part in remotes. Before the commit point, each edit's old and new contents are put in
 * the revision, and nothing is sent. The commit point records the edits as pending, and they stay
 * so until the remote has them all. The caller holds the store's lock. Errors are described.
 */
#pragma once

#include "change/list.h"
#include "store/catalog.h"

/* What a revision records of its sources. Starts out zeroed. */
struct publication {
    GVariant *sources; /* each one's spec, with what was `used` of it and its `edits`; or NULL */
    uint64_t edits, bytes;
};
void publication_clear(struct publication *publication);

/* Takes the remotes' trees out of IMAGE, which is then the host's part alone;
 * and puts them back. */
int publish_take_out(struct image *image, GPtrArray **ret);
int publish_put_back(struct image *image, GPtrArray *names);

/* First sends what earlier commits have left pending for the remotes that IMAGE changes. */
int publish_clear_way(struct store *store, const struct image *image);

/* outgoing.c. LIVE shows the remotes as they are now. */
int outgoing_prepare(struct store *store, uint64_t revision, struct ux_changes *changes,
                     struct base *live, struct publication *ret);

/* The edits that a revision has for SOURCE, an element of its `sources`. They point into that. */
GArray *outgoing_edits(const struct store *store, uint64_t revision, GVariant *source);
char *outgoing_displaced(const struct edit *edit); /* the real path of the old contents */

void publish_add_pending(struct catalog_edit *edit, uint64_t revision,
                         const struct publication *publication);
int publish_is_pending(struct store *store, uint64_t revision);

/* Sends what is pending for the source at PATH, or for all. Returns how many edits are left. */
int publish_send(struct store *store, const char *path);
