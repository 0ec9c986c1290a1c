#include <string.h>

#include "git/format/layout.h"
#include "tree/content.h"
#include "txn/reads.h"

struct written {
    const struct image_node *node;
    struct attr attr; /* as the job left it */
    char path[];
};

struct carrier {
    struct image *image;
    struct base *live;
    GHashTable *paths;
    bool remembers;
    struct stage_batch *batch;
    struct stage_batch *moved; /* the reads that get new paths, which win over those that go */
};

GPtrArray *reads_list_written(const struct image *image)
{
    GPtrArray *all = ux_list_new();

    EACH (const struct image_node, node, image->nodes) {
        if (!S_ISREG(node->attr.mode) || image_has_base_content(node))
            continue;
        for (const struct image_name *name = node->placed; name; name = name->alias) {
            g_autofree char *path = image_name_path(image, name);
            struct written *written = g_malloc(sizeof *written + strlen(path) + 1);

            *written = (struct written){node, node->attr};
            memcpy(written->path, path, strlen(path) + 1);
            g_ptr_array_add(all, written);
        }
    }
    return all;
}

/* git never writes one of its files from an old copy: it takes a lock, and reads the file again. */
static bool is_gits(const struct base *base, const char *path)
{
    return git_is_in_repository(path) ||
           (base_gitdir(base) && ux_path_below(path, base_gitdir(base)));
}

/* Whether a read of PATH means nothing once the base has changed. */
static bool is_transient(const struct carrier *carrier, const char *path)
{
    return is_gits(carrier->live, path) || image_is_remote(carrier->image, path);
}

static bool has_changed(const struct carrier *carrier, const struct stage_read *read)
{
    struct attr now;

    return base_find(carrier->live, read->path, &now, NULL) < 0 ||
           !attr_same_version(&now, &read->seen.attr);
}

static bool is_committed(const struct carrier *carrier, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);

    return g_hash_table_contains(carrier->paths, path) || (path[1] && is_committed(carrier, above));
}

/* The snapshot that has the version which was read is about to go, and a merge would need that. */
static void save_ancestor(const struct carrier *carrier, const struct stage_read *read)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct stage_read noted = *read;
    struct source *source;
    struct attr then, now;

    if (fingerprint_known(read->seen.content) || read->seen.attr.size > STAGE_ANCESTOR_MAX ||
        base_find(carrier->image->base, read->path, &then, &source) < 0 || !source->frozen ||
        !attr_same_version(&then, &read->seen.attr) ||
        base_find(carrier->live, read->path, &now, NULL) < 0 || attr_same_version(&then, &now) ||
        content_open(NULL, NULL, carrier->image->base, read->path, &content) < 0 ||
        content_load(&content) < 0)
        return;
    noted.seen.content = content_fingerprint_at(&content, read->path);
    stage_put_ancestor(carrier->batch, noted.seen.content, content.bytes);
    stage_set_read(carrier->batch, read->path, &noted);
}

/* A commit makes a new file to change the metadata of one that has several links. */
static bool was_copied(const struct image *image, const struct attr *seen)
{
    EACH (const struct image_node, node, seen->nlink > 1 ? image->nodes : NULL)
        if (image_has_base_content(node) && attr_same_inode(&node->staged.base, seen))
            return image_is_rebuilt(node);
    return false;
}

/* A commit of a database's log replaces the main file with an exact copy. */
static bool was_renewed(const struct image *image, const struct stage_read *read)
{
    const struct image_name *name = image_name_at(image, read->path);

    return name && name->node && name->node->staged.content == CONTENT_FOREIGN &&
           attr_same_version(&name->node->attr, &read->seen.attr);
}

static int carry_read(void *context, const struct stage_read *read)
{
    const struct carrier *carrier = context;
    const struct attr *seen = &read->seen.attr;
    const bool commits = is_committed(carrier, read->path);
    g_autofree char *path =
        commits ? image_destination(carrier->image, read->path) : g_strdup(read->path);
    const bool is_touched = commits && g_hash_table_contains(carrier->image->origins, read->path);
    struct stage_read moved = {read->seen, read->time, path};

    if (commits && carrier->remembers && was_renewed(carrier->image, read) &&
        base_find(carrier->live, read->path, &moved.seen.attr, NULL) == 0) {
        stage_set_read(carrier->batch, read->path, &moved);
        return 0;
    }
    if (!path || is_transient(carrier, read->path) || (commits && !carrier->remembers)) {
        stage_set_read(carrier->batch, read->path, NULL);
        return 0;
    }
    if (!is_touched && seen->nlink == 1 && strcmp(path, read->path) == 0) {
        save_ancestor(carrier, read);
        return 0;
    }

    /* The commit itself may have moved or linked the file, or set its metadata. */
    if (base_find(carrier->live, path, &moved.seen.attr, NULL) < 0 ||
        !(attr_same_inode(&moved.seen.attr, seen) || was_copied(carrier->image, seen)) ||
        moved.seen.attr.size != seen->size || (moved.seen.attr.mtime != seen->mtime && !is_touched))
        moved.seen = read->seen;
    stage_set_read(carrier->batch, read->path, NULL);
    stage_set_read(carrier->moved, path, &moved);
    return 0;
}

/* If the workspace does not have the job's version, the read matches no file, as a conflict should.
 */
static void presume_read(const struct carrier *carrier, const struct written *written,
                         GHashTable *rewritten)
{
    const struct image_node *node = written->node;
    struct stage_read read = {.path = written->path};

    if (is_transient(carrier, written->path) ||
        base_find(carrier->live, written->path, &read.seen.attr, NULL) < 0 || !read.seen.attr.mode)
        return;
    if (!node->bytes && (node->attr.size <= STAGE_ANCESTOR_MAX || !node->placed))
        read.seen.content =
            content_fingerprint_of(carrier->image, node, carrier->live, NULL, written->path);

    const bool is_same =
        node->placed ? !node->bytes
                     : fingerprint_equal(read.seen.content,
                                         content_fingerprint_of(carrier->image, NULL, carrier->live,
                                                                written->path, written->path));
    if (!is_same) {
        read.seen.attr = written->attr;
        g_hash_table_add(rewritten, g_strdup(written->path));
    }
    stage_set_read(carrier->batch, written->path, &read);
}

static int visit_reads(struct carrier *carrier, uint32_t generation,
                       int (*visit)(void *, const struct stage_read *))
{
    return TRY_AS(stage_load(carrier->image->stage, generation,
                             &(struct stage_visitor){.read = visit}, carrier),
                  "cannot read the stage");
}

int reads_after_commit(struct image *image, uint32_t newest, struct base *live, GHashTable *paths,
                       GPtrArray *written, GHashTable *rewritten, struct stage_batch *batch)
{
    struct carrier carrier = {image, live, paths, written != NULL, batch, stage_batch_new()};
    const int r = visit_reads(&carrier, newest, carry_read);

    stage_batch_append(batch, carrier.moved);
    EACH (const struct written, each, written)
        presume_read(&carrier, each, rewritten);
    return r;
}

static int forget_if_changed(void *context, const struct stage_read *read)
{
    const struct carrier *carrier = context;

    if (is_transient(carrier, read->path) || has_changed(carrier, read))
        stage_set_read(carrier->batch, read->path, NULL);
    return 0;
}

static int presume_if_changed(void *context, const struct stage_read *read)
{
    const struct carrier *carrier = context;
    const struct stage_read presumed = {read->seen, 0, read->path};

    if (is_transient(carrier, read->path)) {
        stage_set_read(carrier->batch, read->path, NULL);
    } else if (has_changed(carrier, read)) {
        stage_set_read(carrier->batch, read->path, &presumed);
        save_ancestor(carrier, &presumed);
    }
    return 0;
}

int reads_after_abort(struct image *image, struct base *live, struct stage_batch *batch)
{
    return visit_reads(&(struct carrier){image, live, .batch = batch}, image->generation,
                       presume_if_changed);
}

int reads_after_update(struct image *image, struct base *live, struct stage_batch *batch)
{
    return visit_reads(&(struct carrier){image, live, .batch = batch}, image->generation,
                       forget_if_changed);
}
