/* For each entry: a struct left, then its path from the plan's top, with a NUL. */
#include <string.h>

#include "commit/revision.h"
#include "sys/xattrs.h"

_Static_assert(sizeof(struct left) == 48, "the store format");

static struct fingerprint fingerprint(const struct image *image, const struct version *version)
{
    const struct attr *attr = &version->attr;

    if ((!S_ISREG(attr->mode) && !S_ISLNK(attr->mode)) || attr->size > FINGERPRINT_PLAIN_MAX)
        return (struct fingerprint){0};
    return content_witness(image, version->node, image->base, version->origin, version->path);
}

/* A security module may label a file as it is made, so those are left out. */
static uint32_t hash_xattrs(const struct image *image, const struct version *version)
{
    g_autoptr(GBytes) set = NULL;
    uint32_t hash = 0;

    if (content_xattrs(version->node, image->base, version->origin, &set) < 0)
        return 0;
    for (struct xattr each = {0}; xattrs_next(set, &each);)
        if (!g_str_has_prefix(each.name, "security."))
            hash = hash * 31 + g_str_hash(each.name) +
                   (uint32_t)fingerprint_of(each.value, each.size).low;
    return hash | 1;
}

/* What only moved, or is recalled whole, is not read for this. */
GVariant *manifest_encode(struct ux_changes *changes)
{
    g_autoptr(GByteArray) blob = g_byte_array_new();

    for (unsigned i = 0; changes && i < changes->versions->len; i++) {
        const struct version *version = changes->versions->pdata[i];
        const struct image_node *node = version->node;
        const struct attr *attr = &version->attr;
        if (!node)
            continue;

        struct left left = {attr->size, attr->mtime, attr->mode, attr->uid, attr->gid};
        const char *path = ux_path_relative(version->path, changes->image->top);
        if (!image_has_base_content(node) &&
            !(node->loaded_with && node->loaded_with->is_recalled)) {
            left.xattrs = hash_xattrs(changes->image, version);
            left.content = fingerprint(changes->image, version);
        }
        g_byte_array_append(blob, (const void *)&left, sizeof left);
        g_byte_array_append(blob, (const void *)path, strlen(path) + 1);
    }
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, blob->data, blob->len, 1);
}

GHashTable *manifest_decode(GVariant *record)
{
    g_autoptr(GVariant) blob =
        g_variant_lookup_value(record, "manifest", G_VARIANT_TYPE_BYTESTRING);
    GHashTable *manifest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const char *at = blob ? g_variant_get_data(blob) : NULL,
               *end = at ? at + g_variant_get_size(blob) : NULL;

    while (end - at > (ptrdiff_t)sizeof(struct left)) {
        char *path = g_strndup(at + sizeof(struct left),
                               strnlen(at + sizeof(struct left), end - at - sizeof(struct left)));
        const char *next = at + sizeof(struct left) + strlen(path) + 1;
        g_hash_table_replace(manifest, path, g_memdup2(at, sizeof(struct left)));
        at = next;
    }
    return manifest;
}

/* Whether renewals alone lead from the time FROM to TO. */
static bool was_renewed(GHashTable *renewals, int64_t from, int64_t to)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GPtrArray) times = g_ptr_array_new();

    g_ptr_array_add(times, &to);
    EACH (const int64_t, time, times) {
        const GArray *earlier = g_hash_table_lookup(renewals, time);

        if (*time == from)
            return true;
        for (unsigned i = 0; earlier && i < earlier->len; i++)
            if (g_hash_table_add(seen, &g_array_index(earlier, int64_t, i)))
                g_ptr_array_add(times, &g_array_index(earlier, int64_t, i));
    }
    return false;
}

bool manifest_matches(const struct left *left, const struct image *image,
                      const struct version *version, GHashTable *renewals)
{
    const struct attr *now = &version->attr;

    if (now->mode != left->mode || now->uid != left->uid || now->gid != left->gid)
        return false;

    const uint32_t xattrs = left->xattrs ? hash_xattrs(image, version) : 0;
    if (xattrs && xattrs != left->xattrs)
        return false;

    const struct fingerprint print =
        fingerprint_known(left->content) ? fingerprint(image, version) : left->content;
    if (fingerprint_known(print))
        return fingerprint_equal(print, left->content);
    return S_ISDIR(now->mode) ||
           (now->size == left->size &&
            (now->mtime == left->mtime || was_renewed(renewals, left->mtime, now->mtime)));
}
