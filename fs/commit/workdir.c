/* Creates, opens and removes workdirs, the private directories in which a commit's slots are. */
#include <fcntl.h>
#include <inttypes.h>

#include "commit/internal.h"
#include "sys/tree.h"

char *workdir_revision_path(const struct plan *plan)
{
    return g_strdup_printf("revisions/%" PRIu64, plan->revision);
}

int workdir_open(struct plan *plan, unsigned index)
{
    struct workdir *workdir = plan->workdirs->pdata[index];
    g_autofree char *revision = workdir->fd < 0 ? workdir_revision_path(plan) : NULL;
    g_autofree char *in_store =
        revision ? ux_path_join(revision, plan_slot_name(index).text) : NULL;

    if (in_store)
        workdir->fd =
            ux_path_open(*workdir->path ? plan->top_fd : plan->store->fd,
                         *workdir->path ? workdir->path : in_store, O_RDONLY | O_DIRECTORY);
    return workdir->fd;
}

static int make_directory(int parent, const char *name)
{
    return DURABLE(mkdirat(parent, name, 0700));
}

/* Creates or removes a hidden workdir, durably, and gives its parent the old mtime back. */
static int change_hidden(struct plan *plan, const struct workdir *workdir,
                         int (*change)(int parent, const char *name))
{
    AUTO_FD parent = TRY(file_open_parent(plan->top_fd, workdir->path));

    TRY(change(parent, ux_path_name(workdir->path)));
    TRY(touch_apply(parent, &(struct attr){.mode = S_IFDIR, .mtime = workdir->mtime}, ATTR_MTIME,
                    NULL));
    return durable_sync_directory(parent);
}

int workdir_note_time(struct plan *plan, struct workdir *workdir)
{
    AUTO_FD parent = TRY(file_open_parent(plan->top_fd, workdir->path));
    struct attr attr;

    TRY(attr_read(parent, "", &attr, NULL));
    workdir->mtime = attr.mtime;
    return 0;
}

static int make_in_store(struct plan *plan, unsigned index)
{
    g_autofree char *revision = workdir_revision_path(plan);
    g_autofree char *workdir = ux_path_join(revision, plan_slot_name(index).text);

    TRY(make_directory(plan->store->fd, revision));
    return make_directory(plan->store->fd, workdir);
}

/* The parent of a hidden workdir was synced when the workdir was created. */
int workdir_sync(const struct workdir *workdir, struct barrier *barrier)
{
    static const char *const ancestors[] = {"..", "../.."};

    TRY(durable_barrier_add(barrier, workdir->fd));
    for (size_t i = 0; !*workdir->path && i < G_N_ELEMENTS(ancestors); i++) {
        AUTO_FD fd = TRY(SYS(openat(workdir->fd, ancestors[i], O_RDONLY | O_CLOEXEC)));
        TRY(durable_barrier_add(barrier, fd));
    }
    return 0;
}

static int make(struct plan *plan, unsigned index)
{
    const struct workdir *workdir = plan->workdirs->pdata[index];

    TRY(*workdir->path ? change_hidden(plan, workdir, make_directory) : make_in_store(plan, index));
    /* What is built here must inherit neither an ACL nor a group. */
    return attr_apply(TRY(workdir_open(plan, index)), &(struct attr){.mode = 0700},
                      ATTR_MODE | ATTR_XATTRS, NULL);
}

int workdir_for(struct plan *plan, struct base *live, const char *directory)
{
    struct source *source;
    struct place store;
    struct attr attr;

    TRY_AS(base_find(live, directory, &attr, &source), "cannot read %s", directory);
    for (unsigned i = 0; i < plan->workdirs->len; i++)
        if (place_equal(((struct workdir *)plan->workdirs->pdata[i])->place, source->place))
            return (int)i;
    TRY_AS(attr_read(plan->store->fd, "", &attr, &store), "cannot read %s", plan->store->path);

    struct workdir workdir = {.fd = -1, .place = source->place};
    unsigned index = plan->workdirs->len;
    workdir.path =
        place_equal(store, source->place)
            ? g_strdup("")
            : g_strdup_printf("%s/.uxfs-commit-%08x%08x", ux_path_relative(source->path, plan->top),
                              g_random_int(), g_random_int());
    g_ptr_array_add(plan->workdirs, g_memdup2(&workdir, sizeof workdir));
    TRY_AS(workdir_note_time(plan, plan->workdirs->pdata[index]), "cannot read %s", source->path);

    /* I2: the journal names a hidden workdir before it exists, but no steps until step 4. */
    if (*workdir.path)
        TRY(plan_journal_workdirs(plan));
    TRY_AS(make(plan, index), "cannot make a work directory in %s",
           *workdir.path ? source->path : plan->store->path);
    return (int)index;
}

/*
 * A read-only filesystem returns -EROFS even for a workdir that was never created. Returns -ENOENT
 * for that.
 */
static int remove_workdir(int parent, const char *name)
{
    const int r = file_tree_remove(parent, name);

    if (r == -EROFS)
        TRY(SYS(faccessat(parent, name, F_OK, AT_SYMLINK_NOFOLLOW)));
    return r;
}

int workdir_remove(struct plan *plan, unsigned index)
{
    const struct workdir *workdir = plan->workdirs->pdata[index];

    /* A swap's slots can always go, because the old tree still has what was displaced into them. */
    g_assert(
        (plan->phase == PLAN_ROLLED_BACK || plan->phase == PLAN_COMMITTED || plan->swap.name) &&
        "I5: no data loss");
    if (*workdir->path) {
        const int r = change_hidden(plan, workdir, remove_workdir);
        return r == -ENOENT ? 0 : r;
    }
    return workdir_remove_from_store(plan->store, plan->revision);
}

int workdir_remove_from_store(struct store *store, uint64_t revision)
{
    AUTO_FD revisions = TRY(ux_path_open(store->fd, "revisions", O_RDONLY | O_DIRECTORY));

    if (SYS(faccessat(revisions, plan_slot_name(revision).text, F_OK, 0)) == -ENOENT)
        return 0;
    TRY(file_tree_remove(revisions, plan_slot_name(revision).text));
    return DURABLE(fsync(revisions));
}
