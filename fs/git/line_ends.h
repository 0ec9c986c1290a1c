/*
 * Line ends, as `git add` converts them (gitattributes(5)). libgit2 can do this only by attributes
 * that are on disk, and a transaction's are not.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* STATES are the file's attributes. STAGED, which may be NULL, is the blob that the index has. */
GBytes *line_ends_convert(GBytes *bytes, GHashTable *states, bool has_autocrlf, GBytes *staged);
