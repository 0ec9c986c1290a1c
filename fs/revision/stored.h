/* History's entries as nodes of an image. */
#pragma once

#include "revision/archive.h"

/* The contents of ENTRY, which is at PATH in a tree of REVISION's. */
struct stored_entry {
    struct stored_contents base;
    struct archive *archive;
    uint64_t revision;
    struct tree_entry *entry;
    char path[];
};

struct stored_entry *stored_entry_new(struct archive *archive, uint64_t revision, const char *path,
                                      struct tree_entry *entry);
void stored_entry_free(struct stored_entry *stored);

/* Adds a node for ENTRY to IMAGE, with no children. STORED is NULL if it has no contents. */
struct image_node *stored_add_node(struct image *image, const struct tree_entry *entry,
                                   const struct stored_entry *stored);
