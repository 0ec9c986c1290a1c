#include <string.h>

#include "store/folder.h"
#include "store/home.h"
#include "ux/error.h"
#include "ux/path.h"

int store_check_workspace(const struct store *store)
{
    AUTO(store_home_clear) struct home home = store_home_read(store->path);

    if (g_strcmp0(home.workspace, store->workspace) == 0 &&
        store_home_state(&home) == UX_STORE_PRESENT)
        return 0;
    return ux_remedy(
        ux_refuse(-ESTALE, "the workspace that was at %s has been moved, deleted or replaced",
                  store->workspace),
        "its work is kept: unmount any view of it, then run uxfs where it is now, or give a copy "
        "of it to `uxfs stores adopt`");
}

/* Each bind mount of a directory has its own store. The identity maps to the first of them. */
static bool leads_to_another(const char *identity, const char *name)
{
    g_autofree char *other = folder_index_get(identity);
    g_autofree char *path = other && strcmp(other, name) != 0 ? folder_resolve(other, NULL) : NULL;
    AUTO(store_home_clear) struct home home = path ? store_home_read(path) : (struct home){0};

    return path && g_strv_contains((const char *const *)home.identities, identity);
}

int store_index(const char *store, const char *workspace, const char *identity)
{
    g_autofree char *name = folder_name_of(store), *listed = folder_resolve(name, NULL);

    if (!listed)
        TRY(folder_link(name, store));
    if (identity && *identity && !leads_to_another(identity, name))
        TRY(folder_index_set(identity, name));
    return folder_index_set(workspace, name);
}

void store_bind(const struct store *store)
{
    AUTO(store_home_clear) struct home home = store_home_read(store->path);
    g_autofree char *identity = store_home_identify(store->workspace);
    g_autofree char *name = folder_name_of(store->path);
    const char *const only[] = {identity, NULL};

    if (store_home_state(&home) != UX_STORE_PRESENT ||
        store_index(store->path, store->workspace, identity) < 0 || !identity || !*identity ||
        g_strv_equal((const char *const *)home.identities, only) ||
        store_home_write_identities(store->path, only) < 0)
        return;
    for (char **old = home.identities; *old; old++)
        if (strcmp(*old, identity) != 0)
            folder_index_drop(*old, name);
}

/*
 * Records both identities. Until the next store_bind(), the store belongs to whichever of the two
 * directories is at the workspace's path.
 */
static int expect(const char *store, const char *workspace, const char *copy)
{
    g_autofree char *now = store_home_identify(workspace), *next = store_home_identify(copy);

    if (!now || !next || !*now || !*next)
        return 0;
    TRY(store_index(store, workspace, next));
    return store_home_write_identities(store, (const char *const[]){now, next, NULL});
}

int store_expect_copy(const char *original, const char *copy)
{
    g_autoptr(GPtrArray) stores = store_list();

    EACH (const char, store, stores) {
        AUTO(store_home_clear) struct home home = store_home_read(store);
        const char *rest = home.workspace ? ux_path_below(home.workspace, original) : NULL;
        g_autofree char *path = rest ? g_build_filename(copy, rest, NULL) : NULL;

        if (path && store_home_state(&home) == UX_STORE_PRESENT)
            TRY_AS(expect(store, home.workspace, path), "cannot write in %s", store);
    }
    return 0;
}
