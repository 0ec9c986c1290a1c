/* A revision that changes nothing, and records the workspace as it is. */
#include "audit/writer.h"
#include "commit/commit.h"
#include "history/internal.h"
#include "revision/packer.h"
#include "revision/scan.h"
#include "revision/snapshots.h"
#include "ux/mask.h"
#include "workspace/workspace.h"

struct taker {
    struct store *store;
    struct volatiles *volatiles;
    struct tree_entry *packed; /* the workspace, as far as it has been packed; or NULL */
    GPtrArray *missed;
};

/*
 * Packs the whole workspace. It reads only the files that have changed since the last call, or
 * since the state NEWEST.
 */
static int pack_workspace(struct taker *taker, struct archive *archive, struct tree_entry *newest)
{
    AUTO(saver_clear) struct saver saver = saver_begin(archive);
    OWNED(tree_entry) model = g_steal_pointer(&taker->packed) ?: tree_entry_ref(newest);

    saver.is_volatile = packing_is_volatile;
    saver.context = taker->volatiles;
    saver.base = archive->live;
    saver.budget = SAVER_ALL;
    saver.missed = taker->missed;
    if (taker->missed)
        g_ptr_array_set_size(taker->missed, 0);
    TRY(scan_workspace(&(struct scan){archive->live, archive->packs, .wants_packed = true}, model,
                       &taker->packed));
    TRY(saver_pack_tree(&saver, taker->packed, NULL));
    const int r = packs_flush(archive->packs);
    return r < 0 ? store_fail(taker->store, r, "a new pack") : 0;
}

static int open_newest(struct taker *taker, struct archive **archive, struct tree_entry **newest)
{
    struct versions *versions;

    STORE_LOCK(taker->store);
    TRY(archive_open(taker->store, archive));
    TRY(archive_versions(*archive, (*archive)->packed, &versions));
    *newest = versions->state;
    return revision_find_volatiles(taker->store, (*archive)->last, taker->volatiles);
}

/* Most of the reading is done here, without the store's lock, so that commits can go on. */
static int pack_ahead(struct taker *taker)
{
    OWNED(archive) archive = NULL;
    struct tree_entry *newest;

    TRY(open_newest(taker, &archive, &newest));
    return revision_may_have_snapshot(taker->store) ? 0 : pack_workspace(taker, archive, newest);
}

static int capture(struct taker *taker, struct past *past, struct versions *versions,
                   struct tree_entry *newest, struct tree_entry **ret)
{
    struct archive *archive = past->archive;
    struct base *frozen;

    if (!revision_take_snapshot(taker->store, versions->number)) {
        /* An edit that this scan misses must get a later ctime, for the next commit to find it. */
        attr_await(versions->time);
        TRY(pack_workspace(taker, archive, NULL));
        versions->quick_scan = tree_entry_ref(taker->packed);
        *ret = tree_entry_ref(taker->packed);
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
static int is_idle(const struct taker *taker, struct past *past,
                   const struct comparison *comparison, const struct ux_changes *changes)
{
    unsigned count = 0;

    EACH (const struct change, change, changes->list)
        count += !volatiles_cover(taker->volatiles, (change->new ?: change->old)->path);
    TRY(passage_walk(
        &(struct passage){past, .from = comparison->trees[0], .to = comparison->trees[1]},
        count_newly_packed, &count));
    return count == 0;
}

static int record(struct taker *taker, const struct ux_snapshot *snapshot,
                  struct ux_commit_result *result)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    struct store *store = taker->store;
    OWNED(record) nameless = record_new("");
    OWNED(ux_audit_writer) audit = audit_new_writer(store, NULL);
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
    TRY(capture(taker, past, versions, newest, &now));
    const struct comparison comparison = {{number - 1, UX_REVISION_NOW}, {newest ?: now, now}};

    TRY(past_compare(past, &comparison, &changes));
    if (snapshot->if_changed && newest && TRY(is_idle(taker, past, &comparison, changes)))
        return 0;
    TRY(commit_announce(audit, changes, number));

    g_autofree char *message = ux_mask(snapshot->message);
    const struct ux_commit_options options = {message};
    TRY(commit_add_revision(
        &(struct commit_request){store, nameless, NULL, &options, {UX_REVISION_SNAPSHOT}},
        &(struct commit_hooks){&edit},
        &(struct commit_facts){versions, changes, volatiles_targets(taker->volatiles)}));
    TRY(catalog_write(store, &edit));
    *result = (struct ux_commit_result){number, changes->list->len};
    gc_run_by_itself(store);
    return approval_conclude_commit(audit, 0, result);
}

int ux_history_snapshot(struct ux_workspace *workspace, const struct ux_snapshot *snapshot,
                        struct ux_commit_result *result)
{
    if (snapshot->if_instant && !revision_may_have_snapshot(workspace->store))
        return 0;
    OWNED(volatiles) volatiles = volatiles_new(workspace->store->workspace);
    struct taker taker = {workspace->store, volatiles, .missed = snapshot->missed};
    AUTO_FD lock = TRY(packer_lock(workspace->store));
    const int r = packing_run(workspace->store) ?: pack_ahead(&taker) ?: record(&taker, snapshot, result);

    tree_entry_unref(taker.packed);
    TRY(r);
    return packing_run(workspace->store);
}
