/* Preserving for a fork what a commit is about to change. See preserved.h. */

#include <fcntl.h>
#include <stdio.h>

#include "source/preserved.h"
#include "sys/durable.h"
#include "sys/files.h"
#include "ux/error.h"

/* A record is written under this suffix, outside its folder, and is renamed once it is durable. */
#define UNFINISHED ".new"

struct preserver {
    int directory;
    struct base *live;
    GHashTable *copies; /* path -> the descriptor, plus one, of a directory that has its contents */
    bool is_shallow;    /* a directory's entries are left out */
    struct barrier barrier;
    GPtrArray *written; /* the paths of the unfinished records, each after those below it */
    GHashTable *wholes; /* the set of those that are not regular files or links */
};

static int create(const struct preserver *preserver, const char *name)
{
    unlinkat(preserver->directory, name, 0); /* it may be a link to another fork's file */
    return DURABLE(
        openat(preserver->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

static int write_bytes(int fd, GBytes *bytes, uint64_t offset)
{
    return bytes ? file_write(fd, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), offset)
                 : 0;
}

static int copy_contents(struct preserver *preserver, const struct source *source, const char *path,
                         struct attr *attr)
{
    const int sharer = GPOINTER_TO_INT(g_hash_table_lookup(preserver->copies, path)) - 1;
    g_autofree char *name = preserved_data_name(path);
    g_autoptr(GBytes) target = NULL;

    if (sharer >= 0 && linkat(sharer, name, preserver->directory, name, 0) == 0)
        return 0;

    AUTO_FD to = TRY(create(preserver, name));
    if (S_ISLNK(attr->mode)) {
        TRY(base_read_link(preserver->live, source, path, &target));
        TRY(write_bytes(to, target, 0));
    } else {
        AUTO_FD from = TRY(source_open_file(source, path, attr));

        TRY(file_copy(from, to, attr->size));
    }
    g_hash_table_insert(preserver->copies, g_strdup(path),
                        GINT_TO_POINTER(preserver->directory + 1));
    return durable_barrier_add(&preserver->barrier, to);
}

static char *unfinished_name(const char *path)
{
    g_autofree char *data = preserved_data_name(path);

    return g_strconcat(data, UNFINISHED, NULL);
}

/* Whether PATH is preserved with all that was below it. A directory's record may stand alone. */
static int has_all(int directory, const char *path)
{
    struct attr attr;

    return TRY(preserved_find(directory, path, &attr, NULL)) &&
           (!S_ISDIR(attr.mode) || preserved_is_whole(directory, path));
}

static int preserve(struct preserver *preserver, const char *path)
{
    g_autofree char *name = unfinished_name(path);
    g_autoptr(GPtrArray) entries = NULL;
    g_autoptr(GBytes) xattrs = NULL;
    struct source *source;
    struct attr attr;

    if (TRY(has_all(preserver->directory, path)))
        return 0;
    TRY(base_find(preserver->live, path, &attr, &source));
    if (attr.mode)
        TRY(source_read_xattrs(source, path, &xattrs));
    if (S_ISDIR(attr.mode) && !preserver->is_shallow)
        TRY(base_list(preserver->live, source, path, &entries));
    EACH (const struct listed, entry, entries) {
        g_autofree char *below = ux_path_join(path, entry->name);

        TRY(preserve(preserver, below));
    }

    /* A directory's metadata may have been preserved before its entries. */
    g_autoptr(GBytes) earlier = NULL;
    const bool is_known = TRY(preserved_find(preserver->directory, path, &attr, &earlier));
    if (is_known && preserver->is_shallow)
        return 0;
    if (S_ISREG(attr.mode) || S_ISLNK(attr.mode))
        TRY(copy_contents(preserver, source, path, &attr));

    AUTO_FD record = TRY(create(preserver, name));
    TRY(file_write(record, &attr, sizeof attr, 0));
    TRY(write_bytes(record, is_known ? earlier : xattrs, sizeof attr));
    g_ptr_array_add(preserver->written, g_strdup(path));
    if (S_ISDIR(attr.mode) && !preserver->is_shallow)
        g_hash_table_add(preserver->wholes, g_strdup(path));
    return durable_barrier_add(&preserver->barrier, record);
}

static int finish(struct preserver *preserver, const char *path)
{
    g_autofree char *from = unfinished_name(path), *to = preserved_record_name(path);
    g_autofree char *folder = g_path_get_dirname(to), *whole = preserved_whole_name(path);

    if (g_hash_table_contains(preserver->wholes, path))
        close(TRY(create(preserver, whole)));
    TRY(durable_ensure_directory(preserver->directory, folder));
    TRY(DURABLE(renameat(preserver->directory, from, preserver->directory, to)));

    AUTO_FD fd = TRY(SYS(openat(preserver->directory, folder, O_RDONLY | O_CLOEXEC)));
    return durable_barrier_add(&preserver->barrier, fd);
}

/* Whether a directory above PATH is among those DONE, or was preserved by an earlier commit. */
static bool is_covered(int directory, GHashTable *done, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);

    if (g_hash_table_contains(done, path))
        return true;
    return has_all(directory, path) > 0 || (above[1] && is_covered(directory, done, above));
}

int preserve_paths(int directory, struct base *live, GPtrArray *paths, bool is_shallow,
                   GHashTable *copies)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal),
                          wholes = ux_table_new(NULL);
    g_autoptr(GPtrArray) written = ux_list_new();
    struct preserver preserver = {directory,       live, copies, is_shallow, .written = written,
                                  .wholes = wholes};
    int r = 0;

    EACH (char, path, paths) {
        if (r >= 0 && !is_covered(directory, done, path))
            r = preserve(&preserver, path);
        if (!is_shallow)
            g_hash_table_add(done, path);
    }
    r = r ?: durable_barrier_wait(&preserver.barrier);
    EACH (const char, path, written)
        r = r ?: finish(&preserver, path);
    if (r == 0 && written->len > 0)
        r = durable_barrier_add(&preserver.barrier, directory)
                ?: durable_barrier_wait(&preserver.barrier);
    durable_barrier_clear(&preserver.barrier);
    return r;
}

int preserve_inherit(int from, int to)
{
    g_autoptr(GPtrArray) entries = NULL;

    TRY(file_list(from, &entries));
    EACH (const struct listed, entry, entries) {
        AUTO_FD folder = SYS(openat(from, entry->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC));

        if (folder == -ENOTDIR) {
            TRY(DURABLE(linkat(from, entry->name, to, entry->name, 0)));
            continue;
        }
        TRY(durable_ensure_directory(to, entry->name));
        AUTO_FD copy = TRY(SYS(openat(to, entry->name, O_RDONLY | O_CLOEXEC)));
        TRY(preserve_inherit(TRY(folder), copy));
    }
    return DURABLE(fsync(to));
}
