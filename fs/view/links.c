/*
 * Translates the targets of symbolic links in a mounted view, which is not at the workspace's own
 * path. A link that leads into the workspace by that path would take a program out of the view,
 * where it would write the real files. So such a link is shown as leading to the same place in the
 * view. A new link into the view is stored as a link into the workspace, which is still right after
 * the commit. The same goes for paths behind the gitdir alias.
 */
#include <string.h>

#include "git/format/pointers.h"
#include "view/git_support.h"

/* Nothing can be created below this path, and git quotes it in its error message. */
#define DEAD_END "/dev/null/not-staged-by-uxfs"

/* Whether the relative PATH, starting DEPTH levels below some directory, stays within it. */
static bool stays_below(const char *path, int depth)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);

    for (char **name = names; *name && depth >= 0; name++)
        depth += strcmp(*name, "..") == 0 ? -1 : **name && strcmp(*name, ".") != 0;
    return depth >= 0;
}

/* The mount's path for HERE/REST, if HERE is the workspace or its git directory. Otherwise NULL. */
static char *path_if_shown(struct view *view, const char *here, const char *rest)
{
    if (strcmp(here, base_workspace(view->base)) != 0 &&
        g_strcmp0(here, view->gitdir_alias.directory) != 0)
        return NULL;
    g_autofree char *path = *rest ? ux_path_join(here, rest) : g_strdup(here);

    return !here[1] || stays_below(rest, 0) ? gitdir_alias_to_mount(view, path) : NULL;
}

/*
 * Follows the absolute TARGET on the host until it enters, and does not leave again, a directory
 * that the mount shows. Returns the path in the mount, or NULL. The walk never enters the mount
 * itself, because this process serves that mount. LINKS counts the links followed so far.
 */
char *links_path_in_mount(struct view *view, const char *target, unsigned links)
{
    g_autofree char *here = g_strdup("/");

    for (const char *rest = target;;) {
        rest += strspn(rest, "/");
        if (strcmp(here, view->mountpoint) == 0)
            return NULL;
        char *shown = path_if_shown(view, here, rest);

        if (shown || !*rest)
            return shown;

        g_autofree char *name = g_strndup(rest, strcspn(rest, "/"));
        g_autofree char *next = g_canonicalize_filename(name, here);
        g_autofree char *leads =
            strcmp(next, view->mountpoint) == 0 ? NULL : g_file_read_link(next, NULL);

        rest += strlen(name);
        if (leads) {
            g_autofree char *whole = g_strconcat(*leads == '/' ? "" : here, "/", leads, rest, NULL);
            return links < FILE_LINKS_MAX ? links_path_in_mount(view, whole, links + 1) : NULL;
        }
        ux_replace(&here, g_steal_pointer(&next));
    }
}

static int count_names(const char *relative)
{
    int count = *relative != '\0';

    for (; *relative; relative++)
        count += *relative == '/';
    return count;
}

/*
 * Translates a relative TARGET that climbs out of the workspace or the git directory. Left as it
 * is, it would continue from the mount point's parent, or from the top of the mount.
 */
static char *relative_in_mount(struct view *view, const struct node *node, const char *target)
{
    g_autofree char *directory = view_path(view, node->names->parent->id, NULL);
    const char *in_workspace = ux_path_below(directory, base_workspace(view->base));
    const char *below = in_workspace;

    if (!below && view->gitdir_alias.directory)
        below = ux_path_below(directory, view->gitdir_alias.directory);
    if (!below || stays_below(target, count_names(below)))
        return NULL;

    g_autofree char *meant = g_canonicalize_filename(target, directory);
    return links_path_in_mount(view, meant, 0) ?: in_workspace ? NULL : g_steal_pointer(&meant);
}

/*
 * Only the workspace's own .git needs this. Through it, git would make writes that no abort undoes.
 */
char *links_dead_end(const struct view *view, const struct node *node, const char *target)
{
    if (!node->names || node->names->parent->id != STAGE_WORKSPACE ||
        git_pointer_kind_of(node->names->name) != POINTER_DOT_GIT)
        return NULL;
    g_autofree char *meant = g_canonicalize_filename(target, base_workspace(view->base));

    return ux_path_below(meant, base_workspace(view->base)) ? NULL
                                                            : g_strconcat(DEAD_END, meant, NULL);
}

char *links_from_dead_end(const char *target)
{
    return g_str_has_prefix(target, DEAD_END "/") ? g_strdup(target + strlen(DEAD_END)) : NULL;
}

char *links_as_shown(struct view *view, const struct node *node, const char *target)
{
    char *shown = NULL;

    if (!view->mountpoint)
        return NULL;
    if (*target == '/')
        shown = links_path_in_mount(view, target, 0);
    else if (node->names && strstr(target, ".."))
        shown = relative_in_mount(view, node, target);
    return shown ?: links_dead_end(view, node, target);
}

char *links_as_stored(struct view *view, const char *target)
{
    if (!view->mountpoint)
        return NULL;
    const char *rest = ux_path_below(target, view->mountpoint);

    return rest && stays_below(rest, 0) ? gitdir_alias_to_host(view, target)
                                        : links_from_dead_end(target);
}

/*
 * The size must match the shown target, since the kernel cuts a cached target to the link's size.
 */
uint64_t links_shown_size(struct view *view, struct node *node)
{
    g_autoptr(GBytes) bytes = NULL;

    if (!view->mountpoint || data_get_bytes(view, node, &bytes) < 0)
        return node->attr.size;

    g_autofree char *target = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_autofree char *shown = target ? links_as_shown(view, node, target) : NULL;
    return shown ? strlen(shown) : node->attr.size;
}
