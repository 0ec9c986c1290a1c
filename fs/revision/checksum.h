/*
 * The packer leaves a checksum of a file that stays only seen, in a note. It tells later whether
 * some file still has those contents. Errors are described.
 */
#pragma once

#include "revision/archive.h"

/* The bytes that are read for one revision's checksums. Later revisions wait meanwhile. */
#define CHECKSUM_BUDGET (UINT64_C(4) << 30)

/* The id of the note that has the checksum of ENTRY, which is only seen. */
struct digest checksum_note_id(const struct tree_entry *entry);

/* Reads ENTRY at PATH in the workspace, unless it has a checksum. Returns whether it did. */
int checksum_add(struct archive *archive, const char *path, const struct tree_entry *entry);

enum checksum_match {
    CHECKSUM_UNKNOWN, /* there is none, or the file cannot be read */
    CHECKSUM_SAME,
    CHECKSUM_OTHER,
};

/* How the contents of PLACE, which contents_open() takes, compare with the checksum of ENTRY. */
enum checksum_match checksum_compare(struct archive *archive, const char *path,
                                     const struct tree_entry *entry,
                                     const struct tree_entry *place);

/* The same for two such places. */
enum checksum_match checksum_compare_places(struct archive *archive, const char *path,
                                            const struct tree_entry *a, const struct tree_entry *b);
