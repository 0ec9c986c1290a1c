/*
 * Making a store follow its workspace to another path, or to a copy.
 *
 * A move is first recorded in the catalog. Then each stage is rewritten, then the store's binding,
 * and last the catalog's records, in the same write that deletes the record of the move. Each step
 * can be repeated, so whoever next opens the store finishes a move that was interrupted.
 *
 * The caller holds the store's lock. Errors are described.
 */
#pragma once

#include "stage/relocate.h"
#include "store/catalog.h"

/* Makes the canonical DIRECTORY the workspace. It refuses while a job or a view uses the store. */
int move_run(struct store *store, const char *directory, bool is_copy);

/* Finishes a move that was interrupted, if there is one. */
int move_finish(struct store *store);

/* paths.c: fails if an unfinished commit could not be recovered after the move. */
int move_check_commits(struct store *store, const struct relocation *relocation);

/* paths.c: adds to EDIT the catalog's records, with their paths moved. */
int move_rewrite_catalog(struct store *store, const struct relocation *relocation,
                         struct catalog_edit *edit);

/*
 * placement.c: protects a store from `git clean`. If the store is outside the folder, also moves it
 * next to its workspace again. Either may change the store's path, so this returns whether the
 * store must be found and opened again. It may release the lock for a while.
 */
int placement_settle(struct store *store);

/*
 * placement.c: gives the unused store at PATH a name in the folder. *RET is its new path. This
 * needs no open store, and takes the folder's lock.
 */
int placement_register(const char *path, const char *workspace, char **ret);

/* stores.c: lists the stores whose workspace was at PATH, but is gone or has been replaced. */
GPtrArray *stores_find_former(const char *path);
