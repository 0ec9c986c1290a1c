/*
 * A rollback puts each file back, but cannot restore its ctime. To a transaction that does not know
 * the old contents, the new ctime would look like an outside edit. So the catalog records the
 * ctimes that rollbacks have caused.
 */
#pragma once

#include "store/catalog.h"
#include "sys/attr.h"

/*
 * Adds to EDIT the new ctime of the file at PATH below TOP, if the file otherwise matches BEFORE.
 */
void rollback_ctime_add(struct store *store, int top, const char *path, const struct attr *before,
                        struct catalog_edit *edit);

/* Whether rollbacks alone changed the ctime of a file from that of SEEN to that of NOW. */
bool rollback_ctime_covers(struct store *store, const struct attr *seen, const struct attr *now);
