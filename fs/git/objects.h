/*
 * The objects that a repository will have after a commit: those on disk, those that the transaction
 * wrote, and those that the merge generates. Nothing here writes to the repository.
 */
#pragma once

#include "git/loose.h"

struct objects;

/*
 * DIRECTORY is the workspace's object directory. SNAPSHOT, which may be NULL, is the one that the
 * transaction saw. Borrows IMAGE. Errors are described.
 */
int git_objects_open(const struct image *image, const char *directory, const char *snapshot,
                     struct objects **ret);
void git_objects_free(struct objects *objects);
DEFINE_OWNED(objects, git_objects_free)

/* Adds a loose object of the transaction's, which the caller has verified. Borrows NODE. */
void git_objects_add_loose(struct objects *objects, const git_oid *id,
                           const struct image_node *node);

/*
 * Adds a pack of the transaction's, given the path of its INDEX. Returns whether it can be opened.
 */
bool git_objects_add_pack(struct objects *objects, const char *index);

/* Whether ID is in one of the transaction's packs. */
bool git_objects_in_new_pack(const struct objects *objects, const git_oid *id);

/* Whether the transaction has a copy of every object in the workspace's pack with that INDEX. */
bool git_objects_cover_pack(struct objects *objects, const char *index);

/* Whether the transaction or this merge wrote ID, even if the workspace has it too. */
bool git_objects_is_new(const struct objects *objects, const git_oid *id);

/* The object's bytes, or NULL unless it has *TYPE. If that is GIT_OBJECT_ANY, sets it. */
GBytes *git_objects_read(struct objects *objects, const git_oid *id, git_object_t *type);

/* The same for a known TYPE. */
GBytes *git_objects_read_as(struct objects *objects, const git_oid *id, git_object_t type);

/* Whether the repository will have ID. */
bool git_objects_has(const struct objects *objects, const git_oid *id);

/*
 * The same, but if git has pruned an object that is empty or that the snapshot still has, this
 * generates a copy, which lands with the commit.
 */
bool git_objects_ensure(struct objects *objects, const git_oid *id);

/* Returns the id of an object with these BYTES, and generates the object unless it exists. */
git_oid git_objects_write(struct objects *objects, git_object_t type, GBytes *bytes);

/* The generated objects: id -> the GBytes of its loose file. Borrowed. */
GHashTable *git_objects_generated(const struct objects *objects);
