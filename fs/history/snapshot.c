/* A revision that changes nothing, and records the workspace as it is. */
#include "audit/writer.h"
#include "commit/commit.h"
#include "history/internal.h"
#include "revision/packer.h"
#include "revision/scan.h"
#include "revision/snapshots.h"
#include "txn/approval.h"
#include "ux/mask.h"
#include "workspace/gc.h"
#include "workspace/packing.h"
#include "workspace/workspace.h"

struct recorder {
    struct store *store;
    struct volatiles *volatiles;
    struct tree_entry *packed; /* the workspace, as far as it has been packed; or NULL */
    GPtrArray *missed;
};

/*
 * Packs the whole workspace. It reads only the files that have changed since the last call, or
 * since the state NEWEST.
 */
static int pack_workspace(struct recorder *recorder, struct archive *archive,
                          struct tree_entry *newest)
{
    AUTO(saver_clear) struct saver saver = saver_begin(archive);
    OWNED(tree_entry) model = g_steal_pointer(&recorder->packed) ?: tree_entry_ref(newest);

    saver.is_volatile = packing_is_volatile;
    saver.context = recorder->volatiles;
    saver.base = archive->live;
    saver.budget = SAVER_ALL;
    saver.missed = recorder->missed;
    if (recorder->missed)
        g_ptr_array_set_size(recorder->missed, 0);
    TRY(scan_workspace(&(struct scan){archive->live, archive->packs, .wants_packed = true}, model,
                       &recorder->packed));
    TRY(saver_pack_tree(&saver, recorder->packed, NULL));
    const int r = packs_flush(archive->packs);
    return r < 0 ? store_fail(recorder->store, r, "a new pack") : 0;
}

static int open_newest(struct recorder *recorder, struct archive **archive,
                       struct tree_entry **newest)
{
    struct versions *versions;

    STORE_LOCK(recorder->store);
    TRY(archive_open(recorder->store, archive));
    TRY(archive_versions(*archive, (*archive)->packed, &versions));
    *newest = versions->state;
    return revision_find_volatiles(recorder->store, (*archive)->last, recorder->volatiles);
}

/* Most of the reading is done here, without the store's lock, so that commits can go on. */
static int pack_ahead(struct recorder *recorder)
{
    OWNED(archive) archive = NULL;
    struct tree_entry *newest = NULL;

    TRY(open_newest(recorder, &archive, &newest));
    return revision_may_have_snapshot(recorder->store) ? 0
                                                       : pack_workspace(recorder, archive, newest);
}

static int capture(struct recorder *recorder, struct past *past, struct versions *versions,
                   struct tree_entry *newest, struct tree_entry **ret)
{
    struct archive *archive = past->archive;
    struct base *frozen;

    if (!revision_take_snapshot(recorder->store, versions->number)) {
        /* An edit that this scan misses must get a later ctime, for the next commit to find it. */
        attr_await(versions->time);
        TRY(pack_workspace(recorder, archive, NULL));
        versions->quick_scan = tree_entry_ref(recorder->packed);
        *ret = tree_entry_ref(recorder->packed);
        return 0;
    }
    TRY(archive_frozen(archive, versions->number, &frozen));
    return scan_workspace(&(struct scan){frozen, archive->packs}, newest, ret);
}

static int count_newly_packed(void *count, const char *path, struct tree_entry *old,
                              struct tree_entry *new)
{
    *(unsigned *)count += old && new && !tree_entry_is_directory(new) &&
                          tree_entry_is_packed(new) && !tree_entry_is_packed(old);
    return 0;
}

/* Returns whether a new revision would record nothing that the newest one lacks. */
static int has_nothing_new(const struct recorder *recorder, struct past *past,
                           const struct comparison *comparison, const struct ux_changes *changes)
{
    unsigned count = 0;

    EACH (const struct change, change, changes->list)
        count += !volatiles_cover(recorder->volatiles, (change->new ?: change->old)->path);
    TRY(archive_compare(past->archive, NULL, comparison->trees[0], comparison->trees[1],
                        count_newly_packed, &count));
    return count == 0;
}

static int record(struct recorder *recorder, const struct ux_snapshot *snapshot,
                  struct ux_commit_result *result)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    struct store *store = recorder->store;
    OWNED(record) nameless = record_new("");
    OWNED(ux_audit) audit = audit_new_writer(store, NULL);
    OWNED(past) past = NULL;
    OWNED(ux_changes) changes = NULL;
    OWNED(tree_entry) now = NULL;
    struct tree_entry *newest = NULL;
    struct versions *last;

    STORE_LOCK(store);
    TRY(commit_recover(store));
    TRY(past_open(store, &past));
    const uint64_t number = past->archive->last + 1;
    OWNED(versions) versions = versions_new(number);

    TRY(archive_versions(past->archive, number - 1, &last));
    if (last->state || last->before)
        TRY(archive_state(past->archive, number - 1, &newest));
    TRY(capture(recorder, past, versions, newest, &now));
    const struct comparison comparison = {{number - 1, UX_REVISION_NOW}, {newest ?: now, now}};

    TRY(history_compare(past, &comparison, &changes));
    if (snapshot->if_changed && newest &&
        TRY(has_nothing_new(recorder, past, &comparison, changes)))
        return 0;
    TRY(commit_audit_changes(audit, changes, number));

    g_autofree char *message = ux_mask(snapshot->message);
    const struct ux_commit_options options = {message};
    TRY(commit_add_revision(
        &(struct commit_request){store, nameless, NULL, &options, {UX_REVISION_SNAPSHOT}},
        &(struct commit_hooks){&edit},
        &(struct commit_facts){versions, changes, volatiles_targets(recorder->volatiles)}));
    TRY(catalog_write(store, &edit));
    *result = (struct ux_commit_result){number, changes->list->len};
    gc_run_automatic(store);
    return approval_conclude_commit(audit, 0, result);
}

int ux_history_snapshot(struct ux_workspace *workspace, const struct ux_snapshot *snapshot,
                        struct ux_commit_result *result)
{
    if (snapshot->if_instant && !revision_may_have_snapshot(workspace->store))
        return 0;
    OWNED(volatiles) volatiles = volatiles_new(workspace->store->workspace);
    struct recorder recorder = {workspace->store, volatiles, .missed = snapshot->missed};
    AUTO_FD lock = TRY(packer_lock(workspace->store));

    TRY(packing_run(workspace->store));
    int r = pack_ahead(&recorder);

    if (r == 0)
        r = record(&recorder, snapshot, result);
    tree_entry_unref(recorder.packed);
    TRY(r);
    return packing_run(workspace->store);
}
