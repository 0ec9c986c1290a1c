/* Turns the decisions about a repository into rows of the image. */
#include <string.h>

#include "git/repository.h"

static GPtrArray *moved_names(const struct repository *repo)
{
    GPtrArray *names = g_ptr_array_new();

    EACH_KEY (name, repo->moves)
        g_ptr_array_add(names, (char *)name);
    return names;
}

static const char *find_below(struct repository *repo, GTree *refs, const char *prefix)
{
    for (GTreeNode *each = g_tree_lower_bound(refs, prefix);
         each && g_str_has_prefix(g_tree_node_key(each), prefix); each = g_tree_node_next(each))
        if (repository_next(repo, g_tree_node_key(each)))
            return g_tree_node_key(each);
    return NULL;
}

const char *git_output_ref_in_the_way(struct repository *repo, const char *name)
{
    g_autofree char *below = g_strconcat(name, "/", NULL), *above = g_strdup(name);

    while (git_path_up(above))
        if (repository_next(repo, above))
            return repository_intern(repo, above);
    return find_below(repo, repo->now, below) ?: find_below(repo, repo->moves, below);
}

/* Leaves out each new ref that another ref is in the way of. */
static void check_names(struct repository *repo)
{
    g_autoptr(GPtrArray) names = moved_names(repo);

    EACH (const char, name, names) {
        const char *other =
            g_tree_lookup(repo->now, name) ? NULL : git_output_ref_in_the_way(repo, name);

        if (!other)
            continue;
        if (repo->target->strategy == TAKE_BACK)
            repository_say(repo, "%s cannot come back beside %s", ref_shorten(name),
                           ref_shorten(other));
        else
            git_conflict_raise(repo, true, "git cannot have both %s and %s", ref_shorten(name),
                               ref_shorten(other));
        repository_move(repo, name, NULL);
        repository_give_up(repo, name);
    }
}

static bool is_removed(const struct repository *repo, const char *name)
{
    EACH (const struct checkout, checkout, repo->checkouts)
        if (checkout->is_removed && g_str_has_prefix(name, checkout->prefix))
            return true;
    return false;
}

/* The commits that the workspace's refs reach now, and that none will. */
static GPtrArray *find_lost(struct repository *repo)
{
    g_autoptr(GPtrArray) old = g_ptr_array_new(), new = g_ptr_array_new();

    EACH_PAIR (name, const char, value, repo->now)
        if (is_removed(repo, name) || g_tree_lookup(repo->moves, name))
            graph_add(repo->graph, old, value);
    if (repo->next_stash)
        repository_add_stash(repo, old, repo->stash);
    if (old->len == 0)
        return g_steal_pointer(&old);
    EACH_PAIR (name, const char, value, repo->now)
        if (!is_removed(repo, name) && !g_tree_lookup(repo->moves, name))
            graph_add(repo->graph, new, value);
    EACH_IN_TREE (const char, value, repo->moves)
        graph_add(repo->graph, new, value);
    repository_add_stash(repo, new, repo->next_stash ?: repo->stash);
    return graph_range(repo->graph, old, new);
}

static bool may_go(const struct repository *repo, const struct commit *commit)
{
    return !repo->is_submodule && g_hash_table_contains(repo->discardable, commit);
}

/* G2: gives a ref to each tip of the commits that would otherwise become unreachable. */
static void preserve_lost(struct repository *repo)
{
    g_autoptr(GPtrArray) lost = find_lost(repo);
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);

    EACH (const struct commit, commit, lost)
        for (unsigned i = 0; i < commit->count && !may_go(repo, commit); i++)
            g_hash_table_add(covered, graph_parent(repo->graph, commit, i));
    EACH (const struct commit, commit, lost) {
        if (g_hash_table_contains(covered, commit) || may_go(repo, commit))
            continue;
        g_autofree char *name = g_strconcat(KEPT_REFS, commit->hex.text, NULL);
        g_autofree char *described = graph_describe(repo->graph, commit);
        const char *other = git_output_ref_in_the_way(repo, name);

        for (; other && g_tree_lookup(repo->moves, other);
             other = git_output_ref_in_the_way(repo, name))
            g_tree_remove(repo->moves, other); /* a job's ref must not block the new ref */
        if (other)
            ux_replace(&name, g_strconcat(GIT_KEPT_REFS "-", commit->hex.text, NULL));
        repository_move(repo, name, repository_hex(repo, commit));
        g_assert(graph_find(repo->graph, repository_next(repo, name)) == commit &&
                 "G2: a commit that would lose its last ref gets a new one");
        if (g_tree_lookup(repo->moves, name))
            repository_say(repo, "%s is on no branch now, and is kept under " KEPT_REFS, described);
    }
}

static int write_refs(struct repository *repo)
{
    g_autoptr(GPtrArray) names = moved_names(repo);
    g_autoptr(GHashTable) deleted = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GBytes) packed = NULL;

    EACH (char, name, names) {
        if (repository_next(repo, name))
            continue;
        g_hash_table_add(deleted, name);
        TRY(gitdir_remove(repo->dir, name));
    }
    if (g_hash_table_size(deleted) > 0)
        TRY(gitdir_read(repo->dir, SIDE_THEIRS, "packed-refs", &packed));
    g_autoptr(GBytes) left = ref_remove_packed(packed, deleted);

    if (packed && !g_bytes_equal(packed, left))
        TRY(gitdir_write(repo->dir, "packed-refs", left, 0));
    EACH (const char, name, names) {
        char *line = g_strconcat(repository_next(repo, name) ?: "", "\n", NULL);
        g_autoptr(GBytes) file = g_bytes_new_take(line, strlen(line));

        if (repository_next(repo, name) == ref_unknown)
            return ux_refuse(-EIO, "cannot read the ref %s", name);
        /*
         * If the ref had no file when the refs were read, it must still have none when the new file
         * lands.
         */
        gitdir_note_absent(repo->dir, name);
        if (repository_next(repo, name))
            TRY(gitdir_write(repo->dir, name, file, 0));
    }
    return 0;
}

static int write_index(struct repository *repo, const struct checkout *checkout)
{
    g_autoptr(GBytes) file = checkout->next_bytes ? g_bytes_ref(checkout->next_bytes)
                             : checkout->next     ? index_encode(checkout->next, repo->trees)
                                                  : NULL;

    return file ? gitdir_write(repo->dir, checkout->index_name, file, checkout->mtime) : 0;
}

static int write_objects(struct repository *repo)
{
    EACH_IN_TABLE (const git_oid, id, GBytes, file, git_objects_generated(repo->objects)) {
        const struct oid_text hex = oid_text(id);
        g_autofree char *name = g_strdup_printf("objects/%.2s/%s", hex.text, hex.text + 2);

        if (!TRY(gitdir_has(repo->dir, name)))
            TRY(gitdir_write(repo->dir, name, file, 0));
    }
    return 0;
}

int git_output_write(struct repository *repo)
{
    g_autoptr(GBytes) config = NULL;

    check_names(repo);
    preserve_lost(repo);
    TRY(write_refs(repo));
    TRY(reflogs_write(repo));
    EACH (const struct checkout, checkout, repo->checkouts)
        TRY(write_index(repo, checkout));
    TRY(gitdir_read(repo->dir, SIDE_THEIRS, "config", &config));
    if (repo->next_config && config && g_bytes_equal(config, repo->next_config))
        g_clear_pointer(&repo->next_config, g_bytes_unref);
    if (repo->next_config)
        TRY(gitdir_write(repo->dir, "config", repo->next_config, 0));
    g_ptr_array_add(repo->work->outcome.records, git_record_of_repository(repo, config));
    return write_objects(repo);
}
