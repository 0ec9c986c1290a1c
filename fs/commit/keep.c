/* After the commit point: what was displaced ends up in the store, and only there (I7). */
#include <fcntl.h>
#include <stdio.h>

#include "commit/plan.h"
#include "sys/tree.h"

bool keep_is_needed(const struct plan *plan)
{
    EACH (const struct side, side, plan->sides)
        if (*side->path)
            return true;
    return plan->links->len > 0;
}

static int drop_link(struct plan *plan, const struct link *link)
{
    AUTO_FD parent = TRY(file_open_parent(TRY(side_open(plan, link->side)), link->displaced));
    const char *name = ux_path_name(link->displaced);
    struct attr attr;

    TRY(attr_read(parent, name, &attr, NULL));
    if (attr.nlink == 1)
        return 0; /* the survivor has gone since */
    TRY(DURABLE(unlinkat(parent, name, 0)));
    return durable_sync_directory(parent);
}

/* The copy gets its name only once it is whole, so a second try knows whether to start over. */
static int copy_side(struct plan *plan, unsigned index)
{
    const struct side *side = plan->sides->pdata[index];
    g_autofree char *path = side_revision_path(plan);
    g_autoptr(GPtrArray) slots = NULL;
    struct slot_name name = slot_name(index);

    TRY(file_list(TRY(side_open(plan, index)), &slots));
    if (slots->len == 0)
        return 0;
    int r = DURABLE(mkdirat(plan->store->fd, path, 0700));
    TRY(r == -EEXIST ? 0 : r);

    AUTO_FD revision = TRY(ux_path_open(plan->store->fd, path, O_RDONLY | O_DIRECTORY));
    AUTO_FD parent = TRY(file_open_parent(plan->workspace, side->path));
    if (faccessat(revision, name.text, F_OK, 0) < 0) {
        TRY(tree_remove(revision, "part"));
        TRY(tree_copy(parent, ux_path_name(side->path), revision, "part", false));
        TRY(DURABLE(syncfs(revision)));
        TRY(DURABLE(renameat(revision, "part", revision, name.text)));
    }
    return DURABLE(fsync(revision));
}

int keep_displaced(struct plan *plan)
{
    EACH (const struct link, link, plan->links) {
        int r = drop_link(plan, link);
        TRY_AS(r == -ENOENT ? 0 : r, "cannot unlink an old name of %s", link->survivor);
    }
    for (unsigned i = 0; i < plan->sides->len; i++) {
        const char *path = ((struct side *)plan->sides->pdata[i])->path;

        if (!*path || side_open(plan, i) == -ENOENT)
            continue;
        TRY_AS(copy_side(plan, i), "cannot copy %s to the store", path);
        TRY_AS(side_remove(plan, i), "cannot remove %s", path);
    }
    return catalog_put(plan->store, CATALOG_UNSETTLED, catalog_number(plan->revision).text, NULL);
}
