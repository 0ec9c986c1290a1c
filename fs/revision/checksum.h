/*
 * Checksums of unsaved files. The packer stores one in a note, so that history can later tell
 * whether some file still has the contents that it did not save. Errors are described.
 */
#pragma once

#include "revision/archive.h"

/* The most bytes that are read for one revision's checksums, since later revisions wait. */
#define CHECKSUM_BUDGET (UINT64_C(4) << 30)

/* The id of the note that has the checksum of the unsaved file ENTRY. */
struct digest checksum_note_id(const struct tree_entry *entry);

/* Stores a checksum of ENTRY, read at PATH in the workspace. Returns whether it added one. */
int checksum_add(struct archive *archive, const char *path, const struct tree_entry *entry);

enum checksum_match {
    CHECKSUM_UNKNOWN, /* there is no checksum, or the file cannot be read */
    CHECKSUM_SAME,
    CHECKSUM_OTHER,
};

/* Compares the contents at PLACE with the stored checksum of ENTRY. */
enum checksum_match checksum_compare(struct archive *archive, const char *path,
                                     const struct tree_entry *entry,
                                     const struct tree_entry *place);

/* Compares the contents at two places, by reading both. */
enum checksum_match checksum_compare_places(struct archive *archive, const char *path,
                                            const struct tree_entry *a, const struct tree_entry *b);
