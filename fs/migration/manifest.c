/*
 * The manifest of a format 1 revision lists what the revision left. For each entry it has a struct
 * manifest_entry and then the path, ending with a NUL.
 */
#include "git/format/layout.h"
#include "migration/migration.h"
#include "revision/contents.h"

_Static_assert(sizeof(struct manifest_entry) == 48, "format 1");

GTree *manifest_decode(GVariant *record)
{
    g_autoptr(GVariant) blob =
        g_variant_lookup_value(record, "manifest", G_VARIANT_TYPE_BYTESTRING);
    GTree *manifest = ux_tree_new(g_free);
    const char *at = blob ? g_variant_get_data(blob) : NULL,
               *end = at ? at + g_variant_get_size(blob) : NULL;

    while (end - at > (ptrdiff_t)sizeof(struct manifest_entry)) {
        const char *path = at + sizeof(struct manifest_entry);
        const size_t length = strnlen(path, end - path);

        g_tree_replace(manifest, g_strndup(path, length),
                       g_memdup2(at, sizeof(struct manifest_entry)));
        at = path + length + 1;
    }
    return manifest;
}

bool manifest_matches(const struct manifest_entry *left, const struct tree_entry *entry,
                      const struct tree_entry *place, const struct store *store, const char *path)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct fingerprint print;

    if ((left->mode & S_IFMT) != (entry->attr.mode & S_IFMT))
        return false;
    if (!S_ISREG(left->mode) && !S_ISLNK(left->mode))
        return true;
    if (left->size != entry->attr.size)
        return false;
    if (!fingerprint_known(left->content) || git_is_index(path) ||
        contents_open(store, NULL, place ?: entry, path, &content) < 0 ||
        content_fingerprint(&content, &print) < 0)
        return left->mtime == entry->attr.mtime;
    return fingerprint_equal(print, left->content);
}
