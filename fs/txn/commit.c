/* Committing a transaction: its review, the part that stays staged, and what goes to the trash. */

#include <string.h>

#include "diff/part.h"
#include "persist/persist.h"
#include "publish/publish.h"
#include "txn/accept.h"
#include "txn/approval.h"
#include "txn/commit.h"
#include "txn/reads.h"
#include "txn/runs.h"
#include "txn/trash.h"
#include "txn/turns.h"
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
    struct txn_edit *edit;
    struct image *image;
    struct part part;
    const struct savepoint *savepoint; /* whose state commits, or NULL */
    struct accepted *accepted;         /* with that */
    uint32_t given_up;
    GPtrArray *written;  /* if later work builds on it, as reads_list_written() gives it */
    struct record *next; /* of the transaction that goes on, once its rows are being written */
    bool has_scratch;
    struct txn *scratch; /* the copy of the scratch that goes to the trash */
    uint64_t dropped;
    GPtrArray *places;
};

static void committer_clear(struct committer *committer)
{
    part_clear(&committer->part);
    accept_free(committer->accepted);
    g_clear_pointer(&committer->written, g_ptr_array_unref);
    txn_free(committer->scratch);
    g_strfreev(committer->hooks.commands);
    g_strfreev(committer->hooks.prompts);
    g_clear_pointer(&committer->hooks.host_actions, g_ptr_array_unref);
    g_clear_pointer(&committer->places, g_ptr_array_unref);
}

static bool has_rest(const struct committer *committer)
{
    return committer->part.rest || committer->savepoint;
}

static bool is_running(const struct committer *committer)
{
    return committer->edit->user == TXN_USER_JOB;
}

/* A running job's scratch carries on, apart from what an approval has dropped of it. */
static GPtrArray *list_taken(const struct committer *committer)
{
    const bool is_by_paths = committer->part.rest;
    GPtrArray *paths = is_by_paths ? g_ptr_array_new_null_terminated(1, NULL, true)
                                   : txn_list_tops(committer->txn);

    EACH (char, path, is_by_paths ? committer->part.paths : NULL)
        g_ptr_array_add(paths, path);
    if (!has_rest(committer) && !is_running(committer))
        g_ptr_array_add(paths, "/");
    else if (!has_rest(committer))
        EACH_VALUE (char, path, committer->image->abandoned)
            g_ptr_array_add(paths, path);
    return paths;
}

/* The record of the transaction as it goes on, once the TAKEN paths have been committed. */
static struct record *describe_rest(const struct committer *committer, GPtrArray *taken,
                                    uint64_t revision)
{
    struct record *next = record_copy(committer->txn->record);

    EACH (struct savepoint, savepoint, next->savepoints)
        savepoint->next_revision = savepoint->next_revision ?: revision;
    if (committer->part.rest)
        turns_note_part(next, taken, revision);
    else
        turns_note_commit(next, committer->savepoint ? committer->savepoint->label : NULL,
                          revision);

    if (committer->given_up > 0)
        turns_note_theirs(next, committer->given_up);
    if (!has_rest(committer)) {
        record_forget_host_actions(next, 0);
        g_ptr_array_set_size(next->runs, 0);
        record_forget_past(next);
        next->begun = attr_now();
    }
    if (!has_rest(committer) && is_running(committer)) {
        record_add_run(next, &(struct run){next->command, committer->generation, STAGE_LATEST});
    } else if (!has_rest(committer)) {
        g_ptr_array_set_size(next->savepoints, 0);
        record_set_requirements(next, &(struct ux_requirements){0});
    }

    /* If a resumed run fails, it is rewound to its start. */
    if (next->savepoints->len > 0 || (is_running(committer) && next->run_start > 0))
        record_add_committed(next, UX_STRV(taken), committer->image->generation);
    else
        g_ptr_array_set_size(next->committed, 0);
    return next;
}

static int plan_rest(struct committer *committer, GPtrArray *taken)
{
    struct txn_edit *edit = committer->edit;
    const struct stage_revert how = {committer->generation, .reverted = UX_STRV(taken),
                                     .spares_reads = true,
                                     .is_served = edit->user != TXN_USER_NONE};

    TRY(txn_plan_revert(committer->txn, how, edit->rows));
    if (committer->part.rest) {
        stage_batch_append(edit->rows, committer->part.rest);
        committer->part.rest = stage_batch_new();
    }
    return 0;
}

/* Takes what has been applied out of the stage, in a generation that the commit point confirms. */
static int stage_rest(struct committer *committer, uint64_t revision)
{
    struct txn *txn = committer->txn;
    struct txn_edit *edit = committer->edit;
    struct image *image = committer->image;
    g_autoptr(GPtrArray) taken = list_taken(committer);
    g_autoptr(GHashTable) set = g_hash_table_new(g_str_hash, g_str_equal);
    OWNED(base) live = NULL;

    committer->next = describe_rest(committer, taken, revision);
    edit->rows = stage_batch_new();
    edit->rewritten = ux_table_new(NULL);
    TRY(txn_open_live(txn, &live));
    TRY(committer->savepoint ? accept_restage(committer->accepted, live, committer->next, edit)
                             : plan_rest(committer, taken));
    EACH (char, path, taken)
        g_hash_table_add(set, path);
    TRY(reads_after_commit(image, committer->generation, live, set, committer->written,
                           edit->rewritten, edit->rows));
    return txn_edit_prepare(txn, edit, committer->next, committer->hooks.edit);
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
    if (!committer->has_scratch || has_rest(committer) || is_running(committer))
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
    committer->given_up = result->given_up;
    if (result->given_up > 0)
        return trash_add(txn, 0, "theirs", committer->hooks.edit, &committer->dropped);
    if (!has_rest(committer) &&
        (is_running(committer) ? g_hash_table_size(committer->image->abandoned)
                               : txn->record->savepoints->len) > 0)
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

static int on_finish(void *context, uint64_t revision)
{
    struct committer *committer = context;

    txn_record_postcommit(committer->txn->record, committer->after_commit, &committer->hooks,
                          revision);
    if (has_rest(committer) || committer->edit->user != TXN_USER_NONE)
        return stage_rest(committer, revision);
    record_delete(committer->hooks.edit, committer->txn->record);
    return 0;
}

static int run_reviewed(struct committer *committer, struct ux_commit_result *result)
{
    struct txn *txn = committer->txn;
    struct ux_commit_options masked = *committer->options;
    g_autofree char *message = ux_mask(masked.message);
    const struct commit_request request = txn_commit_request(txn, committer->image, &masked);

    masked.message = message;
    if (committer->savepoint)
        TRY(accept_begin(txn, committer->image->base, committer->image->generation,
                         committer->generation, committer->edit, &committer->accepted));
    committer->hooks.prompts = turns_list_prompts(txn->record, committer->savepoint);
    committer->hooks.host_actions =
        txn_list_host_actions(has_rest(committer) ? NULL : txn->record, committer->after_commit);
    if (is_running(committer) || committer->savepoint)
        committer->written = reads_list_written(committer->image);
    if (has_rest(committer) && committer->edit->user == TXN_USER_NONE)
        TRY(runs_close(txn, committer->generation));

    const int r = commit_run(&request, &committer->hooks, result);
    if (r == 0 && !result->conflicts && !has_rest(committer) && !is_running(committer) &&
        (committer->image->has_scratch || base_layers(committer->image->base)->len > 0))
        ux_warn_if(approval_save_persistent(txn, committer->image, false));
    if (committer->next)
        txn_edit_conclude(txn, committer->edit, committer->next, r == 0 && !result->conflicts);
    return r;
}

static int read_state(struct committer *committer, struct reading **ret)
{
    struct txn *txn = committer->txn;
    const char *label = committer->options->savepoint;

    TRY(label ? txn_find_savepoint(txn->record, label, &committer->savepoint) : 0);
    TRY(reading_open(txn, label ? committer->savepoint->generation : committer->generation, false,
                     ret));
    committer->image = (*ret)->image;
    return label ? accept_omit_committed(txn, committer->image) : 0;
}

int txn_commit_generation(struct txn *txn, uint32_t generation,
                          const struct ux_commit_options *options,
                          const struct ux_postcommit_plan *after_commit, struct txn_edit *edit,
                          struct ux_commit_result *result)
{
    AUTO(catalog_edit_clear) struct catalog_edit write = {0};
    AUTO(committer_clear)
    struct committer committer = {
        txn,
        generation,
        options,
        after_commit,
        {&write, txn->audit, .settled = on_settled, .finish = on_finish, .context = &committer},
        edit};
    g_autoptr(GPtrArray) marks = approval_list_marks(txn);
    OWNED(reading) reading = NULL;

    TRY(read_state(&committer, &reading));
    committer.has_scratch = reading->image->has_scratch;
    if (reading->image->root)
        make_room(txn);
    if (options->paths && *options->paths)
        TRY(part_select(reading->image, options->paths, &committer.part));
    TRY(publish_request(reading->image));
    TRY(approval_check_commit(txn, reading->image, options, &result->review));
    if (ux_commit_was_stopped(result))
        return 0;

    TRY(run_reviewed(&committer, result));
    if (result->conflicts)
        return 0;
    result->has_rest = has_rest(&committer);
    result->dropped = committer.dropped;
    result->scratch = g_steal_pointer(&committer.places);
    if (edit->rows) {
        runs_forget(txn, reading->image);
        approval_clear_marks(txn, marks);
    }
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
    AUTO(txn_edit_clear) struct txn_edit edit = {0};
    uint32_t generation;

    TRY(txn_newest_generation(txn, &generation));
    txn_pin(txn, generation);
    const int r = txn_commit_generation(txn, generation, ending->options, ending->after_commit,
                                        &edit, result);
    txn_unpin(txn, generation);
    if (r < 0 || ux_commit_was_stopped(result) || result->has_rest)
        return r;

    txn_set_state(txn, TXN_COMMITTED, NULL);
    txn_release_stage(txn);
    return 0;
}

int txn_commit_and_end(struct txn *txn, const struct ux_commit_options *options,
                       const struct ux_postcommit_plan *after_commit,
                       struct ux_commit_result *result)
{
    TRY(publish_run(txn->store, commit_and_end,
                    &(struct ending){txn, options, after_commit, result}, result));
    if (result->has_rest)
        txn_go_on_idle(txn);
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

    TRY(settler->options->savepoint ? accept_omit_committed(txn, image) : 0);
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
