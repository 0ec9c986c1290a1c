#include "txn/accept.h"

#include "diff/part.h"
#include "tree/editor.h"
#include "tree/tree.h"

struct restager {
    const struct accepted *accepted;
    struct txn_edit *edit;
    struct image *earlier;
    GPtrArray *tops;
    uint32_t written; /* the generation that the stage is at */
};

int accept_select_committed(const struct txn *txn, struct image *image, struct part *ret)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, NULL, true);

    EACH (struct committed_path, each, txn->record->committed)
        if (each->generation >= image->generation)
            g_ptr_array_add(paths, each->path);
    if (part_select_past(image, UX_STRV(paths), ret) == 0)
        return 0;

    g_autofree char *cause = g_strdup(ux_error()->message);
    return ux_remedy(ux_refuse(-EINVAL,
                               "a later commit took a part of what was staged then, and the "
                               "rest cannot stand alone: %s",
                               cause),
                     "`uxfs fork %s@LABEL` makes a transaction of that state", txn->record->name);
}

bool accept_has_committed(const struct txn *txn, uint32_t generation)
{
    EACH (const struct committed_path, each, txn->record->committed)
        if (each->generation >= generation)
            return true;
    return false;
}

static void omit(struct image *image, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    AUTO(tree_version_clear) struct version parent = tree_find(image, above);

    if (ux_path_below(image->top, path)) {
        g_tree_remove_all(image->root->names);
        image->root->staged.changed = 0;
    } else if (parent.node && parent.node->names) {
        g_tree_remove(parent.node->names, ux_path_name(path));
    }
}

int accept_omit_committed(const struct txn *txn, struct image *image)
{
    AUTO(part_clear) struct part part = {0};
    OWNED(image) copy = NULL;

    if (!image->root || !accept_has_committed(txn, image->generation))
        return 0;
    TRY(image_load_again(image, false, &copy));
    TRY(accept_select_committed(txn, copy, &part));
    EACH (const char, path, part.paths)
        omit(image, path);
    return image_prune(image);
}

static int load(const struct accepted *accepted, uint32_t generation, struct image **ret)
{
    OWNED(image) image = NULL;

    TRY(image_load(accepted->txn->stage, generation, accepted->base, false, &image));
    TRY(generation == accepted->newest ? 0 : accept_omit_committed(accepted->txn, image));
    *ret = g_steal_pointer(&image);
    return 0;
}

static int revert(const struct txn *txn, struct stage_revert how, struct stage_batch *rows)
{
    how.workspace = txn->store->workspace;
    how.spares_reads = true;

    const int r = stage_plan_revert(txn->stage, &how, rows);
    return r < 0 ? store_fail(txn->store, r, "the stage") : 0;
}

/* Adds the rows that turn GENERATION into its changes since the accepted state. */
static int plan_rebased(struct restager *restager, uint32_t generation, struct stage_batch *rows)
{
    const struct accepted *accepted = restager->accepted;
    struct txn_edit *edit = restager->edit;
    const bool is_newest = rows == edit->rows;
    struct restaging ids = {edit->next_id, is_newest ? edit->find_directory : NULL, edit->context};
    OWNED(image) image = NULL;

    TRY(load(accepted, generation, &image));
    TRY(revert(accepted->txn,
               (struct stage_revert){generation, .reverted = UX_STRV(restager->tops),
                                     .spares_tops = true, .spares_orphans = !is_newest,
                                     .is_served = is_newest && edit->user != TXN_USER_NONE},
               rows));
    TRY(image_rebase(image, restager->earlier, UX_STRV(restager->tops), accepted->live, rows));
    TRY(image_restage(image, accepted->live, &ids, rows));
    edit->next_id = ids.next_id;
    return 0;
}

/*
 * Writes the state of GENERATION as a new one, rebased or as it was. Only the first is marked as
 * tentative, since withdrawing that takes all the later ones with it.
 */
static int write_state(struct restager *restager, uint32_t generation, bool rebases)
{
    struct txn *txn = restager->accepted->txn;
    AUTO(txn_edit_clear) struct txn_edit step = {.rows = stage_batch_new()};

    TRY(revert(txn, (struct stage_revert){restager->written, generation}, step.rows));
    TRY(rebases ? plan_rebased(restager, generation, step.rows) : 0);
    if (restager->written == restager->accepted->newest)
        stage_batch_set_tentative(step.rows);
    step.next_id = restager->edit->next_id;
    TRY(txn_edit_write(txn, &step));
    TRY(txn_newest_generation(txn, &restager->written));
    stage_set_pinned(txn->stage, restager->written);
    return 0;
}

/* Pointers to the generations from the accepted one on that a rewind can go to, in order. */
static GPtrArray *list_points(const struct accepted *accepted, struct record *next,
                              struct txn_edit *edit)
{
    GPtrArray *points = g_ptr_array_new();
    bool has_start = edit->start <= accepted->generation;

    EACH (struct savepoint, savepoint, next->savepoints) {
        if (savepoint->generation < accepted->generation)
            continue;
        if (!has_start && edit->start <= savepoint->generation)
            g_ptr_array_add(points, &edit->start);
        has_start |= edit->start <= savepoint->generation;
        g_ptr_array_add(points, &savepoint->generation);
        savepoint->next_revision = 0;
    }
    if (!has_start)
        g_ptr_array_add(points, &edit->start);
    return points;
}

static int rebase_points(struct restager *restager, struct record *next)
{
    g_autoptr(GPtrArray) points = list_points(restager->accepted, next, restager->edit);
    uint32_t previous = STAGE_LATEST;
    EACH (uint32_t, point, points) {
        TRY(*point == previous ? 0 : write_state(restager, *point, true));
        previous = *point;
        *point = restager->written;
    }
    TRY(write_state(restager, restager->accepted->newest, false));
    next->confirmed = restager->written;
    return 0;
}

int accept_restage(const struct accepted *accepted, struct record *next, struct txn_edit *edit)
{
    g_autoptr(GPtrArray) tops = txn_list_tops(accepted->txn);
    struct stage_counters counters = {0};
    OWNED(image) earlier = NULL;

    TRY_AS(stage_counters(accepted->txn->stage, &counters), "cannot read the stage");
    edit->next_id = MAX(edit->next_id, counters.next_id);
    TRY(load(accepted, accepted->generation, &earlier));

    struct restager restager = {accepted, edit, earlier, tops, accepted->newest};
    TRY(rebase_points(&restager, next));
    edit->is_restaged = true;
    return plan_rebased(&restager, accepted->newest, edit->rows);
}
