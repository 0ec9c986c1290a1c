/*
 * Which of the host's paths a job sees, outside the directories that commit: the workspace and the
 * extra directories. Nothing is visible until it is shown. If a path is inside both a shown and a
 * concealed directory, the deeper of the two decides.
 *
 * A path that is given here is absolute, and may lead through links, which become visible with it.
 * A link in a directory that commits is never followed, since an earlier job may have made it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "ux/scope.h"

struct visibility;

enum visibility_extent {
    VISIBLE_ENTRY, /* the entry alone: a directory looks empty but for what else is shown */
    VISIBLE_TOOL,  /* everything below it too, except files such as .env that have secrets */
    VISIBLE_ALL,
};

/* COMMITTED lists the directories that commit, and ends with NULL. Their entries are visible. */
struct visibility *visibility_new(const char *const *committed);
void visibility_free(struct visibility *visibility);
DEFINE_OWNED(visibility, visibility_free)

/* The real path of PATH, for g_free(). NULL if it is missing, or is in a directory that commits. */
char *visibility_resolve(struct visibility *visibility, const char *path);

/*
 * As visibility_resolve(), for a PATH that a job may be about to create, and that therefore need
 * not exist. Also returns NULL if PATH contains a directory that commits.
 */
char *visibility_predict(struct visibility *visibility, const char *path);

/* Whether the canonical PATH is inside, or contains, a directory that commits. */
bool visibility_overlaps_committed(const struct visibility *visibility, const char *path);

/*
 * Shows PATH, and the entries that lead to it. If PATH does not exist, this does nothing, except
 * that VISIBLE_ENTRY shows as much of PATH as exists.
 */
void visibility_show(struct visibility *visibility, const char *path,
                     enum visibility_extent extent);

/* Hides the directory at the canonical PATH, except for the entries that lead to a shown path. */
void visibility_conceal(struct visibility *visibility, const char *path);

/* Whether the job sees the canonical PATH. */
bool visibility_has(const struct visibility *visibility, const char *path, bool is_directory);

/* Whether the job sees the canonical PATH, and everything that may be below it. */
bool visibility_has_all(const struct visibility *visibility, const char *path);

/* The canonical paths that were shown with their contents, and the links to them. Borrowed. */
GPtrArray *visibility_list(const struct visibility *visibility);
