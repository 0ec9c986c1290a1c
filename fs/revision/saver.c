#include "revision/saver.h"

#include "diff/derived.h"
#include "revision/checksum.h"
#include "revision/scan.h"

struct saver saver_begin(struct archive *archive)
{
    return (struct saver){archive, .packed = digest_table_new((GDestroyNotify)tree_entry_unref)};
}

void saver_clear(struct saver *saver)
{
    g_clear_pointer(&saver->packed, g_hash_table_unref);
}

static void remember(struct saver *saver, const struct digest *id, struct tree_entry *entry)
{
    g_hash_table_insert(saver->packed, g_memdup2(id, sizeof *id), tree_entry_ref(entry));
}

static int fail_to_pack(const struct saver *saver, int code, const char *path)
{
    ux_fail(code, "cannot pack history's version of %s in %s", path, saver->archive->store->path);
    if (code == -ENOSPC)
        ux_error_advise("free some space, or remove old history with `uxfs gc`");
    return code;
}

static bool has_changed(int fd, const struct attr *before)
{
    struct attr now;

    return fd >= 0 && (attr_read_settled(fd, &now) < 0 || now.mtime != before->mtime ||
                       now.size != before->size);
}

/* Packs CONTENT as the contents of ENTRY. Returns false if the file changed while it was read. */
static int pack_content(struct saver *saver, const char *path, const struct content *content,
                        struct tree_entry *entry)
{
    OWNED(tree_entry) packed = tree_entry_copy(entry);
    struct attr before = {0};

    ux_progress("packing %s", path);
    if (content->fd >= 0)
        attr_read(content->fd, "", &before, NULL);
    if (MIN(before.size, before.blocks * 512) > SAVER_SMALL_MAX &&
        !packs_have_room(saver->archive->packs, MIN(before.size, before.blocks * 512)))
        return fail_to_pack(saver, -ENOSPC, path);
    const int r = contents_pack(saver->archive->packs, content, packed);

    if (r == -ESTALE || (r == 0 && has_changed(content->fd, &before)))
        return false;
    if (r < 0)
        return fail_to_pack(saver, r, path);
    remember(saver, &entry->id, packed);
    tree_entry_take_contents(entry, packed);
    return true;
}

static bool is_unreadable(int r)
{
    return r == UX_DAMAGED || r == -ENODATA || r == -EACCES || r == -EPERM || r == -ELOOP ||
           r == -ENOTDIR || r == -ENAMETOOLONG;
}

/* Returns whether the file could be read. With a BASE, it is looked for only at PATH there. */
static int pack_file(struct saver *saver, const char *path, struct tree_entry *entry,
                     struct base *base)
{
    struct archive *archive = saver->archive;
    OWNED(tree_entry) place = base ? archive_locate_in(base, path, entry) : NULL;
    AUTO(content_close) struct content content = CONTENT_NONE;

    if (base && !place)
        return false;
    const int r = place ? contents_open(archive->store, archive->packs, place, path, &content)
                        : archive_open_contents(archive, saver->revision, path, entry, &content);

    if (is_unreadable(r))
        return false;
    TRY(r);
    return pack_content(saver, path, &content, entry);
}

static bool is_volatile(const struct saver *saver, const char *path)
{
    return saver->is_volatile && saver->is_volatile(saver->context, path);
}

static bool is_affordable(const struct saver *saver, uint64_t size)
{
    return size <= MIN(SAVER_SMALL_MAX, saver->budget) &&
           packs_have_room(saver->archive->packs, size);
}

static int add_checksum(struct saver *saver, const char *path, const struct tree_entry *entry,
                        bool is_rebuildable)
{
    const uint64_t size = MAX(entry->attr.blocks * 512, 1);

    if (size <= saver->checksum_budget[is_rebuildable] &&
        TRY(checksum_add(saver->archive, path, entry)))
        saver->checksum_budget[is_rebuildable] -= size;
    return 0;
}

/* IS_REBUILDABLE says that the file is in a directory that a build or git could fill again. */
static int pack_unsaved(struct saver *saver, const char *path, struct tree_entry *entry,
                        const struct tree_entry *old, bool is_rebuildable)
{
    if (saver->found && !g_hash_table_contains(saver->found, entry))
        return pack_file(saver, path, entry, NULL);
    if (saver->budget == SAVER_ALL) {
        if (!is_volatile(saver, path) && !TRY(pack_file(saver, path, entry, saver->base)) &&
            saver->missed)
            g_ptr_array_add(saver->missed, g_strdup(path));
        return 0;
    }
    is_rebuildable = is_rebuildable && !derived_has_precious_name(path);
    if ((!saver->budget && !saver->checksum_budget[is_rebuildable]) || is_volatile(saver, path))
        return 0;
    if (is_rebuildable || (old && digest_equal(&old->id, &entry->id)) ||
        !is_affordable(saver, entry->attr.size))
        return add_checksum(saver, path, entry, is_rebuildable);
    saver->budget -= entry->attr.size;
    return pack_file(saver, path, entry, saver->found ? NULL : saver->base);
}

static int pack_leaf(struct saver *saver, const char *path, struct tree_entry *entry,
                     const struct tree_entry *old, bool is_rebuildable)
{
    if (tree_entry_is_packed(entry) || entry->storage == STORAGE_UNKNOWN)
        return 0;
    const struct tree_entry *packed =
        entry->storage == STORAGE_UNSAVED ? g_hash_table_lookup(saver->packed, &entry->id) : NULL;

    if (packed && tree_entry_is_packed(packed))
        tree_entry_take_contents(entry, packed);
    else if (entry->storage == STORAGE_UNSAVED)
        TRY(pack_unsaved(saver, path, entry, old, is_rebuildable));
    else if ((saver->leaves_stored && entry->storage == STORAGE_FILE) ||
             !TRY(pack_file(saver, path, entry, NULL)))
        saver->needs_stored = true;
    return 0;
}

static int pack_directory(struct saver *saver, const char *path, struct tree_entry *directory,
                          struct tree_entry *old, bool is_rebuildable)
{
    struct archive *archive = saver->archive;

    if (directory->storage != STORAGE_NONE)
        return 0;
    if (tree_entry_load(archive->packs, old) < 0)
        old = NULL;
    is_rebuildable |= path && scan_is_rebuildable(archive->store->workspace, path);
    EACH_CHILD (name, child, directory) {
        struct tree_entry *earlier = tree_entry_child(old, name);

        /* The entry is shared with OLD, which is stored already, and must not change. */
        if (child == earlier && !S_ISDIR(child->attr.mode))
            continue;
        g_autofree char *below = overlay_join(archive->store->workspace, path, name);

        TRY(S_ISDIR(child->attr.mode) ? pack_directory(saver, below, child, earlier, is_rebuildable)
                                      : pack_leaf(saver, below, child, earlier, is_rebuildable));
    }
    const int r = tree_entry_store(archive->packs, directory);
    return r < 0 ? fail_to_pack(saver, r, path ?: archive->store->workspace) : 0;
}

int saver_pack_tree(struct saver *saver, struct tree_entry *top, struct tree_entry *old)
{
    return pack_directory(saver, NULL, top, old, false);
}

struct rescuer {
    struct saver *saver;
    struct base *frozen;
    GHashTable *staying; /* the set of the ids that are unsaved in the new state too */
    GHashTable *inodes;  /* by inode, the files that the new state has packed */
};

static int note_new(void *context, const char *path, struct tree_entry *old, struct tree_entry *new)
{
    const struct rescuer *rescuer = context;

    if (!new || !S_ISREG(new->attr.mode) || new->storage == STORAGE_UNKNOWN)
        return tree_entry_exists(new) ? 0 : OVERLAY_SKIP;
    const struct digest identity = tree_entry_identify(new);

    if (new->storage == STORAGE_UNSAVED && rescuer->staying)
        g_hash_table_add(rescuer->staying, g_memdup2(&new->id, sizeof new->id));
    else if (new->storage == STORAGE_FILE && !rescuer->staying)
        remember(rescuer->saver, &new->id, new);
    else if (tree_entry_is_packed(new) && rescuer->staying && !rescuer->frozen) {
        remember(rescuer->saver, &identity, new);
        g_hash_table_add(rescuer->inodes, new);
    }
    return 0;
}

/* The packed entry for OLD's inode, if `uxfs snapshot` packed it after only its times changed. */
static const struct tree_entry *find_touched(const struct rescuer *rescuer, const char *path,
                                             const struct tree_entry *old)
{
    const struct tree_entry *packed = g_hash_table_lookup(rescuer->inodes, old);

    if (!packed || packed->attr.size != old->attr.size)
        return NULL;
    return checksum_compare(rescuer->saver->archive, path, old, packed) == CHECKSUM_SAME ? packed
                                                                                         : NULL;
}

static int rescue(void *context, const char *path, struct tree_entry *old, struct tree_entry *new)
{
    const struct rescuer *rescuer = context;
    struct saver *saver = rescuer->saver;

    if (!old || !S_ISREG(old->attr.mode) || tree_entry_is_packed(old) ||
        old->storage == STORAGE_UNKNOWN || g_hash_table_contains(rescuer->staying, &old->id))
        return tree_entry_exists(old) ? 0 : OVERLAY_SKIP;
    if (rescuer->frozen && !g_hash_table_contains(saver->packed, &old->id) &&
        !is_volatile(saver, path)) {
        OWNED(tree_entry) copy = tree_entry_copy(old);

        TRY(pack_file(saver, path, copy, rescuer->frozen));
    }
    const struct digest identity = tree_entry_identify(old);
    const struct tree_entry *packed = g_hash_table_lookup(saver->packed, &old->id)
                                          ?: g_hash_table_lookup(saver->packed, &identity);

    packed = packed ?: find_touched(rescuer, path, old);
    g_autoptr(GBytes) note = packed ? tree_entry_encode(packed) : NULL;
    const int r = note ? packs_add_note(saver->archive->packs, &old->id, note) : 0;

    return r < 0 ? fail_to_pack(saver, r, path) : 0;
}

int saver_rescue(struct saver *saver, struct tree_entry *old, struct tree_entry *new,
                 struct tree_entry *displaced, struct base *frozen)
{
    g_autoptr(GHashTable) staying = digest_table_new(NULL);
    g_autoptr(GHashTable) inodes = tree_entry_table_new(NULL);
    struct rescuer rescuer = {saver, frozen, .inodes = inodes};

    TRY(archive_compare(saver->archive, NULL, NULL, displaced, note_new, &rescuer));
    rescuer.staying = staying;
    TRY(archive_compare(saver->archive, NULL, old, new, note_new, &rescuer));
    return archive_compare(saver->archive, NULL, old, new, rescue, &rescuer);
}
