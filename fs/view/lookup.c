/* The lookup and list operations. */
#include "git/format/layout.h"
#include "view/git_support.h"

static enum git_turnover turnover_of(const struct node *directory, const char *name)
{
    const struct source *source = directory->source;

    return !source || source->frozen || source->attached
               ? GIT_TURNOVER_NONE
               : git_turnover_of(directory->directory->origin, name);
}

/*
 * Opens one of git's files before the kernel learns of it. An editor's `git status` replaces the
 * index all the time, a commit replaces refs, and `git gc` removes objects. A read that failed with
 * -ESTALE would end the job's git. Returns false if the file has been replaced already.
 */
static bool open_for_git(struct view *view, struct node *node, enum git_turnover turnover)
{
    if (turnover == GIT_TURNOVER_NONE || node->staged || !S_ISREG(node->attr.mode))
        return true;
    /* Once the file is replaced, it has no name that the policy could be asked about. */
    guard_read_early(view, node);
    const int fd = descriptor_unrefreshed(view, node);

    if (fd >= 0 && turnover == GIT_TURNOVER_PACKED)
        descriptor_retain(view, node);
    return fd != -ESTALE;
}

static int resolve_and_open(struct view *view, struct node *directory, const char *name,
                            enum git_turnover turnover, struct entry **ret)
{
    TRY(resolve_shown(view, directory, name, ret));
    if (open_for_git(view, (*ret)->node, turnover))
        return 0;
    refresh_entry(view, *ret);
    TRY(resolve_entry(view, directory, name, ret));
    open_for_git(view, (*ret)->node, turnover);
    return 0;
}

/*
 * Whether a git lock could still pin NAME to whatever file the base has by then (see pin.c). The
 * kernel must not cache such a name: a notice would arrive too late to keep git from opening the
 * earlier file.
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
    const bool may_appear = loose_objects_uncover(view, directory, name);
    const bool is_shared = shared_login_catch_up(view, directory, name);

    /* inotify reports a change to the git directory under its real name, never under the alias. */
    ret->name_unwatched =
        node_is_unwatched(directory) || gitdir_alias_is_named(view, directory, name);
    const enum git_turnover turnover = turnover_of(directory, name);
    const int r = resolve_and_open(view, directory, name, turnover, &entry);

    ret->name_uncached = may_appear || is_shared || may_be_pinned(directory, name, turnover);
    if (r == -ENOENT && resolve_is_hidden(directory, name))
        guard_note_hidden(view, view_entry_find(directory, name));
    else if (r == -ENOENT && directory->source && directory->source->masked)
        missed_note_masked(view, directory, name);
    TRY(r);
    node_count_lookup(entry->node);
    metadata_describe(view, entry->node, ret);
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
    loose_objects_uncover(view, node, ".");
    if (offset == 0 && node_is_unwatched(node))
        node->directory->listed = false;
    TRY(origin_list(view, node));
    if (offset < 1 && !emit_dot(node, ".", 1, emit, context))
        return 0;
    if (offset < 2 && !emit_dot(node->names ? node->names->parent : node, "..", 2, emit, context))
        return 0;

    for (struct entry *entry; (entry = view_entry_after(node, offset));) {
        /* A name that cannot be looked up is still listed, as it is without search permission. */
        struct view_node found = {.stat.st_ino = entry->cookie,
                                  .name_unwatched = node_is_unwatched(node)};
        g_autofree char *name = g_strdup(entry->name); /* a lookup may free the entry */

        offset = entry->cookie;
        if (gitdir_alias_is_named(view, node, name))
            continue;
        pin_later_ref(view, node, name);
        const bool is_shared = shared_login_catch_up(view, node, name);
        const enum git_turnover turnover = turnover_of(node, name);
        const int r = resolve_and_open(
            view, node, name, turnover == GIT_TURNOVER_PACKED ? turnover : GIT_TURNOVER_NONE,
            &entry);

        if (r == -ENOENT || (r == 0 && entry->unlisted && !entry->staged))
            continue;
        if (r == 0)
            metadata_describe(view, entry->node, &found);
        /* Most of what is listed is never read, so only a pack is opened now. */
        found.name_uncached =
            is_shared || turnover == GIT_TURNOVER_LOOSE || may_be_pinned(node, name, turnover);
        if (!emit(context, name, &found, offset))
            break;
        if (r == 0)
            node_count_lookup(entry->node);
    }
    return 0;
}
