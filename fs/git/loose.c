#include "git/loose.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    BLOCK = 64 * 1024,
    LONGEST_HEADER = 32
};

static const char *const type_names[] = {[GIT_OBJECT_COMMIT] = "commit",
                                         [GIT_OBJECT_TREE] = "tree",
                                         [GIT_OBJECT_BLOB] = "blob",
                                         [GIT_OBJECT_TAG] = "tag"};

static git_oid finish_sum(GChecksum *sum)
{
    git_oid id;

    g_checksum_get_digest(sum, id.id, &(gsize){OID_SIZE});
    return id;
}

static char *header_of(git_object_t type, size_t size)
{
    return g_strdup_printf("%s %zu", type_names[type], size);
}

git_oid loose_identify(git_object_t type, GBytes *bytes)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_autofree char *header = header_of(type, g_bytes_get_size(bytes));

    g_checksum_update(sum, (const void *)header, (gssize)strlen(header) + 1);
    g_checksum_update(sum, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    return finish_sum(sum);
}

GBytes *loose_encode(git_object_t type, GBytes *bytes)
{
    g_autofree char *header = header_of(type, g_bytes_get_size(bytes));
    const size_t room = compressBound(LONGEST_HEADER + g_bytes_get_size(bytes));
    uint8_t *packed = g_malloc(room);
    z_stream stream = {.next_in = (const void *)header,
                       .avail_in = strlen(header) + 1,
                       .next_out = packed,
                       .avail_out = room};

    if (deflateInit(&stream, Z_BEST_SPEED) != Z_OK || deflate(&stream, Z_NO_FLUSH) != Z_OK)
        g_error("out of memory");
    stream.next_in = g_bytes_get_data(bytes, NULL);
    stream.avail_in = g_bytes_get_size(bytes);
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
        g_error("out of memory");
    deflateEnd(&stream);
    return g_bytes_new_take(g_realloc(packed, stream.total_out), stream.total_out);
}

/*
 * Inflates CONTENT into SUM, and appends the first MOST bytes to START. Returns the inflated size,
 * or -1 if the stream is damaged or has anything after it.
 */
static int64_t inflate_all(const struct content *content, GChecksum *sum, GByteArray *start,
                           size_t most)
{
    g_autofree uint8_t *in = g_malloc(BLOCK), *out = g_malloc(BLOCK);
    z_stream stream = {0};
    int state = inflateInit(&stream);

    while (state == Z_OK) {
        const size_t left = MIN(content->size - stream.total_in, BLOCK);

        if (stream.avail_in == 0) {
            const ssize_t got = content_read(content, in, left, stream.total_in);

            stream.next_in = in;
            stream.avail_in = MAX(got, 0);
        }
        stream.next_out = out;
        stream.avail_out = BLOCK;
        state = inflate(&stream, Z_NO_FLUSH);
        g_checksum_update(sum, out, BLOCK - stream.avail_out);
        g_byte_array_append(start, out, MIN(BLOCK - stream.avail_out, most - start->len));
    }
    inflateEnd(&stream);
    return state == Z_STREAM_END && stream.total_in == content->size ? (int64_t)stream.total_out
                                                                     : -1;
}

bool loose_decode(const struct content *content, const git_oid *id, git_object_t *type,
                  GBytes **ret)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_autoptr(GByteArray) start = g_byte_array_new();
    const int64_t size = inflate_all(content, sum, start, ret ? LOOSE_LARGEST : LONGEST_HEADER);
    const git_oid found = finish_sum(sum);
    const uint8_t *end = size > 0 ? memchr(start->data, 0, start->len) : NULL;

    if (!end || !oid_equal(&found, id) || (ret && size > start->len))
        return false;
    const size_t skipped = end + 1 - start->data;

    for (*type = GIT_OBJECT_COMMIT; *type <= GIT_OBJECT_TAG; ++*type) {
        g_autofree char *header = header_of(*type, size - skipped);

        if (strcmp(header, (const char *)start->data) != 0)
            continue;
        g_autoptr(GBytes) whole = g_byte_array_free_to_bytes(g_steal_pointer(&start));
        if (ret)
            *ret = g_bytes_new_from_bytes(whole, skipped, size - skipped);
        return true;
    }
    return false;
}
