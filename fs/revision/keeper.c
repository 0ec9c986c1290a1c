#include "revision/keeper.h"

#include "change/derived.h"
#include "revision/checksum.h"
#include "revision/scan.h"
#include "sys/progress.h"

struct keeper keeper_begin(struct archive *archive)
{
    return (struct keeper){archive,
                           .packed = g_hash_table_new_full(digest_hash, digest_equal, g_free,
                                                           (GDestroyNotify)tree_entry_unref)};
}

void keeper_clear(struct keeper *keeper)
{
    g_clear_pointer(&keeper->packed, g_hash_table_unref);
}

static void remember(struct keeper *keeper, const struct digest *id, struct tree_entry *entry)
{
    g_hash_table_insert(keeper->packed, g_memdup2(id, sizeof *id), tree_entry_ref(entry));
}

static int fail_to_pack(const struct keeper *keeper, int code, const char *path)
{
    ux_fail(code, "cannot pack history's version of %s in %s", path, keeper->archive->store->path);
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

/* Returns whether CONTENT, which is that of ENTRY, held still while it was read. */
static int pack_content(struct keeper *keeper, const char *path, const struct content *content,
                        struct tree_entry *entry)
{
    OWNED(tree_entry) packed = tree_entry_copy(entry);
    struct attr before = {0};

    progress_say("packing %s", path);
    if (content->fd >= 0)
        attr_read(content->fd, "", &before, NULL);
    if (MIN(before.size, before.blocks * 512) > KEEPER_SMALL_MAX &&
        !packs_have_room(keeper->archive->packs, MIN(before.size, before.blocks * 512)))
        return fail_to_pack(keeper, -ENOSPC, path);
    const int r = contents_pack(keeper->archive->packs, content, packed);

    if (r == -ESTALE || (r == 0 && has_changed(content->fd, &before)))
        return false;
    if (r < 0)
        return fail_to_pack(keeper, r, path);
    remember(keeper, &entry->id, packed);
    tree_entry_take_contents(entry, packed);
    return true;
}

static bool is_unreadable(int r)
{
    return r == -EBADMSG || r == -ENODATA || r == -EACCES || r == -EPERM || r == -ELOOP ||
           r == -ENOTDIR || r == -ENAMETOOLONG;
}

/* Returns whether it could be read. With a BASE, it is looked for only at PATH in that. */
static int pack_file(struct keeper *keeper, const char *path, struct tree_entry *entry,
                     struct base *base)
{
    struct archive *archive = keeper->archive;
    OWNED(tree_entry) place = base ? archive_locate_in(base, path, entry) : NULL;
    AUTO(content_close) struct content content = CONTENT_NONE;

    if (base && !place)
        return false;
    const int r = place ? contents_open(archive->store, archive->packs, place, path, &content)
                        : archive_open_contents(archive, keeper->revision, path, entry, &content);

    return is_unreadable(r) ? false : TRY(r) ?: pack_content(keeper, path, &content, entry);
}

static bool is_volatile(const struct keeper *keeper, const char *path)
{
    return keeper->is_volatile && keeper->is_volatile(keeper->context, path);
}

static bool is_affordable(const struct keeper *keeper, uint64_t size)
{
    return size <= MIN(KEEPER_SMALL_MAX, keeper->budget) &&
           packs_have_room(keeper->archive->packs, size);
}

static int add_checksum(struct keeper *keeper, const char *path, const struct tree_entry *entry,
                        bool is_spare)
{
    const uint64_t size = MAX(entry->attr.blocks * 512, 1);

    if (size <= keeper->reading[is_spare] && TRY(checksum_add(keeper->archive, path, entry)))
        keeper->reading[is_spare] -= size;
    return 0;
}

/* IS_SPARE says that the file is in a directory that a build or git could fill again. */
static int pack_seen(struct keeper *keeper, const char *path, struct tree_entry *entry,
                     const struct tree_entry *old, bool is_spare)
{
    if (keeper->found && !g_hash_table_contains(keeper->found, entry))
        return pack_file(keeper, path, entry, NULL);
    if (keeper->budget == KEEPER_ALL) {
        if (!is_volatile(keeper, path) && !TRY(pack_file(keeper, path, entry, keeper->base)) &&
            keeper->missed)
            g_ptr_array_add(keeper->missed, g_strdup(path));
        return 0;
    }
    is_spare = is_spare && !derived_has_precious_name(path);
    if ((!keeper->budget && !keeper->reading[is_spare]) || is_volatile(keeper, path))
        return 0;
    if (is_spare || (old && digest_equal(&old->id, &entry->id)) ||
        !is_affordable(keeper, entry->attr.size))
        return add_checksum(keeper, path, entry, is_spare);
    keeper->budget -= entry->attr.size;
    return pack_file(keeper, path, entry, keeper->found ? NULL : keeper->base);
}

static int pack_leaf(struct keeper *keeper, const char *path, struct tree_entry *entry,
                     const struct tree_entry *old, bool is_spare)
{
    if (tree_entry_is_packed(entry) || entry->keeping == KEEPING_UNKNOWN)
        return 0;
    const struct tree_entry *packed =
        entry->keeping == KEEPING_SEEN ? g_hash_table_lookup(keeper->packed, &entry->id) : NULL;

    if (packed && tree_entry_is_packed(packed))
        tree_entry_take_contents(entry, packed);
    else if (entry->keeping == KEEPING_SEEN)
        TRY(pack_seen(keeper, path, entry, old, is_spare));
    else if ((keeper->leaves_stored && entry->keeping == KEEPING_FILE) ||
             !TRY(pack_file(keeper, path, entry, NULL)))
        keeper->needs_stored = true;
    return 0;
}

static int pack_directory(struct keeper *keeper, const char *path, struct tree_entry *directory,
                          struct tree_entry *old, bool is_spare)
{
    struct archive *archive = keeper->archive;

    if (directory->keeping != KEEPING_NONE)
        return 0;
    if (tree_entry_load(archive->packs, old) < 0)
        old = NULL;
    is_spare |= path && scan_is_spare_directory(archive->store->workspace, path);
    EACH_CHILD (name, child, directory) {
        if (child == tree_entry_child(old, name) && !S_ISDIR(child->attr.mode))
            continue; /* OLD is stored as it is, and must stay so in memory */
        g_autofree char *below = overlay_join(archive->store->workspace, path, name);

        TRY(S_ISDIR(child->attr.mode)
                ? pack_directory(keeper, below, child, tree_entry_child(old, name), is_spare)
                : pack_leaf(keeper, below, child, tree_entry_child(old, name), is_spare));
    }
    const int r = tree_entry_store(archive->packs, directory);
    return r < 0 ? fail_to_pack(keeper, r, path ?: archive->store->workspace) : 0;
}

int keeper_pack_tree(struct keeper *keeper, struct tree_entry *top, struct tree_entry *old)
{
    return pack_directory(keeper, NULL, top, old, false);
}

struct rescuer {
    struct keeper *keeper;
    struct base *frozen;
    GHashTable *staying; /* the set of ids that the new state has only seen, too */
    GHashTable *inodes;  /* the set of the files that it has packed */
};

static int note_new(void *context, const char *path, struct tree_entry *old, struct tree_entry *new)
{
    const struct rescuer *rescuer = context;

    if (!new || !S_ISREG(new->attr.mode) || new->keeping == KEEPING_UNKNOWN)
        return tree_entry_exists(new) ? 0 : OVERLAY_SKIP;
    const struct digest identity = tree_entry_identify(new);

    if (new->keeping == KEEPING_SEEN && rescuer->staying)
        g_hash_table_add(rescuer->staying, g_memdup2(&new->id, sizeof new->id));
    else if (new->keeping == KEEPING_FILE && !rescuer->staying)
        remember(rescuer->keeper, &new->id, new);
    else if (tree_entry_is_packed(new) && rescuer->staying && !rescuer->frozen) {
        remember(rescuer->keeper, &identity, new);
        g_hash_table_add(rescuer->inodes, new);
    }
    return 0;
}

/* A snapshot may have packed the file after it was touched. */
static const struct tree_entry *find_touched(const struct rescuer *rescuer, const char *path,
                                             const struct tree_entry *old)
{
    const struct tree_entry *new = g_hash_table_lookup(rescuer->inodes, old);

    return new &&new->attr.size ==
                   old->attr.size &&checksum_compare(rescuer->keeper->archive, path, old, new) ==
                   CHECKSUM_SAME
               ? new
               : NULL;
}

static int rescue(void *context, const char *path, struct tree_entry *old, struct tree_entry *new)
{
    const struct rescuer *rescuer = context;
    struct keeper *keeper = rescuer->keeper;

    if (!old || !S_ISREG(old->attr.mode) || tree_entry_is_packed(old) ||
        old->keeping == KEEPING_UNKNOWN || g_hash_table_contains(rescuer->staying, &old->id))
        return tree_entry_exists(old) ? 0 : OVERLAY_SKIP;
    if (rescuer->frozen && !g_hash_table_contains(keeper->packed, &old->id) &&
        !is_volatile(keeper, path)) {
        OWNED(tree_entry) copy = tree_entry_copy(old);

        TRY(pack_file(keeper, path, copy, rescuer->frozen));
    }
    const struct digest identity = tree_entry_identify(old);
    const struct tree_entry *packed = g_hash_table_lookup(keeper->packed, &old->id)
                                          ?: g_hash_table_lookup(keeper->packed, &identity);

    packed = packed ?: find_touched(rescuer, path, old);
    g_autoptr(GBytes) note = packed ? tree_entry_encode(packed) : NULL;
    const int r = note ? packs_add_note(keeper->archive->packs, &old->id, note) : 0;

    return r < 0 ? fail_to_pack(keeper, r, path) : 0;
}

int keeper_rescue(struct keeper *keeper, struct tree_entry *old, struct tree_entry *new,
                  struct tree_entry *displaced, struct base *frozen)
{
    g_autoptr(GHashTable) staying = g_hash_table_new_full(digest_hash, digest_equal, g_free, NULL);
    g_autoptr(GHashTable) inodes = tree_entry_table_new(NULL);
    struct rescuer rescuer = {keeper, frozen, .inodes = inodes};
    struct overlay_walk walk = {keeper->archive->packs, keeper->archive->store->workspace, note_new,
                                &rescuer};

    TRY(overlay_compare(&walk, NULL, NULL, displaced));
    rescuer.staying = staying;
    TRY(overlay_compare(&walk, NULL, old, new));
    walk.visit = rescue;
    return overlay_compare(&walk, NULL, old, new);
}
