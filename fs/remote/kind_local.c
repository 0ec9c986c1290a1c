/*
 * A source that is a directory of this machine. A key is a path from its top. No link is followed,
 * and no mount is entered.
 */
#include <stdio.h>

#include "remote/kind.h"
#include "store/store.h"
#include "sys/attr.h"
#include "sys/durable.h"

/* A new file has this name until it is complete. */
static const char temporary[] = ".uxfs-publish";

static int resolve(GVariantDict *spec, const char *home, bool is_writable)
{
    const char *path = spec_peek(spec, "url");
    AUTO_FD top =
        TRY_AS(SYS(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), "cannot open %s", path);

    return 0;
}

static int open_top(GVariant *spec, const char *home, bool is_live, void **state, char **top)
{
    const char *path = spec_text(spec, "url");
    const int fd =
        TRY_AS(SYS(open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)), "cannot open %s", path);

    *state = g_memdup2(&fd, sizeof fd);
    *top = g_strdup("");
    return 0;
}

static void close_top(void *state)
{
    fd_close(state);
    g_free(state);
}

static char *version_of(const struct attr *attr)
{
    return !attr->mode || S_ISDIR(attr->mode) ? g_strdup("")
                                              : g_strdup_printf("%" PRIu64 ":%" PRIu64 ":%" PRId64,
                                                                attr->ino, attr->size, attr->ctime);
}

static int list(void *state, const struct object *directory, GByteArray *listing)
{
    AUTO_FD fd = file_open_on_mount(*(int *)state, directory->key, O_PATH | O_DIRECTORY);
    g_autoptr(GPtrArray) names = NULL;
    struct attr attr;

    if (fd == -EXDEV || store_is_named(directory->name))
        return 0;
    TRY_AS(fd < 0 ? fd : file_list(fd, &names), "cannot list it");
    EACH (const struct listed, listed, names) {
        if (attr_read(fd, listed->name, &attr, NULL) < 0 ||
            !(S_ISREG(attr.mode) || S_ISDIR(attr.mode) || S_ISLNK(attr.mode)))
            continue;
        g_autofree char *key = g_build_filename(directory->key, listed->name, NULL),
                        *version = version_of(&attr);
        listing_add(listing,
                    &(struct object){
                        S_ISDIR(attr.mode) ? 0 : (int64_t)attr.size, attr.mtime,
                        S_ISDIR(attr.mode) ? S_IFDIR | 0755 : attr.mode & (S_IFMT | ACCESSPERMS),
                        S_ISLNK(attr.mode) ? OBJECT_WHOLE : 0, listed->name, key, version});
    }
    return 0;
}

static int check_version(int directory, const char *name, const char *wanted)
{
    struct attr attr;

    TRY_AS(attr_find(directory, name, &attr), "cannot read it");
    g_autofree char *version = version_of(&attr);
    return strcmp(version, wanted) == 0 ? 0 : remote_refuse_changed();
}

static int read_range(void *state, const struct object *file, uint64_t offset, int64_t size, int to)
{
    AUTO_FD fd = TRY_AS(file_open_on_mount(*(int *)state, file->key,
                                           S_ISLNK(file->mode) ? O_PATH : O_RDONLY | O_NONBLOCK),
                        "cannot open it");
    g_autofree char *bytes = g_malloc(size);
    const ssize_t got = S_ISLNK(file->mode) ? SYS(readlinkat(fd, "", bytes, size))
                                            : file_read(fd, bytes, size, offset);

    TRY(check_version(fd, "", file->version));
    return TRY_AS(got < 0 ? (int)got : file_write(to, bytes, got, 0), "cannot copy it");
}

static int build(const struct edit *edit, int directory, const char *name)
{
    g_autofree char *target = g_file_read_link(edit->file, NULL);

    if (target)
        return SYS(symlinkat(target, directory, name));

    AUTO_FD from = TRY(SYS(open(edit->file, O_RDONLY | O_CLOEXEC)));
    AUTO_FD to = TRY(ux_path_open(directory, name, O_WRONLY | O_CREAT | O_EXCL));
    TRY(file_copy(from, to, lseek(from, 0, SEEK_END)));
    TRY(SYS(fchmod(to, edit->new_mode & ACCESSPERMS)));
    return SYS(fsync(to));
}

static int replace_with_temporary(const struct edit *edit, int directory, const char *name)
{
    TRY(build(edit, directory, temporary));
    TRY(check_version(directory, name, edit->version));
    return SYS(
        renameat2(directory, temporary, directory, name, edit->old_mode ? 0 : RENAME_NOREPLACE));
}

static int put(const struct edit *edit, int directory, const char *name)
{
    unlinkat(directory, temporary, 0);
    const int r = replace_with_temporary(edit, directory, name);

    unlinkat(directory, temporary, 0);
    return r;
}

static int apply(const struct edit *edit, int directory, const char *name)
{
    if (S_ISDIR(edit->new_mode))
        return SYS(mkdirat(directory, name, 0777));
    if (S_ISDIR(edit->old_mode))
        return SYS(unlinkat(directory, name, AT_REMOVEDIR));
    if (edit->new_mode)
        return put(edit, directory, name);
    TRY(check_version(directory, name, edit->version));
    return SYS(unlinkat(directory, name, 0));
}

static int write_one(void *state, const struct edit *edit)
{
    AUTO_FD directory = file_open_parent(*(int *)state, edit->path);
    int r = directory < 0 ? directory : apply(edit, directory, ux_path_name(edit->path));

    if (r == 0)
        r = durable_sync_directory(directory);
    if (r == -EEXIST || r == -ENOENT || r == -ENOTEMPTY || r == -ESTALE)
        return -ESTALE;
    return TRY_AS(r, "cannot write %s", edit->path);
}

static bool takes_name(const char *name, const char *path)
{
    return strcmp(name, temporary) != 0;
}

const struct kind kind_local = {
    .prefix = "/",
    .syntax = "a directory",
    .capabilities = {.modes = ACCESSPERMS, .has_links = true, .has_empty_directories = true},
    .range = 4 << 20,
    .resolve = resolve,
    .open = open_top,
    .close = close_top,
    .list = list,
    .read = read_range,
    .write = write_one,
    .takes_name = takes_name,
};
