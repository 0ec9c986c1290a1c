#include "git/torn.h"

#include <fcntl.h>
#include <string.h>

#include "git/format/layout.h"
#include "sys/attr.h"
#include "sys/files.h"
#include "ux/scope.h"

static bool is_never_empty(const char *relative)
{
    const enum git_part part = git_part_of(relative);

    return !git_is_transient_name(ux_path_name(relative)) && !strchr(ux_path_name(relative), '.') &&
           (part == GIT_PART_OBJECTS || part == GIT_PART_REFS || part == GIT_PART_INDEX);
}

/*
 * git renames each file into place, so only a directory that has just changed can contain a torn
 * file.
 */
static bool search(int at, const char *name, const char *relative, int64_t since)
{
    struct attr attr;

    if (attr_read(at, name, &attr, NULL) < 0)
        return false;
    const bool is_recent = attr.mtime >= since;

    if (!S_ISDIR(attr.mode))
        return is_recent && S_ISREG(attr.mode) && attr.size == 0 && is_never_empty(relative);
    if (!is_recent && *relative && strcmp(relative, "objects") != 0 &&
        !ux_path_below(relative, "refs"))
        return false;
    AUTO_FD fd = ux_path_open(at, name, O_PATH | O_DIRECTORY);
    g_autoptr(GPtrArray) entries = NULL;

    if (fd < 0 || file_list(fd, &entries) < 0)
        return false;
    EACH (const struct listed, entry, entries) {
        if (*entry->name == '.' || (!is_recent && entry->type != DT_DIR))
            continue;
        g_autofree char *below = g_build_filename(relative, entry->name, NULL);

        if (search(fd, entry->name, below, since))
            return true;
    }
    return false;
}

bool git_is_torn(int at, const char *work_tree, int64_t since)
{
    g_autofree char *directory = ux_path_join(work_tree, ".git");

    return search(at, directory, "", since);
}
