#include "ux/address.h"

#include <arpa/inet.h>
#include <glib.h>
#include <string.h>

enum {
    V4_AT = ADDRESS_V4_BITS / 8
};

struct address address_from_bytes(const void *bytes, size_t size)
{
    struct address address = {{[10] = 0xff, [11] = 0xff}};

    memcpy(address.bytes + sizeof address.bytes - size, bytes, size);
    return address;
}

bool address_parse(const char *text, struct address *ret)
{
    *ret = address_from_bytes("\0\0\0", 4);
    return inet_pton(AF_INET, text, ret->bytes + V4_AT) == 1 ||
           inet_pton(AF_INET6, text, ret->bytes) == 1;
}

struct address address_of(const char *text)
{
    return address_range_of(text).address;
}

bool address_is_v4(struct address address)
{
    return memcmp(address.bytes, address_from_bytes("\0\0\0", 4).bytes, V4_AT) == 0;
}

bool address_equal(struct address a, struct address b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

char *address_format(struct address address)
{
    char text[INET6_ADDRSTRLEN];
    bool v4 = address_is_v4(address);

    return g_strdup(
        inet_ntop(v4 ? AF_INET : AF_INET6, address.bytes + (v4 ? V4_AT : 0), text, sizeof text));
}

bool address_range_parse(const char *text, struct range *ret)
{
    g_autofree char *address = g_strndup(text, strcspn(text, "/"));
    const char *slash = strchr(text, '/');
    unsigned before = strchr(address, ':') ? 0 : ADDRESS_V4_BITS;
    guint64 bits = ADDRESS_BITS - before;

    if (!address_parse(address, &ret->address) ||
        (slash && !g_ascii_string_to_unsigned(slash + 1, 10, 0, bits, &bits, NULL)))
        return false;
    ret->bits = before + bits;
    return true;
}

struct range address_range_of(const char *text)
{
    struct range range;

    if (!address_range_parse(text, &range))
        g_error("%s is no range", text);
    return range;
}

/* No IPv6 range, not even ::/0, contains an IPv4 address. */
bool address_range_contains(struct range range, struct address address)
{
    unsigned whole = range.bits / 8, rest = range.bits % 8;

    if (range.bits < ADDRESS_V4_BITS && address_is_v4(address))
        return false;
    return memcmp(range.address.bytes, address.bytes, whole) == 0 &&
           (rest == 0 || (range.address.bytes[whole] ^ address.bytes[whole]) >> (8 - rest) == 0);
}

union endpoint address_endpoint_of(struct address address, unsigned port)
{
    union endpoint endpoint = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};

    if (address_is_v4(address)) {
        endpoint.v4.sin_family = AF_INET;
        memcpy(&endpoint.v4.sin_addr, address.bytes + V4_AT, sizeof endpoint.v4.sin_addr);
    } else {
        memcpy(&endpoint.v6.sin6_addr, address.bytes, sizeof address.bytes);
    }
    return endpoint;
}

struct address address_endpoint_address(const union endpoint *endpoint)
{
    return endpoint->any.sa_family == AF_INET ? address_from_bytes(&endpoint->v4.sin_addr, 4)
                                              : address_from_bytes(&endpoint->v6.sin6_addr, 16);
}

unsigned address_endpoint_port(const union endpoint *endpoint)
{
    return ntohs(endpoint->v4.sin_port); /* IPv4 and IPv6 have the port at the same offset */
}

bool address_is_loopback(struct address address)
{
    return address_range_contains(address_range_of("127.0.0.0/8"), address) ||
           address_equal(address, address_of("::1"));
}

static const struct {
    const char *range;
    enum address_kind kind;
} special[] = {
    {"169.254.169.0/24", ADDRESS_METADATA},   /* most clouds */
    {"169.254.170.0/24", ADDRESS_METADATA},   /* AWS, for containers */
    {"100.100.100.200", ADDRESS_METADATA},    /* Alibaba */
    {"168.63.129.16", ADDRESS_METADATA},      /* Azure */
    {"192.0.0.192", ADDRESS_METADATA},        /* Oracle */
    {"fd00:ec2::/32", ADDRESS_METADATA},      /* AWS */
    {"fd20:ce::254", ADDRESS_METADATA},       /* Google */
    {"fd00:c1::a9fe:a9fe", ADDRESS_METADATA}, /* Oracle */
    {"fd00:a9fe:a9fe::1", ADDRESS_METADATA},  /* Akamai */
    {"fd00:42::42", ADDRESS_METADATA},        /* Scaleway */
    {"169.254.0.0/16", ADDRESS_LINK_LOCAL},
    {"fe80::/10", ADDRESS_LINK_LOCAL},
    {"127.0.0.0/8", ADDRESS_LOOPBACK},
    {"0.0.0.0/8", ADDRESS_LOOPBACK}, /* which connect() takes to mean this host, as it does :: */
    {"::/127", ADDRESS_LOOPBACK},
    {"10.0.0.0/8", ADDRESS_PRIVATE},
    {"100.64.0.0/10", ADDRESS_PRIVATE},
    {"172.16.0.0/12", ADDRESS_PRIVATE},
    {"192.0.0.0/24", ADDRESS_PRIVATE},
    {"192.168.0.0/16", ADDRESS_PRIVATE},
    {"224.0.0.0/3", ADDRESS_PRIVATE}, /* multicast, reserved and broadcast */
    {"64:ff9b:1::/48", ADDRESS_PRIVATE},
    {"fc00::/7", ADDRESS_PRIVATE},
    {"fec0::/10", ADDRESS_PRIVATE},
    {"ff00::/8", ADDRESS_PRIVATE},
};

/* Where the four bytes of an IPv4 address are, in the IPv6 addresses that carry one. */
static const struct {
    const char *range;
    uint8_t at[4], mask;
} embeddings[] = {
    {"::/96", {12, 13, 14, 15}},           /* compatible */
    {"::ffff:0:0:0/96", {12, 13, 14, 15}}, /* translated */
    {"64:ff9b::/96", {12, 13, 14, 15}},    /* NAT64 */
    {"64:ff9b:1::/48", {12, 13, 14, 15}},  /* a site's own NAT64, under a prefix of 96 bits, */
    {"64:ff9b:1::/48", {9, 10, 11, 12}},   /* of 64, */
    {"64:ff9b:1::/48", {7, 9, 10, 11}},    /* of 56, */
    {"64:ff9b:1::/48", {6, 7, 9, 10}},     /* or of 48 */
    {"2002::/16", {2, 3, 4, 5}},           /* 6to4 */
    {"2001::/32", {4, 5, 6, 7}},           /* Teredo's server, */
    {"2001::/32", {12, 13, 14, 15}, 0xff}, /* and its client */
};

static enum address_kind plain_kind(struct address address, bool (*is_own)(struct address))
{
    for (size_t i = 0; i < G_N_ELEMENTS(special); i++)
        if (address_range_contains(address_range_of(special[i].range), address))
            return special[i].kind;
    return is_own(address) ? ADDRESS_OWN : ADDRESS_PUBLIC;
}

static bool is_isatap(const uint8_t *bytes)
{
    return (bytes[8] & ~2) == 0 && bytes[9] == 0 && bytes[10] == 0x5e && bytes[11] == 0xfe;
}

enum address_kind address_kind(struct address address, bool (*is_own)(struct address))
{
    enum address_kind kind = plain_kind(address, is_own), inner;

    for (size_t i = 0; i < G_N_ELEMENTS(embeddings); i++) {
        uint8_t v4[4];

        if (!address_range_contains(address_range_of(embeddings[i].range), address))
            continue;
        for (size_t n = 0; n < sizeof v4; n++)
            v4[n] = address.bytes[embeddings[i].at[n]] ^ embeddings[i].mask;
        inner = plain_kind(address_from_bytes(v4, sizeof v4), is_own);
        kind = MAX(kind, inner);
    }
    if (!is_isatap(address.bytes))
        return kind;
    inner = plain_kind(address_from_bytes(address.bytes + V4_AT, 4), is_own);
    return MAX(kind, inner);
}
