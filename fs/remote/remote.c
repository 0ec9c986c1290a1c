/* A remote's tree of listings and objects, and how threads take turns to fetch from it. */

#include "remote/internal.h"

/* In `fetching` and `failures`, these stand for the whole remote. No file has such a name. */
#define CONNECTING "/connect"
#define EVERYTHING "/"

enum {
    FAILURE_MICROSECONDS = 2 * G_USEC_PER_SEC,
    FAILURES_MAX = 1000
};

struct remote *remote_new(GVariant *spec, const char *store, const char *pins)
{
    struct remote *remote = g_new(struct remote, 1);

    *remote = (struct remote){
        .spec = g_variant_ref(spec),
        .kind = spec_kind(spec),
        .home = spec_home(spec, store),
        .pins = g_strdup(pins),
        .listings = ux_table_new(listing_free),
        .fetching = ux_table_new(NULL),
        .failures = ux_table_new(NULL),
    };
    remote->cache.path = ux_path_join(remote->home, "cache");
    g_variant_lookup(spec, "cache", "t", &remote->cache.limit);
    g_mutex_init(&remote->cache.lock);
    g_mutex_init(&remote->lock);
    g_cond_init(&remote->fetch_ended);
    return remote;
}

void remote_free(struct remote *remote)
{
    if (!remote)
        return;
    g_atomic_int_set(&remote->is_closing, true);
    if (remote->ahead)
        g_thread_pool_free(remote->ahead, false, true);
    if (remote->state)
        remote->kind->close(remote->state);
    g_cond_clear(&remote->fetch_ended);
    g_mutex_clear(&remote->lock);
    g_mutex_clear(&remote->cache.lock);
    g_hash_table_unref(remote->failures);
    g_hash_table_unref(remote->fetching);
    g_hash_table_unref(remote->listings);
    g_variant_unref(remote->spec);
    g_free(remote->cache.path);
    g_free(remote->top);
    g_free(remote->pins);
    g_free(remote->home);
    g_free(remote);
}

GVariant *remote_spec(const struct remote *remote)
{
    return remote->spec;
}

const char *remote_pins(const struct remote *remote)
{
    return remote->pins;
}

const struct capabilities *remote_capabilities(const struct remote *remote)
{
    return &remote->kind->capabilities;
}

bool remote_takes_name(const struct remote *remote, const char *path)
{
    return !remote->kind->takes_name || remote->kind->takes_name(ux_path_name(path), path);
}

static bool has_just_failed(const struct remote *remote, const char *what)
{
    const int64_t until = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(remote->failures, what));
    return until > (remote->remembers_failures ? 0 : g_get_monotonic_time());
}

int remote_begin_fetch(struct remote *remote, const char *what)
{
    LOCKED(&remote->lock);

    while (g_hash_table_contains(remote->fetching, what))
        g_cond_wait(&remote->fetch_ended, &remote->lock);
    if (has_just_failed(remote, what) || has_just_failed(remote, EVERYTHING))
        return ux_refuse(-EIO, "source %s has just failed", spec_text(remote->spec, "path"));
    g_hash_table_add(remote->fetching, g_strdup(what));
    return 0;
}

char *spec_last_failure(GVariant *spec, const char *store)
{
    g_autofree char *home = spec_home(spec, store), *path = ux_path_join(home, "failure");
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* The failure is also written to a file, since a mount's server has no terminal to report to. */
static void report(struct remote *remote, const char *path, int code)
{
    g_autofree char *file = ux_path_join(remote->home, "failure");

    if (code == 0) {
        unlink(file);
        return;
    }

    const struct ux_error cause = *ux_error();
    ux_refuse(-EIO, "cannot read %s%s%s: %s", spec_text(remote->spec, "path"), *path ? "/" : "",
              path, cause.message);
    ux_error_advise("%s", cause.remedy);
    ux_warn("%s%s%s", ux_error()->message, *cause.remedy ? "; " : "", cause.remedy);
    g_file_set_contents_full(file, ux_error()->message, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

int remote_end_fetch(struct remote *remote, const char *what, const char *path, int code)
{
    LOCKED(&remote->lock);

    if (path && (code < 0 ? !has_just_failed(remote, EVERYTHING) : !remote->last_succeeded))
        report(remote, path, code);
    if (path)
        remote->last_succeeded = code == 0;
    if (g_hash_table_size(remote->failures) > FAILURES_MAX)
        g_hash_table_remove_all(remote->failures);
    if (code < 0 && path)
        g_hash_table_insert(remote->failures, g_strdup(code == -EHOSTDOWN ? EVERYTHING : what),
                            GSIZE_TO_POINTER(g_get_monotonic_time() + FAILURE_MICROSECONDS));
    g_hash_table_remove(remote->fetching, what);
    g_cond_broadcast(&remote->fetch_ended);
    return code < 0 ? -EIO : 0;
}

int remote_connect(struct remote *remote)
{
    TRY(remote_begin_fetch(remote, CONNECTING));

    const int r = remote->state ? 0
                                : remote->kind->open(remote->spec, remote->home, !remote->pins,
                                                     &remote->state, &remote->top);
    remote_end_fetch(remote, CONNECTING, NULL, r);
    return r;
}

static int fetch_listing(struct remote *remote, struct object directory, const char *pin,
                         GBytes **ret)
{
    g_autoptr(GByteArray) built = g_byte_array_new();

    TRY(remote_connect(remote));
    directory.key = directory.key ?: remote->top;
    TRY(remote->kind->list(remote->state, &directory, built));

    g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(g_steal_pointer(&built));
    if (pin)
        return TRY_AS(listing_pin(pin, bytes, ret), "cannot write in %s", remote->pins);
    *ret = g_steal_pointer(&bytes);
    return 0;
}

static int load_listing(struct remote *remote, const char *path, const struct object *directory)
{
    g_autofree char *name = remote_file_name(ux_path_name(remote->home), path, NULL);
    g_autofree char *pin = remote->pins ? ux_path_join(remote->pins, name) : NULL;
    g_autoptr(GBytes) bytes = pin ? listing_pinned(pin) : prefetch_listing(remote, path);

    if (!bytes) {
        TRY(prefetch_allow(remote, path));
        TRY(remote_begin_fetch(remote, name));
        if (remote_known_listing(remote, path))
            return remote_end_fetch(remote, name, NULL, 0);
    }

    const bool is_fetched = !bytes;
    const int r = is_fetched ? fetch_listing(remote, *directory, pin, &bytes) : 0;
    if (r == 0) {
        struct listing *listing = listing_new(bytes, directory->flags & OBJECT_READ_ONLY);
        LOCKED(&remote->lock);
        if (g_hash_table_contains(remote->listings, path))
            listing_free(listing);
        else
            g_hash_table_insert(remote->listings, g_strdup(path), listing);
    }
    return is_fetched ? remote_end_fetch(remote, name, path, r) : 0;
}

/* *RET is NULL unless PATH is a directory. */
static int get_listing(struct remote *remote, const char *path, struct listing **ret)
{
    struct object directory;

    *ret = remote_known_listing(remote, path);
    if (*ret)
        return 0;
    TRY(remote_find(remote, path, false, &directory));
    if (S_ISDIR(directory.mode))
        TRY(load_listing(remote, path, &directory));
    *ret = remote_known_listing(remote, path);
    return 0;
}

int remote_lookup(struct remote *remote, const char *path, struct object **ret)
{
    const char *slash = strrchr(path, '/');
    g_autofree char *above = g_strndup(path, slash ? slash - path : 0);
    struct listing *listing;

    TRY(get_listing(remote, above, &listing));
    *ret = listing ? g_hash_table_lookup(listing->names, slash ? slash + 1 : path) : NULL;
    return 0;
}

int remote_download(struct remote *remote, const struct object *object, uint64_t offset,
                    int64_t size)
{
    AUTO_FD fd = TRY(cache_make_file(&remote->cache));

    TRY(remote_connect(remote));
    TRY(remote->kind->read(remote->state, object, offset, size, fd));
    if (size >= 0 && lseek(fd, 0, SEEK_END) != size)
        return remote_refuse_changed();
    return fd_take(&fd);
}

char *remote_generated_path(const struct remote *remote, const struct object *object)
{
    g_autofree char *name =
        remote_file_name(ux_path_name(remote->home), object->key, object->version, NULL);
    return ux_path_join(remote->pins, name);
}

static int generate(struct remote *remote, const struct object *object, const char *generated)
{
    AUTO_FD fd = TRY(remote_download(remote, object, 0, -1));
    TRY_AS(SYS(fsync(fd)), "cannot write %s", generated);
    const int r =
        SYS(linkat(AT_FDCWD, file_fd_path(fd).text, AT_FDCWD, generated, AT_SYMLINK_FOLLOW));

    return r == -EEXIST ? 0 : TRY_AS(r, "cannot write %s", generated);
}

/* A remote with no pins is only being compared by version, so its object is not generated. */
static int measure(struct remote *remote, const char *path, struct object *object)
{
    g_autofree char *generated = remote->pins ? remote_generated_path(remote, object) : NULL;
    struct stat status = {0};

    if (generated && stat(generated, &status) < 0) {
        TRY(prefetch_allow(remote, path));
        TRY(remote_begin_fetch(remote, generated));
        const int r = access(generated, F_OK) == 0 ? 0 : generate(remote, object, generated);
        TRY(remote_end_fetch(remote, generated, path, r));
        TRY_AS(SYS(stat(generated, &status)), "cannot read %s", generated);
    }
    LOCKED(&remote->lock);
    object->size = status.st_size;
    object->flags |= OBJECT_WHOLE | (generated ? OBJECT_GENERATED : 0);
    return 0;
}

static struct object copy_of(struct remote *remote, const struct object *object)
{
    LOCKED(&remote->lock);
    return object ? *object : (struct object){0};
}

int remote_find(struct remote *remote, const char *path, bool waits, struct object *ret)
{
    struct object *object;

    if (!*path) {
        *ret = (struct object){.mode = S_IFDIR | 0755,
                               .name = "",
                               .version = "",
                               .flags = spec_is_writable(remote->spec) ? 0 : OBJECT_READ_ONLY};
        g_variant_lookup(remote->spec, "added", "x", &ret->mtime);
        return 0;
    }
    TRY(remote_lookup(remote, path, &object));
    if (waits && copy_of(remote, object).size < 0)
        TRY(measure(remote, path, object));
    *ret = copy_of(remote, object);
    if (!ret->mtime)
        g_variant_lookup(remote->spec, "added", "x", &ret->mtime);
    return 0;
}

int remote_list(struct remote *remote, const char *path, GPtrArray **ret)
{
    struct listing *listing;

    TRY(get_listing(remote, path, &listing));
    if (!listing)
        return -ENOENT;
    *ret = listing->objects;
    return 0;
}
