/* The change list: what a transaction amounts to, path by path. Errors are described. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "ux/pathspec.h"
#include "ux/scope.h"

struct ux_changes;

/*
 * One change. A directory is listed only for what its entries do not already show: if it is added
 * or deleted while empty, or if its own mode, owner or xattrs change. A change of times alone is
 * not listed.
 */
struct ux_change {
    char status; /* A for added, M modified, D deleted, R renamed, or T for another type */
    /*
     * Relative to the workspace, so it starts with ../ in an extra directory. In a list of the
     * scratch it is relative to /.
     */
    const char *path;
    const char *from;            /* the old path, if renamed */
    uint32_t old_mode, new_mode; /* 0 on the side that lacks it */
    uint64_t size;               /* of the new regular file or, for a deletion, of the old one */
};

/* Whether SPEC matches either path of CHANGE, which are relative to TOP. NULL matches all. */
bool ux_change_is_matched(const struct ux_change *change, const char *top,
                          struct ux_pathspec *spec);

/* The changes, of struct ux_change, sorted by path. The array belongs to CHANGES. */
GPtrArray *ux_changes_list(const struct ux_changes *changes);

/*
 * The paths of the derived files that differ but are not listed, because history did not store
 * them. The array belongs to CHANGES, and may be NULL.
 */
GPtrArray *ux_changes_spared(const struct ux_changes *changes);
void ux_changes_free(struct ux_changes *changes);
DEFINE_OWNED(ux_changes, ux_changes_free)

/*
 * Returns canonical paths that cover what SPEC matches of CHANGES and nothing else, for
 * g_strfreev(). A change of times alone counts, and the two paths of a rename are matched
 * separately.
 */
char **ux_changes_select(const struct ux_changes *changes, struct ux_pathspec *spec);

/*
 * A list shows a rename if an inode moved or the contents are equal. This also turns deleted and
 * added files that are much alike into renames. Only this and ux_change_patch() need libgit2.
 */
int ux_changes_find_similar(struct ux_changes *changes);

struct ux_patch {
    GString *text; /* empty if a git patch cannot express the change, as for a FIFO or an xattr */
    size_t insertions, deletions;
    bool binary;
    bool too_large; /* the text only says that the files differ */
};

/*
 * Gives the git patch for SHOWN, an element of CHANGES. Only a patch that IS_APPLICABLE has the
 * bytes of a binary file, which take long to encode. Fails with -ENODATA if the version that the
 * transaction began from no longer exists.
 */
int ux_change_patch(struct ux_changes *changes, const struct ux_change *shown, bool is_applicable,
                    struct ux_patch *ret);
void ux_patch_clear(struct ux_patch *patch);
