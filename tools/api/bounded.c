#include <inttypes.h>
#include <string.h>

#include "api/internal.h"
#include "ux/text.h"

enum {
    CHARACTER_MAX = 4 /* bytes */
};

static bool continues(char byte)
{
    return (byte & 0xc0) == 0x80;
}

struct bounded bounded_new(size_t most)
{
    return (struct bounded){most, g_string_new(NULL), g_string_new(NULL)};
}

void bounded_clear(struct bounded *bounded)
{
    g_string_free(bounded->head, true);
    g_string_free(bounded->tail, true);
}

/* The tail grows to twice its share before it is trimmed, so that each byte moves at most once. */
void bounded_add(struct bounded *bounded, const char *bytes, size_t size)
{
    const size_t half = bounded->most / 2,
                 first = MIN(size, bounded->most - half - bounded->head->len);

    bounded->total += size;
    g_string_append_len(bounded->head, bytes, (gssize)first);
    g_string_append_len(bounded->tail, bytes + first, (gssize)(size - first));
    if (bounded->tail->len > 2 * half)
        g_string_erase(bounded->tail, 0, (gssize)(bounded->tail->len - half));
}

GString *bounded_join(const struct bounded *bounded, uint64_t *cut)
{
    const GString *head = bounded->head, *tail = bounded->tail;
    const bool is_cut = bounded->total > bounded->most;
    const size_t kept = is_cut ? ux_text_whole_characters(head->str, head->len) : head->len;
    size_t from = is_cut ? tail->len - bounded->most / 2 : 0;
    GString *all = g_string_new_len(head->str, (gssize)kept);

    for (int i = 1; is_cut && i < CHARACTER_MAX && continues(tail->str[from]); i++)
        from++;
    *cut = bounded->total - kept - (tail->len - from);
    if (is_cut)
        g_string_append_printf(all, "\n[%" PRIu64 " bytes were cut here]\n", *cut);
    return g_string_append_len(all, tail->str + from, (gssize)(tail->len - from));
}
