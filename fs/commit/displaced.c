/* After the commit point, moves the displaced entries to the store (I7). */
#include <fcntl.h>

#include "commit/internal.h"
#include "sys/tree.h"

bool displaced_needs_storing(const struct plan *plan)
{
    EACH (const struct workdir, workdir, plan->workdirs)
        if (*workdir->path)
            return true;
    return plan->links->len > 0 || plan->swap.name;
}

static int drop_link(struct plan *plan, const struct link *link)
{
    AUTO_FD parent = TRY(file_open_parent(TRY(workdir_open(plan, link->workdir)), link->displaced));
    const char *name = ux_path_name(link->displaced);
    struct attr attr, directory;

    TRY(attr_read(parent, name, &attr, NULL));
    if (attr.nlink == 1)
        return 0; /* the file's other name has gone since, so this one has the only copy */
    TRY(attr_read(parent, "", &directory, NULL));
    TRY(DURABLE(unlinkat(parent, name, 0)));
    TRY(touch_apply(parent, &directory, ATTR_MTIME, NULL)); /* an undo brings this time back */
    return durable_sync_directory(parent);
}

int displaced_store_tree(struct plan *plan, int directory, const char *name, const char *stored)
{
    g_autofree char *path = workdir_revision_path(plan);
    int r = DURABLE(mkdirat(plan->store->fd, path, 0700));

    TRY(r == -EEXIST ? 0 : r);
    AUTO_FD revision = TRY(ux_path_open(plan->store->fd, path, O_RDONLY | O_DIRECTORY));
    /*
     * If the stored tree exists, an earlier try made it whole, and only the original may be left.
     */
    if (faccessat(revision, stored, F_OK, 0) != 0)
        return file_tree_move(directory, name, revision, stored);
    TRY(DURABLE(syncfs(revision)));
    return file_tree_remove(directory, name);
}

static int store_workdir(struct plan *plan, unsigned index)
{
    const struct workdir *workdir = plan->workdirs->pdata[index];
    g_autoptr(GPtrArray) slots = NULL;

    TRY(file_list(TRY(workdir_open(plan, index)), &slots));
    AUTO_FD parent = TRY(file_open_parent(plan->top_fd, workdir->path));
    return slots->len ? displaced_store_tree(plan, parent, ux_path_name(workdir->path),
                                             plan_slot_name(index).text)
                      : 0;
}

int displaced_store_slots(struct plan *plan)
{
    EACH (const struct link, link, plan->links) {
        int r = drop_link(plan, link);
        TRY_AS(r == -ENOENT ? 0 : r, "cannot unlink an old name of %s", link->survivor);
    }
    for (unsigned i = 0; i < plan->workdirs->len; i++) {
        const char *path = ((struct workdir *)plan->workdirs->pdata[i])->path;

        if (!*path)
            continue;
        if (workdir_open(plan, i) != -ENOENT)
            TRY_AS(store_workdir(plan, i), "cannot copy %s to the store", path);
        TRY_AS(workdir_remove(plan, i), "cannot remove %s", path);
    }
    return 0;
}
