/*
 * Saves the contents that a file of a live base had when the transaction deleted, moved or replaced
 * it, so that a diff can still start from them after the user has changed the workspace's file.
 *
 * Only the first files of a burst are saved, since `rm -rf` of a large tree must not have to read
 * the tree. fs/diff/baselines.c has other places to look for the files that were left out.
 */
#include "view/staging.h"

enum {
    BURST_FILES = 256,
    BURST_BYTES = 8 << 20,
    BURST_GAP = G_TIME_SPAN_SECOND, /* a pause that ends a burst */
};

static bool may_save(struct view *view, uint64_t size)
{
    struct burst *burst = &view->burst;
    const int64_t now = g_get_monotonic_time();

    if (now - burst->last > BURST_GAP)
        *burst = (struct burst){0};
    burst->last = now;
    if (size > STAGE_ANCESTOR_MAX || burst->files >= BURST_FILES || burst->bytes >= BURST_BYTES)
        return false;
    burst->files++;
    burst->bytes += size;
    return room_is_ample(view);
}

/* The contents at PATH, if they are those of the file that NOW describes. Otherwise NULL. */
static GBytes *read_version(struct view *view, const struct source *source, const char *path,
                            const struct attr *now)
{
    GBytes *target = NULL;
    struct attr attr;

    if (S_ISLNK(now->mode))
        return base_read_link(view->base, source, path, &target) < 0 ? NULL : target;

    AUTO_FD fd = source_open_file(source, path, &attr);
    g_autofree char *bytes = g_malloc(now->size);

    if (fd < 0 || file_read(fd, bytes, now->size, 0) != (ssize_t)now->size ||
        source_read_attr(source, path, fd, &attr) < 0 || !attr_same_version(&attr, now))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), now->size);
}

/* The baseline of the name that NODE has in the base, or NULL. */
static const struct baseline *find_baseline(struct view *view, const struct node *node)
{
    g_autofree char *above = g_path_get_dirname(node->staged->origin);
    struct node *parent = g_hash_table_lookup(view->origins, above);
    const struct entry *entry = parent && parent->directory
                                    ? view_entry_find(parent, ux_path_name(node->staged->origin))
                                    : NULL;

    return entry ? entry->replaced : NULL;
}

/* Whether the transaction has read the version NOW, whose inotify event may not have come yet. */
static bool has_read_latest(const struct node *node, const struct attr *now)
{
    return node->has_baseline && !node->has_unread_edit && node->attr.size == now->size &&
           (node->staged->changed & ATTR_MTIME || node->attr.mtime == now->mtime);
}

void view_baseline_save(struct view *view, struct node *node, enum baseline_use use)
{
    if (!node_follows_base(node) || !view_baseline_is_live(node->source) ||
        !(S_ISREG(node->attr.mode) || S_ISLNK(node->attr.mode)))
        return;

    const bool reads = !node->source->remote && may_save(view, node->attr.size);
    const struct baseline *first =
        reads || use == BASELINE_COPIED ? find_baseline(view, node) : NULL;
    const char *path = node->staged->origin;
    struct baseline now = {0};

    if (!first || base_find(view->base, path, &now.attr, NULL) < 0 ||
        !attr_same_type(&now.attr, &node->attr))
        return;

    const bool is_first = attr_same_version(&now.attr, &first->attr);
    g_autoptr(GBytes) bytes = reads && now.attr.size > 0 && now.attr.size <= STAGE_ANCESTOR_MAX
                                  ? read_version(view, node->source, path, &now.attr)
                                  : NULL;

    if (bytes) {
        now.content = fingerprint_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
        stage_put_ancestor(dirty_batch(view), now.content, bytes);
        view->writer.bytes += now.attr.size;
    }
    /*
     * If a program discards a file without having read its latest edit, the first baseline stands.
     */
    if (is_first ? bytes != NULL : use != BASELINE_DISCARDED || has_read_latest(node, &now.attr))
        stage_put_baseline(dirty_batch(view), path, first, &now);
}
