/* Giving a store to another directory. */
#include <string.h>

#include "migration/migration.h"
#include "store/binding.h"
#include "store/folder.h"
#include "txn/txn.h"
#include "workspace/move.h"
#include "workspace/workspace.h"

static int release(const char *path, const char *directory)
{
    OWNED(ux_workspace) workspace = NULL;

    TRY(ux_workspace_open(directory, &workspace));
    STORE_LOCK(workspace->store);
    if (store_is_served(workspace->store->path))
        return ux_remedy(ux_refuse(-EBUSY, "the store that %s has now is in use", directory),
                         "unmount its views, and wait for its jobs to end");
    return TRY_AS(binding_write_identities(workspace->store->path,
                                           (const char *const[]){BINDING_RELEASED, NULL}),
                  "cannot write in %s", path);
}

static int check_adoption(const struct ux_store *store, const char *directory, bool is_forced)
{
    g_autofree char *folder = store_folder();

    if (ux_path_below(directory, folder) || store_contains(directory))
        return ux_remedy(ux_refuse(-EINVAL, "%s is in a store, or in their folder", directory),
                         "name the workspace itself");
    if (store->state == UX_STORE_BROKEN)
        return ux_remedy(ux_refuse(-EINVAL, "the store %s is not whole", store->name),
                         "restore it from a backup, or remove it with `uxfs stores remove`");
    if (!is_forced && (store->state == UX_STORE_PRESENT || store->state == UX_STORE_MOVED))
        return ux_remedy(ux_refuse(-EBUSY, "the store %s belongs to %s, which is still there",
                                   store->name, store->workspace),
                         "--force takes it from that directory");
    if (store_is_served(store->path))
        return ux_remedy(ux_refuse(-EBUSY, "the store %s is in use", store->name),
                         "unmount its views, and wait for its jobs to end");
    return 0;
}

/* If the old workspace still exists, an interrupted commit is first rolled back there. */
static int adopt(const char *path, const char *directory, const char *own)
{
    OWNED(store) store = NULL;

    TRY(store_open(path, NULL, &store));
    TRY(move_finish(store));
    if (store_check_workspace(store) == 0) {
        TRY(migration_run(store));
        TRY(recovery_run(store));
    }
    if (own)
        TRY(release(own, directory));
    return move_run(store, directory, true);
}

int ux_store_adopt(const struct ux_store *store, const char *directory, bool is_forced,
                   char **released)
{
    g_autofree char *own = store_find(directory), *path = NULL;
    g_autofree char *listed = folder_resolve(store->name, NULL);
    OWNED(ux_workspace) workspace = NULL;

    *released = NULL;
    TRY(workspace_check_usable(directory));
    if (g_strcmp0(own, store->path) != 0) {
        /* A copy of a store takes nothing from the workspace of the original. */
        TRY(check_adoption(store, directory,
                           is_forced || (listed && strcmp(listed, store->path) != 0)));
        TRY(placement_register(store->path, directory, &path));
        TRY(adopt(path, directory, own));
        *released = own ? folder_name_of(own) : NULL;
    }
    return ux_workspace_open(directory, &workspace);
}
