/*
 * Converting revisions. A revision of format 1 has its plan, what it displaced, and a manifest of
 * what it left. The files that it left are in its snapshot, or among what a later revision
 * displaced, or in the workspace. So revisions are converted from the newest back. No file is moved
 * or copied: the packer does that afterwards, as for any pending revision.
 */

#include "git/format/directory.h"
#include "migration/migration.h"
#include "revision/archive.h"
#include "revision/record.h"
#include "revision/scan.h"
#include "revision/snapshots.h"

struct converter {
    struct slots slots;
    struct store *store;
    struct base_options options;
    struct base *live;
    struct tree_entry *found; /* what the later revisions found, the earliest on top */
    GHashTable *places;       /* by inode, where each file that was met can be read */

    /* By a slot's path in the store, the tree that a STEP_RECALL took from it. */
    GHashTable *recalled;

    /* These are for the revision that is being converted. */
    struct base *frozen; /* its snapshot, or NULL */
    struct plan *plan;
    struct versions *versions;
    GTree *manifest;
};

static void converter_clear(struct converter *converter)
{
    base_close(converter->live);
    tree_entry_unref(converter->found);
    g_hash_table_unref(converter->places);
    g_hash_table_unref(converter->recalled);
}

static char *absolute(const struct converter *converter, const char *relative)
{
    return g_canonicalize_filename(relative, converter->plan->top);
}

/* The base that has PATH as the revision left it, unless a later revision changed it. */
static struct base *choose_base(const struct converter *converter, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    const char *directory = strcmp(path, converter->store->workspace) == 0 ? path : above;
    struct base *frozen = converter->frozen;
    struct source *source;
    struct attr attr;

    if (frozen && base_find(frozen, directory, &attr, &source) == 0 && source->frozen)
        return frozen;
    return converter->live;
}

/* The entry that `after` has so far at RELATIVE, or NULL. */
static struct tree_entry *find_in_after(const struct converter *converter, const char *relative)
{
    g_autofree char *path = absolute(converter, relative);
    struct tree_entry *entry = NULL;

    overlay_find(NULL, converter->versions->after, converter->store->workspace, path, &entry, NULL);
    return entry;
}

static struct tree_entry *copy_without_children(const struct tree_entry *entry)
{
    struct tree_entry *copy = tree_entry_copy(entry);

    if (S_ISDIR(entry->attr.mode)) {
        g_tree_remove_all(copy->children);
        copy->is_partial = true;
    }
    return copy;
}

static void add_place(void *places, struct tree_entry *file)
{
    struct tree_entry *place = file->storage == STORAGE_FILE ? tree_entry_copy(file) : NULL;

    if (place)
        g_hash_table_replace(places, place, place);
}

struct finder {
    GHashTable *places;
    struct base *base;
};

static int add_own_place(void *context, const char *path, struct tree_entry *unused,
                         struct tree_entry *entry)
{
    const struct finder *finder = context;
    OWNED(tree_entry)
    place = entry->storage == STORAGE_UNSAVED ? archive_locate_in(finder->base, path, entry) : NULL;

    if (place)
        add_place(finder->places, place);
    return 0;
}

/* The best available evidence of what was at PATH after the revision. *RET may be NULL. */
static int observe(const struct converter *converter, const char *path, bool is_deep,
                   struct tree_entry **ret)
{
    struct base *base = choose_base(converter, path);
    struct tree_entry *later = NULL;
    OWNED(tree_entry) now = NULL;
    OWNED(tree_entry) both = NULL;
    bool is_known = false;

    if (base == converter->live)
        TRY(overlay_find(NULL, converter->found, converter->store->workspace, path, &later,
                         &is_known));
    if (!is_known || (later && later->is_partial))
        TRY(scan_path(base, path, is_deep, &now));
    TRY(overlay_compare(&(struct overlay_walk){NULL, converter->store->workspace, add_own_place,
                                               &(struct finder){converter->places, base}},
                        path, NULL, now));
    TRY(overlay_trees(NULL, now, later, &both));
    *ret = !both ? NULL : is_deep ? tree_entry_copy_all(both) : copy_without_children(both);
    return 0;
}

/* Gives `after` a directory at PATH, if it has none. */
static int ensure_directory(struct converter *converter, const char *path, struct tree_entry **ret);

static int find_parent(struct converter *converter, const char *path, struct tree_entry **parent,
                       const char **name)
{
    g_autofree char *above = g_path_get_dirname(path);

    *parent =
        delta_find_parent(converter->versions->after, converter->store->workspace, path, name);
    return *parent ? 0 : ensure_directory(converter, above, parent);
}

static int ensure_directory(struct converter *converter, const char *path, struct tree_entry **ret)
{
    struct tree_entry *parent;
    const char *name;

    TRY(find_parent(converter, path, &parent, &name));
    *ret = tree_entry_child(parent, name);
    if (tree_entry_is_directory(*ret))
        return 0;
    OWNED(tree_entry) seen = NULL;

    TRY(observe(converter, path, false, &seen));
    const struct attr guess = {.mode = S_IFDIR | 0755, .uid = geteuid(), .gid = getegid()};
    *ret =
        tree_entry_is_directory(seen) ? g_steal_pointer(&seen) : tree_entry_new_partial(&guess, 0);
    tree_entry_set_child(parent, name, *ret);
    return 0;
}

/* Adds the entry at RELATIVE to `after`. KNOWN is what the plan says was there, or NULL. */
static int add_path(struct converter *converter, const char *relative, bool is_deep,
                    const struct attr *known)
{
    g_autofree char *path = absolute(converter, relative);
    struct tree_entry *parent, *entry;
    const char *name;

    TRY(find_parent(converter, path, &parent, &name));
    if (tree_entry_exists(tree_entry_child(parent, name)) && (!is_deep || !parent->is_partial))
        return 0;
    TRY(observe(converter, path, is_deep, &entry));
    if (known && (!entry || !attr_same_type(&entry->attr, known))) {
        tree_entry_unref(entry);
        entry = tree_entry_new(known, parent->volume);
        entry->is_partial = S_ISDIR(known->mode) && !is_deep;
        entry->storage = S_ISLNK(known->mode) ? STORAGE_UNKNOWN : entry->storage;
    }
    if (entry)
        tree_entry_set_child(parent, name, entry);
    return 0;
}

/* Corrects an entry by the manifest. If the file was edited since, only its metadata is known. */
static void correct_entry(const struct converter *converter, GHashTable *retimed,
                          const char *relative, struct manifest_entry *left)
{
    g_autofree char *path = absolute(converter, relative);
    const char *name;
    struct tree_entry *parent = delta_find_parent(converter->versions->after,
                                                  converter->store->workspace, path, &name),
                      *entry = tree_entry_child(parent, name);
    const struct attr attr = {.ino = fingerprint_of(path, strlen(path)).low,
                              .size = left->size,
                              .mtime = left->mtime,
                              .mode = left->mode,
                              .nlink = 1};

    if (!parent || (!entry && parent->is_partial))
        return;
    const struct touch *touch = entry ? g_hash_table_lookup(retimed, &entry->attr.ino) : NULL;

    /* The manifest was written before the commit chose the file's final mtime. */
    if (touch && attr_same_inode(&touch->is.before, &entry->attr))
        left->mtime = touch->is.after.mtime;
    if (!entry || !manifest_matches(left, entry, g_hash_table_lookup(converter->places, entry),
                                    converter->store, path)) {
        entry = tree_entry_new(&attr, parent->volume);
        entry->storage = S_ISLNK(attr.mode) ? STORAGE_UNKNOWN : entry->storage;
        tree_entry_set_child(parent, name, entry);
    }
    entry->attr.mode = left->mode;
    entry->attr.uid = left->uid;
    entry->attr.gid = left->gid;
    if (S_ISDIR(left->mode) && !entry->is_partial)
        entry->attr.mtime = left->mtime;
}

/* Removes, from a directory that the revision made, the entries that were added afterwards. */
static void drop_later_entries(const struct converter *converter, GHashTable *moved,
                               const char *relative, struct tree_entry *directory)
{
    if (!tree_entry_is_directory(directory) || g_hash_table_contains(moved, relative))
        return;
    g_autoptr(GPtrArray) names = tree_entry_names(directory, NULL);

    EACH (const char, name, names) {
        g_autofree char *below = ux_path_join(relative, name);

        if (g_tree_lookup(converter->manifest, below))
            drop_later_entries(converter, moved, below, tree_entry_child(directory, name));
        else
            tree_entry_set_child(directory, name, NULL);
    }
}

static void correct(const struct converter *converter)
{
    g_autoptr(GHashTable) moved = g_hash_table_new(g_str_hash, g_str_equal),
                          retimed = g_hash_table_new(g_int64_hash, g_int64_equal); /* by inode */

    EACH (struct touch, touch, converter->plan->touches)
        if (touch->is.parts & ATTR_MTIME && !S_ISDIR(touch->is.before.mode))
            g_hash_table_insert(retimed, &touch->is.before.ino, touch);
    EACH (const struct step, step, converter->plan->steps)
        if (step->is.kind != STEP_DETACH && step->is.kind != STEP_RECALL && !step->is.signature)
            g_hash_table_add(moved, step->path);
    EACH (const struct step, step, converter->plan->steps)
        if (step->is.kind != STEP_DETACH && g_tree_lookup(converter->manifest, step->path))
            drop_later_entries(converter, moved, step->path, find_in_after(converter, step->path));
    for (GTreeNode *each = g_tree_node_first(converter->manifest); each;
         each = g_tree_node_next(each))
        correct_entry(converter, retimed, g_tree_node_key(each), g_tree_node_value(each));
}

/* Points FILE at its copy in the store, if any. The packer finds other files by itself. */
static void set_place(void *places, struct tree_entry *file)
{
    const struct tree_entry *place = g_hash_table_lookup(places, file);

    if (file->storage == STORAGE_UNSAVED && place && !g_path_is_absolute(place->text) &&
        place->attr.size == file->attr.size)
        tree_entry_set_storage(file, STORAGE_FILE, place->text, place->place);
}

/* A file that gained a name may still have its old one, which no step then mentions. */
static int add_old_name(struct converter *converter, const struct touch *touch)
{
    g_autofree char *path = absolute(converter, touch->old_path);
    OWNED(tree_entry) entry = NULL;

    TRY(observe(converter, path, false, &entry));
    return entry && attr_same_inode(&entry->attr, &touch->is.before)
               ? add_path(converter, touch->old_path, false, NULL)
               : 0;
}

static int find_after(struct converter *converter)
{
    const struct plan *plan = converter->plan;

    EACH (const struct step, step, plan->steps)
        if (step->is.kind != STEP_DETACH)
            TRY(add_path(converter, step->path, true, &step->is.after));
    EACH (const struct touch, touch, plan->touches) {
        if (touch->new_path)
            TRY(add_path(converter, touch->new_path, false, &touch->is.after));
        if (touch->old_path && !S_ISDIR(touch->is.before.mode))
            TRY(add_old_name(converter, touch));
    }
    EACH (const struct link, link, plan->links)
        TRY(add_path(converter, link->survivor, false, NULL));
    correct(converter);
    return 0;
}

/*
 * Format 1 removed from a slot the names of files that still had other links. This puts them back
 * in the tree, and restores the mtimes of their directories.
 */
static void put_links_back(const struct converter *converter, const struct step *step,
                           struct tree_entry **top)
{
    EACH (const struct link, link, converter->plan->links) {
        const char *below = ux_path_below(link->displaced, plan_slot_name(step->is.slot).text);

        if (!below || link->workdir != step->is.workdir)
            continue;
        g_auto(GStrv) names = g_strsplit(below, "/", -1);
        struct tree_entry *survivor = find_in_after(converter, link->survivor), *parent = *top;

        for (char **name = names; *name && name[1]; name++)
            parent = tree_entry_child(parent, *name);
        if (survivor && !*names && !*top)
            *top = tree_entry_copy(survivor);
        if (!survivor || !*names || !tree_entry_is_directory(parent))
            continue;
        tree_entry_set_child(parent, ux_path_name(below), tree_entry_copy(survivor));
        if (parent->attr.mtime > converter->versions->time)
            parent->attr.mtime = step->is.before.mtime;
    }
}

/* The plan records what was displaced, even if the store has lost that or has only a copy of it. */
static void trust_plan(const struct step *step, const char *stored_path, uint32_t volume,
                       struct tree_entry **entry)
{
    const struct attr *before = &step->is.before;

    if (*entry && ((*entry)->storage != STORAGE_FILE || (*entry)->attr.nlink > 1) &&
        (!S_ISREG(before->mode) || (*entry)->attr.size == before->size))
        return;
    struct tree_entry *known = tree_entry_new(before, volume);

    /* A backup may have changed the mtime, and format 1 has no other way to verify the file. */
    const int64_t mtime =
        *entry && (*entry)->attr.size == before->size ? (*entry)->place : before->mtime;

    known->xattrs = *entry ? g_steal_pointer(&(*entry)->xattrs) : NULL;
    if (known->storage == STORAGE_UNSAVED)
        tree_entry_set_storage(known, STORAGE_FILE, stored_path, mtime);
    else if (S_ISDIR(before->mode) || S_ISLNK(before->mode))
        known->storage = STORAGE_UNKNOWN;
    tree_entry_unref(*entry);
    *entry = known;
}

static int load_slot(struct slots *slots, const struct step *step, uint32_t volume,
                     struct tree_entry **ret)
{
    struct converter *converter = (struct converter *)slots;
    g_autofree char *stored_path = delta_displaced_path(converter->plan, step);
    AUTO_FD directory = file_open_parent(converter->store->fd, stored_path);

    *ret = tree_entry_ref(g_hash_table_lookup(converter->recalled, stored_path));
    if (!*ret && directory >= 0)
        TRY(scan_displaced(directory, ux_path_name(stored_path), stored_path, volume, ret));
    const bool was_empty = !*ret;

    put_links_back(converter, step, ret);
    /* A file that still had another link was never left in the slot, and is not lost. */
    if (!(was_empty && *ret && attr_same_inode(&(*ret)->attr, &step->is.before)))
        trust_plan(step, stored_path, volume, ret);
    return versions_each_file(NULL, *ret, add_place, converter->places);
}

static void take_recalled(struct slots *slots, const struct step *step, struct tree_entry *entry)
{
    g_hash_table_insert(((struct converter *)slots)->recalled, g_strdup(step->old_path), entry);
}

static void mark_absent(struct tree_entry *after, const struct tree_entry *before)
{
    if (!tree_entry_is_directory(after) || !after->is_partial || !tree_entry_is_directory(before))
        return;
    EACH_CHILD (name, child, before) {
        if (tree_entry_child(after, name))
            mark_absent(tree_entry_child(after, name), child);
        else
            tree_entry_set_child(after, name, tree_entry_new_absent());
    }
}

static GVariant *convert_changes(const struct converter *converter, GVariant *record)
{
    struct ux_change change;
    g_autoptr(GPtrArray) list = ux_list_new();

    EACH_TUPLE (record, "changes", "a(yayayuu)", "(y^&ay^&ayuu)", &change.status, &change.path,
                &change.from, &change.old_mode, &change.new_mode) {
        g_autofree char *path = g_canonicalize_filename(change.path, converter->store->workspace);
        const struct manifest_entry *left =
            g_tree_lookup(converter->manifest, ux_path_below(path, converter->plan->top) ?: "");

        change.size = left && S_ISREG(left->mode) ? left->size : 0;
        g_ptr_array_add(list, g_memdup2(&change, sizeof change));
    }
    return revision_encode_changes(list);
}

static int write_revision(const struct converter *converter, GVariant *record,
                          struct catalog_edit *edit)
{
    const struct catalog_number number = catalog_number(converter->versions->number);
    g_autoptr(GVariantDict) fields = g_variant_dict_new(record);
    g_autoptr(GVariant) stored = NULL;
    struct account account = {converter->versions->time};
    const char *commands[] = {"", NULL};

    if (g_variant_lookup(record, "command", "^&ay", &commands[0]) && *commands[0])
        g_variant_dict_insert(fields, "commands", "^aay", commands);
    g_variant_dict_remove(fields, "command");
    g_variant_dict_remove(fields, "manifest");
    g_variant_dict_remove(fields, "plan");
    g_variant_dict_insert(fields, "snapshot", "b", converter->frozen != NULL);
    g_variant_dict_insert_value(fields, "changes", convert_changes(converter, record));
    catalog_set(edit, CATALOG_REVISION, number.text, g_variant_dict_end(fields));
    TRY(catalog_get(converter->store, CATALOG_ACCOUNT, number.text, &stored));
    g_variant_lookup(stored ?: record, "bytes", "t", &account.bytes);
    revision_account_set(edit, converter->versions->number, account);
    return versions_set(edit, converter->versions);
}

static int convert(struct converter *converter, uint64_t number, GVariant *record,
                   GVariant *stored_plan, struct catalog_edit *edit)
{
    g_autofree char *snapshot = revision_snapshot(converter->store, number);
    g_autoptr(GTree) manifest = manifest_decode(record);
    OWNED(versions) versions = converter->versions = versions_new(number);
    OWNED(tree_entry) later = tree_entry_ref(converter->found);
    struct base_options options = converter->options;
    OWNED(base) frozen = NULL;
    OWNED(plan) plan = NULL;

    converter->manifest = manifest;
    options.snapshot = snapshot;
    if (snapshot)
        TRY(base_open(&options, &frozen));
    TRY(plan_decode(converter->store, stored_plan, &plan));
    converter->frozen = frozen;
    converter->plan = plan;
    g_variant_lookup(record, "time", "x", &versions->time);
    versions->begun = 0; /* format 1 did not record it */
    versions->reaches = true;
    TRY(find_after(converter));
    TRY(delta_find_before(plan, &converter->slots, versions));
    mark_absent(versions->after, versions->before);
    TRY(versions_each_file(NULL, versions->before, set_place, converter->places));
    TRY(versions_each_file(NULL, versions->after, set_place, converter->places));
    tree_entry_unref(g_steal_pointer(&converter->found));
    TRY(overlay_trees(NULL, later, versions->before, &converter->found));
    return write_revision(converter, record, edit);
}

int migration_convert_revisions(struct store *store, struct catalog_edit *edit)
{
    g_autofree char *gitdir = git_directory_outside(store->workspace);
    g_auto(GStrv) extras = NULL;
    uint64_t first, number;

    TRY(record_all_extras(store, &extras));
    AUTO(converter_clear)
    struct converter converter = {
        {load_slot, take_recalled},
        store,
        {.workspace = store->workspace, .gitdir = gitdir, .extras = (const char *const *)extras},
        .found = tree_entry_new_top(),
        .places = tree_entry_table_new((GDestroyNotify)tree_entry_unref),
        .recalled = ux_table_new(tree_entry_unref)};

    TRY(base_open(&converter.options, &converter.live));
    for (TRY(revision_range(store, &first, &number)); number >= first; number--) {
        g_autoptr(GVariant) record = NULL;

        ux_progress("upgrading the store: r%" G_GUINT64_FORMAT, number);
        TRY(revision_get(store, number, &record));
        g_autoptr(GVariant) plan = g_variant_lookup_value(record, "plan", G_VARIANT_TYPE_VARDICT);

        if (plan)
            TRY(convert(&converter, number, record, plan, edit));
    }
    return 0;
}
