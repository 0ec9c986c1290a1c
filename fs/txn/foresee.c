/* What would stop a commit, found without contacting a remote. */
#include "diff/derived.h"
#include "persist/persist.h"
#include "publish/publish.h"
#include "txn/approval.h"
#include "txn/commit.h"

/* Returns how many sources it skipped. This alters IMAGE. The caller holds the store's lock. */
static int find_conflicts(const struct txn *txn, struct image *image,
                          const struct ux_commit_options *options, struct ux_commit_result *result)
{
    const struct commit_request request = txn_commit_request(txn, image, options);
    OWNED(prefetch) prefetch = prefetch_new(txn->store->path, NULL);
    g_autoptr(GPtrArray) remotes = NULL;

    if (!image->root)
        return 0;
    TRY(publish_take_out(image, &remotes));
    prefetch_go_offline(prefetch);
    const int r = commit_find_conflicts(&request, result);
    prefetch_go_online();
    return r < 0 ? r : (int)remotes->len;
}

int txn_foresee_conflicts(const struct txn *txn, const struct image *image,
                          const struct ux_commit_options *options, struct ux_commit_result *result)
{
    OWNED(image) copy = NULL;
    OWNED(record) now = NULL;

    if (!image->root)
        return 0;
    TRY(image_load_again(image, false, &copy));

    STORE_LOCK(txn->store);
    TRY(record_get(txn->store, txn->record->name, &now));
    /* If the view was committed since it was read, its changes would conflict with themselves. */
    if (txn_is_served(txn->record) &&
        (!now || now->stage != txn->record->stage || now->confirmed != txn->record->confirmed))
        return 0;
    return find_conflicts(txn, copy, options, result);
}

/* The places whose contents seldom stop a commit, and that may have very many files. */
struct bulk {
    GPtrArray *tops;    /* that commit */
    GPtrArray *scratch; /* that nothing in holds a commit */
};

static bool is_bulk(const void *context, const char *path)
{
    const struct bulk *bulk = context;

    EACH (const char, top, bulk->tops) {
        const char *inside = ux_path_below(path, top);

        EACH_PIECE (name, inside ?: "", "/")
            if (derived_is_build_directory(name))
                return true;
        if (ux_path_overlaps(path, top))
            return false;
    }
    return ux_path_within_any(path, UX_STRV(bulk->scratch));
}

int txn_foresee_obstacles(struct txn *txn, uint32_t generation, struct ux_commit_result *result)
{
    g_autoptr(GPtrArray) tops = txn_list_tops(txn), persistent = persist_paths(txn->record),
                         scratch = g_ptr_array_new_null_terminated(4, NULL, true);
    const struct image_filter filter = {is_bulk, &(struct bulk){tops, scratch}};
    OWNED(reading) reading = reading_new(txn, false);
    OWNED(ux_changes) changes = NULL;

    g_ptr_array_extend(scratch, persistent, NULL, NULL);
    g_ptr_array_add(scratch, "/tmp");
    TRY(txn_open_base(txn, NULL, &reading->base));
    TRY(image_load_some(txn->stage, generation, reading->base, false, &filter, &reading->image));
    TRY(diff_list(reading->image, &changes));
    TRY(approval_foresee(txn, changes, &result->review));

    STORE_LOCK(txn->store);
    TRY(find_conflicts(txn, reading->image, &(struct ux_commit_options){0}, result));
    return 0;
}
