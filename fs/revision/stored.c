#include "revision/stored.h"

static int open_entry(const struct stored_contents *base, struct content *ret)
{
    const struct stored_entry *stored = (const struct stored_entry *)base;

    return archive_open_contents(stored->archive, stored->revision, stored->path, stored->entry,
                                 ret);
}

struct stored_entry *stored_entry_new(struct archive *archive, uint64_t revision, const char *path,
                                      struct tree_entry *entry)
{
    struct stored_entry *stored = g_malloc(sizeof *stored + strlen(path) + 1);

    *stored = (struct stored_entry){{open_entry}, archive, revision, tree_entry_ref(entry)};
    memcpy(stored->path, path, strlen(path) + 1);
    return stored;
}

void stored_entry_free(struct stored_entry *stored)
{
    tree_entry_unref(stored->entry);
    g_free(stored);
}

struct image_node *stored_add_node(struct image *image, const struct tree_entry *entry,
                                   const struct stored_entry *stored)
{
    const struct staged staged = {.content = CONTENT_FOREIGN,
                                  .changed = ATTR_XATTRS,
                                  .xattrs = entry->xattrs ? g_bytes_ref(entry->xattrs) : NULL};
    struct image_node *node = image_add_node(image, 0, &entry->attr, &staged);

    node->stored = stored ? &stored->base : NULL;
    return node;
}
