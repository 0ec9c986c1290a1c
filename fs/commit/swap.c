/*
 * A commit with --swap. An ordinary plan is carried out in a writable snapshot beside the
 * workspace, and the two trees are then exchanged in one rename. Until that exchange, a rollback
 * only has to delete the snapshot.
 */
#include <btrfsutil.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "commit/internal.h"
#include "source/snapshot.h"
#include "sys/mounts.h"
#include "sys/tree.h"

static int refuse(const char *workspace, const char *reason, const char *remedy)
{
    return ux_remedy(ux_refuse(-EOPNOTSUPP, "--swap cannot exchange %s: %s", workspace, reason),
                     "%scommit without --swap", remedy);
}

int ux_commit_check_swap(const char *workspace)
{
    g_autofree char *above = g_path_get_dirname(workspace);
    g_autoptr(GHashTable) mounts = NULL;

    if (!snapshot_is_on_btrfs(workspace))
        return refuse(workspace, "it is not on Btrfs", "");
    if (btrfs_util_is_subvolume(workspace) != BTRFS_UTIL_OK)
        return refuse(workspace, "it is not a subvolume", "make it one with `uxfs init`, or ");
    TRY(mounts_read(&mounts));
    EACH_VALUE (const struct mount, mount, mounts)
        if (ux_path_below(mount->path, workspace))
            return refuse(workspace, "it is, or holds, a mount point", "");
    if (access(above, W_OK | X_OK) < 0)
        return refuse(workspace, "you may not write to its parent", "");
    return 0;
}

static int open_above(const struct plan *plan)
{
    g_autofree char *above = g_path_get_dirname(plan->store->workspace);
    return TRY_AS(SYS(open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), "cannot open %s", above);
}

static int subvolume_id(int above, const char *name, uint64_t *ret)
{
    AUTO_FD fd = TRY(ux_path_open(above, name, O_RDONLY | O_DIRECTORY));
    return btrfs_util_subvolume_id_fd(fd, ret) == BTRFS_UTIL_OK ? 0 : ux_errno();
}

int swap_begin(struct plan *plan, struct base **live, uint64_t *old_signature)
{
    const char *workspace = plan->store->workspace;

    if (strcmp(plan->top, workspace) != 0)
        return refuse(workspace, "its git directory, which is elsewhere, changes too", "");
    TRY(ux_commit_check_swap(workspace));
    AUTO_FD above = TRY(open_above(plan));
    int r = file_tree_sign(above, ux_path_name(workspace), true, old_signature);
    if (r == -EXDEV)
        return refuse(workspace, "it holds another subvolume", "");
    TRY_AS(r, "cannot read %s", workspace);

    plan->swap.name = g_strdup_printf(".uxfs-swap-%08x%08x", g_random_int(), g_random_int());
    g_autofree char *parent = g_path_get_dirname(workspace);
    g_autofree char *path = ux_path_join(parent, plan->swap.name);

    TRY(plan_journal_workdirs(plan)); /* I2 */
    TRY_AS(DURABLE(btrfs_util_create_snapshot(workspace, path, 0, NULL, NULL) ? -1 : 0),
           "cannot snapshot %s", workspace);
    TRY(store_expect_copy(workspace, path));
    fd_close(&plan->top_fd);
    plan->top_fd = TRY_AS(ux_path_open(above, plan->swap.name, O_PATH), "cannot open %s", path);
    return base_open(
        &(struct base_options){.workspace = workspace, .snapshot = path, .git_locks = true}, live);
}

static int finish_new_tree(struct plan *plan, int above)
{
    for (unsigned i = 0; i < plan->workdirs->len; i++)
        TRY(workdir_remove(plan, i));
    TRY(DURABLE(syncfs(above)));
    TRY(file_tree_sign(above, plan->swap.name, true, &plan->swap.signature));
    return subvolume_id(above, plan->swap.name, &plan->swap.subvolume);
}

static int exchange(const struct plan *plan, int above)
{
    TRY(DURABLE(renameat2(above, plan->swap.name, above, ux_path_name(plan->store->workspace),
                          RENAME_EXCHANGE)));
    return DURABLE(syncfs(above));
}

/* Checks that the old tree, now called NAME, has not changed since the snapshot was taken. */
static int check_old_tree(int above, const char *name, uint64_t signature, const char **raced)
{
    uint64_t now;

    if (file_tree_sign(above, name, true, &now) == 0 && now == signature)
        return 0;
    *raced = ".";
    return -EAGAIN;
}

int swap_exchange(struct plan *plan, uint64_t old_signature, const char **raced)
{
    const char *workspace = plan->store->workspace;
    AUTO_FD above = TRY(open_above(plan));

    TRY_AS(finish_new_tree(plan, above), "cannot prepare the new %s", workspace);
    TRY(plan_journal_workdirs(plan));
    TRY(check_old_tree(above, ux_path_name(workspace), old_signature, raced));
    TRY_AS(exchange(plan, above), "cannot exchange %s", workspace);
    return check_old_tree(above, plan->swap.name, old_signature, raced); /* I5 */
}

/* Puts the old tree back in place. If someone wrote to the new tree meanwhile, rescues it (I5). */
static int undo_exchange(struct plan *plan, int above)
{
    const char *workspace = plan->store->workspace;
    uint64_t id, signature;

    TRY(subvolume_id(above, ux_path_name(workspace), &id));
    if (id == plan->swap.subvolume)
        TRY(exchange(plan, above));
    int r = file_tree_sign(above, plan->swap.name, true, &signature);
    if (r == -ENOENT || (r == 0 && signature == plan->swap.signature))
        return DURABLE(syncfs(above));
    return rollback_rescue(plan, above, plan->swap.name, workspace);
}

int swap_rollback(struct plan *plan)
{
    const char *workspace = plan->store->workspace;
    AUTO_FD above = TRY(open_above(plan));

    if (plan->swap.subvolume) {
        TRY_AS(undo_exchange(plan, above), "cannot roll back a commit in %s", workspace);
        plan->swap.subvolume = 0;
        TRY(plan_journal_workdirs(plan));
    }
    plan->phase = PLAN_ROLLED_BACK;
    if (btrfs_util_delete_subvolume_fd(above, plan->swap.name, 0) != BTRFS_UTIL_OK)
        TRY_AS(file_tree_remove(above, plan->swap.name), "cannot clear up after a commit in %s",
               workspace);
    TRY_AS(DURABLE(syncfs(above)), "cannot sync %s", workspace);
    return plan_drop_journal(plan);
}

/* The old tree is made read-only. A shell may still be in it, and its writes must fail. */
int swap_store_old_tree(struct plan *plan)
{
    g_autofree char *revision = workdir_revision_path(plan);
    g_autofree char *stored = g_strjoin("/", plan->store->path, revision, STORE_SWAPPED, NULL);
    AUTO_FD above = TRY(open_above(plan));

    TRY_AS(displaced_store_tree(plan, above, plan->swap.name, STORE_SWAPPED),
           "cannot move %s to the store", plan->swap.name);
    if (btrfs_util_is_subvolume(stored) == BTRFS_UTIL_OK)
        TRY_AS(DURABLE(btrfs_util_set_subvolume_read_only(stored, true) ? -1 : 0),
               "cannot protect %s", stored);
    return 0;
}
