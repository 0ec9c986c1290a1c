/*
 * Foreign files: those of a store or a snapshot, which an image names by their real paths. Errors
 * are left for the caller to describe.
 */
#pragma once

#include <glib.h>

/* Follows no link. A file of our own that may not be read is opened all the same,
 * where it can be. */
int foreign_open(const char *path, int flags);
int foreign_xattrs(const char *path, GBytes **ret);
