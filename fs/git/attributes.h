/*
 * The attributes of a work tree's files (gitattributes(5)). libgit2 reads attributes only from
 * disk, and a transaction's are not there.
 */
#pragma once

#include <glib.h>

struct attributes;

/* Gives the contents of DIRECTORY/NAME, which the caller then owns, or NULL. */
typedef GBytes *attributes_reader(const void *context, const char *directory, const char *name);

/* Borrows WORK_TREE and CONTEXT. USERS_FILE is core.attributesFile, or NULL. */
struct attributes *attributes_new(const char *work_tree, const char *git_directory,
                                  const char *users_file, attributes_reader *read,
                                  const void *context);
void attributes_free(struct attributes *all);

/*
 * A new table from the name of each attribute to the word that decides it for PATH, such as
 * "ident", "-ident" or "filter=lfs". PATH is canonical and in the work tree. The words belong to
 * ALL.
 */
GHashTable *attributes_find(struct attributes *all, const char *path);

/* The value of NAME in a table from attributes_find(), or "" if the attribute has no value. */
const char *attributes_value(GHashTable *states, const char *name);
