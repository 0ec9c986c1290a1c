/*
 * A rollback puts each file back, but leaves it a new ctime. Where the old contents are not known,
 * that would look like an outside edit to every transaction. So the catalog notes it.
 */
#pragma once

#include "store/catalog.h"
#include "sys/attr.h"

/* Notes in EDIT the new ctime of the file at PATH below TOP, if that is the one that had BEFORE. */
void rollback_ctime_add(struct store *store, int top, const char *path, const struct attr *before,
                        struct catalog_edit *edit);

/* Whether rollbacks alone changed the ctime of a file from that of SEEN to that of NOW. */
bool rollback_ctime_covers(struct store *store, const struct attr *seen, const struct attr *now);
