/* The change list: what a transaction amounts to, path by path. Errors are described. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "ux/pathspec.h"
#include "ux/scope.h"

struct ux_changes;

/*
 * A directory is listed only for what the entries in it do not already say: it is added or deleted
 * while empty, or its own mode, owner or xattrs change. A change of times alone is not listed.
 */
struct ux_change {
    char status; /* Added, Modified, Deleted, Renamed, or of another Type */
    const char
        *path; /* from the workspace, so ../ in an extra directory; or from / in the scratch */
    const char *from;            /* the old path, if renamed */
    uint32_t old_mode, new_mode; /* 0 on the side that lacks it */
    uint64_t size;               /* of the regular file that it leaves, or else that it deletes */
};

/* Whether SPEC, which may be NULL, matches either path of CHANGE. Those are from TOP. */
bool ux_change_is_matched(const struct ux_change *change, const char *top,
                          struct ux_pathspec *spec);

/* Of struct ux_change, by path. Lives as long as CHANGES. */
GPtrArray *ux_changes_list(const struct ux_changes *changes);

/* The paths of derived files that differ, and that history lacks, so the list does too; or NULL. */
GPtrArray *ux_changes_spared(const struct ux_changes *changes);
void ux_changes_free(struct ux_changes *changes);
DEFINE_OWNED(ux_changes, ux_changes_free)

/*
 * The canonical paths that cover what SPEC matches of CHANGES and nothing else, for g_strfreev().
 * A change of times alone counts, and the two paths of a rename count each by itself.
 */
char **ux_changes_select(const struct ux_changes *changes, struct ux_pathspec *spec);

/*
 * The list knows a rename by a moved inode or by equal contents. This also pairs deleted and added
 * files that are much alike. It and ux_change_patch() need libgit2; nothing else here does.
 */
int ux_changes_find_similar(struct ux_changes *changes);

struct ux_patch {
    GString *text; /* empty if git has no words for the change, as for a FIFO or an xattr */
    size_t insertions, deletions;
    bool binary;
    bool too_large; /* the text only says that the files differ */
};

/*
 * Only a patch that IS_APPLICABLE has the bytes of a binary file, which take long to encode.
 * -ENODATA if the version that a transaction began from can no longer be had.
 */
int ux_change_patch(struct ux_changes *changes, const struct ux_change *shown, bool is_applicable,
                    struct ux_patch *ret);
void ux_patch_clear(struct ux_patch *patch);
