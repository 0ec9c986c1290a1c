/*
 * Publishes a commit's changes to remote sources. Before the commit point, the old and new contents
 * of each edit are stored in the revision, and nothing is sent. The commit point records the edits
 * as pending, and they stay pending until the remote has them all.
 *
 * No remote is contacted under the store's lock, so one that hangs stops only the commands that
 * need it. A source's own lock is held from the first fetch until its edits are sent, so that
 * publishes happen one at a time and in order. Unless a function says otherwise, its caller holds
 * the store's lock. Errors are described.
 */
#pragma once

#include "diff/list.h"
#include "remote/prefetch.h"
#include "store/catalog.h"
#include "ux/commit.h"

/*
 * Takes the store's lock and calls STEP, which may commit, with the remotes offline. If STEP fails
 * or is stopped after it missed something from a remote, that is fetched without the lock, RESULT
 * is cleared, and STEP is called again. Finally the committed edits are sent, and RESULT counts
 * those that are still pending. The caller does not hold the lock.
 */
typedef int publish_step(void *context);
int publish_run(struct store *store, publish_step *step, void *context,
                struct ux_commit_result *result);

/* The same for a STEP that does not commit. It sends nothing, not even what is pending. */
int publish_dry_run(struct store *store, publish_step *step, void *context,
                    struct ux_commit_result *result);

/*
 * Requests all that a commit of IMAGE needs from remotes, and fails unless it has been fetched. A
 * step calls this before it does anything that must not happen twice.
 */
int publish_request(struct image *image);

/* What a revision records of its sources. Starts out zeroed. */
struct publication {
    GVariant *sources; /* each one's spec, with what was `used` of it and its `edits`; or NULL */
    uint64_t edits, bytes;
};
void publish_clear_publication(struct publication *publication);

/*
 * Takes the remote sources out of IMAGE, so that a plan covers only local files. The caller frees
 * the array *RET.
 */
int publish_take_out(struct image *image, GPtrArray **ret);

/* Puts back the NAMES that publish_take_out() gave. */
int publish_put_back(struct image *image, GPtrArray *names);

/* Fails if a remote that IMAGE changes still lacks an earlier commit. */
int publish_check_not_pending(struct store *store, const struct image *image);

/*
 * Step 3: works out each remote's edits, and durably stores their contents in the directory of
 * REVISION. LIVE shows the remotes as they are now.
 */
int outgoing_prepare(struct store *store, uint64_t revision, struct ux_changes *changes,
                     struct base *live, struct publication *ret);

/*
 * The edits, of struct edit, that a revision has for SOURCE, which is an element of its `sources`.
 * They point into SOURCE.
 */
GArray *outgoing_edits(const struct store *store, uint64_t revision, GVariant *source);
char *outgoing_displaced(const struct edit *edit); /* the real path of the old contents */

/* The fingerprint of the old or the new contents of an edit of SOURCE. It may be unknown. */
struct fingerprint outgoing_fingerprint(GVariant *source, unsigned edit, bool is_new);

/*
 * Opens an edit's stored FILE. Fails with UX_DAMAGED, naming PATH, unless it has the type of MODE
 * and, if that is known, the fingerprint PRINT.
 */
int outgoing_open(const char *file, uint32_t mode, struct fingerprint print, const char *path,
                  struct content *ret);

/*
 * For an undo that becomes a stage: saves in the directory PINS the remote properties of the files
 * that IMAGE puts back.
 */
int outgoing_pin_properties(struct image *image, const char *pins);

/* Adds to EDIT the records that say that PUBLICATION's edits have yet to be sent. */
void publish_add_pending(struct catalog_edit *edit, uint64_t revision,
                         const struct publication *publication);

/* Returns whether any source has yet to get edits of REVISION. */
int publish_is_pending(struct store *store, uint64_t revision);

/* Sends what is pending for the source at PATH, and returns how many edits are left. The caller
 * holds that source's lock, and not the store's. */
int publish_send(struct store *store, const char *path);
