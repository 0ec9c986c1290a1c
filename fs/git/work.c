/* Finds the repositories that an image changes, and chooses how each one lands. */
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "git/format/ignore.h"
#include "git/repository.h"
#include "sys/tree.h"

enum {
    LOCK_PAUSE_MICROSECONDS = 5000,
    LOCK_TRIES = 12000, /* then go on unlocked, and rely on the checks for races with git */
};

static void outcome_init(struct git_outcome *outcome)
{
    *outcome = (struct git_outcome){
        ux_tree_new(g_free),         ux_list_new(),
        ux_table_new(NULL),          g_ptr_array_new_null_terminated(1, NULL, true),
        ux_list_of(g_variant_unref), ux_table_new(g_free),
    };
}

static void outcome_clear(struct git_outcome *outcome)
{
    g_tree_unref(outcome->conflicts);
    g_ptr_array_unref(outcome->lines);
    g_hash_table_unref(outcome->given_up);
    g_ptr_array_unref(outcome->directories);
    g_ptr_array_unref(outcome->records);
    g_hash_table_unref(outcome->resolutions);
}

static void outcome_add(struct git_outcome *outcome, const struct git_outcome *more)
{
    EACH_PAIR (path, const struct git_conflict, conflict, more->conflicts)
        g_tree_replace(outcome->conflicts, g_strdup(path),
                       g_memdup2(conflict, sizeof *conflict + strlen(conflict->reason) + 1));
    EACH (const char, line, more->lines)
        g_ptr_array_add(outcome->lines, g_strdup(line));
    EACH_VALUE (const char, path, more->given_up)
        g_hash_table_add(outcome->given_up, g_strdup(path));
    EACH (GVariant, record, more->records)
        g_ptr_array_add(outcome->records, g_variant_ref(record));
}

static void target_free(struct target *target)
{
    gitdir_free(target->dir);
    g_free(target->destination);
    g_hash_table_unref(target->verified);
    fd_close(&target->lock);
    g_free(target);
}

/* Whether the workspace has a git directory at PATH, with objects of its own. */
static bool is_repository(const struct git_work *work, const char *path)
{
    return git_is_directory(path, tree_has, work->now) &&
           S_ISDIR(gitdir_mode(work->now, path, "objects")) &&
           S_ISDIR(gitdir_mode(work->now, path, "refs"));
}

/* Whether a restore covers all of the git directory at PATH. An undo always does. */
static bool is_taken_back(const struct git_work *work, const char *path)
{
    const char *const *paths = work->request.intent.restored;
    return work->request.undone && (!paths || !*paths || ux_path_within_any(path, paths));
}

/* Gives the image a node for a git directory in which it may have changed nothing. */
static int reach(struct git_work *work, const char *path)
{
    struct image *image = work->request.image;
    struct attr attr;

    if (!base_commits(image->base, path) || base_find(image->base, path, &attr, NULL) < 0 ||
        !S_ISDIR(attr.mode))
        return 0;
    while (!ux_path_below(path, image->top)) {
        g_autofree char *below = image->top;
        struct image_node *root = image->root;

        image->top = g_path_get_dirname(below);
        TRY_AS(base_find(image->base, image->top, &attr, NULL), "cannot read %s", image->top);
        image->root = image_add_base_node(image, image->top, &attr);
        root->placed = image_add_name(image, image->root, ux_path_name(below), root,
                                      &(struct baseline){root->staged.base});
    }
    image_directory_at(image, path);
    return 0;
}

int git_work_new(const struct git_request *request, struct git_work **ret)
{
    OWNED(git_work) work = g_new(struct git_work, 1);

    *work = (struct git_work){
        .request = *request,
        .workspace = base_workspace(request->image->base),
        .joined = oid_table_new(g_free),
        .repositories = ux_table_new(NULL),
        .edited = ux_table_new(NULL),
        .branched = ux_table_new(g_free),
    };
    outcome_init(&work->outcome);
    outcome_init(&work->lasting);
    work->own = head_own_directory(request->image->base, work->workspace, &work->common);
    if (request->options->branch && work->common)
        TRY(reach(work, work->common));
    for (unsigned i = 0; request->undone && i < request->undone->len; i++) {
        g_autofree char *path = git_record_path(work->workspace, request->undone->pdata[i]);

        if (is_taken_back(work, path))
            TRY(reach(work, path));
    }
    *ret = g_steal_pointer(&work);
    return 0;
}

void git_work_free(struct git_work *work)
{
    g_autofree char *scratch = ux_path_join(work->request.store, GIT_SCRATCH);

    if (work->has_scratch)
        file_tree_remove_path(scratch);
    g_clear_pointer(&work->targets, g_ptr_array_unref);
    g_hash_table_unref(work->joined);
    g_hash_table_unref(work->repositories);
    ux_changes_free(work->edits);
    g_hash_table_unref(work->edited);
    g_hash_table_unref(work->branched);
    outcome_clear(&work->outcome);
    outcome_clear(&work->lasting);
    image_free(work->now);
    g_free(work->own);
    g_free(work->common);
    g_free(work->stale);
    g_free(work);
}

struct finder {
    struct git_work *work;
    struct git_trees *tracked;
};

/*
 * A repository that another repository tracks, for example as test data, is treated as ordinary
 * files.
 */
static bool is_data(const struct finder *finder, const char *path)
{
    g_autofree char *head = ux_path_join(path, "HEAD");

    return !git_is_in_repository(head) && g_strcmp0(path, finder->work->common) != 0 &&
           git_tracks(finder->tracked, head);
}

/*
 * Among the ordinary files in a git directory, a restore takes back only those that its revisions
 * changed.
 */
static void drop_unwritten(const struct git_work *work, struct gitdir *dir,
                           struct image_node *directory)
{
    EACH_VALUE (struct image_name, row, directory->names) {
        g_autofree char *path = image_name_origin(row);

        if (!image_is_in_place(row) || !row->node->names) {
            if (!g_hash_table_contains(work->request.written, path))
                gitdir_take_row(dir, row);
        } else if (!is_repository(work, path)) {
            drop_unwritten(work, dir, row->node);
        }
    }
}

/*
 * Drops the changes to refs, reflogs and the index. A restore of only some paths would otherwise
 * take commits off their branches.
 */
static void drop_history(struct gitdir *dir)
{
    g_hash_table_remove_all(dir->opaque);
    EACH_VALUE (const struct gitfile, file, dir->changed)
        if (git_part_is_state(git_part_of(file->name)) || git_part_of(file->name) == GIT_PART_LOGS)
            g_tree_remove(dir->changed, file->name);
}

static enum strategy choose_strategy(struct git_work *work, const char *path,
                                     const char *destination)
{
    if (git_unit_is_unsupported(work, path, destination))
        return MOVE_AS_UNIT;
    if (work->request.options->branch)
        return LAND_AS_BRANCH;
    return is_taken_back(work, path) ? TAKE_BACK : MERGE_REFS;
}

/* Whether a revision that is taken back made or replaced the directory file by file. */
static bool was_raw(const struct git_work *work, const char *path)
{
    g_autoptr(GPtrArray) records = git_records_at(work, path);

    EACH (GVariant, record, records)
        if (git_record_has(record, "raw"))
            return work->request.intent.kind == UX_REVISION_UNDO ||
                   git_records_explain(work, records, path);
    return false;
}

/* Decides how the repository at NODE lands. Returns whether to look for more repositories in it. */
static int add_target(struct git_work *work, struct image_node *node, const char *destination)
{
    const char *path = node->staged.origin;
    OWNED(gitdir) dir = gitdir_new(work->request.image, node);
    const enum strategy strategy = choose_strategy(work, path, destination);

    if (strategy == TAKE_BACK ? was_raw(work, path) : dir->is_dismantled) {
        git_unit_check(work, path, UNIT_CHANGED);
        return false;
    }
    if (strategy == MOVE_AS_UNIT &&
        (work->request.options->branch || !TRY(git_unit_check_unsupported(work, dir))))
        return false;
    gitdir_take(dir);
    if (strategy == TAKE_BACK) {
        gitdir_forget_changes(dir);
        drop_unwritten(work, dir, node);
    }
    if (work->request.undone && !is_taken_back(work, path))
        drop_history(dir);
    if (strategy == MERGE_REFS && g_tree_nnodes(dir->changed) + dir->metadata->len == 0 &&
        g_tree_nnodes(node->names) == 0)
        return false;
    g_ptr_array_add(work->targets,
                    NEW(target, g_steal_pointer(&dir), strategy, g_strdup(destination),
                        g_strcmp0(path, work->common) == 0, ux_table_new(NULL), -1));
    return true;
}

static bool has_row(const struct image_node *directory, const char *name, bool in_base)
{
    const struct image_name *row = g_tree_lookup(directory->names, name);
    return row && (in_base ? row->replaced.attr.mode : row->node != NULL);
}

static bool rows_make_repository(const struct image_node *directory, bool in_base)
{
    return has_row(directory, "HEAD", in_base) &&
           (has_row(directory, "objects", in_base) || has_row(directory, "commondir", in_base));
}

/*
 * Whether PATH is the git directory of a linked work tree that still exists outside the workspace.
 * The job cannot see such a work tree, so its `git worktree prune` wrongly deletes PATH.
 */
static bool has_work_tree(const struct git_work *work, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    g_autofree char *work_tree =
        strcmp(ux_path_name(above), "worktrees") == 0 ? head_work_tree(work, path) : NULL;
    g_autofree char *own = work_tree ? head_own_directory(work->live, work_tree, NULL) : NULL;

    return g_strcmp0(own, path) == 0 && !base_commits(work->request.image->base, work_tree) &&
           !intent_is_reversal(&work->request.intent);
}

/* Whether PATH is the git directory of a work tree that --theirs has kept out of an undo. */
static bool has_preserved_work_tree(const struct git_work *work, const char *path)
{
    if (!intent_is_reversal(&work->request.intent))
        return false;
    g_autofree char *work_tree = head_named_work_tree(work->now, path);
    g_autofree char *way = work_tree ? ux_path_join(work_tree, ".git") : NULL;

    return way && git_conflict_winner(work, work_tree) == SIDE_THEIRS && tree_has(work->now, way) &&
           tree_has(work->request.image, way);
}

static int find_in(struct finder *finder, struct image_node *directory, const char *path);

/* OLD is a directory of the base that the transaction deletes. */
static void find_deleted(struct finder *finder, struct image_node *old)
{
    struct git_work *work = finder->work;
    g_autofree char *path = g_strdup(old->staged.origin);
    g_autoptr(GPtrArray) rows = ux_tree_values(old->names);

    if (has_work_tree(work, path) || has_preserved_work_tree(work, path)) {
        work->request.leave(work->request.image, path);
    } else if (git_is_jj(path) || rows_make_repository(old, true)) {
        if (!is_data(finder, path))
            git_unit_check(work, path, UNIT_DELETED);
    } else {
        EACH (struct image_name, row, rows) {
            g_autofree char *below = ux_path_join(path, row->name);
            struct image_node *child = g_hash_table_lookup(work->request.image->origins, below);

            if (child && child->names && !child->placed)
                find_deleted(finder, child);
        }
    }
}

/* Whether the transaction ran git in the repository at PATH. */
static bool was_used(const struct git_work *work, const struct image_node *node, const char *path)
{
    g_autofree char *packed = ux_path_join(path, "packed-refs");

    return g_hash_table_contains(work->request.image->git_pins, packed) ||
           (g_str_has_suffix(path, ".git") && has_row(node, "packed-refs", false));
}

/* NODE is a directory, which will be at PATH. */
static int find_at(struct finder *finder, struct image_node *node, const char *path)
{
    struct git_work *work = finder->work;
    const char *origin = node->staged.origin;

    if (!origin && (git_is_jj(path) || rows_make_repository(node, false))) {
        if (is_data(finder, path) || git_unit_check(work, path, UNIT_MADE))
            return 0;
        if (node->placed && g_tree_lookup(node->placed->parent->names, node->placed->name))
            g_tree_remove(node->placed->parent->names, node->placed->name);
        return 0;
    }
    if (origin && git_is_jj(origin) && g_tree_nnodes(node->names) > 0) {
        git_unit_check(work, origin, UNIT_CHANGED);
        return 0;
    }
    if (origin && is_repository(work, origin)) {
        if (!is_data(finder, origin) && !TRY(add_target(work, node, path)))
            return 0;
    } else if (origin && !intent_is_reversal(&work->request.intent) &&
               was_used(work, node, origin) && !git_is_directory(origin, tree_has, work->now)) {
        git_unit_check(work, origin, UNIT_GONE);
        return 0;
    } else if (origin && has_row(node, "HEAD", false) && !has_row(node, "HEAD", true) &&
               git_is_directory(path, tree_has, work->request.image)) {
        git_unit_record(work, path, true);
        return 0;
    }
    return find_in(finder, node, path);
}

static int find_in(struct finder *finder, struct image_node *directory, const char *path)
{
    EACH_VALUE (struct image_name, row, directory->names) {
        g_autofree char *origin = S_ISDIR(row->replaced.attr.mode) ? image_name_origin(row) : NULL;
        struct image_node *old =
            origin ? g_hash_table_lookup(finder->work->request.image->origins, origin) : NULL;

        if (old && old->names && !old->placed)
            find_deleted(finder, old);
        if (!row->node || !row->node->names || g_tree_lookup(directory->names, row->name) != row)
            continue;
        g_autofree char *below = ux_path_join(path, row->name);
        TRY(find_at(finder, row->node, below));
    }
    return 0;
}

/* A submodule comes before the repository that names its commits. */
static int deepest_first(const void *a, const void *b)
{
    return strcmp((*(struct target *const *)b)->dir->path, (*(struct target *const *)a)->dir->path);
}

/*
 * Finds and locks the targets. Linked work trees have a store each, so the store's lock does not
 * stop two commits to one repository from running at once.
 */
static int find_targets(struct git_work *work)
{
    struct image *image = work->request.image;
    OWNED(git_trees) tracked = git_trees_new();

    work->targets = ux_list_of(target_free);
    git_unit_preserve_work_trees(work);
    TRY(find_at(&(struct finder){work, tracked}, image->root, image->top));
    g_ptr_array_sort(work->targets, deepest_first);
    EACH (struct target, target, work->targets) {
        if (work->request.is_dry)
            continue;
        target->lock = open(target->dir->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        for (int tries = 0;
             tries < LOCK_TRIES && SYS(flock(target->lock, LOCK_EX | LOCK_NB)) == -EWOULDBLOCK;
             tries++)
            g_usleep(LOCK_PAUSE_MICROSECONDS);
    }
    return work->request.options->branch ? branch_begin(work) : 0;
}

static int settle_target(struct git_work *work, struct target *target)
{
    OWNED(repository) repo = NULL;

    TRY(gitdir_begin(target->dir, work->live));
    g_ptr_array_add(work->outcome.directories, target->destination);
    if (target->strategy == MOVE_AS_UNIT) {
        TRY(git_unit_land(work, target->dir));
        TRY(incoming_shallow_unread(target->dir));
        return gitdir_apply_metadata(target->dir);
    }
    TRY(repository_open(work, target, &repo));
    if (repo->checkouts->len == 0)
        return ux_refuse(-ENOENT, "the repository %s has just been removed", target->dir->path);
    TRY(target->strategy == TAKE_BACK        ? git_reversal_run(repo)
        : target->strategy == LAND_AS_BRANCH ? branch_run(repo)
                                             : landing_run(repo));
    if (target->strategy != LAND_AS_BRANCH)
        worktrees_check_new(repo);
    TRY(incoming_shallow(repo));
    TRY(git_output_write(repo));
    return target->strategy == LAND_AS_BRANCH ? 0 : gitdir_apply_metadata(target->dir);
}

int git_work_settle(struct git_work *work, struct base *live, const struct git_outcome **ret)
{
    outcome_clear(&work->outcome);
    outcome_init(&work->outcome);
    image_free(work->now);
    work->live = live;
    work->now = image_new(live, "/");
    if (!work->targets)
        TRY(find_targets(work));
    TRY(image_survey(work->request.image));
    EACH (struct target, target, work->targets)
        TRY(settle_target(work, target));
    outcome_add(&work->outcome, &work->lasting);
    *ret = &work->outcome;
    return image_survey(work->request.image);
}

const char *git_work_find_stale(struct git_work *work)
{
    EACH (const struct target, target, work->targets) {
        const char *name = gitdir_find_stale(target->dir);

        if (!name)
            continue;
        g_free(work->stale);
        return work->stale = ux_path_join(target->dir->path, name);
    }
    return NULL;
}

bool git_work_fits_a_branch(const struct git_work *work)
{
    return !intent_is_reversal(&work->request.intent) && !work->request.options->branch &&
           work->common && base_commits(work->request.image->base, work->common) &&
           git_is_directory(work->common, tree_has, work->now) &&
           !git_unit_is_unsupported(work, work->common, work->common);
}
