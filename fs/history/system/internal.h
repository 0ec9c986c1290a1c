/* What the files of this folder share. Paths are canonical, and errors are described. */
#pragma once

#include "history/past/leave.h"
#include "history/system/records.h"
#include "history/system/system.h"

#define DPKG_STATUS "/var/lib/dpkg/status"

struct system_undo {
    struct past *past; /* the undo, over the workspace as it is */
    uint64_t revision;
    struct volatiles *volatiles;
    GPtrArray *found; /* the undo's conflicts */
    struct ux_commit_result *result;
    GHashTable *settled; /* the set of paths that have been dealt with */

    /* The set of paths that the revision changed, and of the directories above them. */
    GHashTable *changed;

    /* The set of files of the packages that were installed or changed since. */
    GHashTable *later_files;

    GHashTable *users, *groups; /* the sets of ids that own data which stays */
};

/*
 * The contents of a file or a link: before the revision, after it, and now. NULL if it is absent.
 */
struct system_files {
    GString *before, *after, *now;
    struct three_texts texts; /* the same bytes, set by system_files_as_texts() */
};

/* files.c: reads the three versions of PATH. Returns whether all three are known. */
int system_read(struct system_undo *undo, const char *path, struct system_files *ret);
void system_files_clear(struct system_files *files);

/* Reads the workspace's file or link at PATH. *RET is NULL if there is none. */
int system_read_now(const struct system_undo *undo, const char *path, GString **ret);

/* Sets `texts`. Returns false if one of the three contains a NUL. */
bool system_files_as_texts(struct system_files *files);

/* As system_read(), but sets `texts` too, and returns false unless all three are text. */
int system_read_texts(struct system_undo *undo, const char *path, struct system_files *ret);

/*
 * Makes the undo leave BYTES at PATH, as a file of TYPE, or nothing if BYTES is NULL. PATH is then
 * settled.
 */
int system_write(struct system_undo *undo, const char *path, mode_t type, const GString *bytes);

/* Reports a conflict at PATH, with the given reason. PATH is then settled. */
void system_refuse(struct system_undo *undo, const char *path, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Resolves links such as /lib in the directories of PATH, as a package names it. For g_free(). */
char *system_resolve(const char *path);

/* databases.c: merges PATH if it is one of the files that many packages write to. */
int databases_merge(struct system_undo *undo, const char *path);

/* Merges a file of records. Those whose keys are in the set RETAINED, which may be NULL, stay. */
int databases_merge_as(struct system_undo *undo, const char *path,
                       const struct record_format *format, GHashTable *retained);

/* Each of these merges one kind of file. */
int alternatives_merge(struct system_undo *undo, const char *path);
int ldcache_merge(struct system_undo *undo, const char *path);

/* dpkg_status.c: merges dpkg's status, and fills `later_files`. */
int dpkg_status_merge(struct system_undo *undo);

/* The key NAME:ARCHITECTURE of a paragraph of dpkg's or apt's, for g_free(). */
char *dpkg_status_key(const char *paragraph);

/* accounts.c: merges passwd, group and their shadows, once it is known what data stays. */
int accounts_merge(struct system_undo *undo);

/* leftovers.c: deals with what has been put among an install's files since. */
int system_settle_leftovers(struct system_undo *undo);
