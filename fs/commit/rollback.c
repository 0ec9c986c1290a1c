/*
 * Undoes a plan that was applied in part or in whole. It decides from the inodes that it finds, and
 * never from a count of completed steps, so it can be interrupted and run again (I4).
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "commit/internal.h"
#include "store/rollback_ctime.h"
#include "sys/tree.h"

static int undo_step(struct plan *plan, const struct step *step, GHashTable *used)
{
    AUTO_FD parent = TRY(plan_open_parent(plan, step));
    const struct plan_slot_name slot = plan_slot_name(step->is.slot);
    const int workdir = TRY(workdir_open(plan, step->is.workdir));
    const char *name = ux_path_name(step->path);
    struct attr found;

    if (step->is.kind == STEP_DETACH) {
        TRY(attr_read(workdir, slot.text, &found, NULL));
        if (attr_same_inode(&found, &step->is.after))
            return 0; /* this is not the detached entry, but one that could not be exchanged back */
        return DURABLE(renameat2(workdir, slot.text, parent, name, RENAME_NOREPLACE));
    }
    TRY(attr_read(parent, name, &found, NULL));
    if (!attr_same_inode(&found, &step->is.after) || git_step_stays(plan, step, parent, used))
        return 0;
    return DURABLE(renameat2(parent, name, workdir, slot.text,
                             step->is.kind == STEP_EXCHANGE ? RENAME_EXCHANGE : RENAME_NOREPLACE));
}

static int restore(struct plan *plan, const struct touch *touch, struct barrier *barrier)
{
    AUTO_FD fd = TRY(plan_open_touched(plan, touch, touch->old_path));
    unsigned parts = touch->is.parts;
    struct attr now;

    TRY(attr_read(fd, "", &now, NULL));
    if (S_ISDIR(now.mode))
        parts |= ATTR_MTIME;
    else if (now.mtime != touch->is.after.mtime)
        parts &= ~ATTR_MTIME; /* the commit had not set it, or the file was written since */
    if (parts & (ATTR_OWNER | ATTR_XATTRS))
        parts |= ATTR_MODE | ATTR_XATTRS;
    TRY(touch_sync(plan, touch, fd, barrier));
    const int r = touch_apply(fd, &touch->is.before, parts, touch->old_xattrs);

    return r == -EROFS && now.ctime == touch->is.before.ctime ? 0 : r; /* it was never changed */
}

/*
 * An entry that is not where a step expects it was never moved, is back already, or is someone
 * else's. None of those is an error.
 */
static int ignore_if_moved(int r)
{
    return r == -ENOENT || r == -EEXIST ? 0 : r;
}

static int begin_touches(struct plan *plan, bool by_old_path, struct barrier *barrier)
{
    touch_sort(plan, by_old_path);
    for (unsigned i = plan->touches->len; i-- > 0;) {
        const struct touch *touch = plan->touches->pdata[i];
        int r = touch_begin(plan, touch, by_old_path ? touch->old_path : touch->new_path, barrier);

        /*
         * The pass over the other tree's paths reaches a directory that is closed to this pass. No
         * step can have been taken on a read-only filesystem.
         */
        TRY(r == -EACCES || r == -EROFS ? 0 : ignore_if_moved(r));
    }
    return 0;
}

static int undo_all(struct plan *plan)
{
    AUTO(durable_barrier_clear) struct barrier barrier = {0};
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);

    TRY(begin_touches(plan, true, &barrier));
    TRY(begin_touches(plan, false, &barrier));
    for (unsigned i = plan->steps->len; i-- > 0;)
        TRY(ignore_if_moved(undo_step(plan, plan->steps->pdata[i], used)));
    EACH (const struct step, step, plan->steps)
        TRY(ignore_if_moved(git_step_unlock(plan, step)));
    touch_sort(plan, true);
    EACH (const struct touch, touch, plan->touches)
        TRY(ignore_if_moved(restore(plan, touch, &barrier)));
    for (unsigned i = 0; i < plan->workdirs->len; i++)
        if (workdir_open(plan, i) != -ENOENT)
            TRY(durable_barrier_add(&barrier, TRY(workdir_open(plan, i))));
    return durable_barrier_wait(&barrier);
}

int rollback_rescue(struct plan *plan, int directory, const char *name, const char *path)
{
    g_autofree char *saved = g_strdup_printf("%" PRId64 "-%.200s", attr_now(), ux_path_name(path));

    TRY(ignore_if_moved(DURABLE(mkdirat(plan->store->fd, "rescued", 0700))));
    AUTO_FD rescued = TRY(ux_path_open(plan->store->fd, "rescued", O_RDONLY | O_DIRECTORY));
    TRY(file_tree_move(directory, name, rescued, saved));
    ux_notify("%s changed while a commit was unfinished; its other version is %s/rescued/%s", path,
              plan->store->path, saved);
    return 0;
}

/* I5: whatever is in a slot, other than exactly what was prepared there, is someone's data. */
static int rescue(struct plan *plan, const struct step *step)
{
    int workdir = TRY(workdir_open(plan, step->is.workdir));
    struct plan_slot_name slot = plan_slot_name(step->is.slot);
    uint64_t signature;

    TRY(file_tree_sign(workdir, slot.text, false, &signature));
    return signature == step->is.signature ? 0
                                           : rollback_rescue(plan, workdir, slot.text, step->path);
}

int rollback_plan(struct plan *plan)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};

    if (plan->steps->len + plan->touches->len > 0) {
        TRY_AS(undo_all(plan), "cannot roll back a commit in %s", plan->top);
        EACH (const struct step, step, plan->steps)
            TRY_AS(ignore_if_moved(rescue(plan, step)), "cannot save a version of %s", step->path);

        /* From here on the slots contain nothing of value. A journal without steps records that. */
        EACH (const struct step, step, plan->steps)
            rollback_ctime_add(plan->store, plan->top_fd, step->old_path, &step->is.before, &edit);
        catalog_set(&edit, CATALOG_JOURNAL, "", plan_encode_workdirs(plan));
        TRY(catalog_write(plan->store, &edit));
    }
    plan->phase = PLAN_ROLLED_BACK;
    for (unsigned i = 0; i < plan->workdirs->len; i++)
        TRY_AS(workdir_remove(plan, i), "cannot clear up after a commit in %s", plan->top);
    return plan_drop_journal(plan);
}
