#include "history/past.h"

#include "git/directory.h"

int past_begin(struct store *store, char *snapshot, struct past **ret)
{
    OWNED(past) past = g_new(struct past, 1);
    g_autofree char *stage = record_stage_path(store, 0);
    g_autofree char *top = snapshot ? g_canonicalize_filename(snapshot, stage) : NULL;
    uint64_t first;

    *past = (struct past){.store = store,
                          .annex = git_directory_outside(store->workspace),
                          .snapshot = snapshot,
                          .slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    TRY(revision_range(store, &first, &past->reached));
    TRY(record_all_extras(store, &past->extras));
    TRY(base_open(&(struct base_options){.workspace = store->workspace,
                                         .snapshot = top,
                                         .annex = past->annex,
                                         .extras = (const char *const *)past->extras},
                  &past->base));
    TRY(editor_new(past->base, &past->editor));
    *ret = g_steal_pointer(&past);
    return 0;
}

int past_now(struct store *store, struct past **ret)
{
    return past_begin(store, NULL, ret);
}

static int go_back(struct past *past, uint64_t revision)
{
    for (; past->reached > revision; past->reached--)
        TRY(reverse_plan(past, past->reached, past->snapshot != NULL, NULL));
    return 0;
}

int past_open(struct store *store, uint64_t revision, struct past **ret)
{
    OWNED(past) past = NULL;

    TRY(history_check_state(store, revision));
    TRY(past_begin(store, revision_snapshot(store, revision), &past));
    TRY(go_back(past, revision));
    *ret = g_steal_pointer(&past);
    return 0;
}

void past_free(struct past *past)
{
    if (!past)
        return;
    past_free(past->lender);
    editor_free(past->editor);
    base_close(past->base);
    g_hash_table_unref(past->slots);
    g_free(past->snapshot);
    g_free(past->annex);
    g_strfreev(past->extras);
    g_free(past);
}

int past_reverse(struct past *past, uint64_t revision, struct ux_commit_result *conflicts)
{
    TRY(reverse_plan(past, revision, false, conflicts));
    return conflicts ? waive_conflicts(past, revision, conflicts) : 0;
}

/* What a later revision recalled is wherever taking that one back would find it. */
int past_borrow(struct past *past, uint64_t revision, const char *slot, struct image_node **ret)
{
    *ret = NULL;
    if (!past->snapshot && past->reached == revision)
        return 0;
    if (!past->lender)
        TRY(past_now(past->store, &past->lender));
    TRY(go_back(past->lender, revision));

    const struct image_node *node = g_hash_table_lookup(past->lender->slots, slot);
    if (!node)
        return 0;
    return editor_import(
        past->editor, past->lender->editor->image,
        &(struct version){"/", .attr = node->attr, .node = node, .origin = node->staged.origin},
        ret);
}
