/* Which of a set of Debian packages satisfy a relation such as `libc6 (>= 2.34) | other`. */
#pragma once

#include "history/system/records.h"
#include "ux/scope.h"

struct relations;

/* Borrows STATUS, whose records are the paragraphs of dpkg's status file. */
struct relations *relations_new(const struct records *status);
void relations_free(struct relations *relations);
DEFINE_OWNED(relations, relations_free)

/* Whether the package has its files on the system, and not just its configuration. */
bool relations_is_installed(const char *paragraph);

/*
 * Whether an installed package matches CLAUSE, which is from the paragraph OWNER. If it IS_NEEDED,
 * as in Depends, the architectures must be compatible. If not, as in Conflicts, OWNER itself does
 * not count.
 */
bool relations_match(const struct relations *relations, const char *owner, const char *clause,
                     bool is_needed);
