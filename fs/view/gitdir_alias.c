/*
 * A mount shows only the workspace, but git needs its directory, which may be elsewhere. The portal
 * is a name at the top of the mount that leads to that directory's node in the host's tree, where a
 * job would change it too. It has no entry, so it is never listed or staged, and the kernel goes no
 * higher than the mount by `..`.
 */
#include "view/gitdir_alias.h"

#include <string.h>

#define GITDIR_ALIAS_NAME ".uxfs-git"

/* A file of the workspace keeps its name. */
void gitdir_alias_open(struct view *view, const char *directory)
{
    struct node *top = node_find(view, STAGE_WORKSPACE);
    g_autofree char *name = g_strdup(GITDIR_ALIAS_NAME);
    struct entry *entry;

    if (!directory || !view->mountpoint)
        return;
    for (unsigned number = 2; lookup_entry(view, top, name, &entry) == 0; number++) {
        g_free(name);
        name = g_strdup_printf(GITDIR_ALIAS_NAME "-%u", number);
    }
    view->gitdir_alias = (struct gitdir_alias){g_strdup(directory), g_steal_pointer(&name)};
}

void gitdir_alias_close(struct view *view)
{
    g_free(view->gitdir_alias.directory);
    g_free(view->gitdir_alias.name);
}

bool gitdir_alias_is_named(const struct view *view, const struct node *parent, const char *name)
{
    return parent->id == STAGE_WORKSPACE && g_strcmp0(name, view->gitdir_alias.name) == 0;
}

int gitdir_alias_enter(struct view *view, struct entry **ret)
{
    g_auto(GStrv) names = g_strsplit(view->gitdir_alias.directory + 1, "/", -1);
    struct node *node = node_find(view, STAGE_HOST);

    for (char **name = names; *name && node->directory; name++) {
        TRY(lookup_any_entry(view, node, *name, ret));
        node = (*ret)->node;
    }
    /* Before it was to commit, a job could put any other directory in its place. */
    return node->directory && g_strcmp0(node->directory->origin, view->gitdir_alias.directory) == 0
               ? 0
               : -ENOENT;
}

bool gitdir_alias_needs(const struct view *view, const char *path)
{
    return view->gitdir_alias.directory && ux_path_below(view->gitdir_alias.directory, path);
}

/* A bare repository may have work trees in it. What is written to those would not commit. */
bool gitdir_alias_shows(struct view *view, const char *path)
{
    const char *top = view->gitdir_alias.directory;

    if (!top || !ux_path_below(path, top) || strcmp(path, base_workspace(view->base)) == 0)
        return false;
    if (strcmp(path, top) == 0)
        return true;

    g_autofree char *git = ux_path_join(path, ".git"), *above = g_path_get_dirname(path);
    struct attr attr;

    return (base_find(view->base, git, &attr, NULL) < 0 || !attr.mode) &&
           gitdir_alias_shows(view, above);
}

int gitdir_alias_check(struct view *view, const struct entry *entry)
{
    const struct node *node = entry->node;

    if (!view->gitdir_alias.directory || !node->directory || !node->directory->origin)
        return 0;
    const char *origin = node->directory->origin;

    return (!node_is_root(node) && ux_path_below(origin, base_workspace(view->base))) ||
                   gitdir_alias_shows(view, origin)
               ? 0
               : -EACCES;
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

    if (!rest || !gitdir_alias_shows(view, plain))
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
