/* What a thread that is offline gets from a prefetch, and how it asks for more. See prefetch.h. */
#include "remote/internal.h"

static _Thread_local struct prefetch *offline;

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
    struct prefetched *prefetched = g_tree_lookup(offline->sources, home);

    if (!prefetched) {
        prefetched = NEW(prefetched, g_variant_ref(spec), ux_path_join(home, "held"), -1,
                         .asked = ux_table_new(NULL), .properties = ux_table_new(g_free));
        g_tree_insert(offline->sources, g_steal_pointer(&home), prefetched);
    }
    if (!g_hash_table_add(prefetched->asked, remote_file_name(pins ?: "", path, NULL)))
        return;

    g_ptr_array_add(offline->requests, NEW(request, prefetched, g_strdup(pins), g_strdup(path)));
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

static const struct prefetched *find_prefetched(const struct remote *remote)
{
    const struct prefetched *prefetched =
        offline ? g_tree_lookup(offline->sources, remote->home) : NULL;
    return prefetched && prefetched->live ? prefetched : NULL;
}

GBytes *prefetch_listing(const struct remote *remote, const char *path)
{
    const struct prefetched *prefetched = find_prefetched(remote);
    const struct listing *listing =
        prefetched ? remote_known_listing(prefetched->live, path) : NULL;

    return listing ? g_bytes_ref(listing->bytes) : NULL;
}

char *prefetch_properties(const struct remote *remote, const char *path)
{
    const struct prefetched *prefetched = find_prefetched(remote);
    return prefetched ? g_strdup(g_hash_table_lookup(prefetched->properties, path)) : NULL;
}

char *prefetch_file_path(const struct prefetched *prefetched, const struct object *object)
{
    g_autofree char *name = remote_file_name(object->key, object->version, NULL);
    return ux_path_join(prefetched->folder, name);
}

int prefetch_open(const struct remote *remote, const struct object *object)
{
    const struct prefetched *prefetched = find_prefetched(remote);
    g_autofree char *path = prefetched ? prefetch_file_path(prefetched, object) : NULL;

    return path ? SYS(open(path, O_RDONLY | O_CLOEXEC)) : -ENOENT;
}
