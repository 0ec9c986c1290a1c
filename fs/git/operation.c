/* An operation is a merge, a rebase, a bisection or the like that a checkout has in progress. */
#include "git/repository.h"

GPtrArray *operation_find_rows(struct repository *repo, const struct checkout *checkout)
{
    const struct image_node *node =
        g_hash_table_lookup(repo->dir->image->origins, checkout->directory);
    GPtrArray *rows = g_ptr_array_new();

    if (node && node->names)
        EACH_IN_TREE (struct image_name, row, node->names)
            if (git_part_of(row->name) == GIT_PART_OPERATION)
                g_ptr_array_add(rows, row);
    return rows;
}

int operation_is_in_progress(struct repository *repo, const struct checkout *checkout, bool is_new)
{
    g_autoptr(GHashTable) set = ux_table_new(NULL);
    AUTO(tree_version_clear)
    struct version directory = tree_find(repo->work->now, checkout->directory);

    TRY(tree_names(repo->work->now, &directory, set));
    EACH_VALUE (const char, name, set) {
        g_autofree char *path = ux_path_join(checkout->directory, name);

        if (git_part_of(name) == GIT_PART_OPERATION &&
            (!is_new || git_unit_changed_outside(repo->work, repo->dir->path, path, true)))
            return true;
    }
    return false;
}

bool operation_ensure(struct repository *repo, const struct checkout *checkout)
{
    static const char files[] =
        "MERGE_HEAD MERGE_AUTOSTASH CHERRY_PICK_HEAD REVERT_HEAD sequencer/head rebase-merge/onto "
        "rebase-merge/orig-head rebase-merge/autostash rebase-apply/onto rebase-apply/orig-head "
        "rebase-apply/autostash";
    g_autofree char *directory = image_destination(repo->dir->image, checkout->directory);
    g_autoptr(GPtrArray) ids = ux_list_new();

    EACH_PIECE (name, files, " ") {
        g_autoptr(GBytes) file =
            directory ? gitdir_read_path(repo->dir->image, directory, name) : NULL;
        g_ptr_array_extend_and_steal(ids, ref_lines(file));
    }
    repository_ensure(repo, ids);
    EACH (const char, id, ids)
        if (oid_parse(id, &(git_oid){0}) && !repository_has(repo, id))
            return false;
    return true;
}
