/*
 * The hash chain. A line is {"seq":N,...,"hash":"H"}, where H is the SHA-256 of the previous line's
 * H followed by this line up to ,"hash".
 */
#include <inttypes.h>
#include <string.h>

#include "audit/log.h"
#include "sys/files.h"

#define OPENING "{\"seq\":"
#define BEFORE_HASH ",\"hash\":\""
#define CLOSING "\"}"

enum {
    HASH_LENGTH = UX_DIGEST_SIZE - 1,
    TAIL = sizeof BEFORE_HASH - 1 + HASH_LENGTH + sizeof CLOSING - 1
};

static void hash_of(const char *previous, const char *body, size_t length, char *ret)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

    g_checksum_update(sum, (const void *)previous, -1);
    g_checksum_update(sum, (const void *)body, (ssize_t)length);
    g_strlcpy(ret, g_checksum_get_string(sum), UX_DIGEST_SIZE);
}

bool chain_parse(const char *line, size_t length, struct link *ret)
{
    if (length < strlen(OPENING) + TAIL || memcmp(line, OPENING, strlen(OPENING)) != 0 ||
        memcmp(line + length - TAIL, BEFORE_HASH, strlen(BEFORE_HASH)) != 0 ||
        memcmp(line + length - strlen(CLOSING), CLOSING, strlen(CLOSING)) != 0)
        return false;
    *ret = (struct link){g_ascii_strtoull(line + strlen(OPENING), NULL, 10)};
    memcpy(ret->hash, line + length - TAIL + strlen(BEFORE_HASH), HASH_LENGTH);
    return true;
}

bool chain_follows(const char *line, size_t length, const struct link *previous)
{
    char hash[UX_DIGEST_SIZE];

    hash_of(previous->hash, line, length - TAIL, hash);
    return memcmp(hash, line + length - TAIL + strlen(BEFORE_HASH), HASH_LENGTH) == 0;
}

static int append(const char *bytes, size_t size, void *lines)
{
    g_string_append_len(lines, bytes, (ssize_t)size);
    return 0;
}

void chain_extend(GString *lines, const json_t *record, struct link *link)
{
    const size_t start = lines->len;

    g_string_append_printf(lines, OPENING "%" PRIu64 ",", ++link->number);
    json_dump_callback(record, append, lines,
                       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_EMBED | JSON_REAL_PRECISION(6));
    hash_of(link->hash, lines->str + start, lines->len - start, link->hash);
    g_string_append_printf(lines, BEFORE_HASH "%s" CLOSING "\n", link->hash);
}

void chain_shorten(GString *lines)
{
    g_string_truncate(lines, lines->len - strlen("\n") - TAIL);
    g_string_append(lines, "}\n");
}

bool chain_restore(const char *line, size_t length, struct link *link, GString *ret)
{
    if (length <= strlen(OPENING) || memcmp(line, OPENING, strlen(OPENING)) != 0 ||
        line[length - 1] != '}')
        return false;
    link->number = g_ascii_strtoull(line + strlen(OPENING), NULL, 10);
    hash_of(link->hash, line, length - 1, link->hash);
    g_string_append_len(g_string_truncate(ret, 0), line, (ssize_t)length - 1);
    g_string_append_printf(ret, BEFORE_HASH "%s" CLOSING, link->hash);
    return true;
}

struct link chain_read_head(int fd)
{
    struct link head = {0};
    char text[128] = "", *end;

    file_read(fd, text, sizeof text - 1, 0);
    head.number = g_ascii_strtoull(text, &end, 10);
    g_strlcpy(head.hash, end + (*end == ' '), sizeof head.hash);
    return head;
}
