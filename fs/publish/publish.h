/*
 * A commit's part in remotes. Before the commit point, each edit's old and new contents are put in
 * the revision, and nothing is sent. The commit point records the edits as pending, and they stay
 * so until the remote has them all.
 *
 * No remote is asked anything under the store's lock, so one that hangs stops only the commands
 * that need it. A source's own lock is held from the first look at it until its edits are sent,
 * which keeps publishes apart and in order. Unless a function says otherwise, its caller holds the
 * store's lock. Errors are described.
 */
#pragma once

#include "diff/list.h"
#include "remote/prefetch.h"
#include "store/catalog.h"
#include "ux/commit.h"

/*
 * Takes the store's lock and calls STEP, which may commit, with remotes offline. If STEP fails or
 * is stopped and has lacked something from a remote, that is fetched without the lock, RESULT is
 * cleared, and STEP is called again. Then what it has committed is sent, and RESULT counts the
 * edits that are left. The lock is not held on return.
 */
typedef int publish_step(void *context);
int publish_run(struct store *store, publish_step *step, void *context,
                struct ux_commit_result *result);

/* The same for a STEP that does not commit. It sends nothing, not even what is pending. */
int publish_look(struct store *store, publish_step *step, void *context,
                 struct ux_commit_result *result);

/* After a commit of a part: has the rest of the transaction see the remotes as the publish has left
 * them. It takes the store's lock. */
int publish_pin_anew(struct store *store, const char *transaction);

/* In a step, before anything that should not happen twice: requests all that a commit of IMAGE
 * needs from remotes, and fails unless that has been fetched. */
int publish_request(struct image *image);

/* What a revision records of its sources. Starts out zeroed. */
struct publication {
    GVariant *sources; /* each one's spec, with what was `used` of it and its `edits`; or NULL */
    uint64_t edits, bytes;
};
void publish_clear_publication(struct publication *publication);

/* Takes the remotes' trees out of IMAGE, which is then the host's part alone;
 * and puts them back. */
int publish_take_out(struct image *image, GPtrArray **ret);
int publish_put_back(struct image *image, GPtrArray *names);

/* Fails if a remote that IMAGE changes still lacks an earlier commit. */
int publish_check_way(struct store *store, const struct image *image);

/* outgoing.c. LIVE shows the remotes as they are now. */
int outgoing_prepare(struct store *store, uint64_t revision, struct ux_changes *changes,
                     struct base *live, struct publication *ret);

/* The edits that a revision has for SOURCE, an element of its `sources`. They point into that. */
GArray *outgoing_edits(const struct store *store, uint64_t revision, GVariant *source);
char *outgoing_displaced(const struct edit *edit); /* the real path of the old contents */

/* The fingerprint of an edit's contents, which may be unknown; and FILE, verified against that. */
struct fingerprint outgoing_print(GVariant *source, unsigned edit, bool is_new);
int outgoing_open(const char *file, uint32_t mode, struct fingerprint print, const char *path,
                  struct content *ret);

/* For an undo that becomes a stage: keeps in PINS the properties of the files that IMAGE puts back.
 */
int outgoing_pin_properties(struct image *image, const char *pins);

void publish_add_pending(struct catalog_edit *edit, uint64_t revision,
                         const struct publication *publication);
int publish_is_pending(struct store *store, uint64_t revision);

/* Sends what is pending for the source at PATH, and returns how many edits are left. The caller
 * holds that source's lock, and not the store's. */
int publish_send(struct store *store, const char *path);
