/* What a commit would do, worked out on an image that is then thrown away. */
#include "commit/commit.h"
#include "control/reach.h"
#include "diff/part.h"
#include "publish/publish.h"
#include "txn/approval.h"
#include "txn/commit.h"
#include "workspace/workspace.h"

struct previewer {
    struct reading *reading;
    const struct ux_commit_options *options;
    struct ux_commit_result *result;
};

/* Settling conflicts alters an image, so each preview loads a fresh one. */
static int load_again(const struct image *image, struct image **ret)
{
    return image_load(image->stage, image->generation, image->base, false, ret);
}

static int find_conflicts(const struct txn *txn, struct image *image,
                          const struct ux_commit_options *options, struct ux_commit_result *result)
{
    const struct commit_request request = txn_commit_request(txn, image, options);

    return commit_find_conflicts(&request, result);
}

static int preview(void *context)
{
    const struct previewer *previewer = context;
    const char *const *paths = previewer->options->paths;
    struct reading *reading = previewer->reading;
    AUTO(part_clear) struct part part = {0};
    struct image *image;

    TRY(load_again(reading->image, &image));
    image_free(reading->image);
    reading->image = image;
    if (paths && *paths)
        TRY(part_select(image, paths, &part));
    previewer->result->has_rest = part.rest != NULL;
    TRY(publish_request(image));
    TRY(approval_preview(reading->txn, image, previewer->options, &previewer->result->review));
    if (!ux_commit_was_stopped(previewer->result))
        TRY(publish_check_not_pending(reading->txn->store, image));
    TRY(find_conflicts(reading->txn, image, previewer->options, previewer->result));
    return prefetch_check();
}

int ux_transaction_preview(struct ux_workspace *workspace, const char *name,
                           const struct ux_commit_options *options, struct ux_commit_result *result,
                           struct ux_changes **ret)
{
    OWNED(reading) reading = NULL;

    TRY(reach_read(workspace->store, name, false, &reading));
    TRY(publish_dry_run(workspace->store, preview, &(struct previewer){reading, options, result},
                        result));
    return reading_effect(&reading, ret);
}

int ux_changes_foresee(struct ux_changes *changes, const struct ux_commit_options *options,
                       struct ux_commit_result *result)
{
    const struct txn *txn = ((const struct reading *)changes->lender)->txn;
    g_autoptr(GPtrArray) remotes = NULL;
    OWNED(image) image = NULL;
    OWNED(record) now = NULL;

    if (!changes->image->root)
        return 0;
    TRY(load_again(changes->image, &image));
    TRY(publish_take_out(image, &remotes));

    OWNED(prefetch) prefetch = prefetch_new(txn->store->path, NULL);
    STORE_LOCK(txn->store);
    TRY(record_get(txn->store, txn->record->name, &now));
    /* If the view was committed since it was read, its changes would conflict with themselves. */
    if (txn_is_served(txn->record) &&
        (!now || now->stage != txn->record->stage || now->confirmed != txn->record->confirmed))
        return 0;
    prefetch_go_offline(prefetch);
    const int r = find_conflicts(txn, image, options, result);
    prefetch_go_online();
    return r < 0 ? r : (int)remotes->len;
}
