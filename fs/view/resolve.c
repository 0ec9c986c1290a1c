/* Resolves a name to its entry, and makes a node for what the base has there on first use. */
#include <string.h>

#include "policy/policy.h"
#include "view/git_support.h"

static struct node *node_for(struct view *view, const char *path, const struct attr *attr,
                             struct source *source)
{
    struct node *node = NULL;

    if (S_ISDIR(attr->mode) && strcmp(path, base_workspace(view->base)) == 0)
        return node_find(view, STAGE_WORKSPACE);
    if (!S_ISDIR(attr->mode) && attr->nlink > 1)
        node = g_hash_table_lookup(view->inodes, &(struct node){.attr = *attr, .source = source});
    if (node) {
        node_refresh_attr(view, node, attr);
        return node;
    }
    node = node_new(view, view->next_id++, attr);
    node_set_origin(view, node, source, path);
    if (node->directory)
        watches_add(view, node);
    else if (attr->nlink > 1)
        node_index_inode(view, node);
    return node;
}

/* How the policy shows the entry that the base has at PATH: plainly, unlisted or not at all. */
static enum ux_manner manner_of(struct view *view, const char *path, const struct attr *attr,
                                const struct source *source)
{
    return view->guard.policy && !source->is_upper && !base_is_alias(view->base, path)
               ? policy_on_lookup(view->guard.policy, path, attr->mode).manner
               : UX_PLAINLY;
}

int resolve_any_entry(struct view *view, struct node *parent, const char *name, struct entry **ret)
{
    if (strlen(name) > NAME_MAX)
        return -ENAMETOOLONG;
    struct entry *entry = view_entry_find(parent, name);

    parent->directory->entered = true;
    if (entry && entry->node && node_is_unwatched(parent))
        refresh_entry(view, entry);
    if (entry && entry->node) {
        *ret = entry;
        return 0;
    }
    if ((entry && entry->staged) || !parent->directory->origin)
        return -ENOENT;

    g_autofree char *path = ux_path_join(parent->directory->origin, name);
    struct source *source;
    struct attr attr;

    TRY(origin_lookup(view, parent, path, &attr, &source));
    if (!attr.mode) {
        if (entry)
            view_entry_free(view, entry);
        return -ENOENT;
    }
    entry = entry ?: view_entry_add(parent, name);

    const enum ux_manner manner = manner_of(view, path, &attr, source);
    entry->unlisted = manner == UX_UNLISTED;
    entry->hidden = manner == UX_AS_ABSENT;
    if (entry->hidden)
        return -ENOENT;
    *ret = entry;
    view_entry_attach(*ret, node_for(view, path, &attr, source));
    return 0;
}

int resolve_entry(struct view *view, struct node *parent, const char *name, struct entry **ret)
{
    if (gitdir_alias_is_named(view, parent, name))
        return -EBUSY;
    TRY(resolve_any_entry(view, parent, name, ret));
    return gitdir_alias_check(view, *ret);
}

int resolve_gitdir_alias(struct view *view, struct entry **ret)
{
    const char *path = view->gitdir_alias.directory;
    g_auto(GStrv) names = g_strsplit(path + 1, "/", -1);
    struct node *node = node_find(view, STAGE_HOST);

    for (char **name = names; *name && node->directory; name++) {
        TRY(resolve_any_entry(view, node, *name, ret));
        node = (*ret)->node;
    }
    /* While the git directory was still scratch, a job could have put another in its place. */
    return node->directory && g_strcmp0(node->directory->origin, path) == 0 ? 0 : -ENOENT;
}

int resolve_shown(struct view *view, struct node *parent, const char *name, struct entry **ret)
{
    return gitdir_alias_is_named(view, parent, name) ? resolve_gitdir_alias(view, ret)
                                                     : resolve_entry(view, parent, name, ret);
}

bool resolve_is_hidden(struct node *parent, const char *name)
{
    const struct entry *entry = view_entry_find(parent, name);
    return entry && entry->hidden && !entry->staged;
}
