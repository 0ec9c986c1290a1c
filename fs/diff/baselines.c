#include "diff/baselines.h"

#include "git/format/blobs.h"
#include "git/format/fingerprint.h"

enum {
    SEARCHED_MAX = 256 << 20 /* a larger version is not looked for, since no patch could show it */
};

struct baselines {
    const struct image *image;
    struct git_trees *trees;
    bool were_found;
};

struct baselines *baselines_new(const struct image *image)
{
    return NEW(baselines, image, git_trees_new());
}

void baselines_free(struct baselines *baselines)
{
    if (baselines)
        git_trees_free(baselines->trees);
    g_free(baselines);
}

/* The view saves a baseline separately only where the name's `replaced` is not enough. */
static bool find_saved(const struct image *image, const char *path, struct baseline *ret)
{
    const struct image_name *name = image_name_at(image, path);

    return name && image->stage &&
           stage_baseline(image->stage, image->generation, path, &name->replaced, ret) == 0;
}

/* The staged ctime of the nearest moved directory above PATH, or INT64_MAX if none was moved. */
static int64_t moved_by(const struct image *image, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    const struct image_node *node = g_hash_table_lookup(image->origins, above);

    if (node && node->was_moved)
        return node->attr.ctime;
    return above[1] ? moved_by(image, above) : INT64_MAX;
}

/* After a savepoint's file was merged as it committed, a later change starts from the job's own
 * version. */
static bool starts_elsewhere(const struct image *image, const struct image_name *name,
                             const struct attr *now)
{
    g_autoptr(GBytes) saved = NULL;

    return name && name->replaced.attr.ino != now->ino &&
           fingerprint_known(name->replaced.content) &&
           stage_ancestor(image->stage, name->replaced.content, &saved) == 0;
}

bool baselines_find(struct baselines *baselines, const char *path, struct baseline *ret)
{
    const struct image *image = baselines->image;
    const struct image_name *name = image_name_at(image, path);
    struct source *source;
    struct attr now;

    if (base_find(image->base, path, &now, &source) < 0 ||
        (source->frozen && !starts_elsewhere(image, name, &now)))
        return false;
    /*
     * Nothing is recorded of a file that only moved with its directory. If it has changed since the
     * move, its baseline is one that matches no file.
     */
    if (!name) {
        *ret = (struct baseline){now};
        ret->attr.ctime = 0;
        return S_ISREG(now.mode) && now.ctime > moved_by(image, path);
    }
    if (!name->replaced.attr.mode)
        return false;

    /* All names of a hard-linked file share the baseline of the name through which it changed. */
    const struct image_node *node =
        image_is_in_place(name) ? name->node : g_hash_table_lookup(image->origins, path);

    if (!find_saved(image, path, ret) && !(node && find_saved(image, node->staged.origin, ret)))
        *ret = name->replaced;
    baselines->were_found = true;
    return true;
}

bool baselines_were_found(const struct baselines *baselines)
{
    return baselines->were_found;
}

/* As for a conflict, a new ctime alone is taken for an edit unless a link explains it. */
bool baselines_is_current(const struct baselines *baselines, const char *path,
                          const struct baseline *baseline)
{
    const struct attr *then = &baseline->attr;
    struct attr now;

    return base_find(baselines->image->base, path, &now, NULL) == 0 &&
           attr_same_identity(&now, then) &&
           (now.ctime == then->ctime ||
            (now.nlink != then->nlink && !fingerprint_known(baseline->content)));
}

/* Takes BYTES, which may be NULL, and returns them only if they are those of BASELINE. */
static GBytes *confirm(GBytes *bytes, const char *path, const struct baseline *baseline)
{
    struct fingerprint print = {0};

    if (bytes && g_bytes_get_size(bytes) == baseline->attr.size)
        print = git_fingerprint(path, bytes);
    if (fingerprint_known(print) && fingerprint_equal(print, baseline->content))
        return bytes;
    g_bytes_unref(bytes);
    return NULL;
}

/* A file that was appended to, in the stage or in the workspace, still begins with its baseline. */
static GBytes *from_start_of(const struct image *image, const struct image_node *node,
                             const char *path, const struct baseline *baseline)
{
    AUTO(content_close) struct content content = CONTENT_NONE;

    if (content_open(image, node, image->base, path, &content) < 0 ||
        content.size < baseline->attr.size || content.size > SEARCHED_MAX ||
        content_load(&content) < 0)
        return NULL;
    return confirm(g_bytes_new_from_bytes(content.bytes, 0, baseline->attr.size), path, baseline);
}

static GBytes *find_by_fingerprint(struct baselines *baselines, const char *path,
                                   const struct baseline *baseline)
{
    const struct image *image = baselines->image;
    const struct image_node *node = g_hash_table_lookup(image->origins, path);
    GBytes *bytes = NULL;

    if (image->stage && stage_ancestor(image->stage, baseline->content, &bytes) == 0)
        return bytes;
    bytes = from_start_of(image, NULL, path, baseline);
    if (!bytes && node)
        bytes = from_start_of(image, node, path, baseline);
    for (enum git_place place = 0; !bytes && place < GIT_PLACES; place++)
        bytes = confirm(git_read_blob(baselines->trees, path, place, baseline->attr.size), path,
                        baseline);
    return bytes;
}

static GBytes *find_elsewhere(struct baselines *baselines, const char *path,
                              const struct baseline *baseline)
{
    if (baseline->attr.size == 0)
        return g_bytes_new(NULL, 0);
    if (baseline->attr.size > SEARCHED_MAX)
        return NULL;
    if (fingerprint_known(baseline->content))
        return find_by_fingerprint(baselines, path, baseline);
    return git_index_describes(baselines->trees, path, &baseline->attr)
               ? git_read_blob(baselines->trees, path, GIT_IN_INDEX, baseline->attr.size)
               : NULL;
}

int baselines_open(struct baselines *baselines, const char *path, const struct baseline *baseline,
                   bool loads, struct content *ret)
{
    const struct image *image = baselines->image;

    if (baselines_is_current(baselines, path, baseline)) {
        int r = content_open(image, NULL, image->base, path, ret);

        if (r == 0 && loads)
            r = content_load(ret);
        if (baselines_is_current(baselines, path, baseline))
            return r;
        content_close(ret);
    }
    *ret = CONTENT_NONE;
    ret->size = baseline->attr.size;
    ret->bytes = find_elsewhere(baselines, path, baseline);
    if (ret->bytes)
        return 0;

    g_autofree char *shown = ux_path_between(image->home, path);
    return ux_refuse(-ENODATA,
                     "no patch for %s: it has changed outside the transaction, and the version "
                     "that the transaction began from was not kept",
                     shown);
}
