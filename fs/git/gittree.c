#include "git/gittree.h"

#include <string.h>

#include "ux/error.h"

static const struct item nothing;

struct gittree_cache {
    struct objects *objects;
    GHashTable *listings; /* id -> its listing, for gittree_find() */
    GHashTable *whole;    /* the set of trees that gittree_ensure() found to be complete */
};

struct gittree_cache *gittree_cache_new(struct objects *objects)
{
    return NEW(gittree_cache, objects, oid_table_new((GDestroyNotify)g_tree_unref),
               oid_table_new(NULL));
}

void gittree_cache_free(struct gittree_cache *trees)
{
    g_hash_table_unref(trees->listings);
    g_hash_table_unref(trees->whole);
    g_free(trees);
}

static void listing_put(GTree *listing, const char *name, const struct item *item)
{
    if (item->mode)
        g_tree_replace(listing, g_strconcat(name, item->mode == MODE_TREE ? "/" : "", NULL),
                       g_memdup2(item, sizeof *item));
}

static struct item listing_get(GTree *listing, const char *name)
{
    g_autofree char *directory = g_strconcat(name, "/", NULL);
    const struct item *item = g_tree_lookup(listing, name) ?: g_tree_lookup(listing, directory);

    return *(item ?: &nothing);
}

static void listing_remove(GTree *listing, const char *name)
{
    g_autofree char *directory = g_strconcat(name, "/", NULL);

    g_tree_remove(listing, name);
    g_tree_remove(listing, directory);
}

static int listing_read(struct gittree_cache *trees, const git_oid *id, GTree **ret)
{
    g_autoptr(GTree) listing = ux_tree_new(g_free);
    g_autoptr(GBytes) bytes = oid_is_zero(id)
                                  ? g_bytes_new(NULL, 0)
                                  : git_objects_read_as(trees->objects, id, GIT_OBJECT_TREE);
    size_t left = 0;
    const char *at = bytes ? g_bytes_get_data(bytes, &left) : NULL;

    while (left > 0) {
        const size_t length = strnlen(at, left);
        char *name;

        if (left - length <= OID_SIZE)
            return -ENODATA;
        struct item item = {g_ascii_strtoull(at, &name, 8)};

        if (*name != ' ' || !name[1] || strchr(name, '/') || !item.mode)
            return -ENODATA;
        memcpy(item.id.id, at + length + 1, OID_SIZE);
        listing_put(listing, name + 1, &item);
        at += length + 1 + OID_SIZE;
        left -= length + 1 + OID_SIZE;
    }
    if (!bytes)
        return -ENODATA;
    *ret = g_steal_pointer(&listing);
    return 0;
}

/* git has no empty directories, so an empty tree is written only at the top. */
static struct item listing_write(struct gittree_cache *trees, GTree *listing, bool is_top)
{
    if (g_tree_nnodes(listing) == 0 && !is_top)
        return nothing;
    GString *text = g_string_new(NULL);

    EACH_PAIR (name, const struct item, item, listing) {
        g_string_append_printf(text, "%o %.*s%c", item->mode, (int)strcspn(name, "/"), name, '\0');
        g_string_append_len(text, (const char *)item->id.id, OID_SIZE);
    }
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    return (struct item){MODE_TREE, git_objects_write(trees->objects, GIT_OBJECT_TREE, bytes)};
}

struct item gittree_find(struct gittree_cache *trees, const git_oid *tree, const char *path)
{
    struct item item = {MODE_TREE, *tree};

    EACH_PIECE (name, path, "/") {
        GTree *listing = g_hash_table_lookup(trees->listings, &item.id);

        if (item.mode != MODE_TREE)
            return nothing;
        if (!listing) {
            if (listing_read(trees, &item.id, &listing) < 0)
                return nothing;
            g_hash_table_insert(trees->listings, g_memdup2(&item.id, sizeof item.id), listing);
        }
        item = listing_get(listing, name);
    }
    return item;
}

/* The set of keys whose items differ between two listings. The keys belong to the listings. */
static GTree *differing_keys(GTree *first, GTree *second)
{
    GTree *keys = g_tree_new_with_data(ux_compare_keys, NULL), *both[] = {first, second};

    for (int side = 0; side < 2; side++)
        EACH_PAIR (key, const struct item, item, both[side])
            if (!item_equal(item, g_tree_lookup(both[!side], key) ?: &nothing))
                g_tree_insert(keys, (char *)key, (char *)key);
    return keys;
}

struct differ {
    struct gittree_cache *trees;
    gittree_visit *visit;
    void *context;
};

/* ABOVE is empty, or ends with a slash. The limit on its length bounds the recursion. */
static int diff(const struct differ *differ, const char *above, const git_oid *old,
                const git_oid *new)
{
    g_autoptr(GTree) before = NULL, after = NULL;

    if (strlen(above) >= PATH_MAX)
        return -ENODATA;
    TRY(listing_read(differ->trees, old, &before));
    TRY(listing_read(differ->trees, new, &after));

    g_autoptr(GTree) keys = differing_keys(before, after);
    EACH_IN_TREE (const char, key, keys) {
        const struct item *a = g_tree_lookup(before, key) ?: &nothing,
                          *b = g_tree_lookup(after, key) ?: &nothing;
        g_autofree char *path = g_strconcat(above, key, NULL);

        TRY(g_str_has_suffix(key, "/") ? diff(differ, path, &a->id, &b->id)
                                       : differ->visit(differ->context, path, a, b));
    }
    return 0;
}

int gittree_diff(struct gittree_cache *trees, const git_oid *old, const git_oid *new,
                 gittree_visit *visit, void *context)
{
    return oid_equal(old, new) ? 0 : diff(&(struct differ){trees, visit, context}, "", old, new);
}

struct merger {
    struct gittree_cache *trees;
    gittree_settle *settle;
    void *context;
};

static int merge_directory(const struct merger *merger, const char *above, const git_oid sides[3],
                           struct item *ret);

static int merge_item(const struct merger *merger, const char *path, const struct item sides[3],
                      struct item *ret)
{
    const struct item *base = &sides[0], *ours = &sides[1], *theirs = &sides[2];

    if (item_equal(base, ours) || item_equal(ours, theirs) || item_equal(base, theirs)) {
        *ret = item_equal(base, theirs) ? *ours : *theirs;
        return 0;
    }
    if ((ours->mode && ours->mode != MODE_TREE) || (theirs->mode && theirs->mode != MODE_TREE) ||
        (base->mode && base->mode != MODE_TREE && !(ours->mode && theirs->mode))) {
        *ret = merger->settle(merger->context, path, sides);
        return 0;
    }
    g_autofree char *above = g_strconcat(path, "/", NULL);
    return merge_directory(
        merger, above,
        (git_oid[]){base->mode == MODE_TREE ? base->id : nothing.id, ours->id, theirs->id}, ret);
}

static int merge_directory(const struct merger *merger, const char *above, const git_oid sides[3],
                           struct item *ret)
{
    g_autoptr(GTree) base = NULL, ours = NULL, theirs = NULL;
    g_autoptr(GHashTable) done = ux_table_new(NULL);

    if (strlen(above) >= PATH_MAX)
        return -ENODATA;
    TRY(listing_read(merger->trees, &sides[0], &base));
    TRY(listing_read(merger->trees, &sides[1], &ours));
    TRY(listing_read(merger->trees, &sides[2], &theirs));

    g_autoptr(GTree) keys = differing_keys(base, ours);
    EACH_IN_TREE (const char, key, keys) {
        g_autofree char *name = g_strndup(key, strcspn(key, "/"));
        g_autofree char *path = g_strconcat(above, name, NULL);
        struct item merged;

        if (!g_hash_table_add(done, g_strdup(name)))
            continue; /* a file became a directory, or the reverse */
        TRY(merge_item(merger, path,
                       (struct item[]){listing_get(base, name), listing_get(ours, name),
                                       listing_get(theirs, name)},
                       &merged));
        listing_remove(theirs, name);
        listing_put(theirs, name, &merged);
    }
    *ret = listing_write(merger->trees, theirs, !*above);
    return 0;
}

int gittree_merge(struct gittree_cache *trees, const git_oid sides[3], gittree_settle *settle,
                  void *context, git_oid *ret)
{
    struct item merged;

    TRY(merge_directory(&(struct merger){trees, settle, context}, "", sides, &merged));
    *ret = merged.id;
    return 0;
}

/* Applies the edits from *NEXT on whose paths begin with ABOVE, and moves *NEXT past them. */
static int edit(struct gittree_cache *trees, const git_oid *tree, const char *above,
                GTreeNode **next, struct item *ret)
{
    g_autoptr(GTree) listing = NULL;

    TRY(listing_read(trees, tree, &listing));
    while (*next && g_str_has_prefix(g_tree_node_key(*next), above)) {
        const char *rest = (const char *)g_tree_node_key(*next) + strlen(above);
        g_autofree char *name = g_strndup(rest, strcspn(rest, "/"));
        g_autofree char *below = g_strconcat(above, name, "/", NULL);
        const struct item old = listing_get(listing, name);
        const bool is_deeper = strchr(rest, '/');
        struct item new = *(const struct item *)g_tree_node_value(*next);

        if (is_deeper)
            TRY(edit(trees, old.mode == MODE_TREE ? &old.id : &nothing.id, below, next, &new));
        else
            *next = g_tree_node_next(*next);
        if (new.mode || is_deeper == (old.mode == MODE_TREE))
            listing_remove(listing, name);
        listing_put(listing, name, &new);
    }
    *ret = listing_write(trees, listing, !*above);
    return 0;
}

int gittree_edit(struct gittree_cache *trees, const git_oid *tree, GTree *edits, git_oid *ret)
{
    GTreeNode *next = g_tree_node_first(edits);
    struct item edited;

    TRY(edit(trees, tree, "", &next, &edited));
    *ret = edited.id;
    return 0;
}

static bool ensure(struct gittree_cache *trees, const git_oid *tree, const git_oid *known,
                   unsigned depth)
{
    g_autoptr(GTree) listing = NULL, old = NULL;

    if (oid_equal(tree, known) || g_hash_table_contains(trees->whole, tree))
        return true;
    if (depth > PATH_MAX / 2 || listing_read(trees, tree, &listing) < 0 ||
        !git_objects_ensure(trees->objects, tree))
        return false;
    if (listing_read(trees, known, &old) < 0)
        old = ux_tree_new(g_free);
    EACH_PAIR (key, const struct item, item, listing) {
        const struct item *was = g_tree_lookup(old, key) ?: &nothing;

        if (item->mode == MODE_TREE ? !ensure(trees, &item->id, &was->id, depth + 1)
                                    : item->mode != MODE_SUBMODULE && !item_equal(item, was) &&
                                          !git_objects_ensure(trees->objects, &item->id))
            return false;
    }
    g_hash_table_add(trees->whole, g_memdup2(tree, sizeof *tree));
    return true;
}

bool gittree_ensure(struct gittree_cache *trees, const git_oid *tree, const git_oid *known)
{
    return ensure(trees, tree, known, 0);
}
