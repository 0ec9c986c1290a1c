/* Hashing the contents of files. sys/files.h declares these functions. */
#include <string.h>
#include <xxhash.h>

#include "sys/files.h"
#include "ux/error.h"

enum {
    CHUNK = 256 * 1024 /* stored fingerprints of large files depend on this size */
};

struct fingerprint fingerprint_of(const void *data, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(data, size);
    return (struct fingerprint){hash.low64, hash.high64};
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(XXH3_state_t, XXH3_freeState)

static bool is_zero(const char *bytes, size_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* The start of the first chunk, from AT on, that is not entirely a hole. */
static uint64_t skip_holes(int fd, uint64_t at, uint64_t size)
{
    off_t data = SYS(lseek(fd, (off_t)at, SEEK_DATA));

    if (data < 0)
        return data == -ENXIO ? size : at;
    return (uint64_t)data / CHUNK * CHUNK;
}

static ssize_t read_descriptor(const void *fd, void *buffer, size_t size, uint64_t offset)
{
    return file_read(*(const int *)fd, buffer, size, offset);
}

int fingerprint_file(int fd, uint64_t size, struct fingerprint *ret)
{
    return fingerprint_stream(read_descriptor, &fd, fd, size, ret);
}

int fingerprint_stream(stream_read *read, const void *from, int fd, uint64_t size,
                       struct fingerprint *ret)
{
    g_autofree char *buffer = g_malloc(MIN(size, CHUNK));
    g_autoptr(XXH3_state_t) state = XXH3_createState();
    bool large = size > FINGERPRINT_PLAIN_MAX;

    if (XXH3_128bits_reset_withSeed(state, large ? size : 0) != XXH_OK)
        return -ENOMEM;
    for (uint64_t at = 0; (at = large ? skip_holes(fd, at, size) : at) < size; at += CHUNK) {
        size_t got = TRY(read(from, buffer, MIN(size - at, CHUNK), at));

        if (large && is_zero(buffer, got))
            continue;
        if (large)
            XXH3_128bits_update(state, &at, sizeof at);
        XXH3_128bits_update(state, buffer, got);
    }
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    *ret = (struct fingerprint){hash.low64, hash.high64};
    return 0;
}
