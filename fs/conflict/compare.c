/* Compares the three versions of a file: the baseline, the transaction's and the workspace's. */
#include "conflict/judge.h"
#include "store/rollback_ctime.h"

bool conflict_has_content(struct judge *judge, const struct image_node *node, const char *path,
                          struct fingerprint print)
{
    return fingerprint_known(print) &&
           fingerprint_equal(print,
                             content_fingerprint_of(judge->image, node, judge->live, path, path));
}

/* As conflict_has_content(), for the contents that the transaction has SEEN at PATH. */
static bool same_content(struct judge *judge, const struct image_node *node, const char *path,
                         const struct baseline *seen)
{
    return conflict_has_content(judge, node, path,
                                image_seen_fingerprint(judge->image, path, seen));
}

bool conflict_is_unchanged(struct judge *judge, const char *path, const struct baseline *seen,
                           const struct attr *now)
{
    if (!seen->attr.mode || !now->mode)
        return seen->attr.mode == now->mode;
    if (!attr_same_identity(&seen->attr, now))
        return false;
    if (seen->attr.ctime == now->ctime || !S_ISREG(now->mode) ||
        image_carrier(judge->image, path) ||
        rollback_ctime_covers(judge->validation->request->store, &seen->attr, now))
        return true;
    const struct fingerprint then = image_seen_fingerprint(judge->image, path, seen);

    /* A link that was made or removed explains the new ctime, unless the contents say otherwise. */
    return fingerprint_known(then) ? conflict_has_content(judge, NULL, path, then)
                                   : seen->attr.nlink != now->nlink;
}

/* Whether NODE has the same xattrs as the workspace's file at PATH or, with no PATH, has none. */
static bool same_xattrs(struct judge *judge, const struct image_node *node, const char *path)
{
    g_autoptr(GBytes) ours = NULL, theirs = NULL;

    return content_xattrs(node, judge->live, node->staged.origin, &ours) == 0 &&
           (!path || content_xattrs(NULL, judge->live, path, &theirs) == 0) &&
           ux_bytes_equal(ours, theirs);
}

static bool same_bytes(struct judge *judge, const struct image_node *node, const char *path)
{
    const struct fingerprint print =
        content_fingerprint_of(judge->image, node, judge->live, node->staged.origin, path);

    return conflict_has_content(judge, NULL, path, print) && same_xattrs(judge, node, path);
}

enum winner conflict_resolve_same_change(struct judge *judge, const struct image_name *name,
                                         const char *path, const struct attr *now)
{
    const struct image_node *node = name->node;
    const struct attr *seen = &name->replaced.attr;
    struct attr origin;

    if (!node || !(S_ISREG(now->mode) || S_ISLNK(now->mode)) || !attr_same_type(&node->attr, now) ||
        node->attr.size != now->size || (image_has_base_content(node) && image_is_in_place(name)))
        return NO_ONE;
    if (!image_is_changed(node) && attr_same_identity(&node->attr, now) &&
        judge_stat(judge, node->staged.origin, &origin) == 0 && !origin.mode)
        return THEIRS; /* both moved it here */
    if (!same_bytes(judge, node, path))
        return NO_ONE;
    if (!attr_same_access(&node->attr, now) && !attr_same_access(&node->attr, seen))
        return attr_same_access(now, seen) ? OURS : NO_ONE;
    const bool has_more = node->staged.changed & MTIME_CHOSEN || node->placed->alias ||
                          (node->staged.origin && !image_is_in_place(name));

    return !has_more ? THEIRS : attr_same_access(&node->attr, now) ? OURS : NO_ONE;
}

bool conflict_was_written_back(struct judge *judge, const struct image_name *name, const char *path,
                               const struct attr *now)
{
    const struct image_node *node = name->node;
    const struct baseline *seen = &name->replaced;

    return node && S_ISREG(node->attr.mode) && attr_same_access(&node->attr, &seen->attr) &&
           node->attr.size == seen->attr.size && !image_has_base_content(node) &&
           !node->placed->alias && !image_carrier(judge->image, path) &&
           same_content(judge, node, path, seen) &&
           same_xattrs(judge, node, now->mode ? path : NULL);
}

enum winner conflict_resolve_by_contents(struct judge *judge, const struct image_name *name,
                                         const char *path, const struct attr *now)
{
    const struct baseline *seen = &name->replaced;

    if (S_ISREG(now->mode) && attr_same_access(&seen->attr, now) && seen->attr.size == now->size &&
        same_content(judge, NULL, path, seen))
        return OURS; /* it was only touched, or saved again as it was */
    return conflict_resolve_same_change(judge, name, path, now);
}
