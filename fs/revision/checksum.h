/*
 * A write can keep a file's size and mtime, and a move or a new mode or link then accounts for its
 * ctime too. Only the bytes tell such a file from the one that history has seen. They are compared
 * with the snapshot of the state before, or else with a checksum that the packer left in a note.
 * Errors are described.
 */
#pragma once

#include "revision/archive.h"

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

/*
 * Gives a new id to each file that took its id over from the state of PREVIOUS, and has other
 * bytes. The files are those of STATE, and those that NEXT found. That is the revision which left
 * STATE, or NULL for the workspace as it is.
 */
int checksum_find_rewritten(struct archive *archive, const struct versions *previous,
                            const struct versions *next, struct tree_entry *state);
