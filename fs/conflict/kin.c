/*
 * A fork shares its parent's earlier changes. Once either has committed a file, what the two
 * started from is no longer the baseline, but the version that they both had at the fork point.
 */

#include <string.h>

#include "conflict/judge.h"
#include "git/format/layout.h"
#include "revision/archive.h"
#include "revision/record.h"
#include "tree/tree.h"

/* A revision that was made since the oldest fork point. */
struct later {
    struct versions *versions;
    const struct image *shared; /* the last fork point that it has in common with us, or NULL */
};

struct kin {
    struct archive *archive;
    GArray *revisions;  /* of struct later, newest first */
    GHashTable *images; /* by generation */
};

void kin_free(struct kin *kin)
{
    if (!kin)
        return;
    g_hash_table_unref(kin->images);
    g_array_unref(kin->revisions);
    archive_close(kin->archive);
    g_free(kin);
}

bool kin_follows(const struct commit_request *request, const struct fork_point *point)
{
    return !request->options->savepoint || point->generation <= request->image->generation;
}

/* The generation of the last fork point that REVISION's transaction shared with ours, or 0. */
static uint32_t find_shared(const struct commit_request *request, uint64_t revision)
{
    g_autoptr(GVariant) record = NULL, points = NULL;
    uint32_t generation = 0;
    size_t count = 0;

    if (revision_get(request->store, revision, &record) < 0 ||
        !(points = g_variant_lookup_value(record, "fork-points", G_VARIANT_TYPE("at"))))
        return 0;

    const uint64_t *ids = g_variant_get_fixed_array(points, &count, sizeof *ids);
    EACH_OF (const struct fork_point, point, request->transaction->fork_points)
        for (size_t i = 0; i < count; i++)
            if (ids[i] == point->id && kin_follows(request, point))
                generation = MAX(generation, point->generation);
    return generation;
}

static const struct image *image_at(struct kin *kin, const struct image *own, uint32_t generation)
{
    struct image *image = g_hash_table_lookup(kin->images, GUINT_TO_POINTER(generation));

    if (generation && !image && image_load(own->stage, generation, own->base, false, &image) == 0)
        g_hash_table_insert(kin->images, GUINT_TO_POINTER(generation), image);
    return image;
}

/* Without the history, the two are judged as any other transactions are. */
struct kin *kin_new(const struct commit_request *request)
{
    const struct record *own = request->transaction;
    PRESERVE_ERROR();

    if (!request->image->stage || !own->fork_points || own->fork_points->len == 0)
        return NULL;

    struct kin *kin =
        NEW(kin, .revisions = ux_array_of(struct later),
            .images = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)image_free));
    if (archive_open(request->store, &kin->archive) < 0)
        return kin;
    for (uint64_t number = kin->archive->last; number >= kin->archive->first; number--) {
        struct later later;

        if (archive_versions(kin->archive, number, &later.versions) < 0 ||
            later.versions->time <
                g_array_index(own->fork_points, struct fork_point, 0).time - TICK)
            break;
        later.shared = image_at(kin, request->image, find_shared(request, number));
        g_array_append_val(kin->revisions, later);
    }
    return kin;
}

static bool has_changed(const struct kin *kin, const struct versions *versions, const char *path)
{
    struct tree_entry *trees[] = {versions->before, versions->after}, *found = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(trees) && !found; i++)
        if (trees[i])
            archive_find(kin->archive, trees[i], path, &found);
    return found && !S_ISDIR(found->attr.mode);
}

/* The fork point, if the last revision to change PATH came from a transaction that shares one. */
static const struct image *find_image(const struct kin *kin, const char *path)
{
    if (kin && g_hash_table_size(kin->images) > 0)
        EACH_OF (const struct later, later, kin->revisions)
            if (has_changed(kin, later->versions, path))
                return later->shared;
    return NULL;
}

/* Whether NAME is deleted, or is a file or a link that has no other name and was not moved. */
static bool is_plain(const struct image_name *name)
{
    const struct image_node *node = name->node;

    return !S_ISDIR(name->replaced.attr.mode) &&
           (!node ||
            ((S_ISREG(node->attr.mode) || S_ISLNK(node->attr.mode)) && !node->placed->alias &&
             (!image_has_base_content(node) || image_is_in_place(name))));
}

/* After an update or a commit, NAME starts from a newer version than the fork point's. */
struct parting kin_find(struct judge *judge, const struct image_name *name, const char *path)
{
    const struct image *image = find_image(judge->kin, path);
    const struct image_name *then = image ? image_name_at(image, path) : NULL;
    const struct image_node *carrier = image_carrier(judge->image, path);
    const struct attr *seen = &name->replaced.attr;

    if (!then || (then->node && !then->node->placed) || !is_plain(then) || !is_plain(name) ||
        (carrier && carrier != name->node) ||
        (seen->mode ? !attr_same_version(seen, &then->replaced.attr) : then->replaced.attr.mode))
        return (struct parting){0};
    return (struct parting){image, then};
}

static struct fingerprint print_of(const struct image *image, const struct image_node *node,
                                   const char *path)
{
    return content_fingerprint_of(image, node, image->base, node->staged.origin, path);
}

/* Whether NODE or, if that is NULL, the workspace's entry NOW is as it was at the parting. */
static bool is_as_then(struct judge *judge, struct parting parting, const struct image_node *node,
                       const char *path, const struct attr *now)
{
    const struct image_node *then = parting.name->node;

    if (!then || !now->mode)
        return !then && !now->mode;
    if (!attr_same_access(&then->attr, now) || then->attr.size != now->size)
        return false;
    if (node && node->id == then->id && node->attr.ctime == then->attr.ctime)
        return true;
    return !((then->staged.changed | (node ? node->staged.changed : 0)) & ATTR_XATTRS) &&
           !(node && image_has_base_content(node)) &&
           (image_has_base_content(then)
                ? conflict_has_content(
                      judge, node, path,
                      image_seen_fingerprint(parting.image, path, &parting.name->replaced))
                : conflict_has_content(judge, node, path, print_of(parting.image, then, path)));
}

enum winner kin_choose(struct judge *judge, struct parting parting, const struct image_name *name,
                       const char *path, const struct attr *now)
{
    if (!parting.name)
        return NO_ONE;
    if (is_as_then(judge, parting, name->node, path,
                   name->node ? &name->node->attr : &(struct attr){0}))
        return THEIRS;
    return is_as_then(judge, parting, NULL, path, now) &&
                   !(name->node && image_has_base_content(name->node))
               ? OURS
               : NO_ONE;
}

/* The image's directory for the workspace's at PATH, which is added if need be; or NULL. */
static struct image_node *reach_directory(struct judge *judge, const char *path)
{
    struct image *image = judge->image;
    g_autofree char *above = g_path_get_dirname(path);
    const bool is_top = strcmp(path, image->top) == 0;
    struct image_node *parent =
        is_top || !ux_path_below(path, image->top) ? NULL : reach_directory(judge, above);
    const struct image_name *name =
        parent ? g_tree_lookup(parent->names, ux_path_name(path)) : NULL;
    struct attr now;

    if (is_top && image->root)
        return image->root;
    if (name)
        return name->node && name->node->names &&
                       (image_is_in_place(name) ||
                        (!name->node->staged.origin && !name->replaced.attr.mode &&
                         judge_stat(judge, path, &now) == 0 &&
                         attr_same_access(&now, &name->node->attr)))
                   ? name->node
                   : NULL;
    if ((!is_top && !parent) || judge_stat(judge, path, &now) < 0 || !S_ISDIR(now.mode))
        return NULL;

    struct image_node *node =
        image_add_node(image, 0, &now, &(struct staged){now, .origin = g_strdup(path)});
    if (is_top)
        image->root = node;
    else
        image_add_name(image, parent, ux_path_name(path), node, &(struct baseline){now});
    return node;
}

/* THEN made a file at PATH, which another transaction has committed, and which ours has removed. */
static int judge_withdrawn(struct judge *judge, struct parting parting, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct attr now;

    TRY(judge_stat(judge, path, &now));
    if (!now.mode || S_ISDIR(now.mode))
        return 0;

    struct image_node *directory = reach_directory(judge, above);
    if (!directory || g_tree_lookup(directory->names, ux_path_name(path)))
        return 0;

    /* A baseline that matches no file makes it a conflict, which --ours and --theirs can settle. */
    struct baseline seen = {now};
    if (!is_plain(parting.name) || !is_as_then(judge, parting, NULL, path, &now))
        seen.attr = (struct attr){.mode = now.mode, .nlink = 1};
    image_add_name(judge->image, directory, ux_path_name(path), NULL, &seen);
    return 0;
}

/* An image that was cut, or judged before, lacks names that the transaction has not taken back. */
int kin_judge_withdrawn(struct judge *judge)
{
    if (!judge->kin || judge->image->has_withdrawn ||
        (judge->options->paths && *judge->options->paths))
        return 0;
    judge->image->has_withdrawn = true;
    EACH_VALUE (const struct image, image, judge->kin->images) {
        EACH (const struct image_name, then, image->names) {
            if (!then->node || then->node->placed != then || then->node->names ||
                then->replaced.attr.mode)
                continue;

            g_autofree char *path = image_name_path(image, then);
            if (!git_is_in_repository(path) && !tree_has(judge->image, path) &&
                find_image(judge->kin, path) == image)
                TRY(judge_withdrawn(judge, (struct parting){image, then}, path));
        }
    }
    return image_survey(judge->image);
}
