/*
 * A linked work tree that a commit makes, or an undo brings back, lands as ordinary files. Its
 * HEAD, reflog and index may name objects that git has pruned in the meantime (G1).
 */
#include <string.h>

#include "git/repository.h"
#include "tree/editor.h"

struct newcomer {
    struct repository *repo;
    const char *path; /* where its git directory will be */
    const char *name;
};

static GBytes *read_own(void *context, const char *name)
{
    const struct newcomer *newcomer = context;
    return gitdir_read_path(newcomer->repo->dir->image, newcomer->path, name);
}

/*
 * Puts a new file with BYTES at NAME, for all later tries too. Takes BYTES. The old file is not
 * edited, since the job may have linked it elsewhere.
 */
static void replace(const struct newcomer *newcomer, const char *name, GBytes *bytes)
{
    struct image *image = newcomer->repo->dir->image;
    g_autofree char *path = ux_path_join(newcomer->path, name), *above = g_path_get_dirname(path);
    AUTO(tree_version_clear) struct version parent = tree_find(image, above);
    struct image_name *row = parent.node && parent.node->names
                                 ? g_tree_lookup(parent.node->names, ux_path_name(name))
                                 : NULL;
    g_autoptr(GBytes) owned = bytes;

    if (!row || !row->node)
        return;
    struct attr attr = row->node->attr;

    attr.size = g_bytes_get_size(bytes);
    attr.nlink = 1;
    editor_put(row, image_add_node(image, 0, &attr, &(struct staged){.changed = MTIME_CHOSEN}));
    image_set_bytes(row->node, g_steal_pointer(&owned), NULL);
}

/* Returns whether to go on without PART. A reversal does, since the files matter more. */
static bool may_drop(const struct newcomer *newcomer, const char *part)
{
    struct repository *repo = newcomer->repo;

    if (repo->target->strategy != TAKE_BACK)
        return git_conflict_raise(repo, true,
                                  "git has pruned what the %s of work tree %.100s needs", part,
                                  newcomer->name) == SIDE_THEIRS;
    repository_say(repo,
                   "git has pruned what the %s of work tree %.100s needs, so that is left out",
                   part, newcomer->name);
    return true;
}

/* A HEAD whose commit is gone takes that of the main checkout, so the files show as changes. */
static void check_head(const struct newcomer *newcomer)
{
    struct repository *repo = newcomer->repo;
    g_autoptr(GBytes) file = read_own((void *)newcomer, "HEAD");
    g_autofree char *head = ref_parse(file);
    const struct commit *main = checkout_next_commit(repo, repo->checkouts->pdata[0]);

    if (!repository_ensure_one(repo, head) && may_drop(newcomer, "HEAD")) {
        char *line = g_strconcat(main ? main->hex.text : "ref: refs/heads/unborn", "\n", NULL);
        replace(newcomer, "HEAD", g_bytes_new_take(line, strlen(line)));
    }
}

static void check_reflog(const struct newcomer *newcomer)
{
    g_autoptr(GBytes) file = read_own((void *)newcomer, "logs/HEAD");
    g_autoptr(GPtrArray) lines = ref_lines(file), whole = reflogs_find_whole(newcomer->repo, lines);

    if (whole->len < lines->len)
        replace(newcomer, "logs/HEAD", ref_join_lines(whole));
}

static void check_index(const struct newcomer *newcomer)
{
    struct repository *repo = newcomer->repo;
    const struct index_sources sources = {repo->trees, read_own, (void *)newcomer};
    g_autoptr(GBytes) file = read_own((void *)newcomer, "index");
    g_autoptr(GTree) edits = index_edits_new();
    OWNED(gitindex) none = NULL;
    OWNED(gitindex) index = NULL;

    index_parse(NULL, &sources, &none);
    if (index_parse(file, &sources, &index) < 0) {
        if (may_drop(newcomer, "index"))
            replace(newcomer, "index", index_encode(none, repo->trees));
        return;
    }
    g_autoptr(GPtrArray) paths = index_diff(none, index);

    EACH (const char, path, paths)
        if (!staging_ensure(repo, index_find(index, path)))
            index_edit(edits, path, (struct index_slot){0});
    if (g_tree_nnodes(edits) > 0 ? !may_drop(newcomer, "index") : staging_has_cached(repo, index))
        return;
    OWNED(gitindex) left = index_apply(index, edits);

    index_forget_resolved(left);
    replace(newcomer, "index", index_encode(left, repo->trees));
}

void worktrees_check_new(struct repository *repo)
{
    const struct image_name *all = g_tree_lookup(repo->dir->node->names, "worktrees");

    if (!all || !all->node || !all->node->names)
        return;
    EACH_IN_TREE (const struct image_name, row, all->node->names) {
        g_autofree char *path =
            g_build_filename(repo->target->destination, "worktrees", row->name, NULL);
        const struct newcomer newcomer = {repo, path, row->name};

        if (!row->node || !row->node->names || row->node->staged.origin)
            continue;
        check_head(&newcomer);
        check_reflog(&newcomer);
        check_index(&newcomer);
    }
}
