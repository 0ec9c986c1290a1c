/* Committing a transaction: its review, the part that stays staged, and what goes to the trash. */

#include <string.h>

#include "diff/part.h"
#include "persist/persist.h"
#include "publish/publish.h"
#include "txn/approval.h"
#include "txn/commit.h"
#include "txn/runs.h"
#include "txn/trash.h"
#include "ux/mask.h"

enum {
    COMMIT_OVERHEAD = 4 << 20 /* what a commit needs of the disk, besides a copy of its stage */
};

struct committer {
    struct txn *txn;
    uint32_t generation;
    const struct ux_commit_options *options;
    const struct ux_postcommit_plan *after_commit;
    struct commit_hooks hooks;
    struct txn **next;
    bool has_rest, has_scratch;
    struct txn *scratch; /* the copy of the scratch that goes to the trash */
    uint64_t dropped;
    GPtrArray *places;
};

static void committer_clear(struct committer *committer)
{
    txn_free(committer->scratch);
    g_strfreev(committer->hooks.commands);
    g_clear_pointer(&committer->hooks.host_actions, g_ptr_array_unref);
    g_clear_pointer(&committer->places, g_ptr_array_unref);
}

/* Puts the uncommitted REST in a new stage, which replaces the old one at the commit point. */
static int stage_rest(struct committer *committer, const struct image *part,
                      struct stage_batch *rest)
{
    const struct txn *txn = committer->txn;
    struct stage_counters counters = {0};

    if (!*committer->next)
        TRY(txn_begin_next(txn, committer->hooks.edit, committer->next));

    struct txn *next = *committer->next;
    next->record->begun = txn->record->begun;
    record_set_requirements(next->record, &txn->record->requirements);
    EACH (const struct ux_host_action, action, txn->record->host_actions)
        ux_host_actions_add(next->record->host_actions, action);

    int r = stage_copy(txn->stage, committer->generation, next->stage)
                ?: stage_counters(next->stage, &counters);
    if (r == 0)
        TRY(runs_carry(txn, MIN(committer->generation, counters.generation), part, next));
    record_set(committer->hooks.edit, next->record);
    counters.generation++;
    r = r ?: stage_write(next->stage, rest, counters, 0) ?: stage_sync(next->stage, 0);
    return r < 0 ? store_fail(txn->store, r, "a new stage") : 0;
}

static int select_part(struct committer *committer, struct image *image)
{
    const char *const *paths = committer->options->paths;
    struct stage_batch *rest = NULL;

    if (paths && *paths)
        TRY(part_select(image, paths, &rest));
    committer->has_rest = rest != NULL;
    if (!rest)
        return 0;

    const int r = stage_rest(committer, image, rest);
    stage_batch_free(rest);
    return r;
}

static int identify(struct store *store, struct ux_changes *changes, struct ux_settled *ret)
{
    TRY(ux_changes_digest(changes, ret->digest));
    return catalog_next(store, "revision", &ret->revision);
}

static int require_as_checked(struct store *store, struct ux_changes *changes,
                              const struct ux_settled *checked)
{
    struct ux_settled now;

    TRY(identify(store, changes, &now));
    if (strcmp(now.digest, checked->digest) == 0 && now.revision == checked->revision)
        return 0;
    return ux_remedy(
        ux_refuse(UX_NOT_AS_CHECKED, "what would be committed changed while it was being checked"),
        "stop what is writing in its view or committing beside it, and commit again");
}

/* Adds the scratch to the trash, without the persistent state, which is saved elsewhere. */
static int save_scratch(struct committer *committer)
{
    OWNED(reading) reading = NULL;

    TRY(reading_open(committer->txn, committer->generation, true, &reading));
    persist_leave_out(committer->txn->record, reading->image);
    TRY(image_prune(reading->image));
    committer->places = diff_places(reading->image);
    if (committer->places->len == 0 || committer->dropped)
        return 0;
    return trash_add_scratch(committer->txn, reading->image, committer->hooks.edit,
                             &committer->scratch, &committer->dropped);
}

/* This failure does not stop the commit: any scratch that matters has already needed approval. */
static void save_scratch_or_warn(struct committer *committer)
{
    if (!committer->has_scratch || committer->has_rest)
        return;
    committer->has_scratch = false; /* once is enough, however many tries the commit takes */
    if (save_scratch(committer) < 0)
        ux_warn("the trash cannot keep what was written outside the workspace: %s",
                ux_error()->message);
}

/*
 * Invariant I1: the trash's entry is ready before the workspace changes, and is written at the
 * commit point.
 */
static int on_settled(void *context, struct ux_changes *changes,
                      const struct ux_commit_result *result)
{
    struct committer *committer = context;
    struct txn *txn = committer->txn;

    if (committer->options->checked)
        TRY(require_as_checked(txn->store, changes, committer->options->checked));
    g_clear_pointer(&committer->hooks.commands, g_strfreev);
    TRY(runs_list_commands(txn, changes->image, &committer->hooks.commands));
    if (result->given_up > 0)
        return trash_add(txn, 0, "theirs", committer->hooks.edit, &committer->dropped);
    if (txn->record->savepoints->len > 0)
        TRY(trash_add(txn, 0, "commit", committer->hooks.edit, &committer->dropped));
    save_scratch_or_warn(committer);
    return 0;
}

static void make_room(struct txn *txn)
{
    const uint64_t size = txn_size(txn->store, txn->record);
    const uint64_t wanted = size + size / 8 + COMMIT_OVERHEAD;
    struct disk_space space;

    if (stage_disk_space(txn->stage, &space) < 0 || space.free >= wanted)
        return;
    stage_trim(txn->stage);
    stage_settle_space(txn->stage);
    trash_make_room(txn->store, txn, wanted, 0);
}

struct commit_request txn_commit_request(const struct txn *txn, struct image *image,
                                         const struct ux_commit_options *options)
{
    const struct record *record = txn->record;
    struct commit_request request = {txn->store, record, image, options};

    if (*record->reversal && !(options->paths && *options->paths))
        request.intent = (struct intent){intent_parse_kind(record->reversal), record->reversed,
                                         (const char *const *)record->restored};
    return request;
}

static void on_finish(void *context, uint64_t revision)
{
    const struct committer *committer = context;

    txn_record_postcommit(committer->txn->record, committer->after_commit, &committer->hooks,
                          revision);
}

int txn_commit_generation(struct txn *txn, uint32_t generation,
                          const struct ux_commit_options *options,
                          const struct ux_postcommit_plan *after_commit, struct catalog_edit *edit,
                          struct txn **next, struct ux_commit_result *result)
{
    AUTO(committer_clear)
    struct committer committer = {
        txn,
        generation,
        options,
        after_commit,
        {edit, txn->audit, .settled = on_settled, .finish = on_finish, .context = &committer},
        next};
    OWNED(reading) reading = NULL;

    TRY(reading_open(txn, generation, false, &reading));
    committer.has_scratch = reading->image->has_scratch;
    if (reading->image->root)
        make_room(txn);
    TRY(select_part(&committer, reading->image));
    TRY(publish_request(reading->image));
    TRY(approval_check_commit(txn, reading->image, options, &result->review));
    if (ux_commit_was_stopped(result))
        return 0;
    struct ux_commit_options masked = *options;
    g_autofree char *message = ux_mask(options->message);
    const struct commit_request request = txn_commit_request(txn, reading->image, &masked);

    masked.message = message;
    committer.hooks.host_actions =
        txn_list_host_actions(committer.has_rest ? NULL : txn->record, after_commit);
    TRY(commit_run(&request, &committer.hooks, result));
    if (result->conflicts)
        return 0;
    result->has_rest = committer.has_rest;
    result->dropped = committer.dropped;
    result->scratch = g_steal_pointer(&committer.places);
    if (!committer.has_rest && (reading->image->has_scratch || base_layers(reading->base)->len > 0))
        ux_warn_if(approval_save_persistent(txn, reading->image, false));
    return 0;
}

struct ending {
    struct txn *txn;
    const struct ux_commit_options *options;
    const struct ux_postcommit_plan *after_commit;
    struct ux_commit_result *result;
};

static int commit_and_end(void *context)
{
    const struct ending *ending = context;
    struct txn *txn = ending->txn;
    struct ux_commit_result *result = ending->result;
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    OWNED(txn) next = NULL;

    record_delete(&edit, txn->record);
    TRY(txn_commit_generation(txn, STAGE_LATEST, ending->options, ending->after_commit, &edit,
                              &next, result));
    if (ux_commit_was_stopped(result))
        return 0;
    /* If the new snapshot cannot be recorded, the rest goes on with a live base. */
    if (!result->has_rest || !next)
        txn_set_state(txn, TXN_COMMITTED, NULL);
    else if (txn_freeze(next) == 0)
        record_put(txn->store, next->record);
    txn_release_stage(txn);
    return 0;
}

int txn_commit_and_end(struct txn *txn, const struct ux_commit_options *options,
                       const struct ux_postcommit_plan *after_commit,
                       struct ux_commit_result *result)
{
    TRY(publish_run(txn->store, commit_and_end,
                    &(struct ending){txn, options, after_commit, result}, result));
    if (result->has_rest && result->revision && txn->record->sources)
        ux_warn_if(publish_repin(txn->store, txn->record->name));
    return 0;
}

struct settler {
    struct reading *reading;
    const struct ux_commit_options *options;
    struct ux_settled *tree;
    struct ux_commit_result result;
};

static int settle(void *context)
{
    struct settler *settler = context;
    const struct txn *txn = settler->reading->txn;
    struct image *image = settler->reading->image;
    const struct commit_request request = txn_commit_request(txn, image, settler->options);
    OWNED(ux_changes) changes = NULL;

    TRY(publish_request(image));
    TRY(commit_settle(&request, &settler->result));
    if (settler->result.conflicts || !settler->tree)
        return 0;
    TRY(diff_list(image, &changes));
    return identify(txn->store, changes, settler->tree);
}

int txn_settle(struct reading *reading, const struct ux_commit_options *options,
               struct ux_settled *tree)
{
    struct settler settler = {reading, options, tree};

    if (tree)
        *tree = (struct ux_settled){0};

    const int r = publish_dry_run(reading->txn->store, settle, &settler, &settler.result);
    const bool is_clear = !settler.result.conflicts;

    ux_commit_result_clear(&settler.result);
    return r < 0 ? r : is_clear;
}
