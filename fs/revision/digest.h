/* SHA-256, which names everything that history stores. */
#pragma once

#include <glib.h>
#include <nettle/sha2.h>
#include <stdbool.h>
#include <string.h>

struct digest {
    uint8_t bytes[SHA256_DIGEST_SIZE];
};

static inline struct digest digest_of(const void *data, size_t size)
{
    struct sha256_ctx context;
    struct digest digest;

    sha256_init(&context);
    if (size > 0)
        sha256_update(&context, size, data);
    sha256_digest(&context, sizeof digest.bytes, digest.bytes);
    return digest;
}

/* These three fit GLib's containers. Each may be given a struct that starts with a digest. */
static inline int digest_compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct digest));
}

static inline gboolean digest_equal(const void *a, const void *b)
{
    return digest_compare(a, b) == 0;
}

static inline guint digest_hash(const void *digest)
{
    guint hash;

    memcpy(&hash, digest, sizeof hash);
    return hash;
}

/* A hash table that owns its keys, which are digests. FREE_VALUE may be NULL, as for a set. */
#define digest_table_new(free_value)                                                               \
    g_hash_table_new_full(digest_hash, digest_equal, g_free, free_value)

static inline bool digest_is_zero(const struct digest *digest)
{
    return digest_equal(digest, &(struct digest){0});
}
