#include "git/oid.h"

#include <string.h>

#include "sys/files.h"

struct oid_text oid_text(const git_oid *id)
{
    static const char digits[] = "0123456789abcdef";
    struct oid_text hex = {0};

    for (size_t i = 0; i < OID_DIGITS; i++)
        hex.text[i] = digits[id->id[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    return hex;
}

bool oid_parse(const char *digits, git_oid *ret)
{
    git_oid id = {0};

    for (size_t i = 0; i < OID_DIGITS; i++) {
        const int value = g_ascii_xdigit_value(digits[i]);

        if (value < 0)
            return false;
        id.id[i / 2] |= value << (i % 2 ? 0 : 4);
    }
    *ret = id;
    return true;
}

gboolean oid_equal(const void *a, const void *b)
{
    return memcmp(a, b, OID_SIZE) == 0;
}

bool oid_is_zero(const git_oid *id)
{
    return oid_equal(id, &(git_oid){0});
}

unsigned oid_hash(const void *id)
{
    return (unsigned)fingerprint_of(id, OID_SIZE).low;
}
