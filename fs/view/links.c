/*
 * A mounted view is not at the workspace's own path. A symbolic link that leads into the workspace
 * by way of that path would take a program out of the view, to write the real files. So it is shown
 * as leading to the same place in the view, and a new link to the view is stored as one to the
 * workspace, where it is still right after the commit.
 */
#include <fcntl.h>
#include <string.h>

#include "view/internal.h"

enum {
    MOST_LINKS = 40 /* as the kernel follows */
};

static char *rebased(const char *top, const char *rest)
{
    return *rest ? ux_path_join(top, rest) : g_strdup(top);
}

/* Whether the relative PATH never goes above the directory that it starts in, from DEPTH below. */
static bool stays_below(const char *path, int depth)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);

    for (char **name = names; *name && depth >= 0; name++)
        depth += strcmp(*name, "..") == 0 ? -1 : **name && strcmp(*name, ".") != 0;
    return depth >= 0;
}

/*
 * Follows the absolute TARGET on the host until it enters the workspace for good, and returns the
 * rest of it from there; or NULL. It never enters the view, whose server is this process.
 */
static char *way_in(const struct view *view, const char *target, unsigned links)
{
    g_autofree char *here = g_strdup("/");

    for (const char *rest = target;;) {
        rest += strspn(rest, "/");
        if (strcmp(here, view->mountpoint) == 0)
            return NULL;
        if (strcmp(here, base_workspace(view->base)) == 0 && (!here[1] || stays_below(rest, 0)))
            return g_strdup(rest);
        if (!*rest)
            return NULL;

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

/* A relative link that climbs out of the view goes on from the mount point's parent. */
static char *way_back_in(const struct view *view, const struct node *node, const char *target)
{
    g_autoptr(GString) below = g_string_new(NULL);
    int depth = 0;

    for (const struct node *up = node->names->parent; up->names; up = up->names->parent, depth++)
        g_string_prepend_c(g_string_prepend(below, up->names->name), '/');
    if (stays_below(target, depth))
        return NULL;

    g_autofree char *directory = g_strconcat(base_workspace(view->base), below->str, NULL);
    g_autofree char *meant = g_canonicalize_filename(target, directory);
    return way_in(view, meant, 0);
}

char *link_as_shown(struct view *view, const struct node *node, const char *target)
{
    if (!view->mountpoint || (*target != '/' && (!node->names || !strstr(target, ".."))))
        return NULL;

    g_autofree char *rest =
        *target == '/' ? way_in(view, target, 0) : way_back_in(view, node, target);
    return rest ? rebased(view->mountpoint, rest) : NULL;
}

char *link_as_stored(struct view *view, const char *target)
{
    const char *rest = view->mountpoint ? ux_path_below(target, view->mountpoint) : NULL;
    return rest && stays_below(rest, 0) ? rebased(base_workspace(view->base), rest) : NULL;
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
