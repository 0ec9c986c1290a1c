/*
 * A file's contents in history. A large file is cut into chunks at places that its bytes decide, so
 * that a change to a part of it leaves the other chunks as they were.
 */
#pragma once

#include "revision/entry.h"
#include "tree/image.h"

enum {
    CONTENTS_WHOLE_MAX = 256 * 1024 /* a file up to this size is one object */
};

/* An element of a file's list of chunks. Stored. */
struct chunk {
    struct digest id; /* zero for a hole */
    uint64_t end;     /* its offset in the file, plus its size */
};

/* Adds CONTENT to PACKS, and has ENTRY name it there. The error is not described. */
int contents_pack(struct packs *packs, const struct content *content, struct tree_entry *entry);

/*
 * The contents of a file or link that are not merely seen. They are verified as they are read, and
 * PATH names them if they are damaged. The result borrows PACKS. Errors are described.
 */
int contents_open(const struct store *store, struct packs *packs, const struct tree_entry *entry,
                  const char *path, struct content *ret);

/* Describes an error met while reading history's version of PATH. Returns CODE. */
int contents_fail(int code, const char *path);
