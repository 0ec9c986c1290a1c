#include "store/clean_guard.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "sys/durable.h"
#include "ux/path.h"
#include "ux/scope.h"

#define HIDDEN ".git"

/* The mark is not synced here. If a power cut loses it, the next call makes it again. */
int clean_guard_mark(const char *path)
{
    g_autofree char *head = ux_path_join(path, HIDDEN "/HEAD");
    static const char text[] = "ref: refs/heads/none\n";
    struct stat status;

    if (stat(head, &status) == 0 && status.st_size > 0)
        return 0;
    AUTO_FD directory = TRY(SYS(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    TRY(durable_ensure_directory(directory, HIDDEN));
    TRY(durable_ensure_directory(directory, HIDDEN "/objects"));
    TRY(durable_ensure_directory(directory, HIDDEN "/refs"));
    AUTO_FD fd = TRY(ux_path_open(directory, HIDDEN "/HEAD", O_WRONLY | O_CREAT));
    return (int)MIN(DURABLE(write(fd, text, strlen(text))), 0);
}

/*
 * The temporary path at which a guarded directory is assembled. For a store, the name still has the
 * form of a store's, so that no view shows it.
 */
static char *spare_path(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_strconcat(".new-", ux_path_name(path), NULL);

    return ux_path_join(parent, name);
}

/* Renames SPARE into place. Another process may have done so already. */
static int finish(const char *spare, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    const int r = DURABLE(rename(spare, path));

    return r < 0 && r != -ENOENT ? r : durable_sync_path(parent);
}

char *clean_guard_find(const char *path)
{
    if (access(path, F_OK) < 0) {
        g_autofree char *spare = spare_path(path);

        if (ux_path_exists_in(spare, HIDDEN "/" HIDDEN))
            finish(spare, path);
        if (access(path, F_OK) < 0)
            return NULL;
    }
    return ux_path_exists_in(path, HIDDEN "/" HIDDEN) ? ux_path_join(path, HIDDEN) : g_strdup(path);
}

char *clean_guard_outside(const char *path)
{
    return strcmp(ux_path_name(path), HIDDEN) == 0 ? g_path_get_dirname(path) : g_strdup(path);
}

int clean_guard_make(const char *path, int (*make)(const char *path))
{
    g_autofree char *spare = spare_path(path), *inside = ux_path_join(spare, HIDDEN);

    TRY(make(spare));
    TRY(durable_ensure_directory(AT_FDCWD, inside));
    TRY(clean_guard_mark(inside));
    TRY(durable_sync_path(inside));
    return finish(spare, path);
}

/* clean_guard_find() recognizes the contents by the mark, so it is synced before they move. */
int clean_guard_move(const char *path)
{
    g_autofree char *spare = spare_path(path), *inside = ux_path_join(spare, HIDDEN);

    TRY(durable_ensure_directory(AT_FDCWD, spare));

    int r = clean_guard_mark(path) ?: durable_sync_path(path);
    r = r ?: DURABLE(rename(path, inside));
    if (r == 0)
        return finish(spare, path);

    /* The mark alone would make `git add` fail. */
    g_autofree char *head = ux_path_join(path, HIDDEN "/HEAD");
    unlink(head);
    rmdir(spare);
    return r;
}

bool clean_guard_is_needed(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return strcmp(parent, path) != 0 &&
           (ux_path_exists_in(parent, HIDDEN) || clean_guard_is_needed(parent));
}
