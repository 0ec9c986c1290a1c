#include "history/past/past.h"

#include "git/format/layout.h"

int past_open(struct store *store, struct past **ret)
{
    OWNED(past) past = NEW(past, store, store->workspace, .published = ux_list_new());

    past->contents = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)tree_entry_unref,
                                           (GDestroyNotify)stored_entry_free);
    TRY(archive_open(store, &past->archive));
    past->base = past->archive->live;
    TRY(editor_new(past->base, &past->editor));
    *ret = g_steal_pointer(&past);
    return 0;
}

void past_free(struct past *past)
{
    if (!past)
        return;
    image_free(past->listed);
    editor_free(past->editor);
    g_ptr_array_unref(past->published);
    g_hash_table_unref(past->contents);
    archive_close(past->archive);
    g_free(past);
}

/* A pending revision's files get their final ids as its state is worked out. */
static int settle_id(struct archive *archive, const struct tree_entry *entry)
{
    struct tree_entry *ignored;

    return entry->storage == STORAGE_UNSAVED && archive->packed < archive->last
               ? archive_state(archive, archive->last, &ignored)
               : 0;
}

int past_find_contents(struct past *past, uint64_t revision, const char *path,
                       struct tree_entry *entry, const struct stored_entry **ret)
{
    OWNED(tree_entry) place = NULL;

    *ret = g_hash_table_lookup(past->contents, entry);
    if (*ret)
        return 0;
    TRY(settle_id(past->archive, entry));
    TRY(archive_locate(past->archive, revision, path, entry, &place));
    if (!place)
        return 0;
    struct stored_entry *stored = stored_entry_new(past->archive, revision, path, place);

    g_hash_table_insert(past->contents, tree_entry_ref(entry), stored);
    *ret = stored;
    return 0;
}

bool past_has_same_bytes(struct past *past, uint64_t revision, const char *path,
                         struct tree_entry *old, const struct tree_entry *now)
{
    AUTO(content_close) struct content content = CONTENT_NONE;

    if (tree_entry_has_same_contents(old, now))
        return true;
    if (!S_ISREG(old->attr.mode) || !S_ISREG(now->attr.mode) ||
        (old->attr.size != now->attr.size && !git_is_index(path)) ||
        settle_id(past->archive, old) < 0 ||
        archive_open_contents(past->archive, revision, path, old, &content) < 0)
        return false;
    const struct fingerprint print = content_fingerprint_at(&content, path);

    return fingerprint_known(print) &&
           fingerprint_equal(print, content_fingerprint_of(NULL, NULL, past->base, path, path));
}

int past_walk(const struct transition *transition, overlay_visitor *visit, void *context)
{
    return archive_compare(transition->past->archive, NULL, transition->from, transition->to, visit,
                           context);
}

bool past_resolves_for(const struct ux_reversal *reversal, const char *path, bool to_workspace)
{
    const size_t ours = ux_path_longest(path, reversal->ours),
                 theirs = ux_path_longest(path, reversal->theirs);

    return to_workspace ? theirs > ours : ours > theirs || reversal->is_forced;
}
