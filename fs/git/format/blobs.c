#include "git/format/blobs.h"

#include "sys/libgit2.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, libgit2_api.object_free)

static const git_index_entry *find_entry(const struct git_opened *opened)
{
    return opened->index ? libgit2_api.index_get_bypath(opened->index, opened->relative,
                                                        GIT_INDEX_STAGE_NORMAL)
                         : NULL;
}

/* A name for that version of the file that `git rev-parse` would accept, or NULL. */
static char *name_version(const struct git_opened *opened, enum git_place place)
{
    char id[GIT_OID_HEXSZ + 1];

    if (place != GIT_IN_INDEX)
        return g_strconcat(place == GIT_IN_HEAD ? "HEAD:" : "HEAD~:", opened->relative, NULL);

    const git_index_entry *entry = find_entry(opened);
    return entry ? g_strdup(libgit2_api.oid_tostr(id, sizeof id, &entry->id)) : NULL;
}

GBytes *git_read_blob(struct git_trees *trees, const char *path, enum git_place place,
                      uint64_t size)
{
    const struct git_opened opened = git_open_around(trees, path);
    g_autofree char *name = opened.repository ? name_version(&opened, place) : NULL;
    g_autoptr(git_object) object = NULL;

    if (!name || libgit2_api.revparse_single(&object, opened.repository, name) < 0 ||
        libgit2_api.object_type(object) != GIT_OBJECT_BLOB ||
        libgit2_api.blob_rawsize((git_blob *)object) != size)
        return NULL;
    return g_bytes_new(libgit2_api.blob_rawcontent((git_blob *)object), size);
}

static bool is_time(git_index_time cached, int64_t time)
{
    return attr_time((struct timespec){cached.seconds, cached.nanoseconds}) == time;
}

bool git_index_describes(struct git_trees *trees, const char *path, const struct attr *attr)
{
    const struct git_opened opened = git_open_around(trees, path);
    const git_index_entry *entry = find_entry(&opened);

    return entry && entry->ino == (uint32_t)attr->ino && entry->file_size == attr->size &&
           is_time(entry->mtime, attr->mtime) && is_time(entry->ctime, attr->ctime);
}
