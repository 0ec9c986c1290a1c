#include "secrets/secret.h"

#include <inttypes.h>
#include <string.h>

enum {
    FILTER_BITS = 24, /* few, because unlike the digest they reveal something about the value */
    FIELDS = 5
};

struct secret *secret_new(const char *variable)
{
    const char *equals = strchr(variable, '=');

    if (!equals || strlen(equals + 1) < SECRET_SHORTEST)
        return NULL;
    return NEW(secret, g_strndup(variable, equals - variable), strlen(equals + 1),
               g_strdup(equals + 1));
}

struct secret *secret_parse(const char *stored)
{
    g_auto(GStrv) fields = g_strsplit(stored, " ", FIELDS);

    if (g_strv_length(fields) != FIELDS)
        return NULL;
    struct secret secret = {.length = g_ascii_strtoull(fields[0], NULL, 16),
                            .salt = g_ascii_strtoull(fields[1], NULL, 16),
                            .filter = g_ascii_strtoull(fields[2], NULL, 16)};
    if (secret.length < SECRET_SHORTEST)
        return NULL;
    g_strlcpy(secret.digest, fields[3], sizeof secret.digest);
    secret.name = g_strdup(fields[4]);
    return g_memdup2(&secret, sizeof secret);
}

void secret_free(void *pointer)
{
    struct secret *secret = pointer;

    g_free(secret->name);
    g_free(secret->value);
    g_free(secret);
}

/* A polynomial hash: BYTES as the digits of a number whose base is the salt, modulo 2^64. */
static uint64_t hash_of(const struct secret *secret, const char *bytes)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < secret->length; i++)
        hash = hash * secret->salt + (uint8_t)bytes[i];
    return hash;
}

static uint32_t filter_of(uint64_t hash)
{
    return hash >> (64 - FILTER_BITS);
}

static char *digest_of(const struct secret *secret, const char *bytes)
{
    const uint64_t key = GUINT64_TO_LE(secret->salt);

    return g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const void *)&key, sizeof key,
                                   (const void *)bytes, secret->length);
}

static bool has_digest(const struct secret *secret, const char *bytes)
{
    g_autofree char *digest = digest_of(secret, bytes);
    return strcmp(digest, secret->digest) == 0;
}

bool secret_matches(const struct secret *secret, const char *value)
{
    return strlen(value) == secret->length && has_digest(secret, value);
}

const char *secret_find(const struct secret *secret, const char *bytes, size_t size)
{
    if (size < secret->length)
        return NULL;
    if (secret->value)
        return memmem(bytes, size, secret->value, secret->length);

    uint64_t hash = hash_of(secret, bytes), weight = 1;
    for (size_t i = 0; i < secret->length; i++)
        weight *= secret->salt;
    for (const char *at = bytes, *last = bytes + size - secret->length;; at++) {
        if (filter_of(hash) == secret->filter && has_digest(secret, at))
            return at;
        if (at == last)
            return NULL;
        hash = hash * secret->salt + ((uint8_t)at[secret->length] - (uint8_t)*at * weight);
    }
}

static bool is_stored(char *const *stored, const char *value)
{
    for (; *stored; stored++) {
        OWNED(secret) secret = secret_parse(*stored);

        if (secret && secret_matches(secret, value))
            return true;
    }
    return false;
}

/* The salt is odd, so that multiplying by it never shifts a byte's contribution out of the hash. */
static char *take_fingerprint(struct secret *secret)
{
    secret->salt = (uint64_t)g_random_int() << 32 | g_random_int() | 1;

    g_autofree char *digest = digest_of(secret, secret->value);
    return g_strdup_printf("%zx %" PRIx64 " %" PRIx32 " %s %s", secret->length, secret->salt,
                           filter_of(hash_of(secret, secret->value)), digest, secret->name);
}

void secrets_add_fingerprints(char ***stored, char *const *variables)
{
    for (; variables && *variables; variables++) {
        OWNED(secret) secret = secret_new(*variables);

        if (secret && secret->length >= SECRET_SHORTEST_STORED &&
            !is_stored(*stored, secret->value)) {
            const unsigned count = g_strv_length(*stored);

            *stored = g_renew(char *, *stored, count + 2);
            (*stored)[count] = take_fingerprint(secret);
            (*stored)[count + 1] = NULL;
        }
    }
}
