/*
 * The objects that a repository will have after a commit: those on disk, those that the
 * transaction brings, and those that the commit makes. Nothing here writes to the repository.
 */
#pragma once

#include "git/loose.h"

struct objects;

/* DIRECTORY has the workspace's objects. SNAPSHOT, or NULL, has those that the transaction saw.
 * Describes its errors. */
int objects_open(const struct image *image, const char *directory, const char *snapshot,
                 struct objects **ret);
void objects_free(struct objects *objects);
DEFINE_OWNED(objects, objects_free)

/* What the transaction brings: a loose object that has been verified, and a pack by its index. */
void objects_add_loose(struct objects *objects, const git_oid *id, const struct image_node *node);
bool objects_add_pack(struct objects *objects, const char *index);

/* Whether the transaction brings ID in a pack; and all that is in the workspace's pack INDEX. */
bool objects_are_packed(const struct objects *objects, const git_oid *id);
bool objects_replace_pack(struct objects *objects, const char *index);

/* Whether the transaction or this commit wrote ID. */
bool objects_are_brought(const struct objects *objects, const git_oid *id);

/* NULL unless there is an object of that TYPE, which may be GIT_OBJECT_ANY and is then set. */
GBytes *objects_read(struct objects *objects, const git_oid *id, git_object_t *type);
GBytes *objects_read_as(struct objects *objects, const git_oid *id, git_object_t type);

/* Whether the repository will have ID. One that git has pruned since the snapshot is made again. */
bool objects_secure(struct objects *objects, const git_oid *id);

git_oid objects_write(struct objects *objects, git_object_t type, GBytes *bytes);

/* Those that were made: an id -> the GBytes of its file. Borrowed. */
GHashTable *objects_made(const struct objects *objects);
