/* Which of a set of Debian packages satisfy a relation such as `libc6 (>= 2.34) | other`. */
#pragma once

#include "history/system/records.h"
#include "ux/scope.h"

/*
 * A new table of the names that the installed packages offer, for relations_match(). It borrows
 * STATUS, whose records are the paragraphs of dpkg's status file.
 */
GHashTable *relations_index(const struct records *status);

/* Whether the package has its files on the system, and not just its configuration. */
bool relations_is_installed(const char *paragraph);

/*
 * Whether an installed package matches CLAUSE, which is from the paragraph OWNER. If it IS_NEEDED,
 * as in Depends, the architectures must be compatible. If not, as in Conflicts, OWNER itself does
 * not count.
 */
bool relations_match(GHashTable *index, const char *owner, const char *clause, bool is_needed);
