/* Just enough of DNS (RFC 1035) to answer a stub resolver. The messages come from the job. */
#pragma once

#include <stddef.h>

#include "ux/address.h"

enum {
    DNS_PORT = 53,
    DNS_MESSAGE_MAX = 512,
    DNS_NAME_MAX = 255,
    DNS_A = 1,
    DNS_AAAA = 28,
};

enum dns_code {
    DNS_OK = 0,
    DNS_MALFORMED = 1,
    DNS_FAILED = 2,
    DNS_NO_SUCH_NAME = 3,
};

struct dns_question {
    char name[DNS_NAME_MAX + 1]; /* in lower case, with `?` for a byte that host names lack */
    unsigned type;
    size_t end; /* the offset of the question's end; 0 unless there is exactly one whole question */
};

/* False if MESSAGE deserves no reply at all. */
bool dns_parse(const uint8_t *message, size_t size, struct dns_question *ret);

/* Turns MESSAGE into its reply, in place, and returns the reply's size. ANSWER may be NULL. */
size_t dns_reply(uint8_t message[DNS_MESSAGE_MAX], const struct dns_question *question,
                 enum dns_code code, const struct address *answer);
