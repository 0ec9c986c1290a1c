/*
 * Step 5: carries out a journalled plan. Wherever it stops, rollback.c can undo what it has done.
 */
#include <stdio.h>

#include "commit/internal.h"

/* Returns -EEXIST if the displaced entry NAME is not the one that the plan was made for. */
static int check_displaced(int directory, const char *name, const struct attr *expected)
{
    struct attr now;

    TRY(attr_read(directory, name, &now, NULL));
    /* We may have changed its mode. */
    bool same =
        S_ISDIR(now.mode) ? attr_same_inode(&now, expected) : attr_same_identity(&now, expected);
    return same ? 0 : -EEXIST;
}

static int take_step(struct plan *plan, const struct step *step)
{
    AUTO_FD parent = TRY(plan_open_parent(plan, step));
    const struct plan_slot_name slot = plan_slot_name(step->is.slot);
    const int workdir = TRY(workdir_open(plan, step->is.workdir));
    const char *name = ux_path_name(step->path);

    if (step->is.kind == STEP_ATTACH) {
        TRY(DURABLE(renameat2(workdir, slot.text, parent, name, RENAME_NOREPLACE)));
    } else {
        TRY(DURABLE(renameat2(parent, name, workdir, slot.text,
                              step->is.kind == STEP_DETACH ? RENAME_NOREPLACE : RENAME_EXCHANGE)));
        TRY(check_displaced(workdir, slot.text, &step->is.before)); /* I5 */
    }
    return git_step_await_lock(plan, step, parent);
}

static int finish_touch(struct plan *plan, const struct touch *touch, struct barrier *barrier)
{
    if (!touch->new_path)
        return 0;
    AUTO_FD fd = TRY(plan_open_touched(plan, touch, touch->new_path));

    if (!touch->old_path)
        TRY(touch_sync(plan, touch, fd, barrier));
    return touch_apply(fd, &touch->is.after, touch->is.parts, touch->new_xattrs);
}

/* Turns an error that shows an outside change at PATH into -EAGAIN, and describes any other. */
static int check_result(const struct plan *plan, int r, const char *path, const char **raced)
{
    if (r >= 0)
        return 0;
    if (r == -ENOENT || r == -EEXIST || r == -ETXTBSY) {
        *raced = path;
        return -EAGAIN;
    }
    ux_fail(r, "cannot change %s in %s", path, plan->top);
    if (r == -EINVAL)
        ux_error_advise("a commit needs RENAME_EXCHANGE: use a local filesystem such as ext4");
    return r;
}

int apply_plan(struct plan *plan, struct git_work *git, const char **raced)
{
    AUTO(durable_barrier_clear) struct barrier barrier = {0};

    g_assert(plan->phase == PLAN_JOURNALLED && "I2: journal first");
    touch_sort(plan, true);
    for (unsigned i = plan->touches->len; i-- > 0;) {
        const struct touch *touch = plan->touches->pdata[i];
        if (touch->old_path)
            TRY(check_result(plan, touch_begin(plan, touch, touch->old_path, &barrier),
                             touch->old_path, raced));
    }
    EACH (const struct step, step, plan->steps)
        TRY(check_result(plan, git_step_lock(plan, step), step->path, raced));
    for (unsigned i = 0; i < plan->steps->len; i++) {
        const struct step *step = plan->steps->pdata[i];

        ux_progress("committing: %u of %u entries in place", i, plan->steps->len);
        TRY(check_result(plan, take_step(plan, step), step->path, raced));
    }
    if (!plan->swap.name && (*raced = git_work_find_stale(git)))
        return -EAGAIN;
    EACH (const struct step, step, plan->steps)
        TRY(check_result(plan, git_step_unlock(plan, step), step->path, raced));
    touch_sort(plan, false);
    EACH (const struct touch, touch, plan->touches)
        TRY(check_result(plan, finish_touch(plan, touch, &barrier), touch->new_path, raced));
    EACH (const struct workdir, workdir, plan->workdirs)
        TRY_AS(durable_barrier_add(&barrier, workdir->fd), "cannot sync %s", plan->top);
    TRY_AS(durable_barrier_wait(&barrier), "cannot sync %s", plan->top);
    plan->phase = PLAN_APPLIED;
    return 0;
}
