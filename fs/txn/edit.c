#include "txn/edit.h"

void txn_edit_clear(struct txn_edit *edit)
{
    g_clear_pointer(&edit->rows, stage_batch_free);
    g_clear_pointer(&edit->rewritten, g_hash_table_unref);
}

GPtrArray *txn_list_tops(const struct txn *txn)
{
    GPtrArray *tops = g_ptr_array_new_null_terminated(2, NULL, true);

    g_ptr_array_add(tops, txn->store->workspace);
    if (*txn->record->gitdir)
        g_ptr_array_add(tops, txn->record->gitdir);
    for (char **extra = txn->record->extras; *extra; extra++)
        g_ptr_array_add(tops, *extra);
    return tops;
}

static int write_rows(struct txn *txn, const struct txn_edit *edit, uint32_t *ret)
{
    const uint32_t pinned = stage_pinned(txn->stage);
    struct stage_counters counters;

    TRY(stage_counters(txn->stage, &counters));
    counters.generation = *ret = MAX(counters.generation, pinned) + 1;
    counters.next_id = MAX(counters.next_id, edit->next_id);
    return stage_write(txn->stage, edit->rows, counters, pinned);
}

int txn_plan_revert(const struct txn *txn, struct stage_revert how, struct stage_batch *rows)
{
    how.workspace = txn->store->workspace;

    const int r = stage_plan_revert(txn->stage, &how, rows);
    return r < 0 ? store_fail(txn->store, r, "the stage") : 0;
}

int txn_edit_write(struct txn *txn, struct txn_edit *edit)
{
    const int r = write_rows(txn, edit, &(uint32_t){0});

    return r < 0 ? store_fail(txn->store, r, "the stage") : 0;
}

int txn_edit_prepare(struct txn *txn, struct txn_edit *edit, struct record *next,
                     struct catalog_edit *write)
{
    TRY(txn_leave_base(txn, next, write));
    stage_batch_set_tentative(edit->rows);

    const int r = stage_batch_is_empty(edit->rows) ? 0 : write_rows(txn, edit, &next->confirmed);
    record_set(write, next);
    return r < 0 ? store_fail(txn->store, r, "the stage") : 0;
}

void txn_edit_conclude(struct txn *txn, struct txn_edit *edit, struct record *next, bool is_written)
{
    OWNED(record) spare = next;
    OWNED(record) stored = NULL;
    PRESERVE_ERROR();

    if (is_written) {
        spare = txn->record;
        txn->record = next;
        txn_load_pins(txn);
        return;
    }

    /* A write that reports a failure may have been made all the same. */
    g_clear_pointer(&edit->rows, stage_batch_free);
    edit->is_uncertain = record_get(txn->store, next->name, &stored) < 0 || !stored ||
                         stored->confirmed != txn->record->confirmed || txn_withdraw(txn) < 0;
}

static int release_unused(struct txn *txn)
{
    STORE_LOCK(txn->store);

    txn_prune(txn, false);
    txn_release_bases(txn);
    return 0;
}

void txn_go_on_idle(struct txn *txn)
{
    AUTO(txn_renewal_clear) struct txn_renewal unused = {0};

    ux_warn_if(txn_renew_base(txn, &unused) ?: release_unused(txn));
}

int txn_open_live(const struct txn *txn, struct base **ret)
{
    const struct record *record = txn->record;

    return base_open(&(struct base_options){txn->store->workspace,
                                            .gitdir = *record->gitdir ? record->gitdir : NULL,
                                            .extras = (const char *const *)record->extras},
                     ret);
}
