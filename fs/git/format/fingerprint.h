/*
 * Editors run `git status` all the time, which may rewrite the index with nothing new but file
 * times. So an index is known by its entries, and not by its bytes.
 */
#pragma once

#include "sys/files.h"

/* A fingerprint of an index's entries, which a refresh leaves alone. Unknown if it is no index. */
struct fingerprint git_index_fingerprint(GBytes *index);
struct fingerprint git_index_fingerprint_file(int fd, uint64_t size);

/* That if PATH is an index, and otherwise the fingerprint of its bytes. Unknown on any error. */
struct fingerprint git_fingerprint(const char *path, GBytes *bytes);
struct fingerprint git_fingerprint_file(const char *path, int fd, uint64_t size);
