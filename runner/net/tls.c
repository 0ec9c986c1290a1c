/* The server name in a ClientHello (RFC 8446, RFC 6066), however that is cut into records. */
#include "net/inspector.h"
#include "ux/error.h"

enum {
    RECORD_HEADER = 5,

    MAJOR_VERSION = 3,
    CLIENT_HELLO = 1,
    HELLO_MAX = 16384 * 2,
    VERSION_AND_RANDOM = 34,
    SERVER_NAME = 0,
};

/* A part of the hello, from `at` to `end`. Only the bytes before `have` have arrived. */
struct part {
    const uint8_t *bytes;
    size_t at, end, have;
};

enum {
    MALFORMED = -1,
    INCOMPLETE = -2,
    REFUSED = -3
};

static long take_number(struct part *part, size_t size)
{
    long number = 0;

    if (part->at + size > part->end)
        return MALFORMED;
    if (part->at + size > part->have)
        return INCOMPLETE;
    while (size-- > 0)
        number = number << 8 | part->bytes[part->at++];
    return number;
}

/* A vector, whose length takes SIZE bytes. */
static int take_vector(struct part *part, size_t size, struct part *ret)
{
    long length = TRY(take_number(part, size));

    *ret = (struct part){part->bytes, part->at, part->at + length, part->have};
    part->at = ret->end;
    return ret->end <= part->end ? 0 : MALFORMED;
}

/* An extension or a server name is a type followed by a vector. Returns the type. */
static long take_element(struct part *list, size_t type_size, struct part *ret)
{
    long type = TRY(take_number(list, type_size));

    TRY(take_vector(list, 2, ret));
    return type;
}

static int check_names(struct inspector *inspector, struct part extension)
{
    struct part names, name;

    TRY(take_vector(&extension, 2, &names));
    if (extension.at != extension.end)
        return MALFORMED;
    while (names.at < names.end) {
        TRY(take_element(&names, 1, &name));
        if (name.end > name.have)
            return INCOMPLETE;
        if (hostname_check(inspector, "TLS server name", (const char *)name.bytes + name.at,
                           name.end - name.at) < 0)
            return REFUSED;
    }
    return 0;
}

static int check_hello(struct inspector *inspector)
{
    static const size_t skipped[] = {1, 2, 1}; /* the session, cipher suites and compression */
    const GString *bytes = inspector->pending;
    struct part all = {(const uint8_t *)bytes->str, 0, HELLO_MAX, bytes->len}, hello, list, each;

    if (take_number(&all, 1) != CLIENT_HELLO)
        return MALFORMED;
    TRY(take_vector(&all, 3, &hello));
    hello.at += VERSION_AND_RANDOM;
    for (size_t i = 0; i < G_N_ELEMENTS(skipped); i++)
        TRY(take_vector(&hello, skipped[i], &list));
    if (hello.at == hello.end)
        return 0;
    TRY(take_vector(&hello, 2, &list));
    while (list.at < list.end)
        if (TRY(take_element(&list, 2, &each)) == SERVER_NAME)
            TRY(check_names(inspector, each));
    return hello.at == hello.end ? 0 : MALFORMED;
}

static int read_header(struct inspector *inspector, uint8_t byte)
{
    size_t at = inspector->tls.header++;

    if (at == 1 && byte != MAJOR_VERSION && inspector->pending->len == 0)
        inspector->unread = INSPECT_ALL; /* some other protocol, which starts with the same byte */
    if (at == 0 && byte != TLS_HANDSHAKE)
        return inspector_refuse(inspector, "its TLS hello is cut short");
    if (at >= 3)
        inspector->tls.body = inspector->tls.body << 8 | byte;
    if (inspector->tls.header == RECORD_HEADER && inspector->tls.body == 0)
        return inspector_refuse(inspector, "its TLS hello has an empty record");
    return 1;
}

int tls_read(struct inspector *inspector, const uint8_t *data, size_t size)
{
    if (inspector->tls.header < RECORD_HEADER)
        return read_header(inspector, *data);
    size = MIN(size, inspector->tls.body);
    g_string_append_len(inspector->pending, (const char *)data, (ssize_t)size);
    inspector->tls.body -= size;
    if (inspector->tls.body == 0)
        inspector->tls.header = 0;

    int r = check_hello(inspector);
    if (r == MALFORMED)
        return inspector_refuse(inspector, "its TLS hello is malformed");
    if (r == 0)
        inspector->unread = INSPECT_ALL;
    return r == REFUSED ? -1 : (int)size;
}
