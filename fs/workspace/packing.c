#include <fcntl.h>
#include <linux/ioprio.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "fuse/session.h"
#include "revision/packer.h"
#include "revision/record.h"
#include "sys/background.h"
#include "txn/sweep.h"
#include "ux/history.h"
#include "workspace/packing.h"
#include "workspace/workspace.h"

enum {
    GARBAGE_PERCENT = 25, /* a pack with less garbage is rewritten only by `uxfs gc` */
    NICENESS = 19,
    IO_LOWEST = 7,
    ESTIMATE_SLACK = 16 << 20,
};

static bool is_packer;

bool packing_is_volatile(void *volatiles, const char *path)
{
    return volatiles_cover(volatiles, path);
}

static int find_volatiles(struct store *store, struct volatiles *volatiles)
{
    uint64_t first, last;

    STORE_LOCK(store);
    TRY(revision_range(store, &first, &last));
    return revision_find_volatiles(store, last, volatiles);
}

/*
 * Whether the history's recorded size is well above its real size. A commit counts all that it
 * displaced, though most of that may be in the packs already.
 */
static int is_overestimated(struct store *store)
{
    OWNED(packs) packs = NULL;
    uint64_t total;

    STORE_LOCK(store);
    TRY(revision_account_total(store, &total));
    return total > ESTIMATE_SLACK && packs_open(store, &packs) == 0 &&
           total > packs_total(packs) + ESTIMATE_SLACK;
}

/*
 * The packer lowers its priority only after its scan. Until then, a delay could let an edit destroy
 * a version that history needs, or keep the store's lock from the commit.
 */
static void lower_priority(void)
{
    if (!is_packer)
        return;
    setpriority(PRIO_PROCESS, 0, NICENESS);
    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, IO_LOWEST));
}

int packing_run(struct store *store)
{
    OWNED(volatiles) volatiles = volatiles_new(store->workspace);

    TRY(find_volatiles(store, volatiles));
    TRY(packer_run(store, &(struct saver){.is_volatile = packing_is_volatile, .context = volatiles},
                   lower_priority));
    if (TRY(is_overestimated(store)))
        TRY(packer_measure(store));
    return packer_collect(store, GARBAGE_PERCENT);
}

static int lock_and_pack(struct store *store)
{
    AUTO_FD lock = TRY(packer_lock(store));

    return packing_run(store);
}

int ux_history_pack(struct ux_workspace *workspace)
{
    TRY(lock_and_pack(workspace->store));
    store_await_background(workspace->store->path);
    return 0;
}

/*
 * The background packer. It recovers nothing, since it could not tell the user. It holds the
 * packing lock until it exits, and releases its place in the queue once it has that lock.
 */
static int run_packer(char **arguments)
{
    char *path = arguments[0];
    struct store *store;

    is_packer = true;
    TRY(packer_lock(&(struct store){.path = path,
                                    .fd = TRY(SYS(open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)))}));
    close(BACKGROUND_FD);
    TRY(store_open(path, NULL, &store));
    store_unlock(store);
    return packing_run(store);
}

static struct background_task packer = {UX_PACKER_NAME, run_packer};

void ux_history_enable_packer(int argc, char **argv)
{
    sweep_enable_background(argv); /* first, so that the packer can start sweeps too */
    background_enable(&packer, argv);
    session_enable_helper(argv);
}

void packing_start(struct store *store)
{
    AUTO_FD queue = packer.is_enabled && packer_is_due(store) > 0 ? packer_queue(store) : -1;

    if (queue >= 0)
        background_start(&packer, queue, (char *[]){store->path, NULL});
}
