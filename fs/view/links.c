/*
 * A mounted view is not at the workspace's own path. A symbolic link that leads into the workspace
 * by way of that path would take a program out of the view, to write the real files. So it is shown
 * as leading to the same place in the view, and a new link to the view is stored as one to the
 * workspace, where it is still right after the commit. The same goes for what is behind the portal.
 */
#include <fcntl.h>
#include <string.h>

#include "git/format/pointers.h"
#include "view/gitdir_alias.h"
#include "view/guard.h"

/* Nothing can be made below it, and git has it in its complaint. */
#define DEAD_END "/dev/null/not-staged-by-uxfs"

enum {
    MOST_LINKS = 40 /* as the kernel follows */
};

/* Whether the relative PATH never goes above the directory that it starts in, from DEPTH below. */
static bool stays_below(const char *path, int depth)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);

    for (char **name = names; *name && depth >= 0; name++)
        depth += strcmp(*name, "..") == 0 ? -1 : **name && strcmp(*name, ".") != 0;
    return depth >= 0;
}

/* Where the mount has REST below HERE, if HERE is the top of something that it shows. */
static char *enter(struct view *view, const char *here, const char *rest)
{
    if (strcmp(here, base_workspace(view->base)) != 0 &&
        g_strcmp0(here, view->gitdir_alias.directory) != 0)
        return NULL;
    g_autofree char *path = *rest ? ux_path_join(here, rest) : g_strdup(here);

    return !here[1] || stays_below(rest, 0) ? gitdir_alias_to_mount(view, path) : NULL;
}

/*
 * Follows the absolute TARGET on the host until it enters what the mount shows for good, and
 * returns its path there; or NULL. It never enters the view, whose server is this process.
 */
static char *way_in(struct view *view, const char *target, unsigned links)
{
    g_autofree char *here = g_strdup("/");

    for (const char *rest = target;;) {
        rest += strspn(rest, "/");
        if (strcmp(here, view->mountpoint) == 0)
            return NULL;
        char *shown = enter(view, here, rest);

        if (shown || !*rest)
            return shown;

        g_autofree char *name = g_strndup(rest, strcspn(rest, "/"));
        g_autofree char *next = g_canonicalize_filename(name, here);
        g_autofree char *leads =
            strcmp(next, view->mountpoint) == 0 ? NULL : g_file_read_link(next, NULL);

        rest += strlen(name);
        if (leads) {
            g_autofree char *whole = g_strconcat(*leads == '/' ? "" : here, "/", leads, rest, NULL);
            return links < MOST_LINKS ? way_in(view, whole, links + 1) : NULL;
        }
        g_free(here);
        here = g_steal_pointer(&next);
    }
}

char *link_way_in(struct view *view, const char *path)
{
    return way_in(view, path, 0);
}

static int count_names(const char *relative)
{
    int count = *relative != '\0';

    for (; *relative; relative++)
        count += *relative == '/';
    return count;
}

/*
 * A relative link that climbs out of the view goes on from the mount point's parent, and one that
 * climbs out of the portal from the top of the mount.
 */
static char *way_back_in(struct view *view, const struct node *node, const char *target)
{
    g_autofree char *directory = view_path(view, node->names->parent->id, NULL);
    const char *in_workspace = ux_path_below(directory, base_workspace(view->base));
    const char *below = in_workspace;

    if (!below && view->gitdir_alias.directory)
        below = ux_path_below(directory, view->gitdir_alias.directory);
    if (!below || stays_below(target, count_names(below)))
        return NULL;

    g_autofree char *meant = g_canonicalize_filename(target, directory);
    return way_in(view, meant, 0) ?: in_workspace ? NULL : g_steal_pointer(&meant);
}

/* Only for the workspace's own .git: by that, git would write where no abort can take it back. */
char *link_dead_end(const struct view *view, const struct node *node, const char *target)
{
    if (!node->names || node->names->parent->id != STAGE_WORKSPACE ||
        git_pointer_kind_of(node->names->name) != POINTER_DOT_GIT)
        return NULL;
    g_autofree char *meant = g_canonicalize_filename(target, base_workspace(view->base));

    return ux_path_below(meant, base_workspace(view->base)) ? NULL
                                                            : g_strconcat(DEAD_END, meant, NULL);
}

char *link_from_dead_end(const char *target)
{
    return g_str_has_prefix(target, DEAD_END "/") ? g_strdup(target + strlen(DEAD_END)) : NULL;
}

char *link_as_shown(struct view *view, const struct node *node, const char *target)
{
    char *shown = NULL;

    if (!view->mountpoint)
        return NULL;
    if (*target == '/')
        shown = way_in(view, target, 0);
    else if (node->names && strstr(target, ".."))
        shown = way_back_in(view, node, target);
    return shown ?: link_dead_end(view, node, target);
}

char *link_as_stored(struct view *view, const char *target)
{
    if (!view->mountpoint)
        return NULL;
    const char *rest = ux_path_below(target, view->mountpoint);

    return rest && stays_below(rest, 0) ? gitdir_alias_to_host(view, target)
                                        : link_from_dead_end(target);
}

/* The kernel cuts a cached target to the link's size. */
uint64_t link_shown_size(struct view *view, struct node *node)
{
    g_autoptr(GBytes) bytes = NULL;

    if (!view->mountpoint || content_bytes(view, node, &bytes) < 0)
        return node->attr.size;

    g_autofree char *target = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_autofree char *shown = target ? link_as_shown(view, node, target) : NULL;
    return shown ? strlen(shown) : node->attr.size;
}
