/*
 * Gives a revision its own copy of the contents that the commit wrote. Small contents are appended
 * to the file `new` in the revision's directory, and a stage's data file is linked into that
 * directory. Nothing is synced, and no failure here fails the commit: each copy is verified when it
 * is read, and the workspace has a durable one to fall back on.
 */
#include <fcntl.h>
#include <inttypes.h>

#include "commit/internal.h"
#include "revision/saver.h"
#include "revision/stored.h"

enum {
    BUFFER_FULL = 1 << 20,
    OUTSIDE_BYTES = 16 << 20,
};

struct spool spool_begin(struct store *store, struct versions *versions)
{
    return (struct spool){store, versions, -1, -1, g_string_new(NULL)};
}

static char *name_in_store(const struct spool *spool, const char *name)
{
    return g_strdup_printf("revisions/%" PRIu64 "/%s", spool->versions->number, name);
}

static int open_directory(struct spool *spool)
{
    g_autofree char *path = spool->directory < 0 ? name_in_store(spool, "") : NULL;

    if (path) {
        mkdirat(spool->store->fd, path, 0700);
        spool->directory = ux_path_open(spool->store->fd, path, O_PATH | O_DIRECTORY);
    }
    return spool->directory;
}

static void flush(struct spool *spool)
{
    if (spool->buffer->len == 0)
        return;
    if (spool->fd < 0)
        spool->fd = ux_path_open(open_directory(spool), "new", O_WRONLY | O_CREAT | O_TRUNC);
    (void)!pwrite(spool->fd, spool->buffer->str, spool->buffer->len, (off_t)spool->written);
    spool->written += spool->buffer->len;
    g_string_truncate(spool->buffer, 0);
}

void spool_end(struct spool *spool)
{
    flush(spool);
    g_string_free(spool->buffer, true);
    fd_close(&spool->directory);
    fd_close(&spool->fd);
}

static void append(struct spool *spool, struct content *content, struct tree_entry *entry)
{
    if (content->size != entry->attr.size || content->size > FINGERPRINT_PLAIN_MAX ||
        content_load(content) < 0)
        return;
    g_autofree char *path = name_in_store(spool, "new");
    const void *data = g_bytes_get_data(content->bytes, NULL);
    const struct fingerprint print = fingerprint_of(data, content->size);

    tree_entry_set_storage(entry, STORAGE_SPOOL, path,
                           (int64_t)(spool->written + spool->buffer->len));
    entry->id = (struct digest){0};
    memcpy(&entry->id, &print, sizeof print);
    g_string_append_len(spool->buffer, data, (ssize_t)content->size);
    if (spool->buffer->len >= BUFFER_FULL)
        flush(spool);
}

/* Sharing the inode is safe: a stage copies a data file that has another link before writing it. */
static void link_data(struct spool *spool, int fd, struct tree_entry *entry)
{
    g_autofree char *name = g_strdup_printf("new-%" PRIu64, spool->links++),
                    *path = name_in_store(spool, name);
    const int directory = open_directory(spool);
    struct attr attr;

    unlinkat(directory, name, 0); /* an earlier attempt may have left it */
    if (attr_read(fd, "", &attr, NULL) == 0 &&
        linkat(AT_FDCWD, file_fd_path(fd).text, directory, name, AT_SYMLINK_FOLLOW) == 0)
        tree_entry_set_storage(entry, STORAGE_FILE, path, attr.mtime);
}

/*
 * If history already has the contents, in a pack or in an earlier revision's file, points ENTRY to
 * those and returns true.
 */
static bool borrow(struct spool *spool, const struct stored_entry *stored, struct tree_entry *entry)
{
    const struct tree_entry *from = stored->entry;

    if (!tree_entry_is_packed(from)) {
        if (!from->text || !g_str_has_prefix(from->text, "revisions/"))
            return false;
        const uint64_t lender = g_ascii_strtoull(from->text + strlen("revisions/"), NULL, 10);

        spool->versions->lender = MIN(spool->versions->lender ?: lender, lender);
    }
    tree_entry_take_contents(entry, from);

    /*
     * Until that revision is packed, its entry may have the id of an earlier version of the file,
     * from before a write that left the mtime unchanged.
     */
    if (from->storage == STORAGE_FILE)
        entry->id = tree_entry_identify(entry);
    return true;
}

void spool_add(struct spool *spool, const struct image *image, const struct image_node *node,
               struct tree_entry *entry)
{
    AUTO(content_close) struct content content = CONTENT_NONE;

    if ((node->stored && node->staged.content == CONTENT_FOREIGN &&
         borrow(spool, (const struct stored_entry *)node->stored, entry)) ||
        content_open(image, node, image->base, node->staged.origin, &content) < 0)
        return;
    if (node->staged.content == CONTENT_FILE && content.fd >= 0)
        link_data(spool, content.fd, entry);
    else
        append(spool, &content, entry);
}

struct copier {
    struct spool *spool;
    struct base *live;
    GHashTable *found, *changed, *copied; /* sets of entries, by inode */
    uint64_t budget;
    int64_t since; /* a file with a later ctime may differ from the previous revision's version */
};

static int copy_changed(void *context, const char *path, struct tree_entry *unused,
                        struct tree_entry *entry)
{
    struct copier *copier = context;
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct attr now;

    if (entry->storage != STORAGE_UNSAVED ||
        entry->attr.size > MIN(copier->budget, SAVER_SMALL_MAX) ||
        !g_hash_table_contains(copier->changed, entry) ||
        g_hash_table_contains(copier->copied, entry) ||
        content_open(NULL, NULL, copier->live, path, &content) < 0 || content.fd < 0 ||
        content.size != entry->attr.size || content_load(&content) < 0 ||
        attr_read(content.fd, "", &now, NULL) < 0 || !attr_same_identity(&now, &entry->attr) ||
        now.ctime > entry->attr.ctime)
        return 0;
    copier->budget -= entry->attr.size;
    append(copier->spool, &content, entry);
    g_hash_table_add(copier->copied, entry);
    return 0;
}

static void share_copy(void *copied, struct tree_entry *file)
{
    const struct tree_entry *copy = g_hash_table_lookup(copied, file);

    if (copy && copy != file && file->storage == STORAGE_UNSAVED &&
        file->attr.size == copy->attr.size)
        tree_entry_take_contents(file, copy);
}

/*
 * Marks two more kinds of file to be copied. One is a file that the commit linked or copied: the
 * previous revision may have its contents, but no ctime shows that. The other is a changed file
 * that the quick scan may have missed, because the commit moved it during the scan.
 */
static void add_untraceable(void *context, struct tree_entry *file)
{
    const struct copier *copier = context;
    const struct tree_entry *found = g_hash_table_lookup(copier->found, file);

    if (file->storage == STORAGE_UNSAVED && (!found || found->attr.ctime > copier->since))
        g_hash_table_add(copier->changed, file);
}

/* Files are matched by inode, since the commit may have moved one after the quick scan saw it. */
void spool_add_quick_scan(struct spool *spool, struct base *live, struct quick_scan *quick_scan)
{
    struct versions *versions = spool->versions;
    g_autoptr(GPtrArray) files = NULL;
    g_autoptr(GHashTable) found = tree_entry_table_new(NULL), changed = tree_entry_table_new(NULL),
                          copied = tree_entry_table_new(NULL);
    const int64_t since = MIN(quick_scan_since(quick_scan), versions->begun - TICK - 1);
    struct copier copier = {spool, live, found, changed, copied, OUTSIDE_BYTES, since};

    versions->quick_scan = quick_scan_finish(quick_scan, &files);
    versions_index_files(NULL, versions->before, found);
    versions_each_file(NULL, versions->after, add_untraceable, &copier);
    if (files->len + g_hash_table_size(changed) == 0)
        return;
    EACH (const struct scanned_file, file, files)
        g_hash_table_add(changed, file->entry);
    overlay_compare(&(struct overlay_walk){NULL, spool->store->workspace, copy_changed, &copier},
                    NULL, NULL, versions->after);
    versions_each_file(NULL, versions->before, share_copy, copied);
    versions_each_file(NULL, versions->after, share_copy, copied);
    EACH (const struct scanned_file, file, files) {
        const struct tree_entry *copy = g_hash_table_lookup(copied, file->entry);

        if (!copy)
            copy_changed(&copier, file->path, NULL, file->entry);
        else if (copy->attr.mtime == file->entry->attr.mtime)
            share_copy(copied, file->entry);
    }
}
