/* Presents an attached remote as a source, with a base's paths and attributes. */
#include <dirent.h>
#include <string.h>

#include "source/base.h"
#include "sys/files.h"
#include "ux/error.h"

enum {
    NUMBER_BITS = 39
};

uint64_t attached_number(const char *path)
{
    const uint64_t hash = fingerprint_of(path, strlen(path)).low;
    return hash >> (64 - NUMBER_BITS) | UINT64_C(1) << NUMBER_BITS;
}

/* An object's version stands in for a birth time, so another version is another inode. */
static struct attr attr_of(const char *path, const struct object *object)
{
    const int64_t mtime = object->mtime;

    return (struct attr){
        .ino = attached_number(path),
        .size = object->size,
        .blocks = (object->size + 511) / 512,
        .atime = mtime,
        .mtime = mtime,
        .ctime = mtime,
        .btime = (int64_t)(fingerprint_of(object->version, strlen(object->version)).low >> 1),
        .mode = object->mode,
        .uid = geteuid(),
        .gid = getegid(),
        .nlink = 1,
    };
}

int attached_find(const struct source *source, const char *path, bool waits, struct attr *ret)
{
    struct object object;

    TRY(remote_find(source->attached, ux_path_below(path, source->path), waits, &object));
    if (object.size < 0)
        return -EIO;
    *ret = object.mode ? attr_of(path, &object) : (struct attr){0};
    return 0;
}

int attached_list(const struct source *source, const char *path, GPtrArray **ret)
{
    GPtrArray *objects;

    TRY(remote_list(source->attached, ux_path_below(path, source->path), &objects));
    *ret = g_ptr_array_new_full(objects->len, g_free);
    EACH (const struct object, object, objects) {
        struct listed *listed = g_malloc(sizeof *listed + strlen(object->name) + 1);

        *listed = (struct listed){.type = IFTODT(object->mode)};
        memcpy(listed->name, object->name, strlen(object->name) + 1);
        g_ptr_array_add(*ret, listed);
    }
    return 0;
}

int attached_open(const struct source *source, const char *path, struct attr *attr)
{
    TRY(attached_find(source, path, true, attr));
    return S_ISREG(attr->mode) ? remote_open(source->attached, ux_path_below(path, source->path))
                               : -ESTALE;
}

ssize_t attached_read(const struct source *source, const char *path, void *buffer, size_t size,
                      uint64_t offset)
{
    return remote_read(source->attached, ux_path_below(path, source->path), buffer, size, offset);
}

int attached_read_link(const struct source *source, const char *path, GBytes **ret)
{
    char target[PATH_MAX];
    const ssize_t size = TRY(attached_read(source, path, target, sizeof target - 1, 0));

    *ret = g_bytes_new(target, size);
    return 0;
}

bool attached_is_writable(const struct source *source, const char *path)
{
    struct object object;

    return remote_find(source->attached, ux_path_below(path, source->path), false, &object) == 0 &&
           !(object.flags & OBJECT_READ_ONLY);
}
