/* Recognising an SQLite database, which is up to four files that make sense only together. */
#pragma once

#include "tree/tree.h"

enum sqlite_file {
    SQLITE_MAIN,
    SQLITE_WAL,
    SQLITE_JOURNAL,
    SQLITE_SHM, /* an index of the log, which SQLite makes again */
    SQLITE_FILES
};

extern const char *const sqlite_suffixes[SQLITE_FILES];

/* Whether PATH ends in -wal, -journal or -shm. This goes by the name alone. */
bool sqlite_is_companion_name(const char *path);

/* PATH without such a suffix, for g_free(). */
char *sqlite_main_path(const char *path);

/* A quick test that spares most files a read: a main file's size is a whole number of pages. */
bool sqlite_may_be_database(const struct attr *attr);

bool sqlite_has_header(int fd);

/* Whether the file that has ATTR is a main file. The other arguments are as for content_open(). */
bool sqlite_is_database(const struct image *image, const struct image_node *node, struct base *base,
                        const char *origin, const struct attr *attr);

/*
 * If PATH names a file of a local database that IMAGE or its base has, returns the paths of all
 * four files, for g_strfreev(). They are in the order of enum sqlite_file, and need not exist.
 * Otherwise returns NULL.
 */
char **sqlite_list_files(const struct image *image, const char *path);
