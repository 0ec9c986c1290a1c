/* Making one tree like another, entry by entry. */
#include <string.h>

#include "change/sqlite.h"
#include "history/past.h"
#include "sys/xattrs.h"

struct matcher {
    struct editor *editor;
    const struct image *model;
    GPtrArray *replaced, *directories; /* their paths */
};

static bool same_xattrs(const struct matcher *matcher, const struct version *now,
                        const struct version *wanted)
{
    g_autoptr(GBytes) first = NULL;
    g_autoptr(GBytes) second = NULL;

    return content_xattrs(now->node, matcher->editor->image->base, now->origin, &first) == 0 &&
           content_xattrs(wanted->node, matcher->model->base, wanted->origin, &second) == 0 &&
           xattrs_equal(first, second);
}

static struct fingerprint fingerprint(const struct image *image, const struct version *version)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct fingerprint print = {0};

    if (content_open(image, version->node, image->base, version->origin, &content) == 0)
        content_fingerprint(&content, &print);
    return print;
}

static bool is_alike(const struct matcher *matcher, const struct version *now,
                     const struct version *wanted)
{
    const struct attr *a = &now->attr, *b = &wanted->attr;

    if (tree_is_untouched(now, wanted))
        return true;
    if (!attr_same_access(a, b) || a->mtime != b->mtime || a->rdev != b->rdev ||
        (a->size != b->size && !S_ISDIR(a->mode)) || !same_xattrs(matcher, now, wanted))
        return false;
    if (!S_ISREG(a->mode) && !S_ISLNK(a->mode))
        return true;

    const struct fingerprint print = fingerprint(matcher->model, wanted);
    return fingerprint_known(print) &&
           fingerprint_equal(print, fingerprint(matcher->editor->image, now));
}

/* A file that stays is what the model's other names for it are linked to. */
static int keep(struct matcher *matcher, const struct version *now, const struct version *wanted)
{
    struct image_name *name = NULL;

    if (wanted->attr.nlink > 1)
        TRY(editor_name(matcher->editor, now->path, &name));
    if (name && name->node && !editor_alias(matcher->editor, wanted, name->node))
        g_ptr_array_add(matcher->replaced, g_strdup(now->path));
    return 0;
}

static int sort_out(void *context, const struct version *now, const struct version *wanted)
{
    struct matcher *matcher = context;

    if (S_ISDIR(now->attr.mode) && S_ISDIR(wanted->attr.mode))
        g_ptr_array_add(matcher->directories, g_strdup(now->path));
    else if (is_alike(matcher, now, wanted))
        return keep(matcher, now, wanted);
    else
        g_ptr_array_add(matcher->replaced, g_strdup(now->path));
    return 0;
}

/* With what the model has on the way to it, where that is missing. */
static int make_way(struct matcher *matcher, const char *path, struct image_name **ret)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct image_name *parent;

    TRY(editor_name(matcher->editor, path, ret));
    if (*ret)
        return 0;

    AUTO(version_clear) struct version directory = tree_find(matcher->model, above);
    TRY(make_way(matcher, above, &parent));
    editor_put(parent, image_add_foreign(matcher->editor->image, matcher->model, &directory));
    return editor_name(matcher->editor, path, ret);
}

static int replace(struct matcher *matcher, const char *path)
{
    AUTO(version_clear) struct version wanted = tree_find(matcher->model, path);
    struct image_node *node = NULL;
    struct image_name *name;

    if (wanted.attr.mode)
        TRY(editor_import(matcher->editor, matcher->model, &wanted, &node));
    TRY(make_way(matcher, path, &name));
    editor_put(name, node);
    return 0;
}

static int match_directory(struct matcher *matcher, const char *path)
{
    AUTO(version_clear)
    struct version now = tree_find(matcher->editor->image, path),
                   wanted = tree_find(matcher->model, path);
    g_autoptr(GBytes) xattrs = NULL;
    struct image_name *name = NULL;

    if (now.attr.mtime == wanted.attr.mtime && is_alike(matcher, &now, &wanted))
        return 0;
    if (path[1])
        TRY(editor_name(matcher->editor, path, &name));
    TRY(content_xattrs(wanted.node, matcher->model->base, wanted.origin, &xattrs));
    editor_set(name ? name->node : matcher->editor->image->root, &wanted.attr,
               ATTR_MODE | ATTR_OWNER | ATTR_MTIME |
                   (same_xattrs(matcher, &now, &wanted) ? 0 : ATTR_XATTRS),
               xattrs);
    return 0;
}

/*
 * A commit removes a log that it finds beside a database that it replaces. A snapshot's log belongs
 * to that database, so it is put there even if the workspace has the same.
 */
static int replace_logs(struct matcher *matcher, const char *path)
{
    g_auto(GStrv) files = sqlite_list_files(matcher->model, path);

    for (int i = SQLITE_WAL; files && i <= SQLITE_JOURNAL; i++) {
        AUTO(version_clear) struct version log = tree_find(matcher->model, files[i]);

        if (log.attr.mode && strcmp(path, files[SQLITE_MAIN]) == 0)
            TRY(replace(matcher, files[i]));
    }
    return 0;
}

int past_match(struct past *past, const struct past *model, const char *path)
{
    g_autoptr(GPtrArray) replaced = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
    struct matcher matcher = {past->editor, model->editor->image, replaced, directories};

    TRY(tree_compare(past->editor->image, matcher.model, path, sort_out, &matcher));
    EACH (const char, each, replaced) {
        TRY(replace(&matcher, each));
        if (model->snapshot)
            TRY(replace_logs(&matcher, each));
    }
    EACH (const char, each, directories)
        TRY(match_directory(&matcher, each));
    return 0;
}
