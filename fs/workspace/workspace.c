#include "workspace/workspace.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "audit/writer.h"
#include "git/format/directory.h"
#include "git/hooks.h"
#include "migration/migration.h"
#include "store/binding.h"
#include "store/folder.h"
#include "txn/mounts.h"
#include "workspace/move.h"
#include "workspace/packing.h"

enum {
    /* Opening can guard the folder, guard the store and move the store. Each changes its path. */
    MOST_LOOKUPS = 5
};

/*
 * Makes the store follow its workspace, if that has moved to DIRECTORY. Fails with -EAGAIN if the
 * store has gone to another directory since it was found.
 */
static int follow(struct store *store, const char *directory)
{
    if (strcmp(directory, store->workspace) == 0)
        return 0;

    AUTO(binding_clear) struct binding binding = binding_read(store->path);
    g_autofree char *identity = binding_identify(directory);

    if (binding_match(&binding, directory, identity) != BINDING_MOVED)
        return ux_refuse(-EAGAIN, "the store %s is no longer that of %s", store->path, directory);
    TRY(move_run(store, directory, false));
    ux_notify("%s has moved to %s; its history and transactions have followed", binding.workspace,
              directory);
    return 0;
}

/*
 * Opens and recovers the store at PATH. If DIRECTORY is NULL, the store is neither set up nor
 * moved. Otherwise -EAGAIN means that the store has moved, and must be found again.
 */
static int open_store(const char *path, const char *directory, bool verify,
                      struct ux_workspace **ret)
{
    OWNED(ux_workspace) workspace = g_new0(struct ux_workspace, 1);
    const int r = store_open(path, directory, &workspace->store);
    struct store *store = workspace->store;

    TRY(r == -ENOENT && directory && access(path, F_OK) < 0 ? -EAGAIN : r);
    if (verify)
        TRY(catalog_verify(store));
    TRY(move_finish(store));
    if (directory)
        TRY(follow(store, directory));
    TRY(migration_run(store));
    if (directory && TRY(placement_settle(store)))
        return ux_refuse(-EAGAIN, "the store of %s keeps moving", directory);
    TRY(recovery_run(store));
    packing_start(store);
    store_bind(store);
    store_unlock(store);
    *ret = g_steal_pointer(&workspace);
    return 0;
}

static char *name_former_store(const char *directory)
{
    g_autoptr(GPtrArray) stores = stores_find_former(directory);
    return stores->len ? g_strdup(((struct ux_store *)stores->pdata[0])->name) : NULL;
}

static int make_store(const char *directory, char **ret)
{
    TRY(store_place(directory, ret));

    g_autofree char *former = name_former_store(directory);
    if (former)
        ux_notify("%s is not the directory that was there before, so its history starts anew; "
                  "`uxfs stores adopt %s` in it takes up the old one",
                  directory, former);
    return 0;
}

/* Opens DIRECTORY's store, which was at FOUND a moment ago, and frees FOUND. */
static int open_found(char *found, const char *directory, bool verify, struct ux_workspace **ret)
{
    g_autofree char *store = found;
    int r = folder_guard() ? -EAGAIN : open_store(store, directory, verify, ret);

    for (int tries = 1; r == -EAGAIN && tries < MOST_LOOKUPS; tries++) {
        ux_replace(&store, store_find(directory));
        r = store ? open_store(store, directory, verify, ret)
                  : ux_remedy(ux_refuse(UX_NO_WORKSPACE, "%s has just lost its store", directory),
                              "`uxfs stores` lists those that there are");
    }
    return r;
}

int ux_workspace_open_store(const char *store, struct ux_workspace **ret)
{
    return open_store(store, NULL, false, ret);
}

GPtrArray *ux_workspace_stores(void)
{
    return store_list();
}

int workspace_check_usable(const char *path)
{
    g_autoptr(GHashTable) mounts = NULL;

    TRY(mounts_read(&mounts));
    const struct mount *mount = mounts_containing(mounts, path);
    if (mount && strcmp(mount->type, VIEW_FILESYSTEM) == 0)
        return ux_remedy(ux_refuse(-EINVAL, "%s is in a view, so it cannot be a workspace", path),
                         "name the workspace itself, from outside any view or job");
    return 0;
}

int ux_workspace_check_directory(const char *given, bool is_extra, char **ret)
{
    g_autofree char *path = NULL;

    TRY(ux_path_directory(given, &path));
    if (ux_path_below(path, "/proc") || ux_path_below(path, "/sys") || strcmp(path, "/dev") == 0 ||
        strcmp(path, "/run") == 0)
        return ux_remedy(ux_refuse(-EINVAL, "%s cannot be a workspace: a job has its own", path),
                         "name an ordinary directory with --mount");
    if (is_extra && (!path[1] || store_contains(path)))
        return ux_remedy(ux_refuse(-EINVAL, "%s cannot commit with another directory", path), "%s",
                         path[1] ? "it is a store: name the workspace itself"
                                 : "give only --mount /");
    TRY(is_extra ? workspace_check_usable(path) : 0);
    *ret = g_steal_pointer(&path);
    return 0;
}

int ux_workspace_open(const char *directory, struct ux_workspace **ret)
{
    g_autofree char *path = NULL;

    TRY(ux_path_directory(directory, &path));
    TRY(workspace_check_usable(path));
    g_autofree char *store = store_find(path);
    if (!store)
        TRY(make_store(path, &store));
    return open_found(g_steal_pointer(&store), path, false, ret);
}

/* The nearest of PATH and its ancestors for which ACCEPTS is true, or NULL. */
static char *nearest(const char *path, bool (*accepts)(const char *directory))
{
    char *each = g_strdup(path);

    while (!accepts(each)) {
        g_autofree char *child = each;
        if (strcmp(child, "/") == 0)
            return NULL;
        each = g_path_get_dirname(child);
    }
    return each;
}

static bool has_store(const char *directory)
{
    g_autofree char *store = store_find(directory);
    return store != NULL;
}

/*
 * Whether DIRECTORY is HOME, above HOME or shared. If one job had such a directory as its
 * workspace, later jobs below it must not get all of it by default.
 */
static bool is_too_wide(const char *directory)
{
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    struct attr attr;

    return ux_path_below(home ?: "/", directory) ||
           (attr_read(AT_FDCWD, directory, &attr, NULL) == 0 && attr.mode & S_ISVTX);
}

static bool is_project(const char *directory)
{
    g_autofree char *git = ux_path_join(directory, ".git");
    return (access(git, F_OK) == 0 || has_store(directory)) && !is_too_wide(directory);
}

char *ux_workspace_around(const char *directory)
{
    return nearest(directory, is_project) ?: g_strdup(directory);
}

char *ux_workspace_gitdir(const char *workspace)
{
    return git_directory_outside(workspace);
}

static bool is_work_tree(const char *directory)
{
    g_autofree char *repository = git_directory_named(&git_host_reader, directory);
    return repository != NULL;
}

/*
 * An earlier job may have written the git file that points to PATH. So PATH is shown to a job only
 * if it would also be accepted as an extra directory, and is not too wide.
 */
static void add_git_place(GStrvBuilder *places, const char *path)
{
    PRESERVE_ERROR();
    g_autofree char *stores = store_folder(), *checked = NULL;

    if (!is_too_wide(path) && !ux_path_below(path, stores) && !ux_path_below(path, "/dev") &&
        ux_workspace_check_directory(path, true, &checked) == 0)
        g_strv_builder_add(places, checked);
}

static void add_alternates(GStrvBuilder *places, const char *top, const char *repository)
{
    g_autoptr(GPtrArray) objects = ux_list_new();

    hooks_collect_objects(&git_host_reader, repository, objects);
    EACH (const char, path, objects) {
        g_autofree char *owner = g_path_get_dirname(path);

        if (*path == '/' && !ux_path_below(path, top) && !ux_path_below(path, repository) &&
            strcmp(ux_path_name(path), "objects") == 0 && git_directory_is_at(owner))
            add_git_place(places, path);
    }
}

char **ux_workspace_git_places(const char *directory)
{
    g_autofree char *top = nearest(directory, is_work_tree);
    g_autofree char *repository = top ? git_directory_named(&git_host_reader, top) : NULL;
    g_autoptr(GStrvBuilder) places = g_strv_builder_new();

    if (repository && strcmp(top, directory) != 0)
        add_git_place(places, top);
    if (repository && !ux_path_below(repository, top))
        add_git_place(places, repository);
    if (repository)
        add_alternates(places, top, repository);
    return g_strv_builder_end(places);
}

struct location {
    char *workspace, *store, *view_name, *view_path;
};

static void location_clear(struct location *location)
{
    g_free(location->workspace);
    g_free(location->store);
    g_free(location->view_name);
    g_free(location->view_path);
}

static int refuse_no_store(const char *path)
{
    g_autofree char *top = ux_workspace_around(path), *former = name_former_store(top);

    ux_refuse(UX_NO_WORKSPACE, "%s is not in a workspace", path);
    if (former)
        return ux_remedy(UX_NO_WORKSPACE,
                         "an earlier directory at %s was one; `uxfs stores adopt %s` in this one "
                         "takes up its history",
                         top, former);
    return ux_remedy(UX_NO_WORKSPACE,
                     "begin a transaction with `uxfs mount DIR` or `uxrun --keep`, or "
                     "name the workspace with -C DIR; for a copy of one, see `uxfs "
                     "stores adopt --help`");
}

static int locate(const char *directory, struct location *found)
{
    g_autofree char *path = NULL;
    g_autoptr(GHashTable) mounts = NULL;
    int r = ux_path_directory(directory, &path);

    /* A dead view cannot be entered, but the mount table still names its workspace. */
    if (r == -ENOTCONN || r == -ENOTDIR)
        path = g_canonicalize_filename(directory, NULL);
    TRY(mounts_read(&mounts));
    const struct mount *mount = path ? mounts_containing(mounts, path) : NULL;
    if (mount && txn_parse_mount(mount, &found->view_name, &found->workspace))
        found->view_path = g_strdup(mount->path);
    else if (TRY(r) == 0)
        found->workspace = nearest(path, has_store);
    if (found->workspace)
        found->store = found->view_path ? store_find_by_view(found->view_path, found->workspace)
                                        : store_find(found->workspace);
    return found->store ? 0 : refuse_no_store(path);
}

int ux_workspace_locate(const char *directory, char **ret)
{
    AUTO(location_clear) struct location found = {0};

    TRY(locate(directory, &found));
    *ret = g_steal_pointer(&found.store);
    return 0;
}

int workspace_find(const char *directory, bool verify, struct ux_workspace **ret)
{
    AUTO(location_clear) struct location found = {0};

    TRY(locate(directory, &found));
    TRY(found.view_path ? open_store(found.store, NULL, verify, ret)
                        : open_found(g_steal_pointer(&found.store), found.workspace, verify, ret));
    (*ret)->view_path = g_steal_pointer(&found.view_path);
    (*ret)->view_name = g_steal_pointer(&found.view_name);
    return 0;
}

int ux_workspace_find(const char *directory, struct ux_workspace **ret)
{
    return workspace_find(directory, false, ret);
}

void ux_workspace_close(struct ux_workspace *workspace)
{
    if (!workspace)
        return;
    store_close(workspace->store);
    g_free(workspace->view_name);
    g_free(workspace->view_path);
    g_free(workspace);
}

const char *ux_workspace_path(const struct ux_workspace *workspace)
{
    return workspace->store->workspace;
}

const char *ux_workspace_store(const struct ux_workspace *workspace)
{
    return workspace->store->path;
}

/* The workspace's own path for PATH, if that is in the view that WORKSPACE was found by. */
static char *path_in_workspace(const struct ux_workspace *workspace, const char *path)
{
    const char *rest = workspace->view_path ? ux_path_below(path, workspace->view_path) : NULL;
    return rest ? g_canonicalize_filename(rest, workspace->store->workspace) : NULL;
}

int ux_workspace_resolve(const struct ux_workspace *workspace, const char *given, char **ret)
{
    const char *top = workspace->store->workspace;
    g_autofree char *here = getcwd(NULL, 0) ?: g_strdup("/");
    g_autofree char *path = g_canonicalize_filename(given, here);
    g_autofree char *real_here = path_in_workspace(workspace, here);
    /* Even in a view, an outside path is listed relative to the workspace: ../main/.git/HEAD. */
    g_autofree char *as_listed = real_here ? g_canonicalize_filename(given, real_here) : NULL;
    g_autofree char *in_view = path_in_workspace(workspace, path);
    g_autofree char *gitdir = ux_workspace_gitdir(top);
    g_auto(GStrv) extras = NULL;

    STORE_LOCK(workspace->store);
    TRY(record_all_extras(workspace->store, &extras));
    for (const char *const *each = (const char *[]){in_view ?: path, as_listed, NULL}; *each;
         each++) {
        if (ux_path_below(*each, top) || (gitdir && ux_path_below(*each, gitdir)) ||
            ux_path_within_any(*each, (const char *const *)extras)) {
            *ret = g_strdup(*each);
            return 0;
        }
    }
    return ux_remedy(ux_refuse(-EINVAL, "%s is outside the workspace %s", path, top),
                     "give a path inside it, from the current directory");
}

struct ux_audit *ux_audit_open_writer(struct ux_workspace *workspace, const char *transaction,
                                      const char *agent)
{
    struct ux_audit *audit = audit_new_writer(workspace->store, NULL);

    audit_set_names(audit, transaction, agent);
    return audit;
}
