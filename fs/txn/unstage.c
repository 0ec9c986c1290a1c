#include "txn/unstage.h"

#include "git/transient.h"
#include "txn/reading.h"

enum {
    LARGE = 1 << 20
};

struct candidate {
    const struct image *image;
    const struct image_name *name;
};

/* Whether deleting NAME's rows undoes it. That is not so for a moved or hard-linked file. */
static bool is_self_contained(const struct image_name *name)
{
    const struct image_node *node = name->node;

    return node && node->id && name->parent->id && S_ISREG(node->attr.mode) &&
           node->placed == name && !name->alias && node->attr.nlink == 1 &&
           (!node->staged.origin || image_is_in_place(name));
}

static void take_out(struct stage_batch *batch, const struct image_name *name)
{
    stage_put_name(batch, name->parent->id, name->name, 0, NULL);
    stage_put_node(batch, name->node->id, NULL, NULL);
    if (name->node->staged.content == CONTENT_INLINE)
        stage_put_inline(batch, name->node->id, NULL);
}

/* Writes BATCH as a new generation, and frees it. */
static int write_generation(struct txn *txn, struct stage_batch *batch)
{
    struct stage_counters counters = {0};
    int r = stage_counters(txn->stage, &counters);
    const uint32_t newest = MAX(counters.generation, stage_pinned(txn->stage));

    counters.generation = newest + 1;
    if (r == 0 && !stage_batch_is_empty(batch))
        r = stage_write(txn->stage, batch, counters, newest);
    stage_batch_free(batch);
    return r < 0 ? store_fail(txn->store, r, "the stage") : 0;
}

int unstage_git_locks(struct txn *txn)
{
    OWNED(reading) reading = NULL;

    TRY(reading_open(txn, STAGE_LATEST, false, &reading));

    struct stage_batch *batch = stage_batch_new();
    EACH (const struct image_name, name, reading->image->names)
        if (is_self_contained(name) && git_is_leftover(reading->image, name))
            take_out(batch, name);
    return write_generation(txn, batch);
}

static uint64_t size_of(const struct candidate *candidate)
{
    return candidate->name->node->attr.size;
}

static int largest_first(const void *a, const void *b)
{
    return (size_of(a) < size_of(b)) - (size_of(a) > size_of(b));
}

/*
 * Adds IMAGE's large files to LARGE. Returns how many entries other than directories are changed.
 */
static unsigned find_large(const struct image *image, GArray *large)
{
    unsigned count = 0;

    EACH (const struct image_name, name, image->names) {
        const struct candidate candidate = {image, name};

        if ((!name->parent->placed && name->parent != image->root) ||
            g_tree_lookup(name->parent->names, name->name) != name ||
            (name->node && name->node->names))
            continue;
        count++;
        if (is_self_contained(name) && name->node->staged.content == CONTENT_FILE &&
            size_of(&candidate) >= LARGE)
            g_array_append_val(large, candidate);
    }
    return count;
}

int unstage_largest(struct txn *txn, uint64_t bytes, GPtrArray *paths)
{
    g_autoptr(GArray) large = ux_array_of(struct candidate);
    OWNED(reading) workspace = NULL;
    OWNED(reading) scratch = NULL;
    uint64_t sum = 0;
    unsigned taken = 0;

    TRY(reading_open(txn, STAGE_LATEST, false, &workspace));
    TRY(reading_open(txn, STAGE_LATEST, true, &scratch));

    const unsigned count = find_large(workspace->image, large) + find_large(scratch->image, large);
    g_array_sort(large, largest_first);
    while (taken < large->len && sum < bytes / 2)
        sum += size_of(&g_array_index(large, struct candidate, taken++));
    if (sum < bytes / 2 || taken == count)
        return 0;

    struct stage_batch *batch = stage_batch_new();
    for (unsigned i = 0; i < taken; i++) {
        const struct candidate *each = &g_array_index(large, struct candidate, i);

        take_out(batch, each->name);
        g_ptr_array_add(paths, image_name_path(each->image, each->name));
    }
    return write_generation(txn, batch);
}
