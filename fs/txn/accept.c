#include "txn/accept.h"

#include "diff/part.h"
#include "tree/editor.h"
#include "tree/tree.h"

struct accepted {
    struct txn *txn;
    struct base *base, *live;
    uint32_t generation, newest;
    uint32_t written; /* the generation that the stage is at */
    GPtrArray *tops;
    struct image *earlier;
    GHashTable *loaded; /* generation -> its image, if that was loaded beforehand */
    struct txn_edit *edit;
    int64_t began;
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

static int load_beforehand(struct accepted *accepted, uint32_t generation)
{
    struct image *image;

    if (generation < accepted->generation ||
        g_hash_table_contains(accepted->loaded, GUINT_TO_POINTER(generation)))
        return 0;
    TRY(load(accepted, generation, &image));
    g_hash_table_insert(accepted->loaded, GUINT_TO_POINTER(generation), image);
    return 0;
}

static bool has_linked_files(const struct image *image)
{
    EACH (const struct image_name, name, image->names)
        if (name->replaced.attr.nlink > 1 && !S_ISDIR(name->replaced.attr.mode))
            return true;
    return false;
}

/*
 * Loading a state searches the base for the other links to its files, which a commit to a live base
 * replaces. Without such files, the states between are loaded one at a time, to save memory.
 */
int accept_begin(struct txn *txn, struct base *base, uint32_t generation, uint32_t newest,
                 const struct txn_edit *edit, struct accepted **ret)
{
    struct accepted *accepted = *ret =
        NEW(accepted, txn, base, NULL, generation, newest, newest, txn_list_tops(txn),
            .began = attr_now(),
            .loaded = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)image_free));

    TRY(load(accepted, generation, &accepted->earlier));
    TRY(load_beforehand(accepted, newest));
    if (!has_linked_files(accepted->earlier) &&
        !has_linked_files(g_hash_table_lookup(accepted->loaded, GUINT_TO_POINTER(newest))))
        return 0;
    EACH (const struct savepoint, savepoint, txn->record->savepoints)
        TRY(load_beforehand(accepted, savepoint->generation));
    return load_beforehand(accepted, edit->start);
}

void accept_free(struct accepted *accepted)
{
    if (!accepted)
        return;
    g_hash_table_unref(accepted->loaded);
    image_free(accepted->earlier);
    g_ptr_array_unref(accepted->tops);
    g_free(accepted);
}

/* Adds the rows that turn GENERATION into its changes since the accepted state. */
static int plan_rebased(struct accepted *accepted, uint32_t generation, struct stage_batch *rows)
{
    struct txn_edit *edit = accepted->edit;
    const bool is_served = rows == edit->rows && edit->user != TXN_USER_NONE;
    struct restaging ids = {edit->next_id, is_served ? edit->find_directory : NULL, edit->context};

    TRY(load_beforehand(accepted, generation));

    struct image *image = g_hash_table_lookup(accepted->loaded, GUINT_TO_POINTER(generation));
    TRY(txn_plan_revert(accepted->txn,
                        (struct stage_revert){generation, .reverted = UX_STRV(accepted->tops),
                                              .spares_reads = true, .spares_tops = true,
                                              .spares_orphans = rows != edit->rows,
                                              .is_served = is_served},
                        rows));
    TRY(image_rebase(image, accepted->earlier, UX_STRV(accepted->tops), accepted->live,
                     accepted->began, rows));
    TRY(image_restage(image, accepted->live, &ids, rows));
    edit->next_id = ids.next_id;
    g_hash_table_remove(accepted->loaded, GUINT_TO_POINTER(generation));
    return 0;
}

/*
 * Writes the state of GENERATION as a new one, rebased or as it was. Only the first is marked as
 * tentative, since withdrawing that takes all the later ones with it.
 */
static int write_state(struct accepted *accepted, uint32_t generation, bool rebases)
{
    struct txn *txn = accepted->txn;
    AUTO(txn_edit_clear) struct txn_edit step = {.rows = stage_batch_new()};

    TRY(txn_plan_revert(txn,
                        (struct stage_revert){accepted->written, generation, .spares_reads = true},
                        step.rows));
    TRY(rebases ? plan_rebased(accepted, generation, step.rows) : 0);
    if (accepted->written == accepted->newest)
        stage_batch_set_tentative(step.rows);
    step.next_id = accepted->edit->next_id;
    TRY(txn_edit_write(txn, &step));
    TRY(txn_newest_generation(txn, &accepted->written));
    stage_set_pinned(txn->stage, accepted->written);
    return 0;
}

/* Pointers to the generations from the accepted one on that a rewind can go to, in order. */
static GPtrArray *list_points(const struct accepted *accepted, struct record *next)
{
    GPtrArray *points = g_ptr_array_new();
    uint32_t *start = accepted->edit->start > accepted->generation ? &accepted->edit->start : NULL;

    EACH (struct savepoint, savepoint, next->savepoints) {
        if (savepoint->generation < accepted->generation)
            continue;
        if (start && *start <= savepoint->generation)
            g_ptr_array_add(points, g_steal_pointer(&start));
        g_ptr_array_add(points, &savepoint->generation);
        savepoint->next_revision = 0;
    }
    if (start)
        g_ptr_array_add(points, start);
    return points;
}

/* A point at the newest state gets the generation that txn_edit_prepare() is about to write. */
static int rebase_points(struct accepted *accepted, struct record *next)
{
    g_autoptr(GPtrArray) points = list_points(accepted, next), at_newest = g_ptr_array_new();
    uint32_t previous = STAGE_LATEST;

    EACH (uint32_t, point, points) {
        if (*point >= accepted->newest) {
            g_ptr_array_add(at_newest, point);
            continue;
        }
        TRY(*point == previous ? 0 : write_state(accepted, *point, true));
        previous = *point;
        *point = accepted->written;
    }
    TRY(write_state(accepted, accepted->newest, false));
    next->confirmed = accepted->written;
    EACH (uint32_t, point, at_newest)
        *point = accepted->written + 1;
    return 0;
}

/* The later savepoints will seem to follow every fork, so later forks cease to be kin. */
int accept_restage(struct accepted *accepted, struct base *live, struct record *next,
                   struct txn_edit *edit)
{
    struct stage_counters counters = {0};

    accepted->live = live;
    accepted->edit = edit;
    TRY_AS(stage_counters(accepted->txn->stage, &counters), "cannot read the stage");
    edit->next_id = MAX(edit->next_id, counters.next_id);
    edit->is_restaged = true;
    record_forget_forks_after(next, accepted->generation);
    TRY(rebase_points(accepted, next));
    return plan_rebased(accepted, accepted->newest, edit->rows);
}
