/*
 * The cache of a remote's contents. A file's name is a hash of the key, version and offset of what
 * it contains, so no file is ever out of date. A file's mtime is the time of its last use.
 */

#include "remote/internal.h"
#include "sys/attr.h"

enum {
    BLOCK = 4096
};

struct cached {
    int64_t used;
    uint64_t size;
    const char *name;
};

static uint64_t rounded(uint64_t size)
{
    return (size / BLOCK + 1) * BLOCK;
}

int cache_open(const struct cache *cache, const char *name, uint64_t size, bool counts_as_use)
{
    g_autofree char *path = ux_path_join(cache->path, name);
    AUTO_FD fd = TRY(SYS(open(path, O_RDONLY | O_CLOEXEC)));

    if (lseek(fd, 0, SEEK_END) != (off_t)size) {
        unlink(path); /* a crash truncated the file */
        return -ENOENT;
    }
    if (counts_as_use)
        futimens(fd, NULL);
    return fd_take(&fd);
}

int cache_make_file(const struct cache *cache)
{
    int fd = SYS(open(cache->path, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));

    if (fd == -ENOENT && g_mkdir_with_parents(cache->path, 0700) == 0)
        fd = SYS(open(cache->path, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
    return TRY_AS(fd, "cannot make a file in %s", cache->path);
}

static int least_recent_first(const void *first, const void *second)
{
    const struct cached *a = first, *b = second;
    return (a->used > b->used) - (a->used < b->used);
}

/*
 * Measures the cache. If MORE bytes would not fit, it evicts the least recently used files until a
 * tenth of the cache is free besides, so that most additions need no scan.
 */
static void scan(struct cache *cache, uint64_t more)
{
    g_autoptr(GArray) files = ux_array_of(struct cached);
    AUTO_FD directory = open(cache->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GPtrArray) names = NULL;
    struct attr attr;

    if (directory < 0 || file_list(directory, &names) < 0)
        return;
    cache->is_scanned = true;
    cache->used = cache->unscanned = 0;
    EACH (const struct listed, listed, names) {
        if (attr_read(directory, listed->name, &attr, NULL) < 0)
            continue;
        g_array_append_val(files, ((struct cached){attr.mtime, rounded(attr.size), listed->name}));
        cache->used += rounded(attr.size);
    }
    if (cache->used + more <= cache->limit)
        return;
    g_array_sort(files, least_recent_first);
    for (unsigned i = 0; i < files->len && cache->used + more > cache->limit - cache->limit / 10;
         i++) {
        unlinkat(directory, g_array_index(files, struct cached, i).name, 0);
        cache->used -= g_array_index(files, struct cached, i).size;
    }
}

/* Other processes add to the cache too. Only a scan shows that, so one is made now and then. */
void cache_add(struct cache *cache, const char *name, int fd, uint64_t size)
{
    g_autofree char *path = ux_path_join(cache->path, name);

    LOCKED(&cache->lock);
    if (!cache->is_scanned || cache->used + rounded(size) > cache->limit ||
        cache->unscanned > cache->limit / 10)
        scan(cache, rounded(size));
    cache->used += rounded(size);
    cache->unscanned += rounded(size);
    linkat(AT_FDCWD, file_fd_path(fd).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}
