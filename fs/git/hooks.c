#include "git/hooks.h"

#include <string.h>

#include "git/gitdir.h"
#include "git/ref.h"
#include "tree/job_tree.h"
#include "ux/path.h"

enum {
    PLACES_MAX = 256
};

/*
 * Any directory with a HEAD can be a git directory: a bare repository, or one that a .git file
 * points to. The exception is a remote's directory of refs, which has a HEAD too, and may have a
 * branch that is named `config`.
 */
bool hooks_is_git_directory(const struct image *image, const char *directory)
{
    return gitdir_mode(image, directory, "HEAD") &&
           (!strstr(directory, "/refs/remotes/") || gitdir_mode(image, directory, "objects") ||
            gitdir_mode(image, directory, "commondir"));
}

bool hooks_come_from_elsewhere(const struct image *image, const char *directory)
{
    const struct job_tree tree = {image, image};
    g_autofree char *path = ux_path_join(directory, "commondir");
    g_autofree char *above = g_canonicalize_filename("../..", directory);
    AUTO(tree_version_clear) struct version file = tree_find(image, path);
    g_autoptr(GBytes) usual = g_bytes_new_static("../..\n", strlen("../..\n"));
    g_autoptr(GBytes) bytes = S_ISREG(file.attr.mode) && file.attr.size == g_bytes_get_size(usual)
                                  ? job_tree_read(&tree, &file)
                                  : NULL;

    return file.attr.mode &&
           !(bytes && g_bytes_equal(bytes, usual) && hooks_is_git_directory(image, above));
}

bool hooks_is_self_contained(const struct image *image, const char *work_tree)
{
    static const char *const storage[] = {"objects", "objects/info", "refs",
                                          "logs",    "packed-refs",  "reftable"};
    g_autofree char *dot_git = ux_path_join(work_tree, ".git");

    if (!S_ISDIR(gitdir_mode(image, work_tree, ".git")))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(storage); i++)
        if (S_ISLNK(gitdir_mode(image, dot_git, storage[i])))
            return false;
    return !gitdir_mode(image, dot_git, "commondir") &&
           !gitdir_mode(image, dot_git, "objects/info/alternates");
}

/* Adds where PATH leads from DIRECTORY to PLACES, if it exists and is not there yet. */
static void add_place(const struct git_reader *reader, const char *directory, const char *path,
                      GPtrArray *places)
{
    g_autofree char *whole = *path == '/' ? g_strdup(path) : ux_path_join(directory, path);
    g_autofree char *real = reader->resolve(reader->context, whole);

    if (real && !g_ptr_array_find_with_equal_func(places, real, g_str_equal, NULL))
        g_ptr_array_add(places, g_steal_pointer(&real));
}

/*
 * An alternate that cannot be followed is added as a description, so that it counts as a place
 * outside the workspace.
 */
static void add_alternates(const struct git_reader *reader, const char *objects, GPtrArray *places)
{
    g_autofree char *path = ux_path_join(objects, "info/alternates");
    g_autofree char *real = reader->resolve(reader->context, path);
    g_autoptr(GBytes) bytes = real ? reader->read(reader->context, real) : NULL;
    g_autofree char *text = ref_text(bytes);
    g_auto(GStrv) lines = g_strsplit(text, "\n", PLACES_MAX + 1);

    if (real && (!bytes || places->len + g_strv_length(lines) > PLACES_MAX)) {
        g_ptr_array_add(places, g_strdup_printf("whatever %s names", path));
        return;
    }
    for (char **line = lines; *line; line++) {
        if (**line == '"')
            g_ptr_array_add(places, g_strdup_printf("whatever %.200s names", *line));
        else if (**line && **line != '#')
            add_place(reader, objects, *line, places);
    }
}

void hooks_collect_objects(const struct git_reader *reader, const char *repository,
                           GPtrArray *places)
{
    add_place(reader, repository, "objects", places);
    EACH (const char, objects, places)
        if (*objects == '/')
            add_alternates(reader, objects, places);
}

/* The directories of WORK_TREE's repository, in an array that ends with NULL. */
static GPtrArray *list_places(const struct image *image, const char *work_tree)
{
    const struct git_reader reader = job_tree_git_reader(&(struct job_tree){image, image});
    g_autofree char *own = git_directory_own(&reader, work_tree);
    g_autofree char *shared = own ? git_directory_named(&reader, work_tree) : NULL;
    GPtrArray *places = g_ptr_array_new_null_terminated(1, g_free, true);

    if (!own)
        return places;
    hooks_collect_objects(&reader, shared ?: own, places);
    if (hooks_is_git_directory(image, own))
        add_place(&reader, own, ".", places);
    git_directory_collect(&reader, work_tree, places);
    return places;
}

void hooks_review_pointers(const struct git_reviewer *reviewer, const struct image *before,
                           const char *work_tree)
{
    g_autoptr(GPtrArray) places = list_places(reviewer->changes->image, work_tree), known = NULL;
    g_autofree char *dot_git = ux_path_join(work_tree, ".git");

    EACH (const char, place, places) {
        if (*place == '/' && base_commits(before->base, place))
            continue;
        known = known ?: list_places(before, work_tree);
        if (ux_path_within_any(place, UX_STRV(known)))
            continue;
        g_autofree char *reason =
            g_strconcat("built in: it leads git to another repository: ", place, NULL);

        reviewer->hold(reviewer->context, dot_git, reason);
    }
}
