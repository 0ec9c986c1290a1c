/* Locking the sources that an offline thread has asked for, and fetching its requests. */
#include "remote/prefetch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "remote/internal.h"
#include "sys/files.h"
#include "sys/tree.h"

enum {
    PAUSE_MICROSECONDS = 20000
};

/*
 * What was prefetched from one source. The fields from `live` on are emptied when it is unlocked.
 */
struct holding {
    GVariant *spec;
    char *folder; /* has whole files, each named for its key and version */
    int lock;

    /* The source as it is now, and as a transaction pinned it. `pinned` is made on first use. */
    struct remote *live, *pinned;

    GHashTable *asked;      /* the set of the requests so far, so that none is repeated */
    GHashTable *properties; /* by path */
};

struct request {
    struct holding *holding;
    char *pins; /* the directory of pinned listings, or NULL for the source as it is now */
    char *path;
};

struct prefetch {
    char *store;
    int (*stop)(void);

    /* Each struct prefetched, by the source's home. They are locked in this order. */
    GTree *holdings;

    GPtrArray *requests;
};

static _Thread_local struct prefetch *offline;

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

static void holding_release(struct holding *holding)
{
    if (holding->lock < 0)
        return;
    g_clear_pointer(&holding->live, remote_free);
    g_clear_pointer(&holding->pinned, remote_free);
    g_hash_table_remove_all(holding->asked);
    g_hash_table_remove_all(holding->properties);
    file_tree_remove_path(holding->folder);
    fd_close(&holding->lock);
}

static void holding_free(void *pointer)
{
    struct holding *holding = pointer;

    holding_release(holding);
    g_hash_table_unref(holding->asked);
    g_hash_table_unref(holding->properties);
    g_variant_unref(holding->spec);
    g_free(holding->folder);
    g_free(holding);
}

static void request_free(void *pointer)
{
    struct request *request = pointer;

    g_free(request->pins);
    g_free(request->path);
    g_free(request);
}

struct prefetch *prefetch_new(const char *store, int (*stop)(void))
{
    const struct prefetch prefetch = {g_strdup(store), stop,
                                      g_tree_new_full(ux_compare_keys, NULL, g_free, holding_free),
                                      g_ptr_array_new_with_free_func(request_free)};
    return g_memdup2(&prefetch, sizeof prefetch);
}

void prefetch_free(struct prefetch *prefetch)
{
    const struct ux_error cause = *ux_error();

    g_ptr_array_unref(prefetch->requests);
    g_tree_unref(prefetch->holdings);
    g_free(prefetch->store);
    g_free(prefetch);
    *ux_error() = cause;
}

void prefetch_go_offline(struct prefetch *prefetch)
{
    offline = prefetch;
}

void prefetch_go_online(void)
{
    offline = NULL;
}

bool prefetch_is_offline(void)
{
    return offline != NULL;
}

static void add_request(GVariant *spec, const char *pins, const char *path)
{
    g_autofree char *home = spec_home(spec, offline->store);
    struct holding *holding = g_tree_lookup(offline->holdings, home);

    if (!holding) {
        holding = g_new(struct holding, 1);
        *holding = (struct holding){
            g_variant_ref(spec), ux_path_join(home, "held"), -1,
            .asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
            .properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
        g_tree_insert(offline->holdings, g_steal_pointer(&home), holding);
    }
    if (!g_hash_table_add(holding->asked, remote_file_name(pins ?: "", path, NULL)))
        return;

    const struct request request = {holding, g_strdup(pins), g_strdup(path)};
    g_ptr_array_add(offline->requests, g_memdup2(&request, sizeof request));
}

void prefetch_request(GVariant *spec, const char *path)
{
    add_request(spec, NULL, path);
}

int prefetch_allow(const struct remote *remote, const char *path)
{
    if (!offline)
        return 0;
    add_request(remote->spec, remote->pins, path);
    return ux_refuse(-EIO, "%s%s%s could not be fetched", spec_text(remote->spec, "path"),
                     *path ? "/" : "", path);
}

bool prefetch_has_requests(const struct prefetch *prefetch)
{
    return prefetch->requests->len > 0;
}

int prefetch_check(void)
{
    return offline && prefetch_has_requests(offline)
               ? ux_refuse(-EAGAIN, "something has yet to be fetched from a source")
               : 0;
}

static const struct holding *holding_of(const struct remote *remote)
{
    const struct holding *holding = offline ? g_tree_lookup(offline->holdings, remote->home) : NULL;
    return holding && holding->live ? holding : NULL;
}

GBytes *prefetch_listing(const struct remote *remote, const char *path)
{
    const struct holding *holding = holding_of(remote);
    const struct listing *listing = holding ? remote_known_listing(holding->live, path) : NULL;

    return listing ? g_bytes_ref(listing->bytes) : NULL;
}

char *prefetch_properties(const struct remote *remote, const char *path)
{
    const struct holding *holding = holding_of(remote);
    return holding ? g_strdup(g_hash_table_lookup(holding->properties, path)) : NULL;
}

static char *path_of_held(const struct holding *holding, const struct object *object)
{
    g_autofree char *name = remote_file_name(object->key, object->version, NULL);
    return ux_path_join(holding->folder, name);
}

int prefetch_open(const struct remote *remote, const struct object *object)
{
    const struct holding *holding = holding_of(remote);
    g_autofree char *path = holding ? path_of_held(holding, object) : NULL;

    return path ? SYS(open(path, O_RDONLY | O_CLOEXEC)) : -ENOENT;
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

    EACH_IN_TREE (const struct holding, holding, prefetch->holdings)
        has_all &= holding->lock >= 0;
    if (has_all)
        return false;
    EACH_IN_TREE (struct holding, holding, prefetch->holdings)
        holding_release(holding);
    EACH_IN_TREE (struct holding, holding, prefetch->holdings) {
        holding->lock = TRY(spec_lock(holding->spec, prefetch->store, prefetch->stop));
        holding->live = fetcher_new(holding->spec, prefetch->store, NULL);
        TRY_AS(file_tree_remove_path(holding->folder) ?: SYS(mkdir(holding->folder, 0700)),
               "cannot make %s", holding->folder);
    }
    return true;
}

GPtrArray *prefetch_locked(const struct prefetch *prefetch)
{
    GPtrArray *specs = g_ptr_array_new();

    EACH_IN_TREE (const struct holding, holding, prefetch->holdings)
        if (holding->lock >= 0)
            g_ptr_array_add(specs, holding->spec);
    return specs;
}

/* A hard link is enough, unless the cache has evicted the file already. */
static int hold(int fd, uint64_t size, const char *path)
{
    if (linkat(AT_FDCWD, file_fd_path(fd).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        return 0;

    AUTO_FD copy = TRY(SYS(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
    return file_copy(fd, copy, size);
}

/* A failure of the remote is no error here, but a failure on this machine is. */
static int fetch_file(struct holding *holding, struct remote *remote, const char *path,
                      const struct object *object)
{
    g_autofree char *held = path_of_held(holding, object);
    char *properties = NULL;

    if (remote == holding->live && remote_properties(remote, path, &properties) == 0 && properties)
        g_hash_table_replace(holding->properties, g_strdup(path), properties);
    if (access(held, F_OK) == 0)
        return 0;

    AUTO_FD fd = remote_open(remote, path);
    if (fd < 0)
        return fd == -EIO ? 0 : fd;
    return TRY_AS(hold(fd, object->size, held), "cannot write in %s", holding->folder);
}

static int fetch_one(const struct prefetch *prefetch, const struct request *request)
{
    struct holding *holding = request->holding;
    struct object object;
    GPtrArray *objects;

    if (request->pins && (!holding->pinned || strcmp(holding->pinned->pins, request->pins) != 0)) {
        remote_free(holding->pinned);
        holding->pinned = fetcher_new(holding->spec, prefetch->store, request->pins);
    }

    struct remote *remote = request->pins ? holding->pinned : holding->live;
    ux_progress("fetching %s/%s", spec_text(holding->spec, "path"), request->path);
    if (remote_find(remote, request->path, true, &object) < 0 || !object.mode)
        return 0;
    if (!S_ISDIR(object.mode))
        return object.flags & OBJECT_READ_ONLY && !request->pins
                   ? 0
                   : fetch_file(holding, remote, request->path, &object);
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
