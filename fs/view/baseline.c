/*
 * Records what the base had when the transaction first read or changed a file. The first reads tell
 * a commit which inputs have changed since. On a live base, a commit also finds conflicts by
 * comparing the workspace with these baselines.
 */
#include <string.h>

#include "git/format/fingerprint.h"
#include "git/format/layout.h"
#include "view/staging.h"

static struct fingerprint key_of(const struct entry *entry)
{
    g_autofree char *path = view_entry_origin(entry);
    return fingerprint_of(path, strlen(path));
}

bool view_baseline_is_live(const struct source *source)
{
    return source && source->in_workspace && !source->frozen;
}

static bool is_unread(const struct node *node)
{
    return !node->has_baseline && node_follows_base(node) && node->source->in_workspace;
}

bool view_baseline_is_due(const struct node *node)
{
    return is_unread(node) && !node->staged && !node->source->frozen;
}

void view_baseline_read(struct view *view, struct node *node, int fd, const void *whole)
{
    node->has_unread_edit = false;
    if (!is_unread(node))
        return;
    g_autofree char *origin = node_origin(node);
    struct stage_read read = {{node->staged ? node->staged->base : node->attr}, attr_now(), origin};

    if (origin && git_is_index(origin) && view_baseline_is_due(node))
        read.seen.content = git_index_fingerprint_file(fd, node->attr.size);
    else if (whole && view_baseline_is_due(node))
        read.seen.content = fingerprint_of(whole, node->attr.size);
    if (node->staged && origin)
        stage_put_read(dirty_batch(view), &read);
    for (struct entry *entry = node->names; entry && !node->staged; entry = entry->alias) {
        g_autofree char *path = view_entry_origin(entry);
        read.path = path;
        stage_put_read(dirty_batch(view), &read);
    }
    node->has_baseline = true;
}

/* Returns whether the read is only presumed, or -ENOENT. */
static int find_first_read(struct view *view, const struct entry *entry, struct baseline *ret)
{
    struct fingerprint path = key_of(entry);
    const struct writer *writer = &view->writer;
    const struct baseline *recent =
        (writer->unwritten ? stage_batch_first_read(writer->unwritten, path) : NULL)
            ?: stage_batch_first_read(writer->batch, path);
    int r = stage_first_read(view->stage, path, ret);

    if ((r != -ENOENT && r != true) || !recent)
        return r == UX_DAMAGED ? -EIO : r;
    *ret = *recent;
    return 0;
}

int view_baseline_of_entry(struct view *view, const struct entry *entry, struct baseline **ret)
{
    const struct node *node = entry->node;
    struct baseline seen = {0};
    const struct source *source = entry->parent->source;

    /* Even a snapshot may be newer than what was read, if a commit has replaced it meanwhile. */
    int r = source && source->in_workspace && !source->attached
                ? find_first_read(view, entry, &seen)
                : -ENOENT;

    if (r == true && !node) { /* to make a file again overwrites no one's work */
        seen = (struct baseline){0};
    } else if (r != -ENOENT)
        TRY(r);
    else if (node)
        seen.attr = node->staged ? node->staged->base : node->attr;
    *ret = seen.attr.mode ? g_memdup2(&seen, sizeof seen) : NULL;
    return 0;
}

/* Returns the whole file, or NULL if it is empty, large or binary, and so of no use to a merge. */
static GBytes *read_text(int fd, size_t size)
{
    g_autofree char *text = size > 0 && size <= STAGE_ANCESTOR_MAX ? g_malloc(size) : NULL;

    return text && file_read(fd, text, size, 0) == (ssize_t)size && !memchr(text, 0, size)
               ? g_bytes_new_take(g_steal_pointer(&text), size)
               : NULL;
}

/*
 * Another transaction's commit gives new times to the inputs of its job, and the inotify event for
 * that may be late. If this transaction never read the older version, the baseline is updated here
 * as it would have been had the event come first.
 */
static void update_stale_baseline(struct view *view, struct entry *entry, const struct attr *now)
{
    struct attr *seen = &entry->replaced->attr;
    struct node *node = entry->node;

    if (!node || !node_follows_base(node) || !attr_same_version(&node->attr, seen) ||
        !attr_same_inode(now, seen) || !attr_same_access(now, seen) || now->size != seen->size ||
        now->ctime == seen->ctime || find_first_read(view, entry, &(struct baseline){0}) != -ENOENT)
        return;
    *seen = node->staged->base = *now;
    dirty_mark_node(view, node);
}

/*
 * A snapshot has every ancestor, but a commit or an update replaces it, while the rest of the stage
 * and the savepoints remain. So a work tree's text is saved from a snapshot too.
 */
static bool may_lose_text(const struct view *view, const struct entry *entry, const char *path)
{
    const struct source *source = entry->parent->source;
    const char *gitdir = base_gitdir(view->base);

    return !source->remote && !source->attached &&
           entry->replaced->attr.size <= STAGE_ANCESTOR_MAX && !git_is_in_repository(path) &&
           !(gitdir && ux_path_below(path, gitdir));
}

bool view_baseline_content(struct view *view, struct entry *entry)
{
    const struct source *source = entry->parent->source;
    struct baseline *seen = entry->replaced;
    struct attr now;

    if (!seen || !S_ISREG(seen->attr.mode) || entry->has_ancestor ||
        seen->attr.size >
            (fingerprint_known(seen->content) ? STAGE_ANCESTOR_MAX : FINGERPRINT_PLAIN_MAX) ||
        !source || !source->in_workspace)
        return false;
    g_autofree char *path = view_entry_origin(entry);
    if (source->frozen && !(path && may_lose_text(view, entry, path)))
        return false;
    AUTO_FD fd = source_open_file(source, path, &now);

    if (fd < 0)
        return false;
    update_stale_baseline(view, entry, &now);
    if (!attr_same_version(&now, &seen->attr))
        return false;
    g_autoptr(GBytes) text = read_text(fd, now.size);
    if (!text && source->frozen)
        return false;
    const struct fingerprint content = text ? git_fingerprint(path, text)
                                       : fingerprint_known(seen->content)
                                           ? seen->content
                                           : git_fingerprint_file(path, fd, now.size);

    /*
     * If the file was edited during the read, this fingerprint would make that edit look like a
     * mere change of times.
     */
    if (source_read_attr(source, path, fd, &now) < 0 || !attr_same_version(&now, &seen->attr))
        return false;
    entry->has_ancestor = true;
    seen->content = content;
    if (text) {
        /* A merge will need this text, and an outside edit may by then have left no other copy. */
        stage_put_ancestor(dirty_batch(view), content, text);
        view->writer.bytes += now.size;
    }
    dirty_mark_entry(view, entry);
    return text != NULL;
}

void view_baseline_extend(struct view *view, struct node *node)
{
    struct entry *entry = node->names;
    struct baseline seen;

    if (!entry || !entry->replaced || !node->source->in_workspace ||
        attr_same_version(&entry->replaced->attr, &node->staged->base))
        return;

    g_autofree char *path = view_entry_origin(entry);
    if (g_strcmp0(path, node->staged->origin) == 0 && find_first_read(view, entry, &seen) == true) {
        *entry->replaced = (struct baseline){node->staged->base};
        dirty_mark_entry(view, entry);
    }
}

void view_baseline_copy(struct view *view, struct node *node)
{
    const struct entry *entry = node->names;
    struct attr now;

    if (!entry || !view_baseline_is_live(node->source))
        return;
    g_autofree char *path = view_entry_origin(entry);
    const struct attr *seen = entry->replaced && g_strcmp0(path, node->staged->origin) == 0
                                  ? &entry->replaced->attr
                                  : &node->staged->base;

    if (base_find(view->base, node->staged->origin, &now, NULL) == 0 && now.mode &&
        !attr_same_identity(&now, seen)) {
        node->staged->changed |= COPIED_LATE;
        dirty_mark_node(view, node);
    }
}
