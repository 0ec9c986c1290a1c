/*
 * The objects that a repository will have after a commit: those on disk, those that the
 * transaction brings, and those that the commit makes. Nothing here writes to the repository.
 */
#pragma once

#include "git/loose.h"

struct objects;

/* DIRECTORY has the workspace's objects. SNAPSHOT, or NULL, has those that the transaction saw.
 * Describes its errors. */
int git_objects_open(const struct image *image, const char *directory, const char *snapshot,
                     struct objects **ret);
void git_objects_free(struct objects *objects);
DEFINE_OWNED(objects, git_objects_free)

/* What the transaction brings: a loose object that has been verified, and a pack by its index. */
void git_objects_add_loose(struct objects *objects, const git_oid *id,
                           const struct image_node *node);
bool git_objects_add_pack(struct objects *objects, const char *index);

/* Whether the transaction brings ID in a pack; and all that is in the workspace's pack INDEX. */
bool git_objects_in_new_pack(const struct objects *objects, const git_oid *id);
bool git_objects_cover_pack(struct objects *objects, const char *index);

/* Whether the transaction or this commit wrote ID. */
bool git_objects_is_new(const struct objects *objects, const git_oid *id);

/* NULL unless there is an object of that TYPE, which may be GIT_OBJECT_ANY and is then set. */
GBytes *git_objects_read(struct objects *objects, const git_oid *id, git_object_t *type);
GBytes *git_objects_read_as(struct objects *objects, const git_oid *id, git_object_t type);

/* Whether the repository will have ID. One that git has pruned since the snapshot is made again. */
bool git_objects_ensure(struct objects *objects, const git_oid *id);

git_oid git_objects_write(struct objects *objects, git_object_t type, GBytes *bytes);

/* Those that were made: an id -> the GBytes of its file. Borrowed. */
GHashTable *git_objects_generated(const struct objects *objects);
