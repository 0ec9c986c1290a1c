/* What a live base held when the transaction first read or changed it, for finding conflicts. */
#include <string.h>

#include "source/git.h"
#include "view/internal.h"

struct first_read {
    struct fingerprint path;
    struct witness seen;
};

static unsigned path_hash(const void *path)
{
    return (unsigned)((const struct fingerprint *)path)->low;
}

static gboolean path_equal(const void *a, const void *b)
{
    return fingerprint_equal(*(const struct fingerprint *)a, *(const struct fingerprint *)b);
}

GHashTable *witness_table_new(void)
{
    return g_hash_table_new_full(path_hash, path_equal, g_free, NULL);
}

static struct fingerprint key_of(const struct entry *entry)
{
    g_autofree char *path = entry_origin(entry);
    return fingerprint_of(path, strlen(path));
}

static bool is_witnessed(const struct source *source)
{
    return source && source->in_workspace && !source->frozen;
}

void witness_load(struct view *view, struct fingerprint path, const struct witness *seen)
{
    g_hash_table_add(view->reads,
                     g_memdup2(&(struct first_read){path, *seen}, sizeof(struct first_read)));
}

/* FD is the file. WHOLE is all of its contents, or NULL if the read had only a part. */
void witness_read(struct view *view, struct node *node, int fd, const void *whole)
{
    if (node->witnessed || node->staged || !is_witnessed(node->source))
        return;
    struct witness seen = {.attr = node->attr};
    g_autofree char *origin = node_origin(node);

    if (origin && git_is_index(origin))
        seen.content = git_index_fingerprint_file(fd, node->attr.size);
    else if (whole)
        seen.content = fingerprint_of(whole, node->attr.size);
    for (struct entry *entry = node->names; entry; entry = entry->alias) {
        struct fingerprint path = key_of(entry);
        if (g_hash_table_contains(view->reads, &path))
            continue;
        witness_load(view, path, &seen);
        stage_put_read(writer_batch(view), path, &seen);
    }
    node->witnessed = true;
}

struct witness *witness_of_entry(struct view *view, const struct entry *entry)
{
    const struct node *node = entry->node;

    if (is_witnessed(entry->parent->source)) {
        struct fingerprint path = key_of(entry);
        const struct first_read *first = g_hash_table_lookup(view->reads, &path);
        if (first)
            return g_memdup2(&first->seen, sizeof first->seen);
    }
    if (!node)
        return NULL;
    struct witness seen = {.attr = node->staged ? node->staged->base : node->attr};
    return g_memdup2(&seen, sizeof seen);
}

/* The contents at ENTRY are about to be replaced. A large file is not read just for this. */
void witness_content(struct view *view, struct entry *entry)
{
    struct witness *seen = entry->replaced;
    struct attr now;

    if (!seen || !S_ISREG(seen->attr.mode) || fingerprint_known(seen->content) ||
        seen->attr.size > FINGERPRINT_PLAIN_MAX || !is_witnessed(entry->parent->source))
        return;
    g_autofree char *path = entry_origin(entry);
    AUTO_FD fd = source_open_file(entry->parent->source, path, &now);

    if (fd < 0 || !attr_same_identity(&now, &seen->attr) || now.ctime != seen->attr.ctime)
        return;
    if (git_is_index(path))
        seen->content = git_index_fingerprint_file(fd, now.size);
    else
        fingerprint_file(fd, now.size, &seen->content);
    writer_mark_entry(view, entry);
}
