/* Reading objects through the cache, a piece at a time. */
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

#include "remote/internal.h"

enum {
    PIECES_AHEAD = 3
};

struct piece {
    struct remote *remote;
    char *path;
    struct object object;
    uint64_t offset, size;
};

static struct piece piece_at(struct remote *remote, const char *path, const struct object *object,
                             uint64_t offset)
{
    const uint64_t range =
        object->flags & OBJECT_WHOLE || !remote->kind->range ? UINT64_MAX : remote->kind->range;

    offset -= offset % range;
    return (struct piece){remote, (char *)path, *object, offset, MIN(range, object->size - offset)};
}

/*
 * Opens a piece, and downloads it unless it is cached. If it IS_AHEAD of the reader, a failure is
 * not reported, since the piece may never be wanted.
 */
static int open_piece(const struct piece *piece, bool counts_as_use, bool is_ahead)
{
    struct remote *remote = piece->remote;

    if (piece->object.flags & OBJECT_GENERATED) {
        g_autofree char *generated = remote_generated_path(remote, &piece->object);
        return TRY_AS(SYS(open(generated, O_RDONLY | O_CLOEXEC)), "cannot open %s", generated);
    }

    g_autofree char *offset = g_strdup_printf("%" PRIu64, piece->offset);
    g_autofree char *name =
        remote_file_name(piece->object.key, piece->object.version, offset, NULL);
    AUTO_FD fd = cache_open(&remote->cache, name, piece->size, counts_as_use);
    if (fd < 0 && piece->size == (uint64_t)piece->object.size)
        fd = prefetch_open(remote, &piece->object);
    if (fd >= 0)
        return fd_take(&fd);
    TRY(prefetch_allow(remote, piece->path));
    TRY(remote_begin_fetch(remote, name));
    fd = cache_open(&remote->cache, name, piece->size, false);
    if (fd < 0 &&
        (fd = remote_download(remote, &piece->object, piece->offset, (int64_t)piece->size)) >= 0)
        cache_add(&remote->cache, name, fd, piece->size);
    TRY(remote_end_fetch(remote, name, is_ahead ? NULL : piece->path, MIN(fd, 0)));
    return fd_take(&fd);
}

static void fetch_ahead(void *pointer, void *unused)
{
    g_autofree struct piece *piece = pointer;
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    AUTO_FD fd = g_atomic_int_get(&piece->remote->is_closing) ? -1 : open_piece(piece, false, true);
}

/* A reader that is half way through a piece is likely to want the next ones. */
static void read_ahead(const struct piece *piece)
{
    struct remote *remote = piece->remote;
    uint64_t offset = piece->offset + piece->size;

    if (prefetch_is_offline())
        return;
    LOCKED(&remote->lock);
    for (int i = 0; i < PIECES_AHEAD && offset < (uint64_t)piece->object.size &&
                    (i + 2) * piece->size * 2 <= remote->cache.limit;
         i++, offset += piece->size) {
        const struct piece next = piece_at(remote, "", &piece->object, offset);

        remote->ahead =
            remote->ahead
                ?: g_thread_pool_new_full(fetch_ahead, NULL, g_free, PIECES_AHEAD, true, NULL);
        g_thread_pool_push(remote->ahead, g_memdup2(&next, sizeof next), NULL);
    }
}

static char *path_of_used(const struct remote *remote)
{
    return g_strconcat(remote->pins, "/used-", ux_path_name(remote->home), NULL);
}

static void note_use(struct remote *remote, const char *path)
{
    struct object *object = NULL;

    if (!remote->pins || remote_lookup(remote, path, &object) < 0 || !object)
        return;
    LOCKED(&remote->lock);
    object->flags |= OBJECT_USED;

    g_autofree char *file = path_of_used(remote);
    AUTO_FD fd = open(file, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    const struct iovec parts[] = {{(void *)path, strlen(path) + 1},
                                  {(void *)object->version, strlen(object->version) + 1}};
    if (writev(fd, parts, G_N_ELEMENTS(parts)) < 0)
        object->flags &= ~OBJECT_USED;
}

GVariant *remote_used(const struct remote *remote)
{
    g_autofree char *file = remote->pins ? path_of_used(remote) : NULL, *text = NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GVariantBuilder list;
    size_t size = 0;

    g_variant_builder_init(&list, G_VARIANT_TYPE("a(ayay)"));
    if (file)
        g_file_get_contents(file, &text, &size, NULL);
    for (size_t at = 0, version; at < size && (version = at + strlen(text + at) + 1) < size;
         at = version + strlen(text + version) + 1)
        if (g_hash_table_add(seen, text + at))
            g_variant_builder_add(&list, "(^ay^ay)", text + at, text + version);
    return g_variant_builder_end(&list);
}

static int find_file(struct remote *remote, const char *path, struct object *ret)
{
    TRY(remote_find(remote, path, true, ret));
    if (!ret->mode || S_ISDIR(ret->mode))
        return ux_refuse(-ESTALE, "%s is no file of source %s", path,
                         spec_text(remote->spec, "path"));
    if (!(ret->flags & OBJECT_USED))
        note_use(remote, path);
    return 0;
}

ssize_t remote_read(struct remote *remote, const char *path, void *buffer, size_t size,
                    uint64_t offset)
{
    struct object object;
    size_t done = 0;

    TRY(find_file(remote, path, &object));
    while (done < size && offset < (uint64_t)object.size) {
        const struct piece piece = piece_at(remote, path, &object, offset);
        const uint64_t start = offset - piece.offset, length = MIN(size - done, piece.size - start);
        const bool is_half_way = start <= piece.size / 2 && piece.size / 2 < start + length;
        AUTO_FD fd = TRY(open_piece(&piece, start == 0, false));

        if (is_half_way)
            read_ahead(&piece);
        if (file_read(fd, (char *)buffer + done, length, start) != (ssize_t)length)
            return ux_refuse(-EIO, "cannot read the cache of %s", spec_text(remote->spec, "path"));
        done += length;
        offset += length;
    }
    return (ssize_t)done;
}

int remote_open(struct remote *remote, const char *path)
{
    struct object object;

    TRY(find_file(remote, path, &object));
    AUTO_FD local = prefetch_open(remote, &object);
    if (local >= 0)
        return fd_take(&local);

    struct piece piece = piece_at(remote, path, &object, 0);
    if (object.size > 0 && piece.size == (uint64_t)object.size)
        return open_piece(&piece, true, false);

    AUTO_FD whole = TRY(cache_make_file(&remote->cache));
    for (uint64_t offset = 0; offset < (uint64_t)object.size; offset += piece.size) {
        piece = piece_at(remote, path, &object, offset);
        AUTO_FD fd = TRY(open_piece(&piece, true, false));

        read_ahead(&piece);
        ux_progress("fetching %s: %" PRIu64 " of %" PRId64 " MiB", path, offset >> 20,
                    object.size >> 20);
        for (off_t at = 0; (uint64_t)at < piece.size;)
            TRY_AS(SYS(sendfile(whole, fd, &at, piece.size - at)) ?: -EIO, "cannot write in %s",
                   remote->cache.path);
    }
    return fd_take(&whole);
}

int remote_properties(struct remote *remote, const char *path, char **ret)
{
    struct object object;

    *ret = prefetch_properties(remote, path);
    if (*ret || !remote->kind->read_properties)
        return 0;
    TRY(prefetch_allow(remote, path));
    TRY(find_file(remote, path, &object));

    g_autofree char *name = remote_file_name(object.key, "properties", NULL);
    TRY(remote_begin_fetch(remote, name));
    int r = remote_connect(remote);

    if (r == 0)
        r = remote->kind->read_properties(remote->state, &object, ret);
    return remote_end_fetch(remote, name, path, r);
}
