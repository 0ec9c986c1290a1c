/* Listing stores, and finding the one that a user named. */
#include "ux/stores.h"

#include <string.h>

#include "store/binding.h"
#include "store/clean_guard.h"
#include "store/folder.h"
#include "sys/mounts.h"
#include "ux/error.h"
#include "ux/path.h"
#include "workspace/move.h"

/* Looks for the renamed workspace in its old parent. Any other move looks like a deletion. */
static char *find_renamed(const struct binding *binding)
{
    g_autofree char *parent = g_path_get_dirname(binding->workspace);
    g_autoptr(GDir) listing = *binding->identities ? g_dir_open(parent, 0, NULL) : NULL;
    g_autoptr(GHashTable) mounts = NULL;

    if (!listing || mounts_read(&mounts) < 0)
        return NULL;
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = ux_path_join(parent, name);
        g_autofree char *identity = g_hash_table_contains(mounts, path)
                                        ? NULL
                                        : binding_identify(path); /* a mount may hang */

        if (binding_match(binding, path, identity) == BINDING_MOVED)
            return g_steal_pointer(&path);
    }
    return NULL;
}

static struct ux_store *describe(const char *path)
{
    AUTO(binding_clear) struct binding binding = binding_read(path);
    struct ux_store store = {folder_name_of(path), g_strdup(path), NULL, binding_state(&binding)};

    if (store.state == UX_STORE_MISSING || store.state == UX_STORE_REPLACED)
        store.workspace = find_renamed(&binding);
    if (store.workspace)
        store.state = UX_STORE_MOVED;
    else
        store.workspace = g_steal_pointer(&binding.workspace);
    return g_memdup2(&store, sizeof store);
}

void ux_store_free(struct ux_store *store)
{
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
    GPtrArray *stores = ux_list_of(ux_store_free);

    EACH (const char, path, paths) {
        AUTO(binding_clear)
        struct binding binding = workspace ? binding_read(path) : (struct binding){0};

        if (g_strcmp0(binding.workspace, workspace) == 0)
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
