/*
 * Finds stale inputs: files that a transaction used in one version, and that the workspace will
 * have in another. times.c gives them mtimes that make will not misread.
 */
#include <string.h>

#include "commit/internal.h"
#include "git/format/layout.h"

struct finder {
    struct image *image;
    struct base *live;
    GHashTable *found; /* by path */
    GHashTable *same;  /* as in struct validation */
    GPtrArray *all;
};

static struct stale_input *add(struct finder *finder, const char *path, const struct attr *now,
                               int64_t used)
{
    struct stale_input *input = g_hash_table_lookup(finder->found, path);

    if (!input) {
        input = g_malloc0(sizeof *input + strlen(path) + 1);
        *input = (struct stale_input){used, *now};
        memcpy(input->path, path, strlen(path) + 1);
        g_hash_table_insert(finder->found, input->path, input);
        g_ptr_array_add(finder->all, input);
    }
    input->used = MIN(input->used, used);
    return input;
}

/* git and Python do not judge their own files by which mtime is later. */
static bool is_checked_by_mtime(const char *path)
{
    return !git_is_in_repository(path) && !git_relies_on_mtime(path) &&
           !g_str_has_suffix(path, ".pyc");
}

static bool may_be_input(const struct finder *finder, const char *path)
{
    return is_checked_by_mtime(path) && base_commits(finder->live, path);
}

static bool has_same_bytes(const struct finder *finder, const struct stage_read *read,
                           const struct attr *now)
{
    const struct attr *then = &read->seen.attr;

    if (!S_ISREG(now->mode) || now->size != then->size)
        return false;
    const bool is_same_file = attr_same_inode(now, then) && now->mtime == then->mtime;

    if (is_same_file && now->ctime == then->ctime)
        return true;
    const struct fingerprint print = image_seen_fingerprint(finder->image, read->path, &read->seen);
    return fingerprint_known(print)
               ? fingerprint_equal(print, content_fingerprint_of(finder->image, NULL, finder->live,
                                                                 read->path, read->path))
               : is_same_file;
}

static int check_read(void *context, const struct stage_read *read)
{
    struct finder *finder = context;
    struct source *source;
    struct attr now;

    if (!read->time || !may_be_input(finder, read->path) ||
        g_hash_table_contains(finder->same, read->path) ||
        base_find(finder->live, read->path, &now, &source) < 0 || source->attached ||
        has_same_bytes(finder, read, &now))
        return 0;

    g_autofree char *destination = image_destination(finder->image, read->path);
    const bool was_yielded = g_hash_table_contains(finder->found, read->path);

    if (destination)
        add(finder, read->path, &now, read->time)->is_read = !was_yielded;
    return 0;
}

/* Adds PATH, at which the transaction wrote a version that does not commit. May return NULL. */
static struct stale_input *add_uncommitted(struct finder *finder, const char *path, int64_t written)
{
    struct source *source;
    struct attr now;

    if (!may_be_input(finder, path) || base_find(finder->live, path, &now, &source) < 0 ||
        source->attached || !S_ISREG(now.mode))
        return NULL;
    return add(finder, path, &now, written);
}

/* The job may have built from its own version of a file whose change the user then gave up. */
static int add_dropped(struct finder *finder, const char *const *given_up)
{
    const struct image *image = finder->image;
    OWNED(image) scratch = NULL;
    struct attr now;

    if (!image->has_scratch || (!*given_up && g_hash_table_size(image->abandoned) == 0))
        return 0;
    TRY(image_load(image->stage, image->generation, image->base, true, &scratch));
    EACH (const struct image_name, name, scratch->names) {
        const bool is_rewritten = name->node && name->node->placed &&
                                  S_ISREG(name->replaced.attr.mode) &&
                                  !image_has_base_content(name->node);
        g_autofree char *path = is_rewritten ? image_name_origin(name) : NULL;

        if (path &&
            (ux_path_within_any(path, given_up) || g_hash_table_contains(image->abandoned, path)) &&
            is_checked_by_mtime(path) && base_find(finder->live, path, &now, NULL) == 0 &&
            S_ISREG(now.mode))
            add(finder, path, &now, name->node->attr.mtime)->is_withheld = true;
    }
    return 0;
}

static int compare_use(const void *first, const void *second)
{
    const struct stale_input *a = *(struct stale_input *const *)first,
                             *b = *(struct stale_input *const *)second;
    return (a->used > b->used) - (a->used < b->used);
}

int inputs_find_stale(const struct validation *validation, struct base *live, GPtrArray **ret)
{
    g_autoptr(GHashTable) found = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) all = ux_list_new();
    struct image *image = validation->request->image;
    struct finder finder = {image, live, found, validation->same, all};

    EACH (const struct yielded, yielded, validation->yielded)
        if (!yielded->is_same)
            add_uncommitted(&finder, yielded->path, yielded->time);
    /* A savepoint's own reads are from before the commits that have been made since. */
    const bool is_past = validation->request->transaction->confirmed > image->generation;
    if (image->stage)
        TRY_AS(stage_load(image->stage, is_past ? STAGE_LATEST : image->generation,
                          &(struct stage_visitor){.read = check_read}, &finder),
               "cannot read the stage");
    EACH (const struct image_name, name, image->withheld) {
        g_autofree char *path = image_name_origin(name);
        struct stale_input *input = add_uncommitted(&finder, path, name->node->attr.mtime);

        if (input)
            input->is_withheld = true;
    }
    TRY(add_dropped(&finder, (const char *const *)validation->request->transaction->given_up));
    g_ptr_array_sort(all, compare_use);
    *ret = g_steal_pointer(&all);
    return 0;
}
