/* Keeping a commit from the forks that would see it, because they read the workspace live. */

#include <fcntl.h>
#include <string.h>

#include "commit/internal.h"
#include "git/format/layout.h"
#include "source/preserved.h"

/* git's objects are only ever added, and no fork is the worse for seeing more of them. */
static bool is_object(const struct base *live, const char *path)
{
    const char *gitdir = base_gitdir(live);
    const char *inside = gitdir ? ux_path_below(path, gitdir) : NULL;

    return inside ? g_str_has_prefix(inside, "objects/")
                  : git_is_in_repository(path) && strstr(path, "/.git/objects/");
}

static void add_path(const struct plan *plan, struct base *live, const char *relative, GTree *paths)
{
    g_autofree char *path =
        relative && *relative ? g_canonicalize_filename(relative, plan->top) : NULL;

    if (path && !is_object(live, path))
        g_tree_replace(paths, g_steal_pointer(&path), NULL);
}

static GTree *list_changed(const struct plan *plan, struct base *live)
{
    GTree *paths = ux_tree_new(NULL);

    EACH (const struct step, step, plan->steps) {
        add_path(plan, live, step->old_path, paths);
        add_path(plan, live, step->path, paths);
    }
    EACH (const struct touch, touch, plan->touches)
        if (!S_ISDIR(touch->is.before.mode))
            add_path(plan, live, touch->old_path, paths);
    return paths;
}

/* The directories whose mode, owner or xattrs change. */
static GTree *list_touched(const struct plan *plan, struct base *live)
{
    GTree *paths = ux_tree_new(NULL);

    EACH (const struct touch, touch, plan->touches)
        if (S_ISDIR(touch->is.before.mode) &&
            touch->is.parts & (ATTR_MODE | ATTR_OWNER | ATTR_XATTRS))
            add_path(plan, live, touch->old_path, paths);
    return paths;
}

/* A snapshot has the workspace's own files, but neither its mounts nor its extra directories. */
static bool reads_live(const struct record *fork, struct base *live, const char *path)
{
    struct source *source;

    if (!*fork->snapshot)
        return true;
    return base_find(live, path, &(struct attr){0}, &source) == 0 && source->number != 0;
}

static GPtrArray *list_seen(const struct record *fork, struct base *live, GTree *all)
{
    GPtrArray *paths = g_ptr_array_new();

    EACH_KEY (each, all)
        if (reads_live(fork, live, each))
            g_ptr_array_add(paths, (void *)each);
    return paths;
}

int forks_preserve(const struct commit_request *request, const struct plan *plan, struct base *live)
{
    g_autoptr(GHashTable) copies = ux_table_new(NULL);
    g_autoptr(GArray) directories = ux_array_of(int);
    g_autoptr(GPtrArray) records = NULL;
    g_autoptr(GTree) changed = NULL, touched = NULL;

    g_array_set_clear_func(directories, (GDestroyNotify)fd_close);
    TRY(record_all(request->store, &records));
    EACH (const struct record, fork, records) {
        g_autofree char *path = record_preserved_path(request->store, fork);

        if (!path || strcmp(fork->name, request->transaction->name) == 0)
            continue;
        changed = changed ?: list_changed(plan, live);
        touched = touched ?: list_touched(plan, live);

        g_autoptr(GPtrArray) whole = list_seen(fork, live, changed),
                             shallow = list_seen(fork, live, touched);
        const int directory = SYS(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        g_array_append_val(directories, directory);
        int r = directory < 0 ? directory : preserve_paths(directory, live, whole, false, copies);
        r = r ?: preserve_paths(directory, live, shallow, true, copies);
        if (r < 0)
            ux_warn(
                "the fork %s will see this commit, since the old files cannot be kept for it: %s",
                fork->name, g_strerror(-r));
    }
    return 0;
}
