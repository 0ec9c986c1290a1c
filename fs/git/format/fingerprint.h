/*
 * Editors run `git status` all the time, which may rewrite the index with nothing new but file
 * times. So the fingerprint of an index is taken from its entries, and not from its bytes.
 */
#pragma once

#include "sys/files.h"

/*
 * The fingerprint of an index's entries, which a refresh does not change. Unknown if the index is
 * malformed.
 */
struct fingerprint git_index_fingerprint(GBytes *index);
struct fingerprint git_index_fingerprint_file(int fd, uint64_t size);

/*
 * git_index_fingerprint() if PATH is an index, and otherwise the fingerprint of the file's bytes.
 * Unknown on any error.
 */
struct fingerprint git_fingerprint(const char *path, GBytes *bytes);
struct fingerprint git_fingerprint_file(const char *path, int fd, uint64_t size);
