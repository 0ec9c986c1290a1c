/*
 * The digest that ties an approval to the changes that were shown. Every part is hashed after its
 * length, so that no two lists give the same bytes. File times are left out.
 */
#include <string.h>

#include "review/review.h"
#include "ux/error.h"

enum {
    BLOCK = 64 * 1024
};

static void add_number(GChecksum *sum, uint64_t number)
{
    g_checksum_update(sum, (const void *)&number, sizeof number);
}

static void add_bytes(GChecksum *sum, const void *bytes, size_t size)
{
    add_number(sum, size);
    g_checksum_update(sum, bytes, (ssize_t)size);
}

static void add_text(GChecksum *sum, const char *text)
{
    add_bytes(sum, text ?: "", strlen(text ?: ""));
}

static void add_gbytes(GChecksum *sum, GBytes *bytes)
{
    add_bytes(sum, bytes ? g_bytes_get_data(bytes, NULL) : NULL,
              bytes ? g_bytes_get_size(bytes) : 0);
}

/* Blocks of zeros are left out, so that a hole costs nothing. */
static int add_file(GChecksum *sum, int fd, uint64_t size)
{
    g_autofree char *block = g_malloc(BLOCK);

    for (off_t at = 0; (at = SYS(lseek(fd, at, SEEK_DATA))) != -ENXIO && (uint64_t)TRY(at) < size;
         at += BLOCK) {
        at -= at % BLOCK;
        size_t got = TRY(file_read(fd, block, MIN(size - at, BLOCK), at));
        if (got == 0 || (!*block && memcmp(block, block + 1, got - 1) == 0))
            continue;
        add_number(sum, at);
        add_bytes(sum, block, got);
    }
    add_number(sum, UINT64_MAX);
    return 0;
}

/* A file that was only moved has the user's own contents, so its origin stands in for its bytes. */
static int add_version(GChecksum *sum, const struct ux_changes *changes,
                       const struct version *version)
{
    const struct attr *attr = &version->attr;
    const struct image_node *node = version->node;
    const bool has_bytes = S_ISREG(attr->mode) || S_ISLNK(attr->mode);
    const uint64_t facts[] = {attr->mode, attr->uid, attr->gid, attr->rdev,
                              has_bytes ? attr->size : 0};
    AUTO(content_close) struct content content = CONTENT_NONE;

    add_text(sum, version->path);
    add_bytes(sum, facts, sizeof facts);
    add_gbytes(sum, node && staged_owns_xattrs(&node->staged) ? node->staged.xattrs : NULL);
    add_text(sum, !node || image_has_base_content(node) ? version->origin : NULL);
    if (!has_bytes || !node || image_has_base_content(node))
        return 0;
    TRY(diff_version_open(changes, version, &content));
    add_gbytes(sum, content.bytes);
    if (!content.bytes)
        TRY_AS(add_file(sum, content.fd, content.size), "cannot read a staged file");
    return 0;
}

static void add_reasons(GChecksum *sum, GPtrArray *reasons)
{
    add_number(sum, reasons ? reasons->len : 0);
    if (!reasons)
        return;
    EACH (const struct ux_reason, reason, reasons) {
        add_text(sum, reason->action);
        add_text(sum, reason->target);
    }
}

int review_digest(struct ux_changes *changes, struct ux_review *review)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

    add_reasons(sum, review->violations);
    add_reasons(sum, review->holds);
    add_number(sum, changes->list->len);
    EACH (const struct change, change, changes->list) {
        add_number(sum, change->shown.status);
        add_text(sum, change->old ? change->old->path : NULL);
        if (change->new)
            TRY(add_version(sum, changes, change->new));
    }
    /*
     * The change list has a new directory only if that is empty, so add all new directories here.
     */
    EACH (const struct version, version, changes->versions)
        if (S_ISDIR(version->attr.mode) && !version->origin)
            TRY(add_version(sum, changes, version));
    g_strlcpy(review->digest, g_checksum_get_string(sum), sizeof review->digest);
    return 0;
}
