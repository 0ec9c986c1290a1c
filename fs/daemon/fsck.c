/* Checking a whole store. */
#include "commit/revision.h"
#include "daemon/workspace.h"

static void note(struct ux_fsck *report, int r)
{
    if (r < 0)
        g_ptr_array_add(report->faults, g_memdup2(ux_error(), sizeof(struct ux_error)));
}

static int check_revisions(struct store *store, struct ux_fsck *report)
{
    uint64_t first, last;

    STORE_LOCK(store);
    TRY(revision_range(store, &first, &last));
    for (uint64_t revision = first; revision <= last; revision++, report->revisions++)
        note(report, commit_check_revision(store, revision));
    return 0;
}

int ux_fsck(const char *directory, struct ux_fsck *ret)
{
    OWNED(ux_workspace) workspace = NULL;
    g_autoptr(GPtrArray) transactions = NULL;
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(g_free);
    struct ux_fsck report = {.faults = faults};

    TRY(workspace_find(directory, true, &workspace));
    TRY(check_revisions(workspace->store, &report));
    TRY(ux_transaction_list(workspace, &transactions));
    EACH (const struct ux_transaction, transaction, transactions) {
        OWNED(reading) reading = NULL;
        note(&report, transaction_read(workspace, transaction->name, false, &reading));
        report.transactions++;
    }
    *ret = report;
    g_steal_pointer(&faults);
    return 0;
}
