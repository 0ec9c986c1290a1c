/*
 * Looks up and lists names in a directory's origin, the directory of the base that shows through
 * it.
 */
#include "view/cache.h"

int origin_lookup(struct view *view, struct node *parent, const char *path, struct attr *attr,
                  struct source **source)
{
    int fd = !parent->source->location ? 0 : descriptor_of_directory(view, parent);

    /* The directory itself is gone, or something else has its place. */
    if (fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP || fd == -EXDEV) {
        *attr = (struct attr){0};
        *source = parent->source;
        return source_find_preserved(*source, path, attr);
    }
    return base_lookup(view->base, parent->source, TRY(fd), path, attr, source);
}

int origin_list(struct view *view, struct node *node)
{
    struct directory *directory = node->directory;
    g_autoptr(GPtrArray) names = NULL;

    directory->entered = true;
    if (directory->listed || !directory->origin)
        return 0;
    int r = base_list(view->base, node->source, directory->origin, &names);
    if (r == -ENOENT || r == -ENOTDIR || r == -ELOOP || r == -EXDEV)
        return 0;
    TRY(r);
    EACH (struct listed, listed, names)
        view_entry_add(node, listed->name);
    directory->listed = true;
    return 0;
}
