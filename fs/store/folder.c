#include "store/folder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "store/clean_guard.h"
#include "sys/attr.h"
#include "sys/durable.h"
#include "sys/files.h"

enum {
    HASH_DIGITS = 16
};

bool store_is_named(const char *name)
{
    size_t length = strlen(name), tail = HASH_DIGITS + strlen(FOLDER_STORE_SUFFIX);

    return length > tail && g_str_has_suffix(name, FOLDER_STORE_SUFFIX) &&
           name[length - tail - 1] == '-' &&
           strspn(name + length - tail, "0123456789abcdef") == HASH_DIGITS;
}

bool store_contains(const char *path)
{
    EACH_PIECE (name, path, "/")
        if (store_is_named(name))
            return true;
    return false;
}

/* Several users may share a folder that UXFS_STORE names, so each user has an index. */
static char *index_directory(void)
{
    g_autofree char *name = g_strdup_printf("index-%u", geteuid());
    return store_folder_entry(name);
}

bool folder_is_chosen(void)
{
    return *(g_getenv("UXFS_STORE") ?: "");
}

char *store_folder(void)
{
    const char *state = g_getenv("XDG_STATE_HOME");
    g_autofree char *usual = state && g_path_is_absolute(state)
                                 ? g_build_filename(state, "uxfs", NULL)
                                 : g_build_filename(g_get_home_dir(), ".local/state/uxfs", NULL);
    g_autofree char *absolute =
        g_canonicalize_filename(folder_is_chosen() ? g_getenv("UXFS_STORE") : usual, NULL);

    return ux_path_resolve(absolute);
}

char *store_folder_entry(const char *name)
{
    g_autofree char *folder = store_folder();
    g_autofree char *contents = folder_is_chosen() ? NULL : clean_guard_find(folder);

    return g_build_filename(contents ?: folder, name, NULL);
}

char *store_find_persistent(const char *recorded)
{
    const char *tail = g_strrstr(recorded, "/kept/");
    return tail && access(recorded, F_OK) < 0 ? store_folder_entry(tail) : g_strdup(recorded);
}

int folder_lock(void)
{
    g_autofree char *folder = store_folder_entry(NULL);

    TRY(SYS(g_mkdir_with_parents(folder, 0700)));
    AUTO_FD fd = TRY(SYS(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    /* Some network filesystems cannot lock a directory. */
    TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
    return fd_take(&fd);
}

static void ignore_contents(const char *folder)
{
    static const char rules[] = "/.gitignore\n/*.uxfs\n/index-*\n/kept\n/policies\n";
    g_autofree char *path = ux_path_join(folder, ".gitignore");
    struct stat status;

    if (lstat(path, &status) < 0 || status.st_size == 0)
        g_file_set_contents_full(path, rules, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

static bool is_in_use(void)
{
    g_autoptr(GPtrArray) stores = store_list();

    EACH (const char, store, stores)
        if (store_is_served(store))
            return true;
    EACH (const char, store, stores) {
        store_await_background(store);
        if (store_is_locked(store))
            return true;
    }
    return false;
}

static void guard_if_unused(const char *folder)
{
    AUTO_FD lock = folder_lock();
    g_autofree char *contents = clean_guard_find(folder);

    if (g_strcmp0(contents, folder) == 0 && !is_in_use())
        clean_guard_move(folder);
}

/*
 * Marks the directory PATH as a repository, and frees PATH. In a folder that may be shared, the
 * directory is not made here, but by the first user who needs it.
 */
static void mark(char *path)
{
    if (!folder_is_chosen())
        mkdir(path, 0700);
    clean_guard_mark(path);
    g_free(path);
}

/*
 * The marks are made even if no work tree is in sight, since one may be created later or have its
 * git directory elsewhere.
 */
bool folder_guard(void)
{
    g_autofree char *folder = store_folder(), *contents = store_folder_entry(NULL);

    if (strcmp(contents, folder) != 0) {
        clean_guard_mark(contents);
        return false;
    }
    ignore_contents(folder);
    mark(index_directory());
    mark(ux_path_join(folder, "kept"));
    mark(ux_path_join(folder, "policies"));
    if (folder_is_chosen() || !clean_guard_is_needed(folder))
        return false;
    guard_if_unused(folder);
    return true;
}

char *folder_name_of(const char *path)
{
    g_autofree char *outside = clean_guard_outside(path);
    const char *name = ux_path_name(outside);

    return g_strdup(name + (*name == '.'));
}

static bool is_ours(const char *path)
{
    struct attr attr;

    return attr_read(AT_FDCWD, path, &attr, NULL) == 0 && S_ISDIR(attr.mode) &&
           attr.uid == geteuid() && !(attr.mode & (S_IRWXG | S_IRWXO));
}

static char *find_above(const char *hidden, const char *directory)
{
    g_autofree char *parent = g_path_get_dirname(directory);
    g_autofree char *path = ux_path_join(parent, hidden), *found = clean_guard_find(path);

    if (found && is_ours(path))
        return g_steal_pointer(&found);
    return strcmp(parent, "/") == 0 ? NULL : find_above(hidden, parent);
}

char *folder_resolve(const char *name, const char *near)
{
    g_autofree char *entry = store_folder_entry(name), *real = realpath(entry, NULL);
    g_autofree char *hidden = g_strconcat(".", name, NULL);

    if (real)
        return clean_guard_find(real);
    return near && !folder_is_chosen() ? find_above(hidden, near) : NULL;
}

static int set_link(const char *link, const char *target)
{
    g_autofree char *now = g_file_read_link(link, NULL), *parent = g_path_get_dirname(link);
    g_autofree char *spare = g_strconcat(link, ".new", NULL);

    if (g_strcmp0(now, target) == 0)
        return 0;
    TRY(SYS(g_mkdir_with_parents(parent, 0700)));
    AUTO_FD directory = TRY(SYS(open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    unlink(spare);
    TRY(DURABLE(symlink(target, spare)));
    TRY(DURABLE(rename(spare, link)));
    return DURABLE(fsync(directory));
}

int folder_link(const char *name, const char *path)
{
    g_autofree char *entry = store_folder_entry(name);
    return set_link(entry, path);
}

static char *index_path(const char *key)
{
    const struct fingerprint print = fingerprint_of(key, strlen(key));
    g_autofree char *directory = index_directory();

    return g_strdup_printf("%s/%016" PRIx64 "%016" PRIx64, directory, print.high, print.low);
}

char *folder_index_get(const char *key)
{
    g_autofree char *link = index_path(key), *name = g_file_read_link(link, NULL);
    return name && store_is_named(name) && !strchr(name, '/') ? g_steal_pointer(&name) : NULL;
}

int folder_index_set(const char *key, const char *name)
{
    g_autofree char *link = index_path(key);
    return set_link(link, name);
}

static void drop_link(const char *link, const char *name)
{
    g_autofree char *target = g_file_read_link(link, NULL);

    if (g_strcmp0(target, name) == 0)
        unlink(link);
}

void folder_index_drop(const char *key, const char *name)
{
    g_autofree char *path = key ? index_path(key) : index_directory();
    g_autoptr(GDir) listing = key ? NULL : g_dir_open(path, 0, NULL);

    if (key)
        drop_link(path, name);
    for (const char *each; listing && (each = g_dir_read_name(listing));) {
        g_autofree char *link = ux_path_join(path, each);
        drop_link(link, name);
    }
}

GPtrArray *store_list(void)
{
    g_autofree char *folder = store_folder_entry(NULL);
    GPtrArray *paths = ux_list_new();

    EACH_NAME_IN (name, folder) {
        char *path = store_is_named(name) ? folder_resolve(name, NULL) : NULL;
        if (path)
            g_ptr_array_add(paths, path);
    }
    return paths;
}
