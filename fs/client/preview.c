/* What a commit would do, worked out on an image that is then thrown away. */
#include "commit/commit.h"
#include "control/reach.h"
#include "diff/part.h"
#include "publish/publish.h"
#include "txn/accept.h"
#include "txn/approval.h"
#include "txn/commit.h"
#include "workspace/workspace.h"

struct previewer {
    struct reading *reading;
    const struct ux_commit_options *options;
    struct ux_commit_result *result;
};

/* Settling conflicts alters an image, so each preview loads a fresh one. */
static int preview(void *context)
{
    const struct previewer *previewer = context;
    const char *const *paths = previewer->options->paths;
    struct reading *reading = previewer->reading;
    AUTO(part_clear) struct part part = {0};
    struct image *image;

    TRY(image_load_again(reading->image, false, &image));
    image_free(reading->image);
    reading->image = image;
    TRY(previewer->options->savepoint ? accept_omit_committed(reading->txn, image) : 0);
    if (paths && *paths)
        TRY(part_select(image, paths, &part));
    previewer->result->has_rest = part.rest || previewer->options->savepoint;
    TRY(publish_request(image));
    TRY(approval_preview(reading->txn, image, previewer->options, &previewer->result->review));
    if (!ux_commit_was_stopped(previewer->result))
        TRY(publish_check_not_pending(reading->txn->store, image));

    const struct commit_request request =
        txn_commit_request(reading->txn, image, previewer->options);
    TRY(commit_find_conflicts(&request, previewer->result));
    return prefetch_check();
}

int ux_transaction_preview(struct ux_workspace *workspace, const char *name,
                           const struct ux_commit_options *options, struct ux_commit_result *result,
                           struct ux_changes **ret)
{
    OWNED(reading) reading = NULL;

    TRY(reach_read_at(workspace->store, name, options->savepoint, &reading));
    TRY(publish_dry_run(workspace->store, preview, &(struct previewer){reading, options, result},
                        result));
    return reading_effect(&reading, ret);
}

int ux_changes_foresee(struct ux_changes *changes, const struct ux_commit_options *options,
                       struct ux_commit_result *result)
{
    return txn_foresee_conflicts(((const struct reading *)changes->lender)->txn, changes->image,
                                 options, result);
}
