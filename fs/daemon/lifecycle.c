/* What happens to a transaction's record and stage, from its beginning to its end. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "change/part.h"
#include "commit/commit.h"
#include "commit/publish.h"
#include "daemon/workspace.h"
#include "source/snapshot.h"
#include "sys/durable.h"

int lifecycle_new_stage(struct store *store, struct record *record, bool lazy,
                        struct catalog_edit *edit, struct stage **ret)
{
    g_autofree char *path = NULL;
    int r;

    /* A directory with the next number is one that a crash left, and may be in the sweeping. */
    TRY(catalog_next(store, "stage", &record->stage));
    for (;; record->stage++) {
        g_free(path);
        path = record_stage_path(store, record->stage);
        r = DURABLE(mkdir(path, 0700));
        if (r != -EEXIST)
            break;
    }
    if (r < 0 || (r = stage_create(path, lazy, ret)) < 0)
        return store_fail(store, r, "a new stage");
    *record->snapshot = '\0';
    catalog_count(edit, "stage", record->stage);
    return 0;
}

int lifecycle_pin_sources(struct store *store, struct record *record)
{
    g_clear_pointer(&record->sources, g_variant_unref);
    record->pins = record->stage;
    return catalog_sources(store, &record->sources);
}

int lifecycle_freeze(struct store *store, struct record *record)
{
    g_autofree char *path = record_stage_path(store, record->stage);
    AUTO_FD directory =
        TRY_AS(SYS(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), "cannot open %s", path);

    TRY(lifecycle_pin_sources(store, record));
    g_free(record->snapshot);
    g_free(record->why_live);
    record->snapshot = snapshot_take(store->workspace, directory, &record->why_live);
    return 0;
}

static int stage_described(struct store *store, const struct record *record, int r)
{
    g_autofree char *what = g_strconcat("the stage of ", record->name, NULL);

    if (r >= 0)
        return 0;
    store_fail(store, r, what);
    return r == -EBADMSG || r == -ENOENT ? ux_remedy(r, "`uxfs abort %s` drops it", record->name)
                                         : r;
}

int lifecycle_open_stage(struct store *store, const struct record *record, struct stage **ret)
{
    g_autofree char *path = record_stage_path(store, record->stage);

    /* Rows that are not synced put all others at risk, so only a first run has such. */
    return stage_described(store, record,
                           stage_open(path, *record->boot && record->durable == 0, ret));
}

int lifecycle_open_verified(struct store *store, const struct record *record, uint32_t generation,
                            struct stage **ret)
{
    OWNED(stage) stage = NULL;

    TRY(lifecycle_open_stage(store, record, &stage));
    TRY(stage_described(store, record, stage_verify(stage, generation)));
    *ret = g_steal_pointer(&stage);
    return 0;
}

int lifecycle_open_base(struct store *store, const struct record *record,
                        const struct base_options *options, struct base **ret)
{
    g_autofree char *stage = record_stage_path(store, record->stage);
    g_autofree char *snapshot = *record->snapshot ? ux_path_join(stage, record->snapshot) : NULL;
    struct base_options whole = options ? *options : (struct base_options){0};

    whole.workspace = store->workspace;
    whole.snapshot = snapshot;
    whole.kept = (const char *const *)record->kept;
    whole.kept_root = record->kept_root;
    whole.annex = *record->annex ? record->annex : NULL;
    TRY(base_open(&whole, ret));

    g_autofree char *holder = record_stage_path(store, record->pins),
                    *pins = ux_path_join(holder, "pins");
    base_attach(*ret, record->sources, store->path, pins);
    return 0;
}

static int read_boot(char **ret)
{
    static const char path[] = "/proc/sys/kernel/random/boot_id";

    if (!g_file_get_contents(path, ret, NULL, NULL))
        return ux_remedy(ux_refuse(-EIO, "cannot read %s", path), "mount /proc");
    g_strchomp(*ret);
    return 0;
}

int lifecycle_begin_run(struct record *record, uint32_t generation)
{
    char *boot;

    TRY(read_boot(&boot));
    g_free(record->boot);
    record->boot = boot;
    record->durable = generation;
    record->interrupted = true; /* until it says otherwise */
    return 0;
}

int lifecycle_sync(struct store *store, const struct record *record, struct stage *stage)
{
    int r = stage_sync(stage, record->durable);
    return r < 0 ? store_fail(store, r, "the stage") : 0;
}

int lifecycle_end_run(struct store *store, struct record *record, struct stage *stage)
{
    TRY(lifecycle_sync(store, record, stage));
    *record->boot = '\0';
    return 0;
}

int lifecycle_make_up_name(struct store *store, char **ret)
{
    uint64_t number;

    for (TRY(catalog_next(store, "stage", &number));; number++) {
        g_autofree char *name = g_strdup_printf("t%" PRIu64, number);
        OWNED(record) taken = NULL;

        TRY(record_get(store, name, &taken));
        if (!taken) {
            *ret = g_steal_pointer(&name);
            return 0;
        }
    }
}

void sequel_clear(struct sequel *sequel)
{
    g_clear_pointer(&sequel->stage, stage_close);
    g_clear_pointer(&sequel->record, record_free);
}

int lifecycle_begin_sequel(struct store *store, const struct record *record,
                           struct catalog_edit *edit, struct sequel *ret)
{
    TRY(transaction_get_record(store, record->name, &ret->record));
    g_ptr_array_set_size(ret->record->savepoints, 0);
    record_forget_errands(ret->record, 0);
    ret->record->begun = attr_now();
    TRY(lifecycle_new_stage(store, ret->record, false, edit, &ret->stage));
    TRY(lifecycle_sync(store, ret->record, ret->stage));
    record_set(edit, ret->record);
    return 0;
}

/* The rest is in a stage of its own, which takes the old one's place at the commit point. */
static int leave_rest(const struct claimed *claimed, uint32_t generation, struct stage_batch *rest,
                      struct catalog_edit *edit, struct sequel *sequel)
{
    struct stage_counters counters = {0};

    if (!sequel->stage)
        TRY(lifecycle_begin_sequel(claimed->store, claimed->record, edit, sequel));
    sequel->record->begun = claimed->record->begun;
    EACH (const struct ux_errand, errand, claimed->record->errands)
        ux_errands_add(sequel->record->errands, errand);
    record_set(edit, sequel->record);

    int r = stage_copy(claimed->stage, generation, sequel->stage)
                ?: stage_counters(sequel->stage, &counters);
    counters.generation++;
    r = r ?: stage_write(sequel->stage, rest, counters, 0) ?: stage_sync(sequel->stage, 0);
    return r < 0 ? store_fail(claimed->store, r, "a new stage") : 0;
}

/* Returns whether any is left. */
static int select_part(const struct claimed *claimed, struct image *image, const char *const *paths,
                       struct catalog_edit *edit, struct sequel *sequel)
{
    struct stage_batch *rest;

    TRY(part_select(image, paths, &rest));
    if (!rest)
        return false;
    int r = leave_rest(claimed, image->generation, rest, edit, sequel);
    stage_batch_free(rest);
    return r < 0 ? r : true;
}

int lifecycle_commit(const struct claimed *claimed, uint32_t generation,
                     const struct ux_commit_options *options, struct catalog_edit *edit,
                     struct sequel *sequel, struct ux_commit_result *result)
{
    OWNED(reading) reading = reading_new(claimed->stage);

    TRY(reading_load(reading, claimed->store, claimed->record, generation, false));
    const bool has_rest = options->paths && *options->paths &&
                          TRY(select_part(claimed, reading->image, options->paths, edit, sequel));
    TRY(publish_request(reading->image));
    TRY(gate_pass(claimed, reading->image, options, &result->review));
    if (ux_commit_was_stopped(result))
        return 0;
    TRY(commit_run(&(struct commit_request){claimed->store, claimed->record, reading->image,
                                            options, edit, gate_announce, claimed->trail, has_rest},
                   result));
    result->has_rest = has_rest && !result->conflicts;
    if (!result->conflicts && !has_rest && gate_save_kept(claimed, true) < 0)
        g_message("%s", ux_error()->message);
    return 0;
}

struct ending {
    const struct claimed *claimed;
    const struct ux_commit_options *options;
    struct ux_commit_result *result;
};

static int commit_and_end(void *context)
{
    const struct ending *ending = context;
    const struct claimed *claimed = ending->claimed;
    struct ux_commit_result *result = ending->result;
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    AUTO(sequel_clear) struct sequel sequel = {0};

    catalog_set(&edit, CATALOG_TRANSACTION, claimed->record->name, NULL);
    TRY(lifecycle_commit(claimed, STAGE_LATEST, ending->options, &edit, &sequel, result));
    if (ux_commit_was_stopped(result))
        return 0;
    /* Without a snapshot, the rest goes on over the live directory. */
    if (result->has_rest && lifecycle_freeze(claimed->store, sequel.record) == 0)
        record_put(claimed->store, sequel.record);
    if (!result->has_rest)
        record_drop_claim(claimed->store, claimed->record->name);
    sweep_stages(claimed->store);
    if (result->revision)
        gc_run_by_itself(claimed->store);
    return 0;
}

int lifecycle_commit_and_end(const struct claimed *claimed, const struct ux_commit_options *options,
                             struct ux_commit_result *result)
{
    TRY(publish_run(claimed->store, commit_and_end, &(struct ending){claimed, options, result},
                    result));
    if (result->has_rest && result->revision && claimed->record->sources &&
        publish_pin_anew(claimed->store, claimed->record->name) < 0)
        g_message("%s", ux_error()->message);
    return 0;
}

int lifecycle_end(struct store *store, const struct record *record)
{
    int r = catalog_put(store, CATALOG_TRANSACTION, record->name, NULL);

    /* The stage may be what filled the disk. */
    if (r == -ENOSPC) {
        g_autofree char *path = record_stage_path(store, record->stage);
        stage_destroy(path);
        r = catalog_put(store, CATALOG_TRANSACTION, record->name, NULL);
    }
    TRY(r);
    record_drop_claim(store, record->name);
    sweep_stages(store);
    return 0;
}

/* What a killed run wrote is good for as long as the machine has stayed up. */
static int recover_run(struct store *store, struct record *record)
{
    OWNED(stage) stage = NULL;
    g_autofree char *boot = NULL;

    TRY(read_boot(&boot));
    bool lost = strcmp(boot, record->boot) != 0;
    if (lost)
        g_message("the machine stopped during a run of %s; what that run wrote is dropped",
                  record->name);
    if (lost && record->durable == 0)
        return lifecycle_end(store, record);
    TRY(lifecycle_open_stage(store, record, &stage));
    if (lost) {
        record_forget_savepoints(record, record->durable);
        TRY_AS(stage_rewind(stage, record->durable), "cannot rewind %s", record->name);
    }
    TRY(lifecycle_end_run(store, record, stage));
    return record_put(store, record);
}

bool lifecycle_recover_one(struct store *store, struct record *record)
{
    const int64_t start = g_get_monotonic_time();
    const bool was_running = *record->boot;

    if ((!*record->mountpoint && !was_running) || record_is_claimed(store, record->name))
        return false;
    /* One transaction's trouble must not keep the user from the others, or from aborting it. */
    if ((was_running ? recover_run(store, record) : mount_clear_dead(store, record)) < 0)
        g_message("%s", ux_error()->message);
    else
        gate_note_recovery(store, record,
                           was_running ? "a run was cut short" : "a mount's server died", start);
    return true;
}

int lifecycle_recover(struct store *store)
{
    const int64_t start = g_get_monotonic_time();
    g_autoptr(GPtrArray) records = NULL;

    if (TRY(commit_recover(store)))
        gate_note_recovery(store, NULL, "a commit was rolled back", start);
    TRY(record_all(store, &records));
    EACH (struct record, record, records)
        lifecycle_recover_one(store, record);
    sweep_stages(store);
    return 0;
}
