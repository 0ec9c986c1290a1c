/* Listing stores, and finding the one that a user named. */
#include "ux/stores.h"

#include <stdlib.h>
#include <string.h>

#include "migration/migration.h"
#include "store/clean_guard.h"
#include "store/folder.h"
#include "store/home.h"
#include "workspace/move.h"
#include "workspace/workspace.h"

/* Looks for the renamed workspace in its old parent. Any other move looks like a deletion. */
static char *find_renamed(const struct home *home)
{
    g_autofree char *parent = g_path_get_dirname(home->workspace);
    g_autoptr(GDir) listing = *home->identities ? g_dir_open(parent, 0, NULL) : NULL;
    g_autoptr(GHashTable) mounts = NULL;

    if (!listing || mounts_read(&mounts) < 0)
        return NULL;
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = ux_path_join(parent, name);
        g_autofree char *identity = g_hash_table_contains(mounts, path)
                                        ? NULL
                                        : store_home_identify(path); /* a mount may hang */

        if (store_home_claim(home, path, identity) == CLAIM_MOVED)
            return g_steal_pointer(&path);
    }
    return NULL;
}

static struct ux_store *describe(const char *path)
{
    AUTO(store_home_clear) struct home home = store_home_read(path);
    struct ux_store store = {folder_name_of(path), g_strdup(path), NULL, store_home_state(&home)};

    if (store.state == UX_STORE_MISSING || store.state == UX_STORE_REPLACED)
        store.workspace = find_renamed(&home);
    if (store.workspace)
        store.state = UX_STORE_MOVED;
    else
        store.workspace = g_steal_pointer(&home.workspace);
    return g_memdup2(&store, sizeof store);
}

void ux_store_free(struct ux_store *store)
{
    if (!store)
        return;
    g_free(store->name);
    g_free(store->path);
    g_free(store->workspace);
    g_free(store);
}

static int compare(const void *a, const void *b)
{
    const struct ux_store *first = *(struct ux_store *const *)a,
                          *second = *(struct ux_store *const *)b;
    return g_strcmp0(first->workspace, second->workspace) ?: strcmp(first->name, second->name);
}

/* The stores whose recorded workspace is WORKSPACE, or all stores if WORKSPACE is NULL. */
static GPtrArray *list(const char *workspace)
{
    g_autoptr(GPtrArray) paths = store_list();
    GPtrArray *stores = g_ptr_array_new_with_free_func((GDestroyNotify)ux_store_free);

    EACH (const char, path, paths) {
        AUTO(store_home_clear)
        struct home home = workspace ? store_home_read(path) : (struct home){0};

        if (g_strcmp0(home.workspace, workspace) == 0)
            g_ptr_array_add(stores, describe(path));
    }
    g_ptr_array_sort(stores, compare);
    return stores;
}

GPtrArray *ux_store_list(void)
{
    return list(NULL);
}

GPtrArray *stores_find_former(const char *path)
{
    GPtrArray *stores = list(path);

    for (unsigned i = stores->len; i-- > 0;) {
        const enum ux_store_state state = ((struct ux_store *)stores->pdata[i])->state;

        if (state != UX_STORE_MISSING && state != UX_STORE_REPLACED)
            g_ptr_array_remove_index(stores, i);
    }
    return stores;
}

/* A workspace's path names its former store, if any, since the current one is seldom meant. */
int ux_store_choose(const char *given, struct ux_store **ret)
{
    g_autofree char *absolute = g_canonicalize_filename(given, NULL);
    g_autofree char *path = ux_path_resolve(absolute), *outside = clean_guard_outside(path);
    g_autofree char *found =
        store_is_named(given) && !strchr(given, '/') ? folder_resolve(given, NULL) : NULL;

    if (!found && store_is_named(ux_path_name(outside)))
        found = clean_guard_find(outside);
    if (found) {
        *ret = describe(found);
        return 0;
    }

    g_autoptr(GPtrArray) former = stores_find_former(path);
    g_autoptr(GPtrArray) stores = former->len ? g_ptr_array_ref(former) : list(path);
    if (stores->len == 1) {
        *ret = g_ptr_array_steal_index(stores, 0);
        return 0;
    }
    return ux_remedy(
        stores->len ? ux_refuse(-EINVAL, "%u stores have had a workspace at %s", stores->len, path)
                    : ux_refuse(-ENOENT, "no store has that name, or had a workspace at %s", path),
        "name one of those that `uxfs stores` lists");
}

static int release(const char *path, const char *directory)
{
    OWNED(ux_workspace) workspace = NULL;

    TRY(ux_workspace_open(directory, &workspace));
    STORE_LOCK(workspace->store);
    if (store_is_served(workspace->store->path))
        return ux_remedy(ux_refuse(-EBUSY, "the store that %s has now is in use", directory),
                         "unmount its views, and wait for its jobs to end");
    return TRY_AS(store_home_write_identities(workspace->store->path,
                                              (const char *const[]){HOME_RELEASED, NULL}),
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
static int take_up(const char *path, const char *directory, const char *own)
{
    struct store *store;

    TRY(store_open(path, NULL, &store));

    int r = move_finish(store);
    if (r == 0 && store_check_workspace(store) == 0)
        r = migration_run(store) ?: recovery_run(store);
    r = r ?: own ? release(own, directory) : 0;
    r = r ?: move_run(store, directory, true);
    store_close(store);
    return r;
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
        TRY(placement_enrol(store->path, directory, &path));
        TRY(take_up(path, directory, own));
        *released = own ? folder_name_of(own) : NULL;
    }
    return ux_workspace_open(directory, &workspace);
}
