/*
 * A repository that cannot be merged comes whole from one side, as a unit. That applies to a
 * repository that is made, deleted or replaced, and to one whose format is not supported. The
 * transaction's version lands only if nothing has happened in the workspace's, since no option may
 * take away a commit that was made there (G2).
 */
#include <string.h>

#include "git/format/settings.h"
#include "git/repository.h"

/*
 * A .jj and the .git beside it land together. Gives the path of the other, or NULL if PATH is
 * neither.
 */
static char *find_partner(const char *path)
{
    return git_is_jj(path) || strcmp(ux_path_name(path), ".git") == 0
               ? g_canonicalize_filename(git_is_jj(path) ? "../.git" : "../.jj", path)
               : NULL;
}

static bool has_other_format(const struct image *image, const char *path)
{
    static const struct {
        const char *key, *usual;
    } formats[] = {{"extensions.objectformat", "sha1"},
                   {"extensions.compatobjectformat", ""},
                   {"extensions.refstorage", "files"}};
    g_autoptr(GBytes) config = gitdir_read_path(image, path, "config");

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *value = git_settings_find(config, formats[i].key).text;

        if (value && strcmp(value, formats[i].usual) != 0)
            return true;
    }
    return false;
}

bool git_unit_is_unsupported(const struct git_work *work, const char *path, const char *destination)
{
    g_autofree char *partner = find_partner(path);
    g_autoptr(GBytes) file = gitdir_read_path(work->now, path, "HEAD");
    g_autofree char *head = ref_parse(file);

    return !head || has_other_format(work->now, path) ||
           has_other_format(work->request.image, destination) ||
           (partner && !work->request.undone && image_name_at(work->request.image, partner));
}

struct search {
    const struct git_work *work;
    const char *top;
    bool only_state;
};

static bool matters(const struct search *search, const char *path)
{
    const char *relative = ux_path_relative(path, search->top);
    const enum git_part part = git_part_of(relative);

    if (git_is_jj(search->top))
        return !g_str_has_suffix(path, "lock");
    if (git_is_transient_name(ux_path_name(path)) ||
        (part == GIT_PART_LOGS && git_is_linked_reflog(path)))
        return false;
    return search->only_state ? git_part_is_state(part)
                              : part != GIT_PART_OBJECTS && part != GIT_PART_CACHE;
}

static bool is_as_seen(const struct git_work *work, const struct version *now)
{
    struct image *image = work->request.image;
    const struct image_name *row =
        image_name_at(image, now->path) ?: g_hash_table_lookup(image->git_pins, now->path);

    if (!row)
        return now->attr.mtime < work->request.begun ||
               strcmp(ux_path_name(now->path), "index") == 0;
    if (attr_same_identity(&row->replaced.attr, &now->attr))
        return true;
    const struct fingerprint then = image_seen_fingerprint(image, now->path, &row->replaced);

    return row->replaced.attr.mode && fingerprint_known(then) &&
           fingerprint_equal(then,
                             content_fingerprint_of(image, NULL, work->live, now->path, now->path));
}

static bool search_tree(const struct search *search, const struct version *version)
{
    g_autoptr(GHashTable) set = ux_table_new(NULL);

    if (!S_ISDIR(version->attr.mode))
        return version->attr.mode && matters(search, version->path) &&
               !is_as_seen(search->work, version);
    if (git_part_of(ux_path_relative(version->path, search->top)) == GIT_PART_OBJECTS)
        return false;
    tree_names(search->work->now, version, set);

    EACH_VALUE (const char, name, set) {
        AUTO(tree_version_clear) struct version child = {0};

        if (tree_child(search->work->now, version, name, &child) == 0 &&
            search_tree(search, &child))
            return true;
    }
    return false;
}

bool git_unit_changed_outside(const struct git_work *work, const char *top, const char *path,
                              bool only_state)
{
    AUTO(tree_version_clear) struct version version = tree_find(work->now, path);
    return search_tree(&(struct search){work, top, only_state}, &version);
}

static bool partner_changed(const struct git_work *work, const char *path)
{
    g_autofree char *partner = find_partner(path);

    return partner && image_name_at(work->request.image, partner) &&
           git_unit_changed_outside(work, partner, partner, true);
}

static char *find_shown_path(const struct git_work *work, const char *path)
{
    return head_named_work_tree(work->request.image, path) ?: head_work_tree(work, path) ?: (git_is_jj(path) ? g_path_get_dirname(path) : g_strdup(path));
}

/*
 * The workspace's repository at PATH stays. A restore or a forced undo only says so. Otherwise this
 * is a conflict, which in an ordinary commit --theirs settles.
 */
static void report_conflict(struct git_work *work, const char *path, const char *reason)
{
    const struct intent *intent = &work->request.intent;
    g_autofree char *shown_path = find_shown_path(work, path);
    g_autofree char *shown = ux_path_between(work->workspace, shown_path);

    if (intent->is_forced || intent->kind == UX_REVISION_RESTORE)
        g_ptr_array_add(work->lasting.lines,
                        g_strdup_printf("the repository in %s stays as it is, since it has work "
                                        "that was done outside",
                                        shown));
    else if (intent_is_reversal(intent))
        git_conflict_report(&work->lasting, shown_path, false,
                            "this repository has been used since");
    else if ((git_conflict_winner(work, path) ?: git_conflict_winner(work, shown_path)) ==
             SIDE_THEIRS)
        g_hash_table_add(work->lasting.given_up,
                         g_strdup(ux_path_below(work->workspace, shown_path) ? path : shown_path));
    else
        git_conflict_report(&work->lasting, shown_path, true, reason);
}

/*
 * A work tree is neither made nor deleted without its git directory. If the work tree exists on
 * both sides, only its .git is left as it is.
 */
static void leave_work_tree(struct git_work *work, const char *work_tree)
{
    struct image *image = work->request.image;

    if (!work_tree || ux_path_below(work->workspace, work_tree))
        return;
    g_autofree char *way = ux_path_join(work_tree, ".git");
    AUTO(tree_version_clear) struct version ours = tree_find(image, work_tree);

    work->request.leave(image, ours.origin && tree_has(work->now, work_tree) ? way : work_tree);
}

static void leave(struct git_work *work, const char *path)
{
    g_autofree char *partner = find_partner(path),
                    *ours = head_named_work_tree(work->request.image, path),
                    *theirs = head_work_tree(work, path);

    work->request.leave(work->request.image, path);
    if (partner)
        work->request.leave(work->request.image, partner);
    leave_work_tree(work, ours);
    leave_work_tree(work, theirs);
}

/*
 * Otherwise --theirs would go file by file and preserve only the changed files, which would no
 * longer make up a work tree.
 */
void git_unit_preserve_work_trees(struct git_work *work)
{
    g_autoptr(GPtrArray) preserved = ux_list_new();

    EACH (const struct image_node, node, work->request.image->nodes) {
        const char *path = node->staged.origin;
        const struct image_name *way =
            node->names && path && !node->placed ? g_tree_lookup(node->names, ".git") : NULL;

        if (way && way->replaced.attr.mode && !ux_path_below(work->workspace, path) &&
            node != work->request.image->root && git_conflict_winner(work, path) == SIDE_THEIRS &&
            git_unit_changed_outside(work, path, path, false))
            g_ptr_array_add(preserved, g_strdup(path));
    }
    EACH (const char, path, preserved) {
        g_autofree char *own = head_own_directory(work->live, path, NULL);

        g_hash_table_add(work->lasting.given_up, g_strdup(path));
        work->request.leave(work->request.image, path);
        if (own && !tree_has(work->request.image, own))
            work->request.leave(work->request.image, own);
    }
}

/* A repository that is replaced comes here twice: once as deleted, and once as made. */
void git_unit_record(struct git_work *work, const char *path, bool is_raw)
{
    if (g_hash_table_add(work->repositories, g_strdup(path)))
        g_ptr_array_add(work->lasting.records, git_record_of_unit(work, path, is_raw));
}

/*
 * Whether the repository may be put back whole. If the revision has no record, the undo has already
 * compared the files.
 */
static bool may_go_back(const struct git_work *work, const char *path)
{
    g_autoptr(GPtrArray) records = git_records_at(work, path);

    return !work->request.undone || git_records_explain(work, records, path);
}

/* Why the change cannot land, or NULL. For a reversal the reason is "", since it is not shown. */
static const char *find_conflict(const struct git_work *work, const char *path,
                                 enum unit_change change)
{
    AUTO(tree_version_clear) struct version now = tree_find(work->now, path);
    const struct image_name *row = image_name_at(work->request.image, path);

    if (intent_is_reversal(&work->request.intent))
        return !now.attr.mode || may_go_back(work, path) ? NULL : "";
    if (change == UNIT_MADE)
        return now.attr.mode && !(row && attr_same_inode(&row->replaced.attr, &now.attr))
                   ? "both sides made a repository here, or a work tree or submodule of this name"
                   : NULL;
    if (change == UNIT_GONE)
        return "the transaction worked in a repository that was removed outside";
    if (!git_unit_changed_outside(work, path, path, false) && !partner_changed(work, path))
        return NULL;
    return change == UNIT_DELETED ? "the transaction deletes or replaces a repository that has "
                                    "changed outside"
                                  : "both sides worked in this repository, which cannot be merged";
}

bool git_unit_check(struct git_work *work, const char *path, enum unit_change change)
{
    struct image *image = work->request.image;
    const char *conflict = find_conflict(work, path, change);
    struct image_name *row = image_name_at(image, path);

    if (conflict) {
        report_conflict(work, path, conflict);
        leave(work, path);
        return false;
    }
    if (row && change == UNIT_DELETED)
        row->forced = true; /* delete it even if git has cached or packed files there since */
    git_unit_record(work, path, true);
    return true;
}

static int has_new_state(struct gitdir *dir)
{
    EACH_IN_TREE (const struct gitfile, file, dir->changed) {
        const enum git_part part = git_part_of(file->name);

        if ((git_part_is_state(part) || part == GIT_PART_CONFIG) &&
            TRY(gitdir_differs(dir, SIDE_OURS, file->name)))
            return true;
    }
    return false;
}

int git_unit_check_unsupported(struct git_work *work, struct gitdir *dir)
{
    const char *path = dir->path;

    dir->live = work->live;
    if (TRY(has_new_state(dir)) &&
        (intent_is_reversal(&work->request.intent)
             ? !may_go_back(work, path)
             : git_unit_changed_outside(work, path, path, true) || partner_changed(work, path))) {
        report_conflict(work, path,
                        "both sides worked in this repository, whose format cannot be merged");
        leave(work, path);
        return false;
    }
    git_unit_record(work, path, false);
    return true;
}

static int land_file(struct git_work *work, struct gitdir *dir, const struct gitfile *file)
{
    const enum git_part part = git_part_of(file->name);

    if (part == GIT_PART_OBJECTS)
        return strstr(file->name, "commit-graph") || strstr(file->name, "multi-pack-index")
                   ? 0
                   : incoming_add(dir, file);
    if (part == GIT_PART_CACHE || part == GIT_PART_LIST ||
        !TRY(gitdir_differs(dir, SIDE_OURS, file->name)))
        return 0;
    if (!TRY(gitdir_differs(dir, SIDE_THEIRS, file->name)))
        return file->node ? gitdir_put(dir, file->name, file->node)
                          : gitdir_remove(dir, file->name);
    if (part == GIT_PART_LOGS)
        return 0;
    g_autofree char *shown_path = find_shown_path(work, dir->path);

    git_conflict_report(&work->outcome, shown_path, false,
                        "both sides worked in this repository, whose format cannot be merged");
    return 0;
}

int git_unit_land(struct git_work *work, struct gitdir *dir)
{
    EACH_IN_TREE (const struct gitfile, file, dir->changed)
        TRY(land_file(work, dir, file));
    return incoming_files(dir, true);
}
