/*
 * What an agent keeps. Its files are copied aside and synced before any is put in place, since one
 * may be made from another that is about to go. So each is always whole, old or new.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "review/review.h"
#include "sys/durable.h"
#include "sys/tree.h"
#include "ux/error.h"

#define ASIDE ".uxfs-saving"

struct saver {
    struct ux_changes *changes;
    const char *const *kept;
    int root, aside;
    GHashTable *modes; /* of the directories, by path */
    struct barrier barrier;
};

int kept_prepare(const char *root, const char *const *kept)
{
    for (; *kept; kept++) {
        g_autofree char *above = g_path_get_dirname(*kept), *path = g_strconcat(root, above, NULL);
        TRY_AS(SYS(g_mkdir_with_parents(path, 0700)), "cannot make %s", path);
    }
    return 0;
}

static bool is_kept(const struct saver *saver, const struct version *version)
{
    return version && ux_path_within_any(version->path, saver->kept);
}

static struct fd_path slot_name(size_t index)
{
    struct fd_path name;

    g_snprintf(name.text, sizeof name.text, "%zu", index);
    return name;
}

static int copy_aside(struct saver *saver, const struct version *version, const char *slot)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct attr attr = version->attr;

    TRY(version_open(saver->changes, version, &content));
    if (S_ISLNK(attr.mode)) {
        g_autofree char *target = g_strndup(g_bytes_get_data(content.bytes, NULL), content.size);
        return DURABLE(symlinkat(target, saver->aside, slot));
    }
    AUTO_FD fd = TRY(ux_path_open(saver->aside, slot, O_WRONLY | O_CREAT | O_EXCL));
    TRY(content_copy(&content, fd));
    attr.mode = (attr.mode & (S_IFMT | ACCESSPERMS)) | S_IRUSR;
    TRY(attr_apply(fd, &attr, ATTR_MODE | ATTR_MTIME, NULL));
    return barrier_add(&saver->barrier, fd);
}

/* Opens the directory at PATH, making it and those above, in place of whatever else is there. */
static int open_directory(struct saver *saver, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    int fd = ux_path_open(saver->root, path + 1, O_RDONLY | O_DIRECTORY);

    if (fd != -ENOENT && fd != -ENOTDIR && fd != -ELOOP)
        return fd;
    AUTO_FD parent = TRY(open_directory(saver, above));
    const mode_t mode = GPOINTER_TO_UINT(g_hash_table_lookup(saver->modes, path));
    TRY(tree_remove(parent, ux_path_name(path)));
    TRY(DURABLE(mkdirat(parent, ux_path_name(path), (mode & ACCESSPERMS) | S_IRWXU)));
    TRY(barrier_add(&saver->barrier, parent));
    return ux_path_open(parent, ux_path_name(path), O_RDONLY | O_DIRECTORY);
}

/* And the directories that go with it, unless another run has put something there. */
static void remove_kept(struct saver *saver, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    AUTO(version_clear) struct version after = tree_find(saver->changes->image, path);
    AUTO_FD parent = file_open_parent(saver->root, path + 1);

    if (!after.attr.mode && ux_path_within_any(path, saver->kept) &&
        (unlinkat(parent, ux_path_name(path), 0) == 0 ||
         unlinkat(parent, ux_path_name(path), AT_REMOVEDIR) == 0))
        remove_kept(saver, above);
}

static int put_in_place(struct saver *saver, const struct version *version, const char *slot)
{
    g_autofree char *above = g_path_get_dirname(version->path);
    AUTO_FD parent =
        TRY(open_directory(saver, S_ISDIR(version->attr.mode) ? version->path : above));
    const char *name = ux_path_name(version->path);

    if (S_ISDIR(version->attr.mode))
        return 0;
    int r = DURABLE(renameat(saver->aside, slot, parent, name));
    if (r == -EISDIR)
        r = tree_remove(parent, name) ?: DURABLE(renameat(saver->aside, slot, parent, name));
    return r == -ENOENT ? 0 : r ?: barrier_add(&saver->barrier, parent); /* a socket has no slot */
}

static int save(struct saver *saver)
{
    GPtrArray *list = saver->changes->list;

    TRY(SYS(TEMP_FAILURE_RETRY(flock(saver->root, LOCK_EX))));
    TRY(tree_remove(saver->root, ASIDE));
    TRY(DURABLE(mkdirat(saver->root, ASIDE, 0700)));
    saver->aside = TRY(ux_path_open(saver->root, ASIDE, O_RDONLY | O_DIRECTORY));
    for (size_t i = 0; i < list->len; i++) {
        const struct version *new = ((struct change *)list->pdata[i])->new;
        if (is_kept(saver, new) && (S_ISREG(new->attr.mode) || S_ISLNK(new->attr.mode)))
            TRY(copy_aside(saver, new, slot_name(i).text));
    }
    TRY(barrier_wait(&saver->barrier));
    for (size_t i = 0; i < list->len; i++) {
        const struct version *new = ((struct change *)list->pdata[i])->new;
        if (is_kept(saver, new))
            TRY(put_in_place(saver, new, slot_name(i).text));
    }
    EACH (const struct change, change, list)
        if (is_kept(saver, change->old))
            remove_kept(saver, change->old->path);
    TRY(tree_remove(saver->root, ASIDE));
    return barrier_wait(&saver->barrier);
}

/* Otherwise a resumed run would see these copies, and later save them over newer ones. */
static int unstage(const struct image *scratch, GPtrArray *names)
{
    struct stage_batch *batch = stage_batch_new();
    struct stage_counters counters;
    int r = stage_counters(scratch->stage, &counters);

    EACH (const struct image_name, name, names)
        stage_put_name(batch, name->parent->id, name->name, 0, NULL);
    if (r == 0)
        r = stage_write(scratch->stage, batch,
                        (struct stage_counters){counters.generation + 1, counters.next_id},
                        counters.generation);
    stage_batch_free(batch);
    return r;
}

int kept_save(struct image *scratch, const char *root, const char *const *kept)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    OWNED(ux_changes) changes = NULL;

    for (const char *const *path = kept; *path; path++)
        if (image_name_at(scratch, *path))
            g_ptr_array_add(names, image_name_at(scratch, *path));
    if (names->len == 0)
        return 0;
    TRY(changes_list(scratch, &changes));

    AUTO_FD top =
        TRY_AS(SYS(open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), "cannot open %s", root);
    g_autoptr(GHashTable) modes = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const struct version, version, changes->versions) /* the new come after the old */
        if (S_ISDIR(version->attr.mode))
            g_hash_table_insert(modes, version->path, GUINT_TO_POINTER(version->attr.mode));

    struct saver saver = {changes, kept, top, -1, modes};
    int r = save(&saver) ?: unstage(scratch, names);
    barrier_clear(&saver.barrier);
    fd_close(&saver.aside);
    return TRY_AS(r, "cannot save what the agent keeps in %s", root);
}
