/* Locking the sources that an offline thread has asked for, and fetching its requests. */

#include <sys/file.h>

#include "remote/internal.h"
#include "sys/tree.h"

enum {
    PAUSE_MICROSECONDS = 20000
};

static int open_lock(GVariant *spec, const char *store)
{
    g_autofree char *home = spec_home(spec, store);
    g_autofree char *path = g_strconcat(store, "/run/", ux_path_name(home), ".source", NULL);

    return TRY_AS(SYS(open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)), "cannot open %s", path);
}

/* This polls, since the caller may have blocked the signals that would end a wait. */
int spec_lock(GVariant *spec, const char *store, int (*stop)(void))
{
    AUTO_FD lock = TRY(open_lock(spec, store));
    int r;

    while ((r = SYS(flock(lock, LOCK_EX | LOCK_NB))) == -EWOULDBLOCK) {
        TRY(stop());
        ux_progress("waiting for another command that uses source %s", spec_text(spec, "path"));
        g_usleep(PAUSE_MICROSECONDS);
    }
    TRY_AS(r, "cannot lock source %s", spec_text(spec, "path"));
    return fd_take(&lock);
}

bool spec_is_locked(GVariant *spec, const char *store)
{
    AUTO_FD lock = open_lock(spec, store);
    return lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) < 0;
}

static void prefetched_release(struct prefetched *prefetched)
{
    if (prefetched->lock < 0)
        return;
    g_clear_pointer(&prefetched->live, remote_free);
    g_clear_pointer(&prefetched->pinned, remote_free);
    g_hash_table_remove_all(prefetched->asked);
    g_hash_table_remove_all(prefetched->properties);
    file_tree_remove_path(prefetched->folder);
    fd_close(&prefetched->lock);
}

static void prefetched_free(struct prefetched *prefetched)
{
    prefetched_release(prefetched);
    g_hash_table_unref(prefetched->asked);
    g_hash_table_unref(prefetched->properties);
    g_variant_unref(prefetched->spec);
    g_free(prefetched->folder);
    g_free(prefetched);
}

static void request_free(struct request *request)
{
    g_free(request->pins);
    g_free(request->path);
    g_free(request);
}

struct prefetch *prefetch_new(const char *store, int (*stop)(void))
{
    return NEW(prefetch, g_strdup(store), stop, ux_tree_new(prefetched_free),
               ux_list_of(request_free));
}

void prefetch_free(struct prefetch *prefetch)
{
    PRESERVE_ERROR();

    g_ptr_array_unref(prefetch->requests);
    g_tree_unref(prefetch->sources);
    g_free(prefetch->store);
    g_free(prefetch);
}

/* A remote that has not answered is not waited for a second time. */
static struct remote *fetcher_new(GVariant *spec, const char *store, const char *pins)
{
    struct remote *remote = remote_new(spec, store, pins);

    remote->remembers_failures = true;
    return remote;
}

/* Taking one more lock out of order could deadlock, so all are released and taken again. */
int prefetch_lock(struct prefetch *prefetch)
{
    bool has_all = true;

    EACH_IN_TREE (const struct prefetched, prefetched, prefetch->sources)
        has_all &= prefetched->lock >= 0;
    if (has_all)
        return false;
    EACH_IN_TREE (struct prefetched, prefetched, prefetch->sources)
        prefetched_release(prefetched);
    EACH_IN_TREE (struct prefetched, prefetched, prefetch->sources) {
        prefetched->lock = TRY(spec_lock(prefetched->spec, prefetch->store, prefetch->stop));
        prefetched->live = fetcher_new(prefetched->spec, prefetch->store, NULL);
        TRY_AS(file_tree_remove_path(prefetched->folder), "cannot make %s", prefetched->folder);
        TRY_AS(SYS(mkdir(prefetched->folder, 0700)), "cannot make %s", prefetched->folder);
    }
    return true;
}

GPtrArray *prefetch_locked(const struct prefetch *prefetch)
{
    GPtrArray *specs = g_ptr_array_new();

    EACH_IN_TREE (const struct prefetched, prefetched, prefetch->sources)
        if (prefetched->lock >= 0)
            g_ptr_array_add(specs, prefetched->spec);
    return specs;
}

/* A hard link is enough, unless the cache has evicted the file already. */
static int link_or_copy(int fd, uint64_t size, const char *path)
{
    if (linkat(AT_FDCWD, file_fd_path(fd).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        return 0;

    AUTO_FD copy = TRY(SYS(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
    return file_copy(fd, copy, size);
}

/* A failure of the remote is no error here, but a failure on this machine is. */
static int fetch_file(struct prefetched *prefetched, struct remote *remote, const char *path,
                      const struct object *object)
{
    g_autofree char *local = prefetch_file_path(prefetched, object);
    char *properties = NULL;

    if (remote == prefetched->live && remote_properties(remote, path, &properties) == 0 &&
        properties)
        g_hash_table_replace(prefetched->properties, g_strdup(path), properties);
    if (access(local, F_OK) == 0)
        return 0;

    AUTO_FD fd = remote_open(remote, path);
    if (fd < 0)
        return fd == -EIO ? 0 : fd;
    return TRY_AS(link_or_copy(fd, object->size, local), "cannot write in %s", prefetched->folder);
}

static int fetch_one(const struct prefetch *prefetch, const struct request *request)
{
    struct prefetched *prefetched = request->prefetched;
    struct object object;
    GPtrArray *objects;

    if (request->pins &&
        (!prefetched->pinned || strcmp(prefetched->pinned->pins, request->pins) != 0)) {
        remote_free(prefetched->pinned);
        prefetched->pinned = fetcher_new(prefetched->spec, prefetch->store, request->pins);
    }

    struct remote *remote = request->pins ? prefetched->pinned : prefetched->live;
    ux_progress("fetching %s/%s", spec_text(prefetched->spec, "path"), request->path);
    if (remote_find(remote, request->path, true, &object) < 0 || !object.mode)
        return 0;
    if (!S_ISDIR(object.mode))
        return object.flags & OBJECT_READ_ONLY && !request->pins
                   ? 0
                   : fetch_file(prefetched, remote, request->path, &object);
    remote_list(remote, request->path, &objects);
    return 0;
}

int prefetch_fetch(struct prefetch *prefetch)
{
    EACH (const struct request, request, prefetch->requests) {
        TRY(prefetch->stop());
        TRY(fetch_one(prefetch, request));
    }
    g_ptr_array_set_size(prefetch->requests, 0);
    return 0;
}
