/*
 * Tells the view's listener of changes that programs inside did not make themselves. There are no
 * events for git's own files, since looking one up can pin a repository.
 */

#include "git/format/layout.h"
#include "policy/policy.h"
#include "view/cache.h"

void view_listen(struct view *view, view_listener *listen, void *context)
{
    VIEW_ASSERT_LOCKED(view);
    view->events.listen = listen;
    view->events.context = context;
}

static bool is_shown(const struct view *view, const char *path, bool is_directory)
{
    const char *gitdir = base_gitdir(view->base);

    if (!base_commits(view->base, path) || git_is_in_repository(path) ||
        (gitdir && ux_path_below(path, gitdir)))
        return false;
    return !view->guard.policy ||
           policy_on_lookup(view->guard.policy, path, is_directory ? S_IFDIR : S_IFREG).manner !=
               UX_AS_ABSENT;
}

/* No one can be watching a directory that the kernel does not know. */
static void add(struct view *view, const struct node *parent, const char *name,
                struct view_event event)
{
    if (!view->events.listen || (!node_is_root(parent) && (parent->lookups == 0 || !parent->names)))
        return;

    g_autofree char *path = node_path_in(view, parent, name);
    event.path = path;
    if (!(view->events.muted && g_hash_table_contains(view->events.muted, path)) &&
        is_shown(view, path, event.is_directory))
        view->events.listen(view->events.context, &event);
}

void events_add(struct view *view, enum view_event_kind kind, const struct node *parent,
                const char *name, bool is_directory)
{
    add(view, parent, name, (struct view_event){kind, .is_directory = is_directory});
}

/* A name that is replaced counts as removed only for the sake of those who watch the old file. */
void events_add_removal(struct view *view, const struct entry *entry, const struct node *old,
                        bool is_replaced)
{
    if (!is_replaced || old->lookups > 0)
        add(view, entry->parent, entry->name,
            (struct view_event){VIEW_REMOVED, NULL, old->directory != NULL, old->id});
}

void events_add_change(struct view *view, const struct node *node)
{
    for (const struct entry *entry = node->names; entry && !node->directory; entry = entry->alias)
        events_add(view, VIEW_CHANGED, entry->parent, entry->name, false);
}

void view_report_change(struct view *view, enum view_event_kind kind, uint64_t id, const char *name,
                        bool is_unseen)
{
    struct node *node = node_find(view, id);
    const struct entry *entry = node && name ? view_entry_find(node, name) : NULL;

    if (!node)
        return;
    if (name)
        events_add(view, kind, node, name, entry && entry->node && entry->node->directory);
    else
        events_add_change(view, node);
    if (!is_unseen)
        return;
    node->was_resized = true;
    notices_queue(view, node, NULL);
    if (name)
        notices_queue(view, node, name);
    if (entry && entry->node)
        notices_queue(view, entry->node, NULL);
}

void view_find_ghost(struct view *view, uint64_t old, bool is_directory, struct view_node *ret)
{
    const struct attr made = {
        .mode = (is_directory ? S_IFDIR : S_IFREG) | 0700, .uid = geteuid(), .gid = getegid()};
    struct node *node = node_find(view, old);

    if (!node || node->names || node_is_root(node) || (node->directory != NULL) != is_directory) {
        node = node_new(view, view->next_id++, &made);
        node->stale = true;
    }
    node_count_lookup(node);
    *ret = (struct view_node){node->id,
                              {.st_ino = node->number,
                               .st_mode = node->attr.mode,
                               .st_nlink = 1,
                               .st_uid = node->attr.uid,
                               .st_gid = node->attr.gid,
                               .st_size = (off_t)node->attr.size},
                              .unwatched = true,
                              .generation = node->directory ? node->directory->lives : 0};
}
