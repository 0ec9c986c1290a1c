#include "revision/tree_entry.h"

struct digest tree_entry_identify(const struct tree_entry *entry)
{
    const uint64_t facts[] = {UINT64_C(0x6e6565732d7875), entry->volume,    entry->attr.ino,
                              entry->attr.btime,          entry->attr.size, entry->attr.mtime,
                              entry->generation};

    return digest_of(facts, sizeof facts);
}

struct tree_entry *tree_entry_new(const struct attr *attr, uint32_t volume)
{
    struct tree_entry *entry = g_rc_box_new0(struct tree_entry);

    entry->attr = *attr;
    entry->volume = volume;
    if (S_ISDIR(attr->mode))
        entry->children = ux_tree_new(tree_entry_unref);
    if (S_ISREG(attr->mode) && attr->size > 0) {
        entry->storage = STORAGE_UNSAVED;
        entry->id = tree_entry_identify(entry);
    }
    return entry;
}

struct tree_entry *tree_entry_new_partial(const struct attr *attr, uint32_t volume)
{
    struct tree_entry *entry = tree_entry_new(attr, volume);

    entry->is_partial = true;
    return entry;
}

struct tree_entry *tree_entry_new_like(const struct tree_entry *directory)
{
    struct tree_entry *entry = tree_entry_new(&directory->attr, directory->volume);

    entry->xattrs = directory->xattrs ? g_bytes_ref(directory->xattrs) : NULL;
    return entry;
}

struct tree_entry *tree_entry_new_top(void)
{
    return tree_entry_new_partial(&(struct attr){.mode = S_IFDIR}, 0);
}

struct tree_entry *tree_entry_new_absent(void)
{
    return tree_entry_new(&(struct attr){0}, 0);
}

struct tree_entry *tree_entry_ref(struct tree_entry *entry)
{
    return entry ? g_rc_box_acquire(entry) : NULL;
}

static void clear(void *pointer)
{
    struct tree_entry *entry = pointer;

    g_free(entry->text);
    g_bytes_unref(entry->xattrs);
    g_clear_pointer(&entry->children, g_tree_unref);
}

void tree_entry_unref(struct tree_entry *entry)
{
    if (entry)
        g_rc_box_release_full(entry, clear);
}

struct tree_entry *tree_entry_copy(const struct tree_entry *entry)
{
    struct tree_entry *copy = g_rc_box_new(struct tree_entry);

    *copy = *entry;
    copy->text = g_strdup(entry->text);
    copy->xattrs = entry->xattrs ? g_bytes_ref(entry->xattrs) : NULL;
    if (!S_ISDIR(entry->attr.mode))
        return copy;
    copy->children = ux_tree_new(tree_entry_unref);
    if (copy->storage == STORAGE_OBJECT) {
        copy->storage = STORAGE_NONE;
        copy->id = (struct digest){0};
    }
    EACH_CHILD (name, child, entry)
        tree_entry_set_child(copy, name, tree_entry_ref(child));
    return copy;
}

struct tree_entry *tree_entry_copy_all(const struct tree_entry *entry)
{
    struct tree_entry *copy = tree_entry_copy(entry);

    if (tree_entry_is_directory(entry))
        EACH_CHILD (name, child, entry)
            tree_entry_set_child(copy, name, tree_entry_copy_all(child));
    return copy;
}

void tree_entry_set_storage(struct tree_entry *entry, enum storage storage, const char *text,
                            int64_t place)
{
    ux_replace(&entry->text, g_strdup(text));
    entry->storage = storage;
    entry->place = place;
}

void tree_entry_take_contents(struct tree_entry *entry, const struct tree_entry *from)
{
    tree_entry_set_storage(entry, from->storage, from->text, from->place);
    entry->id = from->id;
}

bool tree_entry_is_packed(const struct tree_entry *entry)
{
    return entry->storage == STORAGE_OBJECT || entry->storage == STORAGE_CHUNKS ||
           (entry->storage == STORAGE_NONE && !S_ISDIR(entry->attr.mode));
}

bool tree_entry_has_same_contents(const struct tree_entry *a, const struct tree_entry *b)
{
    if (!attr_same_type(&a->attr, &b->attr) || a->storage == STORAGE_UNKNOWN ||
        b->storage == STORAGE_UNKNOWN)
        return false;
    if (S_ISDIR(a->attr.mode))
        return a->storage == STORAGE_OBJECT && digest_equal(&a->id, &b->id);
    if (S_ISLNK(a->attr.mode))
        return g_strcmp0(a->text, b->text) == 0;
    return a->attr.rdev == b->attr.rdev && a->attr.size == b->attr.size &&
           digest_equal(&a->id, &b->id);
}

bool tree_entry_is_same_inode(const struct tree_entry *a, const struct tree_entry *b)
{
    return a->volume == b->volume && attr_same_inode(&a->attr, &b->attr);
}

bool tree_entry_is_same(const struct tree_entry *a, const struct tree_entry *b)
{
    if (a == b || !tree_entry_exists(a) || !tree_entry_exists(b))
        return a == b || tree_entry_exists(a) == tree_entry_exists(b);
    return tree_entry_is_same_inode(a, b) && attr_same_access(&a->attr, &b->attr) &&
           a->attr.mtime == b->attr.mtime && a->attr.nlink == b->attr.nlink &&
           a->is_partial == b->is_partial && a->is_unsure == b->is_unsure &&
           tree_entry_has_same_contents(a, b) && ux_bytes_equal(a->xattrs, b->xattrs);
}

bool tree_entry_is_unwritten(const struct tree_entry *now, const struct tree_entry *then)
{
    return then && then->storage != STORAGE_UNKNOWN && tree_entry_is_same_inode(now, then) &&
           attr_same_identity(&now->attr, &then->attr) && now->attr.ctime <= then->attr.ctime;
}

static bool seems_same_file(const struct tree_entry *seen, const struct tree_entry *then)
{
    return then && then->storage != STORAGE_UNKNOWN && seen->storage != STORAGE_NONE &&
           S_ISREG(seen->attr.mode) && tree_entry_is_same_inode(seen, then) &&
           seen->attr.size == then->attr.size && seen->attr.mtime == then->attr.mtime;
}

/* Whether something other than a write explains a new ctime. */
static bool has_other_metadata(const struct tree_entry *seen, const struct tree_entry *then)
{
    return !attr_same_access(&seen->attr, &then->attr) || seen->attr.nlink != then->attr.nlink ||
           !ux_bytes_equal(seen->xattrs, then->xattrs);
}

/* A write after which the mtime was restored shows only in the ctime. */
void tree_entry_follow(struct tree_entry *seen, const struct tree_entry *then)
{
    if (!seems_same_file(seen, then))
        return;
    seen->generation = seen->attr.ctime <= then->attr.ctime || has_other_metadata(seen, then)
                           ? then->generation
                           : seen->attr.ctime;
    if (seen->storage == STORAGE_UNSAVED)
        seen->id = tree_entry_identify(seen);
}

struct tree_entry *tree_entry_inherit(struct tree_entry *seen, struct tree_entry *then)
{
    if (seen == then || !seems_same_file(seen, then))
        return tree_entry_ref(seen);
    const bool is_unsaved = seen->storage == STORAGE_UNSAVED,
               is_unwritten = tree_entry_is_unwritten(seen, then);

    if (is_unsaved && is_unwritten && !has_other_metadata(seen, then))
        return tree_entry_ref(then);
    struct tree_entry *inherited = tree_entry_copy(seen);

    tree_entry_follow(inherited, then);
    if (is_unsaved && (is_unwritten || (then->storage == STORAGE_UNSAVED &&
                                        inherited->generation == then->generation)))
        tree_entry_take_contents(inherited, then);
    return inherited;
}

static guint hash_inode(const void *entry)
{
    return g_int64_hash(&((const struct tree_entry *)entry)->attr.ino);
}

static gboolean inodes_are_equal(const void *a, const void *b)
{
    return tree_entry_is_same_inode(a, b);
}

GHashTable *tree_entry_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_inode, inodes_are_equal, NULL, free_value);
}

struct tree_entry *tree_entry_child(const struct tree_entry *directory, const char *name)
{
    return directory && directory->children ? g_tree_lookup(directory->children, name) : NULL;
}

void tree_entry_set_child(struct tree_entry *directory, const char *name, struct tree_entry *child)
{
    directory->children = directory->children ?: ux_tree_new(tree_entry_unref);
    if (tree_entry_exists(child) || (child && directory->is_partial)) {
        g_tree_insert(directory->children, g_strdup(name), child);
        return;
    }
    g_tree_remove(directory->children, name);
    tree_entry_unref(child);
}

static GTreeNode *first_child(const struct tree_entry *directory)
{
    return directory && directory->children ? g_tree_node_first(directory->children) : NULL;
}

GPtrArray *tree_entry_names(const struct tree_entry *a, const struct tree_entry *b)
{
    GPtrArray *names = g_ptr_array_new();

    for (GTreeNode *left = first_child(a), *right = first_child(b); left || right;) {
        const int order = !right  ? -1
                          : !left ? 1
                                  : strcmp(g_tree_node_key(left), g_tree_node_key(right));

        g_ptr_array_add(names, g_tree_node_key(order <= 0 ? left : right));
        left = order <= 0 ? g_tree_node_next(left) : left;
        right = order >= 0 ? g_tree_node_next(right) : right;
    }
    return names;
}
