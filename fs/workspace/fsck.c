/* Checking a whole store. */
#include <fcntl.h>

#include "control/reach.h"
#include "publish/publish.h"
#include "revision/record.h"
#include "revision/verify.h"
#include "workspace/workspace.h"

static void note(struct ux_fsck *report, int r)
{
    if (r < 0)
        g_ptr_array_add(report->faults, g_memdup2(ux_error(), sizeof(struct ux_error)));
}

static void check_edit(uint64_t revision, GVariant *source, const struct edit *edit, unsigned index,
                       struct ux_fsck *report)
{
    g_autofree char *path = ux_path_join(spec_text(source, "path"), edit->path),
                    *displaced = outgoing_displaced(edit);

    for (int is_new = 0; is_new < 2; is_new++) {
        AUTO(content_close) struct content content = CONTENT_NONE;
        const uint32_t mode = is_new ? edit->new_mode : edit->old_mode;

        if (mode && !S_ISDIR(mode) &&
            outgoing_open(is_new ? edit->file : displaced, mode,
                          outgoing_fingerprint(source, index, is_new), path, &content) < 0)
            verify_add_fault(report->faults, path, &revision, 1);
    }
}

/* Checks the files that revisions sent to sources, which are in none of history's trees. */
static int check_sources(struct store *store, struct ux_fsck *report)
{
    uint64_t first, last;

    STORE_LOCK(store);
    TRY(revision_range(store, &first, &last));
    for (uint64_t revision = first; revision <= last; revision++, report->revisions++) {
        g_autoptr(GVariant) record = NULL;

        TRY(revision_get(store, revision, &record));
        g_autoptr(GVariant) sources =
            g_variant_lookup_value(record, "sources", G_VARIANT_TYPE("aa{sv}"));
        EACH_ELEMENT (source, sources) {
            g_autoptr(GArray) edits = outgoing_edits(store, revision, source);

            for (unsigned i = 0; i < edits->len; i++)
                check_edit(revision, source, &g_array_index(edits, struct edit, i), i, report);
        }
    }
    return 0;
}

/* A transaction that has ended since it was listed cannot be read, but is not damaged. */
static int check_transaction(struct ux_workspace *workspace, const struct ux_transaction *listed,
                             struct ux_fsck *report)
{
    OWNED(reading) reading = NULL;
    OWNED(record) record = NULL;
    const uint64_t id = listed->trash.id;
    const int r = id ? workspace_read_trash(workspace->store, id, &reading)
                     : reach_read(workspace->store, listed->name, false, &reading);
    const struct ux_error cause = *ux_error();

    if (r < 0 &&
        (id ? record_get_dropped(workspace->store, id, &record)
            : record_get(workspace->store, listed->name, &record)) == 0 &&
        (!record || attr_timespec(record->begun).tv_sec != listed->begun))
        return 0;
    *ux_error() = cause;
    TRY(r == -EPROTONOSUPPORT ? r : 0); /* a server of another release is no damage either */
    note(report, r);
    report->transactions += id == 0;
    return 0;
}

static GPtrArray *list_rescued(const struct store *store)
{
    GPtrArray *paths = ux_list_new();
    AUTO_FD rescued = ux_path_open(store->fd, "rescued", O_PATH | O_DIRECTORY);
    g_autoptr(GPtrArray) names = NULL;

    if (rescued >= 0 && file_list(rescued, &names) == 0)
        EACH (const struct listed, listed, names)
            g_ptr_array_add(paths, g_build_filename(store->path, "rescued", listed->name, NULL));
    return paths;
}

int ux_fsck(const char *directory, struct ux_fsck *ret)
{
    OWNED(ux_workspace) workspace = NULL;
    g_autoptr(GPtrArray) transactions = NULL, trash = NULL;
    g_autoptr(GPtrArray) faults = ux_list_new();
    struct ux_fsck report = {.faults = faults};

    TRY(workspace_find(directory, true, &workspace));
    TRY(check_sources(workspace->store, &report));
    note(&report, verify_history(workspace->store, faults));
    TRY(ux_transaction_list(workspace, &transactions));
    TRY(ux_trash_list(workspace, &trash));
    g_ptr_array_extend_and_steal(transactions, g_steal_pointer(&trash));
    EACH (const struct ux_transaction, transaction, transactions)
        TRY(check_transaction(workspace, transaction, &report));
    report.rescued = list_rescued(workspace->store);
    *ret = report;
    g_steal_pointer(&faults);
    return 0;
}
