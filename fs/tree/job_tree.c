#include "tree/job_tree.h"

#include <fcntl.h>
#include <string.h>

#include "git/format/pointers.h"

static const struct image *image_for(const struct job_tree *tree, const char *path)
{
    return base_commits(tree->workspace->base, path) ? tree->workspace : tree->scratch;
}

struct version job_tree_find(const struct job_tree *tree, const char *path)
{
    return tree_find(image_for(tree, path), path);
}

GBytes *job_tree_read(const struct job_tree *tree, const struct version *file)
{
    const struct image *image = image_for(tree, file->path);
    AUTO(content_close) struct content content = CONTENT_NONE;

    if (content_open(image, file->node, image->base, file->origin, &content) < 0 ||
        content_load(&content) < 0)
        return NULL;
    return g_bytes_ref(content.bytes);
}

static bool is_only_scratch(const struct job_tree *tree, const struct version *version)
{
    struct source *source;
    struct attr attr;

    if (image_for(tree, version->path) != tree->scratch)
        return false;
    if (base_find(tree->scratch->base, version->path, &attr, &source) < 0 || !attr.mode)
        return version->node;
    return source->is_upper && attr_read(AT_FDCWD, version->path, &attr, NULL) < 0;
}

/* LINKS is the number of symbolic links that have been followed so far. */
static char *follow(const struct job_tree *tree, const char *path, unsigned links, char **missing)
{
    g_autofree char *here = g_strdup("/");

    for (const char *rest = path; *(rest += strspn(rest, "/"));) {
        g_autofree char *name = g_strndup(rest, strcspn(rest, "/"));
        g_autofree char *next = g_canonicalize_filename(name, here);
        AUTO(tree_version_clear) struct version found = job_tree_find(tree, next);

        rest += strlen(name);
        if (!found.attr.mode || S_ISSOCK(found.attr.mode))
            return NULL;
        if (!*missing && is_only_scratch(tree, &found))
            *missing = g_strdup(next);
        if (S_ISLNK(found.attr.mode)) {
            g_autoptr(GBytes) bytes = links < FILE_LINKS_MAX ? job_tree_read(tree, &found) : NULL;
            g_autofree char *target =
                bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
            g_autofree char *whole =
                target ? g_strconcat(*target == '/' ? "" : here, "/", target, rest, NULL) : NULL;
            return whole ? follow(tree, whole, links + 1, missing) : NULL;
        }
        ux_replace(&here, g_steal_pointer(&next));
    }
    return g_steal_pointer(&here);
}

char *job_tree_follow(const struct job_tree *tree, const char *path, char **missing)
{
    return follow(tree, path, 0, missing);
}

static char *resolve_in_tree(const void *tree, const char *path)
{
    g_autofree char *missing = NULL;
    return job_tree_follow(tree, path, &missing);
}

static GBytes *read_in_tree(const void *tree, const char *path)
{
    g_autofree char *real = resolve_in_tree(tree, path);

    if (!real)
        return NULL;
    AUTO(tree_version_clear) struct version file = job_tree_find(tree, real);

    return S_ISREG(file.attr.mode) && file.attr.size <= POINTER_MAX ? job_tree_read(tree, &file)
                                                                    : NULL;
}

struct git_reader job_tree_git_reader(const struct job_tree *tree)
{
    return (struct git_reader){resolve_in_tree, read_in_tree, tree};
}
