/* Finds the other hard links of changed files. That may take a walk of the whole workspace. */

#include "source/inodes.h"
#include "tree/image.h"

struct wanted {
    struct image_node *node;
    uint32_t links;
    uint32_t missing; /* the links for which the image has no name yet */
};

struct search {
    struct image *image;
    struct inodes *wanted; /* of struct wanted */
    GHashTable *numbers;   /* the set of their inode numbers, which a listing gives */
    uint64_t missing;
};

static void count_found(struct search *search, struct wanted *wanted)
{
    if (wanted && wanted->missing > 0) {
        wanted->missing--;
        search->missing--;
    }
}

static void add_link(struct search *search, const char *above, const char *path,
                     const struct attr *attr)
{
    struct wanted *wanted = inodes_get(search->wanted, path, attr);
    struct image_node *parent = wanted && !image_name_at(search->image, path)
                                    ? image_directory_at(search->image, above)
                                    : NULL;

    if (!parent)
        return;
    /* A live base may have got more links since. */
    for (; wanted->links < attr->nlink; wanted->links++) {
        wanted->missing++;
        search->missing++;
    }
    image_add_name(search->image, parent, ux_path_name(path), wanted->node,
                   &(struct baseline){.attr = wanted->node->staged.base});
    count_found(search, wanted);
}

static int walk(struct search *search, const struct source *source, const char *path)
{
    g_autoptr(GPtrArray) names = NULL;
    int r = base_list(search->image->base, source, path, &names);

    /* A link that the user cannot find is as good as outside the workspace. */
    if (r == -EACCES || r == -ENOENT || r == -ENAMETOOLONG)
        return 0;
    TRY_AS(r, "cannot look for hard links in %s", path);
    EACH (struct listed, listed, names) {
        if (search->missing == 0)
            break;
        if (listed->type != DT_DIR && listed->type != DT_UNKNOWN &&
            !g_hash_table_contains(search->numbers, GSIZE_TO_POINTER(listed->ino)))
            continue;
        g_autofree char *child = ux_path_join(path, listed->name);
        struct source *own;
        struct attr attr;

        if (base_find(search->image->base, child, &attr, &own) < 0 || own->attached)
            continue;
        if (S_ISDIR(attr.mode))
            TRY(walk(search, own, child));
        else
            add_link(search, path, child, &attr);
    }
    return 0;
}

/* A file that only moved needs no search. One that lost every known name may have other names. */
static bool needs_links(const char *workspace, const struct image_node *node)
{
    return !node->names && node->staged.origin && node->staged.base.nlink > 1 &&
           ux_path_below(node->staged.origin, workspace) &&
           (image_is_changed(node) || !node->placed);
}

/* What TABLE has for the file that the base has under NAME. */
static void *find_replaced(const struct inodes *table, const struct image_name *name)
{
    const struct attr *attr = &name->replaced.attr;
    g_autofree char *origin = attr->mode && !S_ISDIR(attr->mode) ? image_name_origin(name) : NULL;

    return origin ? inodes_get(table, origin, attr) : NULL;
}

static bool is_linked(const struct baseline *seen)
{
    return S_ISREG(seen->attr.mode) && seen->attr.nlink > 1;
}

/* Making or removing a link changes a file's ctime. Only a fingerprint tells that from an edit. */
void image_share_contents(struct image *image)
{
    OWNED(inodes) known = inodes_new(image->base);

    EACH (struct image_name, name, image->names) {
        if (!is_linked(&name->replaced) || !fingerprint_known(name->replaced.content))
            continue;
        g_autofree char *origin = image_name_origin(name);

        inodes_put(known, origin, &name->replaced.attr, &name->replaced);
    }
    EACH (struct image_name, name, image->names) {
        struct baseline *seen = &name->replaced;
        const struct baseline *other = find_replaced(known, name);

        if (other && !fingerprint_known(seen->content) &&
            attr_same_identity(&other->attr, &seen->attr))
            seen->content = other->content;
    }
}

int image_find_links(struct image *image, const char *workspace)
{
    g_autoptr(GPtrArray) all = ux_list_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    OWNED(inodes) by_inode = inodes_new(image->base);
    struct search search = {.image = image, .wanted = by_inode, .numbers = numbers};
    struct source *source;
    struct attr attr;

    EACH (struct image_node, node, image->nodes) {
        if (!needs_links(workspace, node))
            continue;
        struct wanted *wanted = NEW(wanted, node, node->staged.base.nlink, node->staged.base.nlink);

        inodes_put(by_inode, node->staged.origin, &node->staged.base, wanted);
        g_hash_table_add(numbers, GSIZE_TO_POINTER(node->staged.base.ino));
        g_ptr_array_add(all, wanted);
        search.missing += wanted->missing;
    }
    EACH (struct image_name, name, image->names)
        if (name->parent->staged.origin && ux_path_below(name->parent->staged.origin, workspace))
            count_found(&search, find_replaced(by_inode, name));
    if (search.missing == 0)
        return 0;
    TRY_AS(base_find(image->base, workspace, &attr, &source), "cannot read %s", workspace);
    TRY(walk(&search, source, workspace));
    return image_survey(image);
}
