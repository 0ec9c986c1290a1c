/*
 * Making a store follow its workspace to another path, or to a copy.
 *
 * A move is first written to the catalog. Then each stage is rewritten, then what the store says of
 * its home, and last the catalog's records, together with the end of the move. Each step can be
 * done twice, and whoever opens the store finishes a move that was cut short.
 *
 * The caller holds the store's lock. Errors are described.
 */
#pragma once

#include "stage/relocate.h"
#include "store/catalog.h"

/* Makes the canonical DIRECTORY the workspace. It refuses while a job or a view uses the store. */
int move_run(struct store *store, const char *directory, bool is_copy);

/* Finishes one that was cut short, if there is one. */
int move_finish(struct store *store);

/* paths.c. The first refuses if an unfinished commit could not be taken up after the move. */
int move_check_commits(struct store *store, const struct relocation *relocation);
int move_rewrite_catalog(struct store *store, const struct relocation *relocation,
                         struct catalog_edit *edit);

/*
 * lodging.c: keeps a store from git, and one that is beside its workspace there. That may change
 * its path, so it returns whether the store must be found and opened again.
 */
int placement_settle(struct store *store);

/* Gives the store at PATH, which no one is using, a name in the folder. *RET is its new path. */
int placement_enrol(const char *path, const char *workspace, char **ret);

/* stores.c: the stores that had a workspace at PATH, which is no longer there. */
GPtrArray *stores_find_former(const char *path);
