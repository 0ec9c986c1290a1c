#include "net/dns.h"

#include <glib.h>
#include <string.h>

enum {
    HEADER = 12,
    FLAGS_AT = 2,
    COUNTS_AT = 4,
    IS_REPLY = 0x80,
    OPERATION = 0x78,
    RECURSION_DESIRED = 0x01,
    RECURSION_AVAILABLE = 0x80,
    LABEL_MAX = 63,
    CLASS_INTERNET = 1,
    LIFETIME_SECONDS = 60,
};

static unsigned read_16(const uint8_t *at)
{
    return at[0] << 8 | at[1];
}

/*
 * Returns the offset at which the name ends, or 0 if it is malformed. Compression is not handled:
 * the question comes first, so there is nothing for it to point back to.
 */
static size_t read_name(const uint8_t *message, size_t size, char *name)
{
    size_t at = HEADER, end = MIN(size, HEADER + DNS_NAME_MAX);

    while (at < end && message[at] != 0) {
        size_t length = message[at];

        if (length > LABEL_MAX || at + length >= end)
            return 0;
        if (at++ > HEADER)
            *name++ = '.';
        for (; length > 0; length--, at++) {
            char byte = (char)message[at];
            *name++ =
                (char)(g_ascii_isalnum(byte) || byte == '-' || byte == '_' ? g_ascii_tolower(byte)
                                                                           : '?');
        }
    }
    return at < end ? at + 1 : 0;
}

bool dns_parse(const uint8_t *message, size_t size, struct dns_question *ret)
{
    *ret = (struct dns_question){0};
    if (size < HEADER || message[FLAGS_AT] & IS_REPLY)
        return false;
    if (message[FLAGS_AT] & OPERATION || read_16(message + COUNTS_AT) != 1)
        return true;
    size_t at = read_name(message, size, ret->name);

    if (at > 0 && at + 4 <= size) {
        ret->type = read_16(message + at + 2) == CLASS_INTERNET ? read_16(message + at) : 0;
        ret->end = at + 4;
    }
    return true;
}

size_t dns_reply(uint8_t message[DNS_MESSAGE_MAX], const struct dns_question *question,
                 enum dns_code code, const struct address *answer)
{
    const uint8_t counts[] = {0, question->end > 0, 0, answer != NULL, 0, 0, 0, 0};

    message[FLAGS_AT] = IS_REPLY | (message[FLAGS_AT] & (OPERATION | RECURSION_DESIRED));
    message[FLAGS_AT + 1] = RECURSION_AVAILABLE | code;
    memcpy(message + COUNTS_AT, counts, sizeof counts);
    if (!answer)
        return question->end ?: HEADER;

    uint8_t size = question->type == DNS_A ? 4 : 16;
    /* The answer's name is a pointer to the question's. */
    const uint8_t record[] = {0xc0, HEADER, 0, question->type,   0, CLASS_INTERNET,
                              0,    0,      0, LIFETIME_SECONDS, 0, size};

    memcpy(mempcpy(message + question->end, record, sizeof record),
           answer->bytes + sizeof answer->bytes - size, size);
    return question->end + sizeof record + size;
}
