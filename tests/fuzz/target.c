#include "target.h"

#include <string.h>

#include "net/dns.h"
#include "net/inspector.h"

static void try_dns(const uint8_t *data, size_t size)
{
    g_autofree uint8_t *message = g_malloc0(DNS_MESSAGE_MAX);
    struct dns_question question;
    struct address answer = {0};

    size = MIN(size, DNS_MESSAGE_MAX);
    if (!dns_parse(data, size, &question))
        return;
    g_assert(question.end <= size && strlen(question.name) < DNS_NAME_MAX);
    g_assert(!question.name[strspn(question.name, G_CSET_a_2_z G_CSET_DIGITS "-_.?")]);
    memcpy(message, data, size);
    size = dns_reply(message, &question, DNS_OK, question.end ? &answer : NULL);
    g_assert(size <= DNS_MESSAGE_MAX && !dns_parse(message, size, &question));
}

static void note_request(void *log, const char *method, const char *path)
{
    g_string_append_printf(log, "%s %s\n", method, path);
}

/* As the relay feeds it, in pieces of STEP bytes. Returns what it made of them. */
static char *inspect(const uint8_t *data, size_t size, size_t step, const char *name)
{
    GString *log = g_string_new(NULL);
    struct inspector inspector = {name, note_request, log};

    for (size_t at = 0; at < size && !inspector.refusal;) {
        uint64_t skipped = inspector_skip(&inspector);
        size_t piece = MIN(skipped ?: step, size - at);

        if (!skipped && !inspector_feed(&inspector, data + at, piece))
            g_string_append(log, "refused");
        at += piece;
    }
    inspector_clear(&inspector);
    return g_string_free(log, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *whole = inspect(data, size, size, "web.test");
    g_autofree char *by_bytes = inspect(data, size, 1, "web.test");
    g_autofree char *unbound = inspect(data, size, 7, NULL);

    g_assert_cmpstr(whole, ==, by_bytes); /* how a job cuts up its bytes gains it nothing */
    g_assert(g_str_has_suffix(unbound, "\n") || !*unbound);
    try_dns(data, size);
    return 0;
}
