/* Landing a transaction as a new branch. No work tree, HEAD or index changes. */
#include <string.h>

#include "git/contents.h"
#include "git/convert.h"

static bool leads_to_site(const struct git_work *work, const char *path)
{
    EACH (const struct site, site, work->sites)
        if (ux_path_below(site->dir->path, path))
            return true;
    return false;
}

static void strip(const struct git_work *work, struct image_node *directory)
{
    g_autoptr(GPtrArray) rows = ux_tree_values(directory->names);

    directory->staged.changed &= ~ATTR_ALL;
    EACH (struct image_name, row, rows) {
        if (image_is_in_place(row) && row->node->names &&
            leads_to_site(work, row->node->staged.origin))
            strip(work, row->node);
        else
            g_tree_remove(directory->names, row->name);
    }
}

int branch_begin(struct git_work *work)
{
    const char *branch = work->request.options->branch;
    g_autofree char *name = g_strconcat("refs/heads/", branch, NULL);
    struct image *image = work->request.image;
    bool has_main = false;

    if (!ref_is_name(name) || *branch == '-' || strcmp(branch, "HEAD") == 0)
        return ux_remedy(ux_refuse(-EINVAL, "'%s' is not a name that git allows a branch", branch),
                         "use letters, digits, - and /");
    EACH (const struct site, site, work->sites)
        has_main |= site->is_main && site->treatment == LAND_AS_BRANCH &&
                    strcmp(site->destination, site->dir->path) == 0;
    if (!has_main)
        return ux_remedy(
            ux_refuse(-EINVAL, "%s has no git repository that can take a branch", work->workspace),
            "--branch needs one with SHA-1 ids and ref files, which the transaction leaves in "
            "place; settle conflicts with --ours or --theirs instead");
    TRY(image_survey(image));
    TRY(changes_list(image, &work->edits));
    EACH (const struct change, change, work->edits->list) {
        g_hash_table_add(work->edited, g_strdup((change->old ?: change->new)->path));
        g_hash_table_add(work->edited, g_strdup((change->new ?: change->old)->path));
    }
    strip(work, image->root);
    EACH (struct image_node, node, image->nodes)
        node->was_moved = false;
    return 0;
}

struct gatherer {
    struct repository *repo;
    GTree *withdrawn;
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
    AUTO(version_clear) struct version now = tree_find(work->now, marker);

    EACH (const struct site, site, work->sites)
        if (strcmp(site->destination, marker) == 0)
            return true;
    return now.attr.mode || g_hash_table_contains(work->edited, marker) ||
           g_hash_table_contains(work->repositories, marker) || is_nested(work, above);
}

/* Whether it is in a git directory, and of a part that has rules of its own. */
static bool is_merged(const struct git_work *work, const char *path)
{
    EACH (const struct site, site, work->sites) {
        const char *relative = ux_path_below(path, site->dir->path);

        if (relative)
            return git_part_of(relative) != GIT_PART_OTHER &&
                   git_part_of(relative) != GIT_PART_OPERATION;
    }
    return false;
}

/* Whether the branch of a repository within the workspace has that change. */
static bool is_on_branch(const struct git_work *work, const struct version *version,
                         bool is_deleted)
{
    const struct item *item = g_hash_table_lookup(work->branched, version->path);

    return item &&
           (is_deleted ? !item->mode : contents_are_item(work->request.image, version, item));
}

/* By the job's index, or by a mark that the user has set since the job saw it. */
static bool is_overlooked(const struct gatherer *gatherer, const char *relative)
{
    return index_slot_is_overlooked(gitindex_find(gatherer->index, relative)) ||
           (index_slot_is_overlooked(gitindex_find(gatherer->theirs, relative)) &&
            !index_slot_is_overlooked(gitindex_find(gatherer->base, relative)));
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
        is_overlooked(gatherer, relative) ||
        (gitindex_find(gatherer->index, relative).count == 0 &&
         converter_ignores(gatherer->converter, version->path))) {
        leave_out(gatherer, version->path);
        return 0;
    }
    if (is_deleted) {
        if (gitindex_find(gatherer->base, relative).count == 0 &&
            gitindex_find(gatherer->theirs, relative).count > 0)
            leave_out(gatherer, version->path); /* the branch begins before the user added it */
        put(gatherer->edits, relative, &(struct item){0});
        return 0;
    }
    const int r = version_open(work->edits, version, &content);

    if (r == -ESTALE) {
        /* It was only moved, and has since gone from a live base. The index may still have it. */
        if (gitindex_find(gatherer->index, relative).count == 0)
            repository_say(gatherer->repo,
                           "%.200s is left out, since it is gone from the workspace", relative);
        return 0;
    }
    TRY(r);
    TRY(content_load(&content));
    const struct index_slot slot = gitindex_find(gatherer->index, relative);
    struct item item = {converter_mode(gatherer->converter, mode, slot)};

    if (S_ISLNK(mode))
        item.id = objects_write(gatherer->repo->objects, GIT_OBJECT_BLOB, content.bytes);
    if (S_ISLNK(mode) ||
        TRY(converter_add(gatherer->converter, version->path, slot, content.bytes, &item.id)))
        put(gatherer->edits, relative, &item);
    else
        leave_out(gatherer, version->path);
    gatherer->newest = MAX(gatherer->newest, version->attr.ctime);
    return 0;
}

/* What the job staged, and over that what it wrote. The user's uncommitted changes are no part. */
static int gather(struct gatherer *gatherer)
{
    g_autoptr(GPtrArray) staged = gitindex_diff(gatherer->base, gatherer->index);
    GPtrArray *changes = gatherer->repo->work->edits->list;

    EACH (const char, path, staged) {
        const struct index_slot slot = gitindex_find(gatherer->index, path);

        if (g_tree_lookup(gatherer->withdrawn, path))
            continue;
        if (slot.count == 0)
            put(gatherer->edits, path, &(struct item){0});
        else if (slot.entries->stage != 0)
            repository_say(gatherer->repo, "%.200s has conflicts that were not resolved", path);
        else if (staging_secure(gatherer->repo, slot))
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

static int commit_the_rest(struct repository *repo, const struct checkout *checkout,
                           struct commit **tip)
{
    const struct git_request *request = &repo->work->request;
    g_autoptr(GTree) edits = g_tree_new_full(ux_compare_keys, NULL, g_free, g_free);
    OWNED(converter) converter = converter_new(repo);
    const struct gitindex *base = NULL, *ours = NULL, *theirs = NULL;
    const git_oid old = *tip ? (*tip)->tree : (git_oid){0};
    git_oid tree;

    TRY_AS(checkout_read_index(repo, checkout, SIDE_OURS, &ours),
           "cannot read the transaction's index");
    checkout_read_index(repo, checkout, SIDE_BASE, &base);
    checkout_read_index(repo, checkout, SIDE_THEIRS, &theirs);

    struct gatherer gatherer = {repo,           checkout->withdrawn, base ?: ours, ours,
                                theirs ?: ours, converter,           edits,        request->begun};
    TRY(gather(&gatherer));
    TRY_AS(gittree_edit(repo->trees, &old, edits, &tree), "cannot read the transaction's commit");
    if (oid_equal(&tree, &old))
        return 0;
    repo->time = gatherer.newest / (G_USEC_PER_SEC * 1000L);

    g_autofree char *who = join_sign_as_user(repo, *tip);
    g_autofree char *usual =
        g_strdup_printf("Add the uncommitted changes of transaction '%s'", request->transaction);
    g_autofree char *rest = g_strdup_printf("author %s\ncommitter %s\n\n%s\n", who, who,
                                            request->options->message ?: usual);
    *tip = graph_write(repo->graph, &tree, (struct commit *[]){*tip, NULL}, rest);
    return 0;
}

/* On a live base, the files of a job that never ran git were not made from the user's new commits.
 */
static struct commit *find_tip(struct repository *repo, const struct checkout *checkout)
{
    struct commit *tip = checkout_commit(repo, checkout, SIDE_OURS);
    const char *first = strchr(repo->work->request.head, '\n');

    if (!first || !repo->site->is_main || tip != checkout_commit(repo, checkout, SIDE_BASE))
        return tip;
    return graph_find(repo->graph, first + 1) ?: tip;
}

struct comparison {
    struct repository *repo;
    const struct checkout *checkout;
    GPtrArray *users; /* the commits that were made outside */
};

static int note_branched(void *context, const char *relative, const struct item *old,
                         const struct item *new)
{
    const struct comparison *comparison = context;

    g_hash_table_replace(comparison->repo->work->branched,
                         dispute_path(comparison->repo, comparison->checkout, relative),
                         g_memdup2(new, sizeof *new));
    return 0;
}

static int note_users(void *context, const char *relative, const struct item *old,
                      const struct item *new)
{
    const struct comparison *comparison = context;
    struct repository *repo = comparison->repo;
    g_autofree char *path = dispute_path(repo, comparison->checkout, relative);

    if (new->mode == MODE_SUBMODULE || g_hash_table_contains(repo->work->edited, path))
        return 0;
    bool is_users =
        !oid_equal(&old->id, &new->id) && crossings_has_gone_back(repo->work, path, old);

    if (is_users)
        g_hash_table_add(repo->work->outcome.given_up, g_strdup(path));
    for (unsigned i = 0; i < comparison->users->len && !is_users; i++) {
        const struct item theirs = repository_item(repo, comparison->users->pdata[i], relative);
        is_users = item_equal(&theirs, new);
    }
    if (is_users)
        g_tree_replace(comparison->checkout->withdrawn, g_strdup(relative),
                       g_memdup2(old, sizeof *old));
    return 0;
}

/* On a live base, the job's `git commit -a` takes in what the user has since committed or dropped.
 */
static int leave_out_users(struct repository *repo, const struct checkout *checkout,
                           const char *name, struct commit **tip)
{
    struct commit *base = checkout_commit(repo, checkout, SIDE_BASE);
    g_autoptr(GPtrArray) hidden = g_ptr_array_new(), theirs = g_ptr_array_new();
    struct join join = {checkout, name, base, *tip, base, .only_replays = true};

    if (!base || *tip != checkout_commit(repo, checkout, SIDE_OURS) ||
        !graph_reaches(repo->graph, *tip, base))
        return 0;
    g_ptr_array_add(hidden, *tip);
    graph_add(repo->graph, theirs,
              repository_hex(repo, checkout_commit(repo, checkout, SIDE_THEIRS)));
    g_autoptr(GPtrArray) users = graph_range(repo->graph, theirs, hidden);

    gittree_diff(repo->trees, &base->tree, &(*tip)->tree, note_users,
                 &(struct comparison){repo, checkout, users});
    return TRY_AS(join_commits(repo, &join, tip), "cannot read the transaction's commits");
}

static int land_checkout(struct repository *repo, const struct checkout *checkout, const char *name)
{
    const char *branch = repo->work->request.options->branch;
    struct commit *tip = find_tip(repo, checkout);
    g_autoptr(GPtrArray) tips = g_ptr_array_new();

    if (!repo->site->is_main && tip == checkout_commit(repo, checkout, SIDE_BASE))
        return 0;
    const char *other = repository_next(repo, name) ? name : output_find_in_the_way(repo, name);

    if (other)
        return ux_remedy(
            ux_refuse(-EEXIST, "%s already has a branch %s", repo->home, ref_shorten(other)),
            "give --branch another name");
    g_ptr_array_add(tips, (void *)(repository_hex(repo, tip) ?: ""));
    repository_secure(repo, tips);
    if (tip && !repository_has(repo, tip->hex.text))
        return ux_remedy(ux_refuse(-ENODATA, "git has pruned commits that the branch would need"),
                         "`uxfs commit --theirs .` lands the files without them");
    if (repo->site->is_main) {
        TRY(leave_out_users(repo, checkout, name, &tip));
        TRY(commit_the_rest(repo, checkout, &tip));
    } else {
        gittree_diff(
            repo->trees, (git_oid[]){graph_tree(checkout_commit(repo, checkout, SIDE_BASE))},
            (git_oid[]){graph_tree(tip)}, note_branched, &(struct comparison){repo, checkout});
    }
    if (!tip)
        return 0;
    tips->pdata[0] = tip;
    g_autoptr(GPtrArray) added = graph_range(repo->graph, tips, repository_tips(repo));

    repository_move(repo, name, repository_hex(repo, tip));
    repository_say(repo, "%s on %s (new); the checkout is as it was",
                   repository_count(added->len, "commit").text, branch);
    return 0;
}

/* The job's other refs come too, if only it has changed them and no checkout is on them. */
static void sift_refs(struct repository *repo, const char *name, const struct checkout *own)
{
    const char *branch = checkout_branch(repo, own, repository_ref(repo, SIDE_OURS, own->head));
    g_autoptr(GPtrArray) names = ux_tree_values(repo->changed);

    landing_give_up(repo, branch);
    EACH (const struct checkout, checkout, repo->checkouts) {
        landing_give_up(repo, checkout->head);
        landing_give_up(repo,
                        checkout_branch(repo, checkout, repository_next(repo, checkout->head)));
    }
    EACH (const char, each, names) {
        if (each == branch || !ref_is_name(each) || strcmp(each, REF_STASH) == 0 ||
            (each != name && g_tree_lookup(repo->changed, each) &&
             repository_ref(repo, SIDE_BASE, each) == repository_next(repo, each)))
            continue;
        landing_give_up(repo, each);
        g_hash_table_add(repo->work->outcome.given_up, g_strdup(repo->dir->path));
    }
}

int branch_run(struct repository *repo)
{
    g_autofree char *whole = g_strconcat("refs/heads/", repo->work->request.options->branch, NULL);
    const char *name = repository_intern(repo, whole);
    const struct checkout *own = repo->checkouts->pdata[0];

    EACH (const struct checkout, checkout, repo->checkouts)
        if (g_strcmp0(checkout->work_tree, repo->work->workspace) == 0)
            own = checkout;
    TRY(incoming_objects(repo));
    TRY(landing_find_changes(repo));
    sift_refs(repo, name, own);
    TRY(land_checkout(repo, own, name));
    TRY(landing_merge_rest(repo));
    return incoming_files(repo->dir, false);
}
