#include "revision/kept.h"

static int open_entry(const struct kept *base, struct content *ret)
{
    const struct kept_entry *kept = (const struct kept_entry *)base;

    return archive_open_contents(kept->archive, kept->revision, kept->path, kept->entry, ret);
}

struct kept_entry *kept_entry_new(struct archive *archive, uint64_t revision, const char *path,
                                  struct tree_entry *entry)
{
    struct kept_entry *kept = g_malloc(sizeof *kept + strlen(path) + 1);

    *kept = (struct kept_entry){{open_entry}, archive, revision, tree_entry_ref(entry)};
    memcpy(kept->path, path, strlen(path) + 1);
    return kept;
}

void kept_entry_free(struct kept_entry *kept)
{
    tree_entry_unref(kept->entry);
    g_free(kept);
}

struct image_node *kept_add_node(struct image *image, const struct tree_entry *entry,
                                 const struct kept_entry *kept)
{
    const struct staged staged = {.content = CONTENT_FOREIGN,
                                  .changed = ATTR_XATTRS,
                                  .xattrs = entry->xattrs ? g_bytes_ref(entry->xattrs) : NULL};
    struct image_node *node = image_add_node(image, 0, &entry->attr, &staged);

    node->kept = kept ? &kept->base : NULL;
    return node;
}
