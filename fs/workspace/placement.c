/* The location and the name of a store that is outside the folder for stores. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "store/clean_guard.h"
#include "store/folder.h"
#include "sys/durable.h"
#include "workspace/move.h"

static bool is_beside(const char *outside)
{
    return *ux_path_name(outside) == '.';
}

static int move_to(const char *outside, const char *parent, const char *name, char **ret)
{
    g_autofree char *hidden = g_strconcat(".", name, NULL), *path = ux_path_join(parent, hidden);
    AUTO_FD directory = TRY(SYS(open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));

    TRY(DURABLE(renameat2(AT_FDCWD, outside, AT_FDCWD, path, RENAME_NOREPLACE)));
    *ret = clean_guard_find(path);
    return DURABLE(fsync(directory));
}

/*
 * If a crash leaves the folder's link out of date, folder_resolve() finds the store beside its
 * workspace.
 */
int placement_settle(struct store *store)
{
    g_autofree char *outside = clean_guard_outside(store->path),
                    *name = folder_name_of(store->path);
    g_autofree char *parent = g_path_get_dirname(outside), *path = NULL;
    g_autofree char *wanted = g_path_get_dirname(store->workspace);
    g_autofree char *entry = store_folder_entry(name);
    const bool is_clean_guarded = strcmp(outside, store->path) != 0;

    if (is_clean_guarded || strcmp(store->path, entry) == 0)
        clean_guard_mark(store->path);
    if (!is_beside(outside) || folder_is_chosen() ||
        (is_clean_guarded && strcmp(parent, wanted) == 0) || store_is_served(store->path))
        return false;
    store_unlock(store);
    store_await_background(store->path);
    TRY(store_lock(store));
    if (access(store->path, F_OK) < 0)
        return true;
    if (store_is_served(store->path))
        return false;
    if (is_clean_guarded) {
        move_to(outside, wanted, name, &path);
    } else {
        clean_guard_move(outside);
        path = clean_guard_find(outside);
    }
    if (!path || strcmp(path, store->path) == 0)
        return false;
    folder_link(name, path);
    return true;
}

/* A copy of a store has the original's name, which may still be in use. It then gets a new name. */
static int add_to_folder(const char *path, const char *workspace, char **ret)
{
    AUTO_FD lock = TRY(folder_lock());
    g_autofree char *name = folder_name_of(path), *listed = folder_resolve(name, NULL);
    g_autofree char *outside = clean_guard_outside(path), *parent = g_path_get_dirname(outside);

    if (!listed || strcmp(listed, path) == 0) {
        *ret = g_strdup(path);
        return listed ? 0 : folder_link(name, path);
    }
    g_autofree char *fresh = store_make_up_name(workspace);
    TRY(move_to(outside, parent, fresh, ret));
    return *ret ? folder_link(fresh, *ret) : -ENOENT;
}

int placement_register(const char *path, const char *workspace, char **ret)
{
    return TRY_AS(add_to_folder(path, workspace, ret), "cannot add %s to the folder for stores",
                  path);
}
