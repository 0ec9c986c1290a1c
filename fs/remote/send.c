/* Applying edits to a remote, in such a way that a repeat after a crash does no harm. */

#include "remote/internal.h"

static int fingerprint_path(const char *file, uint64_t *size, struct fingerprint *ret)
{
    g_autoptr(GBytes) target = NULL;

    if (file_read_link(AT_FDCWD, file, &target) == 0) {
        *size = g_bytes_get_size(target);
        *ret = fingerprint_of(g_bytes_get_data(target, NULL), *size);
        return 0;
    }
    AUTO_FD fd = TRY(SYS(open(file, O_RDONLY | O_CLOEXEC)));
    *size = TRY(SYS(lseek(fd, 0, SEEK_END)));
    return fingerprint_file(fd, *size, ret);
}

int remote_equals(struct remote *remote, const char *path, uint32_t mode, const char *file)
{
    struct fingerprint ours = {0}, theirs = {0};
    struct object object;
    uint64_t size = 0;

    TRY(remote_find(remote, path, true, &object));
    if (!mode || S_ISDIR(mode) || object.mode != mode)
        return (object.mode & S_IFMT) == (mode & S_IFMT) && (!mode || S_ISDIR(mode));
    TRY_AS(fingerprint_path(file, &size, &ours), "cannot read %s", file);
    if (size != (uint64_t)object.size)
        return false;

    AUTO_FD fd = TRY(remote_open(remote, path));
    TRY_AS(fingerprint_file(fd, size, &theirs), "cannot read the cache");
    return fingerprint_equal(ours, theirs);
}

/*
 * A rejected edit counts as done if the remote has its result: an earlier try may have sent it.
 * *SEEN is the remote as it was when it last rejected an edit, or NULL.
 */
static int send_one(struct remote *writer, const char *store, struct remote **seen,
                    const struct edit *edit)
{
    if (S_ISLNK(edit->new_mode) && !remote_capabilities(writer)->has_links)
        return ux_refuse(-EPERM, "%s is a link, which cannot be stored there", edit->path);

    const int r = writer->kind->write(writer->state, edit);
    if (r != -ESTALE)
        return r;
    if (*seen && TRY(remote_equals(*seen, edit->path, edit->new_mode, edit->file)))
        return 0;
    remote_free(*seen);
    *seen = remote_new(writer->spec, store, NULL);
    if (TRY(remote_equals(*seen, edit->path, edit->new_mode, edit->file)))
        return 0;
    return ux_refuse(-ESTALE, "%s was changed there by someone else, and is left alone",
                     edit->path);
}

int remote_send(GVariant *spec, const char *store, GArray *edits, const char *message,
                int (*stop)(void), uint32_t *done, char **pin)
{
    OWNED(remote) writer = remote_new(spec, store, NULL);
    OWNED(remote) seen = NULL;
    const struct kind *kind = writer->kind;

    TRY(remote_connect(writer));
    for (uint32_t next = *done; next < edits->len; next++) {
        if (stop() < 0)
            return ux_refuse(-EINTR, "interrupted");
        ux_progress("sending to %s: %u of %u", spec_text(spec, "path"), next + 1, edits->len);
        TRY(send_one(writer, store, &seen, &g_array_index(edits, struct edit, next)));
        *done += !kind->finish;
    }
    if (kind->finish)
        TRY(kind->finish(writer->state, message, pin));
    *done = edits->len;
    return 0;
}
