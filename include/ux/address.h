/* IP addresses, and what kind of place each leads to. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * An IPv4 address is stored as ::ffff:a.b.c.d, and the length of a prefix includes those 96 bits.
 */
struct address {
    uint8_t bytes[16];
};

struct range {
    struct address address;
    unsigned bits;
};

enum {
    ADDRESS_V4_BITS = 96, /* before an IPv4 address starts */
    ADDRESS_BITS = 128
};

union endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

bool address_parse(const char *text, struct address *ret);
struct address address_of(const char *text); /* for constants; aborts on bad text */
struct address address_from_bytes(const void *bytes, size_t size); /* SIZE is 4 or 16 */
char *address_format(struct address address);
bool address_is_v4(struct address address);
bool address_equal(struct address a, struct address b);

/* Parses ADDRESS or ADDRESS/BITS. */
bool address_range_parse(const char *text, struct range *ret);
struct range address_range_of(const char *text);
bool address_range_contains(struct range range, struct address address);

union endpoint address_endpoint_of(struct address address, unsigned port);
struct address address_endpoint_address(const union endpoint *endpoint);
unsigned address_endpoint_port(const union endpoint *endpoint);

/* In ascending order of how exact a rule must be to allow such an address. */
enum address_kind {
    ADDRESS_PUBLIC,
    ADDRESS_OWN, /* public, but this host's */
    ADDRESS_PRIVATE,
    ADDRESS_LOOPBACK,
    ADDRESS_LINK_LOCAL,
    ADDRESS_METADATA,
};

/*
 * Classifies ADDRESS. If an IPv4 address is embedded in it, the greater of the two kinds counts.
 * IS_OWN tells which addresses are this host's.
 */
enum address_kind address_kind(struct address address, bool (*is_own)(struct address address));

/* 127.0.0.0/8 or ::1, ignoring embedded addresses. */
bool address_is_loopback(struct address address);
