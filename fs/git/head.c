/*
 * Finds the git directory of a work tree, the work tree of a git directory, and what is checked
 * out.
 */
#include <fcntl.h>
#include <string.h>

#include "git/repository.h"
#include "tree/job_tree.h"

char *head_own_directory(struct base *base, const char *work_tree, char **common)
{
    OWNED(image) tree = image_new(base, "/");
    const struct git_reader reader = job_tree_git_reader(&(struct job_tree){tree, tree});

    if (common)
        *common = git_directory_named(&reader, work_tree);
    return git_directory_own(&reader, work_tree);
}

char *head_named_work_tree(const struct image *image, const char *own)
{
    const struct git_reader reader = job_tree_git_reader(&(struct job_tree){image, image});

    return git_directory_work_tree(&reader, own);
}

char *head_work_tree(const struct git_work *work, const char *own)
{
    if (g_strcmp0(own, work->own) == 0)
        return g_strdup(work->workspace);
    return strcmp(ux_path_name(own), ".git") == 0 ? g_path_get_dirname(own)
                                                  : head_named_work_tree(work->now, own);
}

static char *find_packed(GBytes *file, const char *name)
{
    g_autofree char *end = g_strconcat(" ", name, "\n", NULL);
    size_t size = 0;
    const char *text = file ? g_bytes_get_data(file, &size) : NULL;
    const char *found = text ? memmem(text, size, end, strlen(end)) : NULL;

    return found && found - text >= OID_DIGITS ? g_strndup(found - OID_DIGITS, OID_DIGITS) : NULL;
}

char *head_describe(struct base *base)
{
    g_autofree char *common = NULL, *own = head_own_directory(base, base_workspace(base), &common);
    OWNED(image) tree = image_new(base, "/");
    g_autoptr(GBytes) file = common && own ? gitdir_read_path(tree, own, "HEAD") : NULL;
    g_autofree char *head = ref_parse(file);
    const char *branch = ref_target(head);

    if (!branch)
        return head ? g_strconcat(head, "\n", head, NULL) : NULL;
    g_autoptr(GBytes) loose = gitdir_read_path(tree, common, branch);
    g_autoptr(GBytes) packed = loose ? NULL : gitdir_read_path(tree, common, "packed-refs");
    g_autofree char *id = loose ? ref_parse(loose) : find_packed(packed, branch);

    return g_strconcat(head, "\n", id ?: "", NULL);
}

char *git_head_note(const char *workspace)
{
    g_autofree char *marker = ux_path_join(workspace, ".git");
    OWNED(base) base = NULL;

    if (attr_read(AT_FDCWD, marker, &(struct attr){0}, NULL) < 0 ||
        base_open(&(struct base_options){.workspace = workspace}, &base) < 0)
        return g_strdup("");
    return head_describe(base) ?: g_strdup("");
}
