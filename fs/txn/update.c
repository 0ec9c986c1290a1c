/*
 * Taking in what has changed in the workspace. An update merges the two as a commit would, but
 * writes the result to the stage, and leaves the workspace alone.
 */

#include "audit/writer.h"
#include "publish/publish.h"
#include "tree/editor.h"
#include "txn/commit.h"
#include "txn/reads.h"
#include "txn/runs.h"
#include "txn/trash.h"
#include "txn/turns.h"

static int plan_rows(struct txn *txn, struct image *image, struct txn_edit *edit)
{
    g_autoptr(GPtrArray) tops = txn_list_tops(txn);
    const struct stage_revert how = {image->generation,
                                     0,
                                     txn->store->workspace,
                                     UX_STRV(tops),
                                     .spares_reads = true,
                                     .spares_tops = true,
                                     .is_served = edit->user != TXN_USER_NONE};
    struct stage_counters counters = {0};
    OWNED(base) live = NULL;

    edit->rows = stage_batch_new();
    const int r =
        stage_counters(txn->stage, &counters) ?: stage_plan_revert(txn->stage, &how, edit->rows);
    TRY(r < 0 ? store_fail(txn->store, r, "the stage") : txn_open_live(txn, &live));

    struct restaging ids = {MAX(counters.next_id, edit->next_id), edit->find_directory,
                            edit->context};
    TRY(image_restage(image, live, &ids, edit->rows));
    edit->next_id = ids.next_id;
    edit->is_restaged = true;
    return reads_after_update(image, live, edit->rows);
}

int txn_update(struct txn *txn, uint32_t generation, const struct ux_commit_options *given,
               struct txn_edit *edit, struct ux_commit_result *result)
{
    const struct ux_commit_options options = {
        .ours = given->ours, .theirs = given->theirs, .merge = true};
    AUTO(catalog_edit_clear) struct catalog_edit write = {0};
    OWNED(reading) reading = NULL;

    TRY(reading_open(txn, generation, false, &reading));
    const struct commit_request request = txn_commit_request(txn, reading->image, &options);
    TRY(publish_request(reading->image));
    TRY(commit_find_conflicts(&request, result));
    TRY(prefetch_check());
    if (result->conflicts)
        return 0;

    if (edit->user == TXN_USER_NONE)
        TRY(runs_close(txn, generation));
    if (result->given_up + result->merged > 0)
        TRY(trash_add(txn, 0, result->given_up ? "theirs" : "update", &write, &result->dropped));
    TRY(plan_rows(txn, reading->image, edit));

    struct record *next = record_copy(txn->record);
    turns_note_update(next);
    const int r = txn_edit_prepare(txn, edit, next, &write) ?: catalog_write(txn->store, &write);
    txn_edit_conclude(txn, edit, next, r == 0);
    TRY(r);
    ux_warn_if(ux_audit_record(txn->audit, UX_EVENT_UPDATE, NULL, json_object()));
    return 0;
}
