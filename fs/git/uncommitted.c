/* Turns what a job had staged or left uncommitted into the last commit of a new branch. */
#include <string.h>

#include "git/converter.h"

struct gatherer {
    struct repository *repo;
    GTree *excluded;
    const struct gitindex *base, *index, *theirs;
    struct converter *converter;
    GTree *edits;
    int64_t newest;
};

static void put(GTree *edits, const char *path, const struct item *item)
{
    g_tree_replace(edits, g_strdup(path), g_memdup2(item, sizeof *item));
}

static void leave_out(struct gatherer *gatherer, const char *path)
{
    g_hash_table_add(gatherer->repo->work->outcome.given_up, g_strdup(path));
}

/* Whether PATH belongs to a repository within the workspace, or is git's own. */
static bool is_nested(const struct git_work *work, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path), *marker = ux_path_join(above, ".git");

    if (g_ascii_strcasecmp(ux_path_name(path), ".git") == 0)
        return true;
    if (strcmp(above, work->workspace) == 0)
        return false;
    EACH (const struct target, target, work->targets)
        if (strcmp(target->destination, marker) == 0)
            return true;
    return tree_has(work->now, marker) || g_hash_table_contains(work->edited, marker) ||
           g_hash_table_contains(work->repositories, marker) || is_nested(work, above);
}

/* Whether PATH is in a git directory, and is merged by git's rules and not as an ordinary file. */
static bool is_merged(const struct git_work *work, const char *path)
{
    EACH (const struct target, target, work->targets) {
        const char *relative = ux_path_below(path, target->dir->path);

        if (relative)
            return git_part_of(relative) != GIT_PART_OTHER &&
                   git_part_of(relative) != GIT_PART_OPERATION;
    }
    return false;
}

/* Whether the new branch of a nested repository already has this change. */
static bool is_on_branch(const struct git_work *work, const struct version *version,
                         bool is_deleted)
{
    const struct item *item = g_hash_table_lookup(work->branched, version->path);

    return item &&
           (is_deleted ? !item->mode : git_contents_are_item(work->request.image, version, item));
}

/*
 * Whether `git add` would skip the file, going by the job's index, or by a flag that the user has
 * set since the job saw the index.
 */
static bool is_skipped(const struct gatherer *gatherer, const char *relative)
{
    return index_slot_is_skipped(index_find(gatherer->index, relative)) ||
           (index_slot_is_skipped(index_find(gatherer->theirs, relative)) &&
            !index_slot_is_skipped(index_find(gatherer->base, relative)));
}

static int add_version(struct gatherer *gatherer, const struct version *version, bool is_deleted)
{
    struct git_work *work = gatherer->repo->work;
    const char *relative = ux_path_below(version->path, work->workspace);
    const uint32_t mode = version->attr.mode;
    AUTO(content_close) struct content content = CONTENT_NONE;

    if (S_ISDIR(mode) || is_merged(work, version->path) || is_on_branch(work, version, is_deleted))
        return 0;
    if (!relative || ux_path_below(version->path, work->common) || is_nested(work, version->path) ||
        !(S_ISREG(mode) || S_ISLNK(mode)) || version->attr.size > LOOSE_LARGEST ||
        is_skipped(gatherer, relative) ||
        (index_find(gatherer->index, relative).count == 0 &&
         converter_ignores(gatherer->converter, version->path))) {
        leave_out(gatherer, version->path);
        return 0;
    }
    if (is_deleted) {
        if (index_find(gatherer->base, relative).count == 0 &&
            index_find(gatherer->theirs, relative).count > 0)
            leave_out(gatherer, version->path); /* the branch begins before the user added it */
        put(gatherer->edits, relative, &(struct item){0});
        return 0;
    }
    const int r = diff_version_open(work->edits, version, &content);

    if (r == -ESTALE) {
        /*
         * The job only moved the file, which has since gone from a live base. The index may still
         * have its contents.
         */
        if (index_find(gatherer->index, relative).count == 0)
            repository_say(gatherer->repo,
                           "%.200s is left out, since it is gone from the workspace", relative);
        return 0;
    }
    TRY(r);
    TRY(content_load(&content));
    const struct index_slot slot = index_find(gatherer->index, relative);
    struct item item = {converter_mode(gatherer->converter, mode, slot)};

    if (S_ISLNK(mode))
        item.id = git_objects_write(gatherer->repo->objects, GIT_OBJECT_BLOB, content.bytes);
    if (S_ISLNK(mode) ||
        TRY(converter_add(gatherer->converter, version->path, slot, content.bytes, &item.id)))
        put(gatherer->edits, relative, &item);
    else
        leave_out(gatherer, version->path);
    gatherer->newest = MAX(gatherer->newest, version->attr.ctime);
    return 0;
}

/*
 * Collects what the job staged, and on top of that what it wrote. The user's uncommitted changes
 * are not included.
 */
static int gather(struct gatherer *gatherer)
{
    g_autoptr(GPtrArray) staged = index_diff(gatherer->base, gatherer->index);
    GPtrArray *changes = gatherer->repo->work->edits->list;

    EACH (const char, path, staged) {
        const struct index_slot slot = index_find(gatherer->index, path);

        if (g_tree_lookup(gatherer->excluded, path))
            continue;
        if (slot.count == 0)
            put(gatherer->edits, path, &(struct item){0});
        else if (slot.entries->stage != 0)
            repository_say(gatherer->repo, "%.200s has conflicts that were not resolved", path);
        else if (staging_ensure(gatherer->repo, slot))
            put(gatherer->edits, path, &slot.entries->item);
    }
    EACH (const struct change, change, changes)
        if (change->old != NULL &&
            (!change->new || change->shown.from || change->shown.status == 'T'))
            TRY(add_version(gatherer, change->old, true));
    EACH (const struct change, change, changes)
        if (change->new)
            TRY(add_version(gatherer, change->new, false));
    return 0;
}

int uncommitted_commit(struct repository *repo, const struct checkout *checkout,
                       struct commit **tip)
{
    const struct git_request *request = &repo->work->request;
    g_autoptr(GTree) edits = ux_tree_new(g_free);
    OWNED(converter) converter = converter_new(repo);
    const struct gitindex *base = NULL, *ours = NULL, *theirs = NULL;
    const git_oid old = graph_tree(*tip);
    git_oid tree;

    TRY_AS(checkout_read_index(repo, checkout, SIDE_OURS, &ours),
           "cannot read the transaction's index");
    checkout_read_index(repo, checkout, SIDE_BASE, &base);
    checkout_read_index(repo, checkout, SIDE_THEIRS, &theirs);

    struct gatherer gatherer = {repo,           checkout->excluded, base ?: ours, ours,
                                theirs ?: ours, converter,          edits,        request->begun};
    TRY(gather(&gatherer));
    TRY_AS(gittree_edit(repo->trees, &old, edits, &tree), "cannot read the transaction's commit");
    if (oid_equal(&tree, &old))
        return 0;
    repo->time = gatherer.newest / (G_USEC_PER_SEC * 1000L);

    g_autofree char *who = repository_user_signature(repo, *tip);
    g_autofree char *usual =
        g_strdup_printf("Add the uncommitted changes of transaction '%s'", request->transaction);
    g_autofree char *rest = g_strdup_printf("author %s\ncommitter %s\n\n%s\n", who, who,
                                            request->options->message ?: usual);
    *tip = graph_write(repo->graph, &tree, (struct commit *[]){*tip, NULL}, rest);
    return 0;
}
