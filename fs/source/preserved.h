/*
 * The files that are preserved for a fork. A fork must not see what other transactions commit, so
 * before a commit changes a path that the fork reads live, it copies what is there into a directory
 * of the fork's. The fork's base shows that copy, with the original's attributes.
 *
 * A reader looks at the workspace first and here second. Since the copy is made first, no reader
 * can see the commit, and none needs a lock.
 *
 * DIRECTORY is a descriptor of that directory, or negative if there is none. docs/store-format.md
 * has its layout. Errors are left for the caller to describe.
 */
#pragma once

#include "source/base.h"

/*
 * If PATH is preserved, returns true and gives what was there, which may be nothing. Otherwise
 * leaves both results alone. XATTRS may be NULL.
 */
int preserved_find(int directory, const char *path, struct attr *attr, GBytes **xattrs);

/* Opens the contents of a preserved file, or the target of a preserved link. */
int preserved_open(int directory, const char *path);

/* Adds to NAMES, which has struct listed, those that are preserved in PATH. It may then repeat
 * some. */
int preserved_list(int directory, const char *path, GPtrArray *names);

/* Whether PATH itself is preserved as a directory, so that it has no other entries. */
bool preserved_is_whole(int directory, const char *path);

/* The names within DIRECTORY. The first three are for PATH's record, its contents and that mark. */
char *preserved_record_name(const char *path);
char *preserved_data_name(const char *path);
char *preserved_whole_name(const char *path);

/*
 * preserve.c. Durably preserves what LIVE has at and below each of the sorted PATHS, unless
 * DIRECTORY has that already. COPIES starts out empty, and lets the calls for one commit share
 * files. If IS_SHALLOW, the PATHS are directories of which only the metadata is preserved.
 */
int preserve_paths(int directory, struct base *live, GPtrArray *paths, bool is_shallow,
                   GHashTable *copies);

/* Gives the empty directory TO all that FROM has. */
int preserve_inherit(int from, int to);
