/* Finding and listing names. */
#include <string.h>

#include "git/format/layout.h"
#include "view/gitdir_alias.h"

int lookup_base(struct view *view, struct node *parent, const char *path, struct attr *attr,
                struct source **source)
{
    int fd = !parent->source->location ? 0 : descriptor_of_directory(view, parent);

    /* The directory itself is gone, or something else has its place. */
    if (fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP || fd == -EXDEV) {
        *attr = (struct attr){0};
        *source = parent->source;
        return 0;
    }
    return base_lookup(view->base, parent->source, TRY(fd), path, attr, source);
}

static struct node *node_for(struct view *view, const char *path, const struct attr *attr,
                             struct source *source)
{
    struct node *node = NULL;

    if (S_ISDIR(attr->mode) && strcmp(path, base_workspace(view->base)) == 0)
        return node_find(view, STAGE_WORKSPACE);
    if (!S_ISDIR(attr->mode) && attr->nlink > 1)
        node = g_hash_table_lookup(view->inodes, &(struct node){.attr = *attr, .source = source});
    if (node) {
        refresh_attr(view, node, attr);
        return node;
    }
    node = node_new(view, view->next_id++, attr);
    node_set_origin(view, node, source, path);
    if (node->directory)
        view_watch_add(view, node);
    else if (attr->nlink > 1)
        node_share(view, node);
    return node;
}

int lookup_any_entry(struct view *view, struct node *parent, const char *name, struct entry **ret)
{
    if (strlen(name) > NAME_MAX)
        return -ENAMETOOLONG;
    struct entry *entry = view_entry_find(parent, name);

    parent->directory->entered = true;
    if (entry && entry->node && view_watch_is_loose(parent))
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

    TRY(lookup_base(view, parent, path, &attr, &source));
    if (!attr.mode) {
        if (entry)
            view_entry_free(view, entry);
        return -ENOENT;
    }
    entry = entry ?: view_entry_add(parent, name);

    const enum ux_manner manner = guard_manner(view, path, &attr, source);
    entry->unlisted = manner == UX_UNLISTED;
    entry->hidden = manner == UX_AS_ABSENT;
    if (entry->hidden)
        return -ENOENT;
    *ret = entry;
    view_entry_attach(*ret, node_for(view, path, &attr, source));
    return 0;
}

int lookup_entry(struct view *view, struct node *parent, const char *name, struct entry **ret)
{
    if (gitdir_alias_is_named(view, parent, name))
        return -EBUSY;
    TRY(lookup_any_entry(view, parent, name, ret));
    return gitdir_alias_check(view, *ret);
}

int lookup_shown(struct view *view, struct node *parent, const char *name, struct entry **ret)
{
    return gitdir_alias_is_named(view, parent, name) ? gitdir_alias_enter(view, ret)
                                                     : lookup_entry(view, parent, name, ret);
}

bool lookup_is_hidden(struct node *parent, const char *name)
{
    const struct entry *entry = view_entry_find(parent, name);
    return entry && entry->hidden && !entry->staged;
}

static enum git_turnover turnover_of(const struct node *directory, const char *name)
{
    const struct source *source = directory->source;

    return !source || source->frozen || source->attached
               ? GIT_TURNOVER_NONE
               : git_turnover_of(directory->directory->origin, name);
}

/*
 * An editor's `git status` replaces the index all the time, a commit the refs, and `git gc` the
 * objects. A stale read would end the job's git, so they are opened before the kernel learns of
 * them. Returns false if it is too late.
 */
static bool hold_for_git(struct view *view, struct node *node, enum git_turnover turnover)
{
    if (turnover == GIT_TURNOVER_NONE || node->staged || !S_ISREG(node->attr.mode))
        return true;
    guard_read_early(view, node); /* once it is replaced, it has no name to be judged by */
    const int fd = descriptor_as_it_is(view, node);

    if (fd >= 0 && turnover == GIT_TURNOVER_PACKED)
        descriptor_hold(view, node);
    return fd != -ESTALE;
}

static int lookup_held(struct view *view, struct node *directory, const char *name,
                       enum git_turnover turnover, struct entry **ret)
{
    TRY(lookup_shown(view, directory, name, ret));
    if (hold_for_git(view, (*ret)->node, turnover))
        return 0;
    refresh_entry(view, *ret);
    TRY(lookup_entry(view, directory, name, ret));
    hold_for_git(view, (*ret)->node, turnover);
    return 0;
}

/*
 * A lock pins the file that the base has now (see pin.c). A notice would reach the kernel too late
 * to keep git from opening the one that was there before.
 */
static bool may_be_pinned(struct node *directory, const char *name, enum git_turnover turnover)
{
    if (turnover != GIT_TURNOVER_LOCKED)
        return false;
    const struct entry *entry = view_entry_find(directory, name);

    return !entry || !(entry->staged || (entry->node && entry->node->directory));
}

int view_lookup(struct view *view, uint64_t parent, const char *name, struct view_node *ret)
{
    struct node *directory;
    struct entry *entry;

    warm_name(view, parent, name);
    pin_for_lookup(view, parent, name);
    TRY(node_get_directory(view, parent, &directory));
    pin_later_ref(view, directory, name);
    const bool may_appear = objects_uncover(view, directory, name);
    const bool is_shared = shared_catch_up(view, directory, name);

    /* An outside change to the portal's directory is heard of under its real name alone. */
    ret->name_loose =
        view_watch_is_loose(directory) || gitdir_alias_is_named(view, directory, name);
    const enum git_turnover turnover = turnover_of(directory, name);
    const int r = lookup_held(view, directory, name, turnover, &entry);

    ret->name_uncached = may_appear || is_shared || may_be_pinned(directory, name, turnover);
    if (r == -ENOENT && lookup_is_hidden(directory, name))
        guard_note_hidden(view, view_entry_find(directory, name));
    else if (r == -ENOENT && directory->source && directory->source->masked)
        guard_note_masked(view, directory, name);
    TRY(r);
    node_count_lookup(entry->node);
    node_describe(view, entry->node, ret);
    return 0;
}

int lookup_list(struct view *view, struct node *node)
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

static bool emit_dot(const struct node *node, const char *name, uint64_t offset, view_emit *emit,
                     void *context)
{
    struct view_node dot = {.stat = {.st_ino = node->number, .st_mode = S_IFDIR}};
    return emit(context, name, &dot, offset);
}

int view_list(struct view *view, uint64_t id, uint64_t offset, view_emit *emit, void *context)
{
    struct node *node;

    if (offset == 0)
        warm_listing(view, id);
    TRY(node_get_directory(view, id, &node));
    TRY(guard_list(view, node));
    objects_uncover(view, node, ".");
    if (offset == 0 && view_watch_is_loose(node))
        node->directory->listed = false;
    TRY(lookup_list(view, node));
    if (offset < 1 && !emit_dot(node, ".", 1, emit, context))
        return 0;
    if (offset < 2 && !emit_dot(node->names ? node->names->parent : node, "..", 2, emit, context))
        return 0;

    for (struct entry *entry; (entry = view_entry_after(node, offset));) {
        /* A name that cannot be looked up is still listed, as it is without search permission. */
        struct view_node found = {.stat.st_ino = entry->cookie,
                                  .name_loose = view_watch_is_loose(node)};
        g_autofree char *name = g_strdup(entry->name); /* a lookup may free the entry */

        offset = entry->cookie;
        if (gitdir_alias_is_named(view, node, name))
            continue;
        pin_later_ref(view, node, name);
        const bool is_shared = shared_catch_up(view, node, name);
        const enum git_turnover turnover = turnover_of(node, name);
        const int r =
            lookup_held(view, node, name,
                        turnover == GIT_TURNOVER_PACKED ? turnover : GIT_TURNOVER_NONE, &entry);

        if (r == -ENOENT || (r == 0 && entry->unlisted && !entry->staged))
            continue;
        if (r == 0)
            node_describe(view, entry->node, &found);
        /* Most of what is listed is never read, so only a pack is opened now. */
        found.name_uncached =
            is_shared || turnover == GIT_TURNOVER_LOOSE || may_be_pinned(node, name, turnover);
        bool accepted = emit(context, name, &found, offset);
        if (r == 0 && accepted)
            node_count_lookup(entry->node);
        if (!accepted)
            break;
    }
    return 0;
}
