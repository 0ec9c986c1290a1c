/* DNS messages, as far as answering a stub resolver needs (RFC 1035). They are the job's. */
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
    size_t end; /* of the question in its message; 0 if there is no single, whole one */
};

/* False if MESSAGE deserves no reply at all. */
bool dns_parse(const uint8_t *message, size_t size, struct dns_question *ret);

/* Turns MESSAGE into its reply, and returns the size of that. ANSWER may be NULL. */
size_t dns_reply(uint8_t message[DNS_MESSAGE_MAX], const struct dns_question *question,
                 enum dns_code code, const struct address *answer);
