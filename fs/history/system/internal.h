/* What the files of this folder share. Paths are canonical, and errors are described. */
#pragma once

#include "history/system/records.h"
#include "history/system/system.h"

#define DPKG_STATUS "/var/lib/dpkg/status"

struct system_undo {
    struct past *past; /* the undo, over the workspace as it is */
    uint64_t revision;
    struct volatiles *volatiles;
    GPtrArray *found;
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
struct contents {
    GString *before, *after, *now;
};

/* files.c: reads the three versions of PATH. Returns whether all three are known. */
int system_read(struct system_undo *undo, const char *path, struct contents *ret);
void contents_clear(struct contents *contents);

/* Reads the workspace's file or link at PATH. *RET is NULL if there is none. */
int system_read_now(const struct system_undo *undo, const char *path, GString **ret);

bool contents_as_texts(const struct contents *contents, struct three_texts *ret);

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
                       const struct record_format *format, GHashTable *pinned);

/* Each of these merges one kind of file. */
int alternatives_merge(struct system_undo *undo, const char *path);
int ldcache_merge(struct system_undo *undo, const char *path);

/* dpkg_status.c: merges dpkg's status, and fills `later_files`. */
int packages_merge(struct system_undo *undo);

/* The key NAME:ARCHITECTURE of a paragraph of dpkg's or apt's, for g_free(). */
char *packages_key(const char *paragraph);

/* accounts.c: merges passwd, group and their shadows, once it is known what data stays. */
int accounts_merge(struct system_undo *undo);

/* leftovers.c: deals with what has been put among an install's files since. */
int leftovers_settle(struct system_undo *undo);
