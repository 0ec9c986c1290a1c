/* Merges a text file that changed on both sides, for --merge. */
#include <string.h>

#include "conflict/judge.h"
#include "revision/archive.h"
#include "sys/libgit2.h"

enum {
    LARGEST = 16 << 20
};

/* Closes CONTENT. Returns its bytes, or NULL if they are binary, too large or unreadable. */
static GBytes *text_of(struct content *content)
{
    GBytes *bytes =
        content->size <= LARGEST && content_load(content) == 0 ? g_bytes_ref(content->bytes) : NULL;

    content_close(content);
    if (bytes && g_bytes_get_size(bytes) > 0 &&
        memchr(g_bytes_get_data(bytes, NULL), 0, g_bytes_get_size(bytes)))
        g_clear_pointer(&bytes, g_bytes_unref);
    return bytes;
}

static GBytes *text_in(const struct image *image, const struct image_node *node, struct base *base,
                       const char *path)
{
    struct content content = CONTENT_NONE;
    return content_open(image, node, base, path, &content) < 0 ? NULL : text_of(&content);
}

/* Looks for the version SEEN in history, where it is if another commit has replaced it since. */
static GBytes *from_history(const struct commit_request *request, const char *path,
                            const struct attr *seen)
{
    OWNED(archive) archive = NULL;

    if (archive_open(request->store, &archive) < 0)
        return NULL;
    for (uint64_t revision = archive->last; revision >= archive->first; revision--) {
        struct content content = CONTENT_NONE;
        struct versions *versions;
        struct tree_entry *found;

        if (archive_versions(archive, revision, &versions) < 0 ||
            versions->time < request->transaction->begun ||
            overlay_find(archive->packs, versions->before, request->store->workspace, path, &found,
                         NULL) < 0)
            break;
        if (found && attr_same_identity(&found->attr, seen) &&
            archive_open_contents(archive, revision, path, found, &content) == 0)
            return text_of(&content);
    }
    return NULL;
}

static GBytes *find_ancestor(const struct commit_request *request, const char *path,
                             const struct baseline *seen)
{
    const struct image *image = request->image;
    GBytes *saved = NULL;
    struct source *source;
    struct attr attr;

    if (base_find(image->base, path, &attr, &source) == 0 && source->frozen &&
        attr_same_version(&attr, &seen->attr))
        return text_in(image, NULL, image->base, path);
    if (image->stage && fingerprint_known(seen->content) &&
        stage_ancestor(image->stage, seen->content, &saved) == 0)
        return saved;
    return seen->attr.size ? from_history(request, path, &seen->attr) : g_bytes_new(NULL, 0);
}

/* Merges the mode and the owner into OURS. Returns false if both sides changed them differently. */
static bool merge_access(struct attr *ours, const struct attr *ancestor, const struct attr *theirs)
{
    if (attr_same_access(ours, theirs) || attr_same_access(ancestor, theirs))
        return true;
    if (!attr_same_access(ours, ancestor))
        return false;
    ours->mode = theirs->mode;
    ours->uid = theirs->uid;
    ours->gid = theirs->gid;
    return true;
}

const char *conflict_merge_entry(const struct commit_request *request, struct base *live,
                                 struct parting parting, struct image_name *name, const char *path,
                                 const struct attr *now)
{
    struct image_node *node = name->node;
    struct attr attr = node->attr;
    g_autoptr(GBytes) ours =
        text_in(request->image, node, request->image->base, node->staged.origin);
    g_autoptr(GBytes) theirs = text_in(request->image, NULL, live, path);
    g_autoptr(GBytes) xattrs = NULL;

    if (!ours || !theirs || node->placed->alias)
        return "changed on both sides, and only a text file with one name can be merged";

    const bool same = g_bytes_equal(ours, theirs);
    const struct image_node *shared = parting.name ? parting.name->node : NULL;
    g_autoptr(GBytes) ancestor = NULL;

    if (!same && shared && !image_has_base_content(shared))
        ancestor = text_in(parting.image, shared, parting.image->base, shared->staged.origin);
    else if (!same && name->replaced.attr.mode)
        ancestor = find_ancestor(request, path, &name->replaced);
    if (!same && !ancestor)
        return "changed on both sides, and what both started from is not known";
    if (!merge_access(&attr, shared ? &shared->attr : &name->replaced.attr, now))
        return "its mode or owner changed on both sides";
    if (libgit2_load() < 0 ||
        content_xattrs(node, request->image->base, node->staged.origin, &xattrs) < 0)
        return "changed on both sides, and could not be merged: is libgit2 installed?";

    GBytes *merged = same ? g_bytes_ref(ours) : libgit2_merge_texts(ancestor, ours, theirs);
    if (!merged)
        return "the same lines changed on both sides";
    attr.size = g_bytes_get_size(merged);
    attr.mtime = attr_now();
    node->attr = attr;
    node->staged.changed = (node->staged.changed & ~MTIME_NOTES) | ATTR_MTIME;
    image_set_bytes(node, merged, xattrs);
    return NULL;
}
