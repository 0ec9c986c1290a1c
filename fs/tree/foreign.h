/*
 * Reads foreign files: files in a store or a snapshot, which an image names by their real paths. No
 * link is followed. If a file in a store is ours but its mode forbids reading, the mode is changed
 * for a moment. Errors are left for the caller to describe.
 */
#pragma once

#include <glib.h>

int foreign_open(const char *path, int flags);
int foreign_xattrs(const char *path, GBytes **ret);
