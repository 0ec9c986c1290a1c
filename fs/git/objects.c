#include "git/objects.h"

#include "sys/libgit2.h"
#include "ux/error.h"

struct objects {
    const struct image *image;
    git_odb *disk, *packs, *snapshot;
    GHashTable *loose; /* id -> its node in the image */
    GHashTable *generated;
    GHashTable *written; /* the set of ids from git_objects_write(), generated or not */
};

int git_objects_open(const struct image *image, const char *directory, const char *snapshot,
                     struct objects **ret)
{
    TRY(libgit2_load());
    OWNED(objects) objects = g_new(struct objects, 1);

    *objects = (struct objects){
        image,
        .loose = oid_table_new(NULL),
        .written = oid_table_new(NULL),
        .generated = oid_table_new((GDestroyNotify)g_bytes_unref),
    };
    if (libgit2_api.odb_open(&objects->disk, directory) < 0 ||
        libgit2_api.odb_new(&objects->packs) < 0)
        return ux_remedy(ux_refuse(-EIO, "cannot read git's objects in %s: %s", directory,
                                   libgit2_api.error_last()->message),
                         "`git fsck` there says what is wrong");
    if (snapshot && libgit2_api.odb_open(&objects->snapshot, snapshot) < 0)
        objects->snapshot = NULL;
    *ret = g_steal_pointer(&objects);
    return 0;
}

void git_objects_free(struct objects *objects)
{
    libgit2_api.odb_free(objects->disk);
    libgit2_api.odb_free(objects->packs);
    libgit2_api.odb_free(objects->snapshot);
    g_hash_table_unref(objects->loose);
    g_hash_table_unref(objects->generated);
    g_hash_table_unref(objects->written);
    g_free(objects);
}

void git_objects_add_loose(struct objects *objects, const git_oid *id,
                           const struct image_node *node)
{
    g_hash_table_replace(objects->loose, g_memdup2(id, sizeof *id), (void *)node);
}

static bool add_pack(git_odb *odb, const char *index)
{
    git_odb_backend *backend;

    return libgit2_api.odb_backend_one_pack(&backend, index) == 0 &&
           libgit2_api.odb_add_backend(odb, backend, 1) == 0;
}

bool git_objects_add_pack(struct objects *objects, const char *index)
{
    return add_pack(objects->packs, index);
}

/* libgit2 checks that what it reads has the id that was asked for. */
static GBytes *read_from(git_odb *odb, const git_oid *id, git_object_t *type)
{
    git_odb_object *object;

    if (!odb || libgit2_api.odb_read(&object, odb, id) < 0)
        return NULL;
    GBytes *bytes =
        g_bytes_new(libgit2_api.odb_object_data(object), libgit2_api.odb_object_size(object));

    *type = libgit2_api.odb_object_type(object);
    libgit2_api.odb_object_free(object);
    return bytes;
}

static GBytes *read_loose(struct objects *objects, const git_oid *id, git_object_t *type)
{
    const struct image_node *node = g_hash_table_lookup(objects->loose, id);
    GBytes *generated = g_hash_table_lookup(objects->generated, id), *bytes = NULL;
    AUTO(content_close) struct content content = CONTENT_NONE;

    if (generated)
        content = (struct content){g_bytes_ref(generated), -1, g_bytes_get_size(generated)};
    else if (!node || content_open(objects->image, node, objects->image->base, node->staged.origin,
                                   &content) < 0)
        return NULL;
    return loose_decode(&content, id, type, &bytes) ? bytes : NULL;
}

/*
 * The empty tree and the empty file are known by their ids. libgit2 must not read the empty tree:
 * it would make one up, and from then on say that the repository has it.
 */
static GBytes *read_empty(const git_oid *id, git_object_t *type)
{
    const struct oid_text hex = oid_text(id);

    if (g_str_equal(hex.text, "4b825dc642cb6eb9a060e54bf8d69288fbee4904"))
        *type = GIT_OBJECT_TREE;
    else if (g_str_equal(hex.text, "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"))
        *type = GIT_OBJECT_BLOB;
    else
        return NULL;
    return g_bytes_new(NULL, 0);
}

GBytes *git_objects_read(struct objects *objects, const git_oid *id, git_object_t *type)
{
    git_object_t found = GIT_OBJECT_ANY;
    g_autoptr(GBytes) bytes = read_empty(id, &found)
                                  ?: read_loose(objects, id, &found)
                                  ?: read_from(objects->packs, id, &found)
                                  ?: read_from(objects->disk, id, &found)
                                  ?: read_from(objects->snapshot, id, &found);

    if (*type != GIT_OBJECT_ANY && *type != found)
        return NULL;
    *type = found;
    return g_steal_pointer(&bytes);
}

GBytes *git_objects_read_as(struct objects *objects, const git_oid *id, git_object_t type)
{
    return git_objects_read(objects, id, &type);
}

bool git_objects_is_new(const struct objects *objects, const git_oid *id)
{
    return g_hash_table_contains(objects->loose, id) || git_objects_in_new_pack(objects, id) ||
           g_hash_table_contains(objects->written, id);
}

/* A quick test, which misses a pack that git has made since libgit2 last listed the packs. */
static bool is_available(const struct objects *objects, const git_oid *id)
{
    return git_objects_is_new(objects, id) || g_hash_table_contains(objects->generated, id) ||
           libgit2_api.odb_exists_ext(objects->disk, id, GIT_ODB_LOOKUP_NO_REFRESH);
}

static void generate(struct objects *objects, const git_oid *id, git_object_t type, GBytes *bytes)
{
    if (!is_available(objects, id))
        g_hash_table_insert(objects->generated, g_memdup2(id, sizeof *id),
                            loose_encode(type, bytes));
}

git_oid git_objects_write(struct objects *objects, git_object_t type, GBytes *bytes)
{
    const git_oid id = loose_identify(type, bytes);

    generate(objects, &id, type, bytes);
    g_hash_table_add(objects->written, g_memdup2(&id, sizeof id));
    return id;
}

/* Generates an object that is empty, or that only the snapshot still has. */
static bool rescue(struct objects *objects, const git_oid *id)
{
    git_object_t type;
    g_autoptr(GBytes) bytes = read_empty(id, &type) ?: read_from(objects->snapshot, id, &type);

    if (!bytes || g_bytes_get_size(bytes) > LOOSE_LARGEST)
        return false;
    generate(objects, id, type, bytes);
    return true;
}

bool git_objects_has(const struct objects *objects, const git_oid *id)
{
    return is_available(objects, id) || libgit2_api.odb_exists_ext(objects->disk, id, 0);
}

bool git_objects_ensure(struct objects *objects, const git_oid *id)
{
    return git_objects_has(objects, id) || rescue(objects, id);
}

bool git_objects_in_new_pack(const struct objects *objects, const git_oid *id)
{
    return libgit2_api.odb_exists_ext(objects->packs, id, GIT_ODB_LOOKUP_NO_REFRESH);
}

static int stop_at_uncovered(const git_oid *id, void *context)
{
    const struct objects *objects = context;
    return !git_objects_in_new_pack(objects, id) && !g_hash_table_contains(objects->loose, id);
}

bool git_objects_cover_pack(struct objects *objects, const char *index)
{
    git_odb *pack = NULL;
    const bool has_all = libgit2_api.odb_new(&pack) == 0 && add_pack(pack, index) &&
                         libgit2_api.odb_foreach(pack, stop_at_uncovered, objects) == 0;

    libgit2_api.odb_free(pack);
    return has_all;
}

GHashTable *git_objects_generated(const struct objects *objects)
{
    return objects->generated;
}
