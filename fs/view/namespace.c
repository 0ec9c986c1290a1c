/*
 * The operations that create, remove and rename names. Each makes its checks and copy-ups first, so
 * that it cannot fail halfway through changing the names.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "sys/xattrs.h"
#include "view/git_support.h"

/* The most hard links that ext4 allows a file, and so that a commit can make there. */
enum {
    LINKS_MAX = 65000
};

/*
 * A job sees another user's directory as its own, so the kernel has not checked write permission.
 */
static int check_writable(const struct node *node)
{
    if (!node->source || !node->source->in_workspace)
        return 0;
    if (node->source->masked)
        return -EACCES;
    if (geteuid() == 0 || node->attr.uid == geteuid())
        return capacity_check_change(node);
    return SYS(faccessat(AT_FDCWD, node->directory->origin, W_OK | X_OK, AT_EACCESS));
}

static int get_parent(struct view *view, uint64_t id, struct node **ret)
{
    TRY(node_get_directory(view, id, ret));
    return (*ret)->attr.nlink == 0 ? -ENOENT : check_writable(*ret);
}

/* Stages an entry for the unused NAME, which is about to be given a node. */
static int claim_name(struct view *view, struct node *parent, const char *name, struct entry **ret)
{
    int r = resolve_entry(view, parent, name, ret);

    if (r != -ENOENT)
        return r < 0 ? r : -EEXIST;
    TRY(capacity_check_name(parent, name));
    TRY(copy_up_node(view, parent));
    *ret = view_entry_add(parent, name);
    view_baseline_content(view, *ret);
    return copy_up_entry(view, *ret);
}

static int make_attr(struct view *view, struct node *parent, const struct view_new *new,
                     struct attr *attr, GBytes **xattrs)
{
    g_autoptr(GBytes) inherited = NULL;
    int64_t now = attr_now();

    *attr = (struct attr){.mode = new->mode, .uid = new->uid, .gid = new->gid, .nlink = 1};
    attr->atime = attr->mtime = attr->ctime = attr->btime = now;
    attr->rdev = S_ISCHR(new->mode) || S_ISBLK(new->mode) ? new->rdev : 0;
    if (parent->attr.mode & S_ISGID) {
        attr->gid = parent->attr.gid;
        attr->mode |= S_ISDIR(new->mode) ? S_ISGID : 0;
    }
    if (S_ISDIR(new->mode) && parent->attr.nlink > 1) {
        attr->nlink = 2;
        attr->size = 4096;
        attr->blocks = 8;
    }
    if (!S_ISLNK(new->mode)) {
        int r = node_xattrs(parent, &inherited);
        TRY(r == -EACCES ? 0 : r);
        acl_inherit(inherited, new->umask, &attr->mode, xattrs);
    }
    return view->writer.failure ?: capacity_fit_new(parent, attr);
}

static int create(struct view *view, uint64_t parent, const char *name, const struct view_new *new,
                  struct view_node *ret)
{
    g_autoptr(GBytes) xattrs = NULL;
    struct node *directory;
    struct entry *entry;
    struct attr attr;

    TRY(get_parent(view, parent, &directory));
    TRY(guard_create(view, directory, name, S_ISDIR(new->mode)));
    TRY(quota_check(view, 1));
    TRY(make_attr(view, directory, new, &attr, &xattrs));
    pin_for_lock(view, directory, name);
    TRY(claim_name(view, directory, name, &entry));

    struct node *node = node_new(view, view->next_id++, &attr);
    node->staged = NEW(staged, .content = CONTENT_INLINE, .xattrs = g_steal_pointer(&xattrs));
    if (new->target) {
        char *target = links_as_stored(view, new->target) ?: g_strdup(new->target);
        data_set_bytes(view, node, g_bytes_new_take(target, strlen(target)));
    }
    naming_attach(view, entry, node);
    node->attr.atime = node->attr.mtime = node->attr.ctime;
    node->is_made = node->may_write = true;
    /* A file that replaces one of the base's may get that file's logins back. */
    node->lacks_logins = !entry->replaced;
    node_count_lookup(node);
    metadata_describe(view, node, ret);
    ret->name_unwatched = false;
    return 0;
}

int view_create(struct view *view, uint64_t parent, const char *name, const struct view_new *new,
                struct view_node *ret)
{
    TRY(room_admit(view, 0));
    return create(view, parent, name, new, ret);
}

/*
 * Prepares to move or link TOP from the directory FROM into TO, which may be in another source. A
 * commit can rename or link an existing file only within its source. So a file that arrives from
 * the scratch is copied up with its contents, and a directory of the base fails with -EXDEV.
 */
static int prepare_source_change(struct view *view, struct node *top, const struct node *from,
                                 const struct node *to)
{
    const struct source *old = node_destination(from), *new = node_destination(to);

    TRY(capacity_check_move(top, from, to));
    if (old == new || !old || !new || (!old->in_workspace && !new->in_workspace))
        return 0;
    if (old->in_workspace && new->in_workspace)
        return -EXDEV;

    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_ptr_array_add(nodes, top);
    EACH (struct node, node, nodes) {
        if (node->directory && node->source)
            return -EXDEV;
        g_autoptr(GPtrArray) entries = node->directory ? view_entry_all(node) : g_ptr_array_new();
        EACH (struct entry, entry, entries)
            if (entry->node)
                g_ptr_array_add(nodes, entry->node);
    }
    EACH (struct node, node, nodes) {
        if (!new->in_workspace || !node->source || node->source == new)
            continue;
        TRY(copy_up_node(view, node));
        TRY(copy_up_content(view, node, UINT64_MAX, COPY_LOCKED));
    }
    if (geteuid() == 0 || !new->in_workspace)
        return 0;
    /* A user's copy of someone else's file belongs to the user, and is not set-user-ID. */
    EACH (struct node, node, nodes) {
        if (node->attr.uid == geteuid() || node->source == new)
            continue;
        node->attr.uid = geteuid();
        node->attr.gid = getegid();
        node->attr.mode &= ~(S_ISUID | S_ISGID);
        dirty_touch(view, node, ATTR_OWNER | ATTR_MODE);
        notices_queue(view, node, NULL);
    }
    return 0;
}

/*
 * Whether a hard link from the workspace into the scratch directory TO would cross filesystems on
 * the host. pnpm chooses its store by where such a link succeeds. If it chose differently in a job
 * than on the host, each pnpm would refuse the other's node_modules.
 */
static bool crosses_filesystems(struct view *view, const struct node *node, const struct node *to)
{
    const struct source *old = node->names ? node_destination(node->names->parent) : NULL;

    if (!old || !old->in_workspace || node_destination(to)->in_workspace ||
        node_destination(to)->masked)
        return false;
    g_autofree char *path = view_path(view, to->id, NULL);

    return attr_device_near(path) != attr_device_near(old->path);
}

int view_link(struct view *view, uint64_t id, uint64_t parent, const char *name,
              struct view_node *ret)
{
    struct node *node, *directory;
    struct entry *entry;

    TRY(view->writer.failure);
    TRY(node_get(view, id, &node));
    TRY(get_parent(view, parent, &directory));
    if (node->directory)
        return -EPERM;
    if (capacity_is_limited(directory))
        return node_destination(node) == node_destination(directory) ? -EPERM : -EXDEV;
    if (node->attr.nlink == 0 || node->attr.nlink >= LINKS_MAX)
        return node->attr.nlink ? -EMLINK : -ENOENT;
    if (crosses_filesystems(view, node, directory))
        return -EXDEV;
    TRY(guard_move(view, node, node->names, directory, name, true));
    if (TRY(blanking_is_due(view, node)))
        return -EXDEV; /* a later run would not blank it under the new name */
    TRY(quota_check(view, 1));
    /* A local clone links to objects, which a `git gc` may remove before the commit. */
    const bool needs_copy =
        pin_is_base_object(view, node) && node_destination(directory) == node->source;

    TRY(prepare_source_change(view, node, node->names ? node->names->parent : node, directory));
    TRY(copy_up_node(view, node));
    if (needs_copy)
        TRY(copy_up_content(view, node, UINT64_MAX, COPY_LOCKED));
    TRY(claim_name(view, directory, name, &entry));
    view_baseline_save(view, node, BASELINE_MOVED);
    node->attr.nlink++;
    naming_attach(view, entry, node);
    node_count_lookup(node);
    metadata_describe(view, node, ret);
    ret->name_unwatched = false;
    return 0;
}

static int check_empty(struct view *view, struct node *node)
{
    uint64_t offset = 0;

    if (node_is_unwatched(node))
        node->directory->listed = false;
    TRY(origin_list(view, node));
    for (struct entry *entry; (entry = view_entry_after(node, offset));) {
        g_autofree char *name = g_strdup(entry->name);
        offset = entry->cookie;
        if (resolve_entry(view, node, name, &entry) != -ENOENT || resolve_is_hidden(node, name))
            return -ENOTEMPTY;
    }
    return 0;
}

/* Checks that ENTRY may be removed or renamed. */
static int check_movable(struct view *view, const struct entry *entry)
{
    const struct node *node = entry->node, *parent = entry->parent;
    g_autofree char *origin = node->source ? node_origin(node) : NULL;

    if (!origin)
        return 0;
    if (strcmp(origin, node->source->path) == 0 ||
        (node->directory && base_is_immovable(view->base, origin)))
        return -EBUSY;
    if (node->source->in_workspace && parent->attr.mode & S_ISVTX && geteuid() != 0 &&
        parent->attr.uid != geteuid() && node->attr.uid != geteuid())
        return -EPERM;
    return node->directory ? check_writable(node) : capacity_check_change(node);
}

static int check_removable(struct view *view, const struct entry *entry, bool directory)
{
    if (directory != (entry->node->directory != NULL))
        return directory ? -ENOTDIR : -EISDIR;
    if (directory)
        TRY(check_empty(view, entry->node));
    return check_movable(view, entry);
}

/* This works while the stage cannot be written, so that space can be freed. */
int view_remove(struct view *view, uint64_t parent, const char *name, bool directory)
{
    struct node *above;
    struct entry *entry;

    if (directory)
        warm_child(view, parent, name);
    TRY(view->writer.failure == -ENOSPC ? 0 : view->writer.failure);
    TRY(get_parent(view, parent, &above));
    TRY(resolve_entry(view, above, name, &entry));
    TRY(check_removable(view, entry, directory));
    TRY(guard_remove(view, entry));
    TRY(shared_login_withdraw(view, above, name));
    TRY(copy_up_entry(view, entry));
    view_baseline_save(view, entry->node, BASELINE_DISCARDED);
    blanking_remember(view, entry->node);
    naming_drop_link(view, naming_detach(view, entry));
    naming_vacate(view, entry);
    return 0;
}

static bool is_within(const struct node *directory, const struct node *top)
{
    while (directory != top && directory->names)
        directory = directory->names->parent;
    return directory == top;
}

static int prepare_move(struct view *view, struct entry *entry, struct node *to, const char *name)
{
    if (entry->node->directory && is_within(to, entry->node))
        return -EINVAL;
    TRY(check_movable(view, entry));
    TRY(guard_move(view, entry->node, entry, to, name, false));
    TRY(prepare_source_change(view, entry->node, entry->parent, to));
    TRY(copy_up_entry(view, entry));
    view_baseline_save(view, entry->node, BASELINE_MOVED);
    return rewrite_arrive(view, entry->node, to, name);
}

static int exchange(struct view *view, struct entry *a, struct entry *b)
{
    TRY(prepare_move(view, a, b->parent, b->name));
    TRY(prepare_move(view, b, a->parent, a->name));

    g_autoptr(GArray) moves = NULL;
    TRY(blanking_plan_move(view, &moves, a, b->parent, b->name));
    TRY(blanking_plan_move(view, &moves, b, a->parent, a->name));
    TRY(blanking_begin_move(view, moves));

    struct node *first = naming_detach(view, a), *second = naming_detach(view, b);
    naming_attach(view, a, second);
    naming_attach(view, b, first);
    blanking_end_move(view, moves);
    return 0;
}

static int leave_whiteout(struct view *view, uint64_t parent, const char *name,
                          struct view_new whiteout)
{
    struct view_node made;

    whiteout.mode = S_IFCHR;
    TRY(create(view, parent, name, &whiteout, &made));
    view_forget(view, made.id, 1);
    return 0;
}

int view_rename(struct view *view, uint64_t parent, const char *name, uint64_t new_parent,
                const char *new_name, unsigned flags, const struct view_new *caller)
{
    struct entry *from, *to = NULL;
    struct node *old, *new;

    if (flags & ~(RENAME_NOREPLACE | RENAME_EXCHANGE | RENAME_WHITEOUT))
        return -EINVAL;
    TRY(view->writer.failure);
    TRY(get_parent(view, parent, &old));
    TRY(get_parent(view, new_parent, &new));
    TRY(resolve_entry(view, old, name, &from));
    int r = resolve_entry(view, new, new_name, &to);
    if (r != -ENOENT || flags & RENAME_EXCHANGE)
        TRY(r);
    if (to && flags & RENAME_NOREPLACE)
        return -EEXIST;
    if (to && to->node == from->node)
        return 0;
    if (to && flags & RENAME_EXCHANGE)
        return exchange(view, from, to);

    if (to)
        TRY(check_removable(view, to, from->node->directory != NULL));
    TRY(prepare_move(view, from, new, new_name));

    g_autoptr(GArray) moves = NULL;
    TRY(blanking_plan_move(view, &moves, from, new, new_name));
    TRY(to ? copy_up_entry(view, to) : claim_name(view, new, new_name, &to));
    TRY(blanking_begin_move(view, moves));
    if (to->node) {
        blanking_remember(view, to->node);
        if (!view_baseline_content(view, to))
            view_baseline_save(view, to->node, BASELINE_DISCARDED);
        naming_drop_link(view, naming_detach(view, to));
    }
    naming_attach(view, to, naming_detach(view, from));
    naming_vacate(view, from);
    blanking_end_move(view, moves);
    TRY(shared_login_publish(view, to->node));
    return flags & RENAME_WHITEOUT ? leave_whiteout(view, parent, name, *caller) : 0;
}
