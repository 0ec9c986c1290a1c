/* The attributes of a work tree's files (gitattributes(5)), from a tree that need not be on disk.
 */
#pragma once

#include <glib.h>

struct attributes;

/* The contents of a file, or NULL. */
typedef GBytes *attributes_reader(const void *context, const char *directory, const char *name);

/* Borrows WORK_TREE and CONTEXT. USERS_FILE is core.attributesFile, or NULL. */
struct attributes *attributes_new(const char *work_tree, const char *git_directory,
                                  const char *users_file, attributes_reader *read,
                                  const void *context);
void attributes_free(struct attributes *all);

/* Attribute -> the word that decides it for PATH, such as "ident", "-ident" or "filter=lfs". */
GHashTable *attributes_find(struct attributes *all, const char *path);

/* "" if the attribute has none. */
const char *attributes_value(GHashTable *states, const char *name);
