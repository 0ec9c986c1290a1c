/*
 * A file's contents in history. A large file is cut into chunks at boundaries that depend on its
 * bytes, so that a change to one part of it leaves the other chunks as they were.
 */
#pragma once

#include "revision/tree_entry.h"
#include "tree/image.h"

enum {
    CONTENTS_WHOLE_MAX = 256 * 1024 /* a file up to this size is one object */
};

/* An element of a file's list of chunks. Stored. */
struct chunk {
    struct digest id; /* zero for a hole */
    uint64_t end;     /* the offset in the file at which the chunk ends */
};

/* Adds CONTENT to PACKS, and makes ENTRY refer to it there. The error is not described. */
int contents_pack(struct packs *packs, const struct content *content, struct tree_entry *entry);

/*
 * Opens the contents of ENTRY, a file or link that is not unsaved. They are verified as they are
 * read, and PATH is for the message if they are damaged. The result borrows PACKS. Errors are
 * described.
 */
int contents_open(const struct store *store, struct packs *packs, const struct tree_entry *entry,
                  const char *path, struct content *ret);

/* Describes an error met while reading history's version of PATH. Returns CODE. */
int contents_fail(int code, const char *path);

/* Returns RESULT, after describing it as contents_fail() does if it is an error. */
static inline int contents_check(int result, const char *path)
{
    return result < 0 ? contents_fail(result, path) : result;
}
