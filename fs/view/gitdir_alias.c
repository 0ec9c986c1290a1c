/*
 * A mount shows only the workspace, but git also needs its git directory, which may be elsewhere.
 * The gitdir alias is a name at the top of the mount that leads to that directory's node in the
 * host's tree, which is where a job would change it too. The alias has no entry, so it is never
 * listed or staged, and `..` takes the kernel no higher than the mount.
 */
#include <string.h>

#include "view/git_support.h"

bool gitdir_alias_is_named(const struct view *view, const struct node *parent, const char *name)
{
    return parent->id == STAGE_WORKSPACE && g_strcmp0(name, view->gitdir_alias.name) == 0;
}

bool gitdir_alias_needs(const struct view *view, const char *path)
{
    return view->gitdir_alias.directory && ux_path_below(view->gitdir_alias.directory, path);
}

/*
 * Whether the host's PATH can be reached through the alias. The work trees that a bare repository
 * may contain cannot, since writes there would not commit.
 */
static bool is_shown(struct view *view, const char *path)
{
    const char *top = view->gitdir_alias.directory;

    if (!top || !ux_path_below(path, top) || strcmp(path, base_workspace(view->base)) == 0)
        return false;
    if (strcmp(path, top) == 0)
        return true;

    g_autofree char *git = ux_path_join(path, ".git"), *above = g_path_get_dirname(path);
    struct attr attr;

    return (base_find(view->base, git, &attr, NULL) < 0 || !attr.mode) && is_shown(view, above);
}

int gitdir_alias_check(struct view *view, const struct entry *entry)
{
    const struct node *node = entry->node;

    if (!view->gitdir_alias.directory || !node->directory || !node->directory->origin)
        return 0;
    const char *origin = node->directory->origin;
    const bool is_inside = !node_is_root(node) && ux_path_below(origin, base_workspace(view->base));

    return is_inside || is_shown(view, origin) ? 0 : -EACCES;
}

static char *rebased(const char *top, const char *rest)
{
    return *rest ? ux_path_join(top, rest) : g_strdup(top);
}

char *gitdir_alias_to_mount(struct view *view, const char *path)
{
    const char *rest = ux_path_below(path, base_workspace(view->base));

    if (rest)
        return rebased(view->mountpoint, rest);
    rest = view->gitdir_alias.directory ? ux_path_below(path, view->gitdir_alias.directory) : NULL;
    g_autofree char *plain = rest ? g_canonicalize_filename(path, NULL) : NULL;

    if (!rest || !is_shown(view, plain))
        return NULL;
    g_autofree char *top = ux_path_join(view->mountpoint, view->gitdir_alias.name);

    return rebased(top, rest);
}

char *gitdir_alias_to_host(const struct view *view, const char *path)
{
    const char *rest = ux_path_below(path, view->mountpoint);
    const char *behind =
        rest && view->gitdir_alias.name ? ux_path_below(rest, view->gitdir_alias.name) : NULL;

    if (behind)
        return rebased(view->gitdir_alias.directory, behind);
    return rest ? rebased(base_workspace(view->base), rest) : NULL;
}
