/*
 * Pins git's files, by copying them up unchanged.
 *
 * git takes a lock, NAME.lock, to keep NAME as it is while it works. The workspace's git cannot see
 * a lock in a view, so the view copies NAME up instead, and saves those bytes as the ancestor for
 * the commit's merge. The first lock in a repository, or lookup of its index, does the same for the
 * index and all refs. Otherwise a job could see a new git commit of the user's beside its own older
 * index, and would commit the reverse of that change.
 */
#include <string.h>

#include "git/format/directory.h"
#include "git/format/fingerprint.h"
#include "git/format/layout.h"
#include "git/format/lock.h"
#include "tree/job_tree.h"
#include "view/git_support.h"

enum {
    LARGEST = 256 << 20,
    LARGEST_TOUCHED = 1 << 20,
    LONGEST_HEAD = 4096
};

static struct node *child_of(struct view *view, struct node *directory, const char *name)
{
    struct entry *entry;

    return directory && directory->directory && resolve_entry(view, directory, name, &entry) == 0
               ? entry->node
               : NULL;
}

static struct node *parent_of(const struct node *node)
{
    return node && node->names ? node->names->parent : NULL;
}

static int read_whole(struct view *view, struct node *node, GBytes **ret)
{
    if (node_is_inline(node))
        return data_get_bytes(view, node, ret);
    const int fd = TRY(descriptor_of_contents(view, node)); /* which may update the size */
    g_autofree char *bytes = g_malloc0(node->attr.size);

    TRY(file_read(fd, bytes, node->attr.size, 0));
    *ret = g_bytes_new_take(g_steal_pointer(&bytes), node->attr.size);
    return 0;
}

/* The baseline becomes the file as it is now, however long ago the transaction first read it. */
static int pin_file(struct view *view, struct entry *entry)
{
    g_autofree char *path = view_entry_origin(entry);
    struct node *node = entry->node;
    g_autoptr(GBytes) bytes = NULL;

    TRY(descriptor_of_origin(view, node));
    guard_read_early(view, node);
    TRY(copy_up_entry(view, entry));
    entry->has_ancestor = true;
    TRY(copy_up_content(view, node, UINT64_MAX, COPY_LOCKED));
    TRY(read_whole(view, node, &bytes));
    node->staged->changed = PINNED_FOR_GIT;
    *entry->replaced = (struct baseline){node->staged->base, git_fingerprint(path, bytes)};
    if (fingerprint_known(entry->replaced->content) && node->attr.size > 0)
        stage_put_ancestor(dirty_batch(view), entry->replaced->content, bytes);
    view->writer.bytes += node->attr.size;
    return 0;
}

/*
 * Stages NAME as absent. The row has a fingerprint, which tells it from a row that has no effect.
 */
static void pin_absence(struct view *view, struct node *directory, const char *name)
{
    if (resolve_is_hidden(directory, name) || copy_up_node(view, directory) < 0)
        return;
    struct entry *entry = view_entry_add(directory, name);

    if (entry->staged)
        return;
    entry->replaced = NEW(baseline, .content = fingerprint_of("", 0));
    entry->staged = true;
    dirty_mark_entry(view, entry);
}

static bool can_pin(const struct entry *entry)
{
    const struct node *node = entry->node;

    return !entry->staged && !node->staged && S_ISREG(node->attr.mode) && node->attr.nlink == 1 &&
           node->attr.size <= LARGEST && node->source && !node->source->read_only;
}

/* A failure is ignored: the commit then merges from whatever ancestor it can find. */
static void pin_name(struct view *view, struct node *directory, const char *name)
{
    struct entry *entry;

    for (int tries = 0; tries < 3 && directory->directory->origin; tries++) {
        const int r = resolve_entry(view, directory, name, &entry);

        if (r == -ENOENT)
            pin_absence(view, directory, name);
        if (r < 0 || !can_pin(entry))
            return;
        const int pinned = pin_file(view, entry);

        if (entry->staged || (pinned != -ESTALE && pinned != -ENOENT))
            return;
        refresh_entry(view, entry); /* git has just replaced the file */
    }
}

/* If a directory on the way to PATH is missing, its absence is pinned instead. */
static void pin_path(struct view *view, struct node *directory, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);

    for (char **name = names; *name && directory && directory->directory; name++) {
        if (!**name || **name == '.')
            return;
        pin_name(view, directory, *name);
        directory = child_of(view, directory, *name);
    }
}

static void pin_tree(struct view *view, struct node *directory)
{
    g_autoptr(GPtrArray) names = ux_list_new();

    if (!directory || !directory->directory || origin_list(view, directory) < 0)
        return;
    g_autoptr(GPtrArray) entries = view_entry_all(directory);
    EACH (const struct entry, entry, entries)
        if (!g_str_has_suffix(entry->name, GIT_LOCK_SUFFIX))
            g_ptr_array_add(names, g_strdup(entry->name));
    EACH (const char, name, names) {
        pin_name(view, directory, name);
        pin_tree(view, child_of(view, directory, name));
    }
}

/*
 * git appends to a ref's log under the ref's lock. That write would fail if another transaction had
 * replaced the log since git opened it.
 */
static void pin_log(struct view *view, struct node *own, const char *ref)
{
    g_auto(GStrv) names = g_strsplit(ref, "/", -1);
    struct node *node = own->source->frozen ? NULL : child_of(view, own, "logs");

    for (char **name = names; *name && **name && **name != '.' && node; name++) {
        if (!name[1] && child_of(view, node, *name))
            pin_name(view, node, *name);
        node = child_of(view, node, *name);
    }
}

static bool is_staged(struct node *directory, const char *name)
{
    const struct entry *entry = view_entry_find(directory, name);
    return entry && entry->staged;
}

/*
 * Pins the branch that HEAD names. If that is only in packed-refs, the loose ref that the user's
 * next git commit writes would otherwise show through.
 */
static void pin_branch(struct view *view, struct node *own, struct node *common)
{
    static const char symbolic[] = "ref: ";
    struct node *head = child_of(view, own, "HEAD");
    g_autoptr(GBytes) bytes = NULL;

    if (!head || !S_ISREG(head->attr.mode) || head->attr.size > LONGEST_HEAD ||
        head->attr.size == 0 || read_whole(view, head, &bytes) < 0)
        return;
    g_autofree char *text = g_strchomp(g_strndup(g_bytes_get_data(bytes, NULL), head->attr.size));

    if (!g_str_has_prefix(text, symbolic))
        return;
    pin_path(view, common, text + strlen(symbolic));
    pin_log(view, common, text + strlen(symbolic));
}

/*
 * `git commit -a` moves the branch before it replaces the index, and holds the index's lock
 * meanwhile. An index that is newer than the branch does no harm, so it is pinned last.
 */
static void pin_index(struct view *view, struct node *own)
{
    struct entry *entry = view_entry_find(own, "index");

    if (entry && entry->staged)
        return;
    if (!own->source->frozen)
        git_await_lock(descriptor_of_directory(view, own), "index" GIT_LOCK_SUFFIX, &(int){0});
    if (entry)
        refresh_entry(view, entry);
    pin_name(view, own, "index");

    /*
     * git trusts the index for files older than it, but this index knows nothing of the job's
     * edits. Dating it back makes git compare their contents.
     */
    struct node *index = child_of(view, own, "index");
    if (index && index->staged && view->begun && index->attr.mtime > view->begun) {
        index->attr.mtime = view->begun;
        dirty_mark_node(view, index);
    }
}

static void pin_repository(struct view *view, struct node *own, struct node *common)
{
    if (!is_staged(common, "packed-refs")) {
        pin_tree(view, child_of(view, common, "refs"));
        pin_tree(view, child_of(view, common, "reftable"));
        pin_name(view, common, "packed-refs");
        pin_path(view, common, "refs/stash");
        if (child_of(view, child_of(view, common, "logs"), "refs"))
            pin_path(view, common, "logs/refs/stash");
    }
    pin_name(view, own, "HEAD");
    pin_log(view, own, "HEAD");
    pin_branch(view, own, common);
    pin_index(view, own);
}

/*
 * Whether files are pinned in the git directory OWN. That includes the git directory of a
 * repository around the workspace: it is scratch, but `--mount` may yet commit it.
 */
static bool is_pinned_in(struct view *view, struct node *own)
{
    if (own->source->attached || own->source->masked)
        return false;
    if (own->source->in_workspace)
        return true;
    g_autofree char *path = node_origin(own);
    g_autofree char *work_tree =
        path && g_str_has_suffix(path, "/.git") ? g_path_get_dirname(path) : NULL;

    return work_tree && ux_path_below(base_workspace(view->base), work_tree);
}

struct node *pin_find_git_directory(struct view *view, struct node *directory, GString *relative)
{
    for (struct node *each = directory; each && each->directory; each = parent_of(each)) {
        if (git_part_of(relative->str) != GIT_PART_OTHER && each->source &&
            child_of(view, each, "HEAD") &&
            (child_of(view, each, "objects") || child_of(view, each, "commondir")))
            return is_pinned_in(view, each) ? each : NULL;
        if (each->names)
            g_string_prepend(g_string_prepend_c(relative, '/'), each->names->name);
    }
    return NULL;
}

static struct node *find_common(struct view *view, struct node *own)
{
    struct node *above = parent_of(parent_of(own));

    return child_of(view, own, "objects")                              ? own
           : child_of(view, above, "objects") && above->source != NULL ? above
                                                                       : NULL;
}

void pin_for_lock(struct view *view, struct node *directory, const char *lock)
{
    if (!g_str_has_suffix(lock, GIT_LOCK_SUFFIX) || strlen(lock) == strlen(GIT_LOCK_SUFFIX))
        return;
    g_autofree char *name = g_strndup(lock, strlen(lock) - strlen(GIT_LOCK_SUFFIX));
    g_autoptr(GString) relative = g_string_new(name);
    struct node *own = pin_find_git_directory(view, directory, relative);
    struct node *common = own ? find_common(view, own) : NULL;
    const enum git_part part = git_part_of(relative->str);

    if (!common || part == GIT_PART_OBJECTS || part == GIT_PART_CACHE || part == GIT_PART_OPERATION)
        return;
    if (git_part_is_state(part))
        pin_repository(view, own, common);
    pin_name(view, directory, name);
    if (part == GIT_PART_REFS)
        pin_log(view, own, relative->str);
}

/* Whether DIRECTORY is among the refs of a repository whose refs have been pinned. */
static bool has_pinned_refs(struct view *view, struct node *directory)
{
    const char *origin = directory->directory->origin;

    if (view->follows || !origin || directory->source->frozen || !strstr(origin, "/refs"))
        return false;
    g_autoptr(GString) relative = g_string_new(NULL);
    struct node *own = pin_find_git_directory(view, directory, relative);

    return own && git_part_of(relative->str) == GIT_PART_REFS && is_staged(own, "packed-refs");
}

/*
 * A ref that was written outside after the refs were pinned stays hidden. Otherwise it would vanish
 * once `git gc` packed it, and its commits might be hidden by a directory of objects that the job
 * has created or removed.
 */
void pin_later_ref(struct view *view, struct node *directory, const char *name)
{
    struct entry *entry;

    if (is_staged(directory, name) || !has_pinned_refs(view, directory) ||
        resolve_entry(view, directory, name, &entry) < 0 || !can_pin(entry) ||
        entry->node->attr.ctime < view->begun - TICK || entry->node->lookups > 0)
        return;
    node_release(view, view_entry_detach(entry));
    pin_absence(view, directory, name);
}

/* `git status` reads the index first, and writes what it read once it has the lock. */
void pin_for_lookup(struct view *view, uint64_t parent, const char *name)
{
    struct node *own;

    if (strcmp(name, "index") != 0 || view->follows || node_get_directory(view, parent, &own) < 0 ||
        !own->source || own->source->frozen || is_staged(own, name))
        return;
    g_autoptr(GString) relative = g_string_new(name);

    if (pin_find_git_directory(view, own, relative) == own && find_common(view, own) &&
        room_admit(view, 0) == 0 && node_get_directory(view, parent, &own) == 0)
        pin_for_lock(view, own, "index" GIT_LOCK_SUFFIX);
}

/*
 * Beside a live HEAD that has moved on, a snapshot's files look like the reverse of the new
 * commits. So does an index that the job has changed.
 */
void pin_for_new_base(struct view *view, bool lost_pins)
{
    const struct source *source = node_find(view, STAGE_WORKSPACE)->source;

    if (view->follows || !source || (!source->frozen && !lost_pins))
        return;

    OWNED(image) image = image_new(view->base, "/");
    const struct job_tree tree = {image, image};
    const struct git_reader reader = job_tree_git_reader(&tree);
    g_autofree char *own = git_directory_own(&reader, base_workspace(view->base));
    if (!own || !base_commits(view->base, own))
        return;

    const char *inside = ux_path_below(own, base_workspace(view->base));
    struct node *node = node_find(view, inside ? STAGE_WORKSPACE : STAGE_HOST);
    struct entry *entry;

    if (inside && !lost_pins)
        return;
    EACH_PIECE (name, inside ?: own + 1, "/") {
        if (resolve_any_entry(view, node, name, &entry) < 0 || !entry->node->directory)
            return;
        node = entry->node;
    }
    if (!node->source || node->source->frozen || !(source->frozen || is_staged(node, "index")))
        return;
    if (lost_pins)
        pin_tree(view, child_of(view, find_common(view, node), "refs"));
    pin_for_lock(view, node, "index" GIT_LOCK_SUFFIX);
}

bool pin_is_base_object(struct view *view, struct node *node)
{
    struct node *objects = parent_of(parent_of(node));

    return !node->staged && S_ISREG(node->attr.mode) && objects && objects->names &&
           node->source->in_workspace && strcmp(objects->names->name, "objects") == 0 &&
           child_of(view, parent_of(objects), "HEAD") && child_of(view, parent_of(objects), "refs");
}

/*
 * git touches an existing object instead of writing it again, so that the object is not pruned. The
 * workspace's git cannot see the new time, so the view copies the object up. A pack is too large to
 * copy, and a row with only its new time could outlive the pack, so that touch is ignored.
 */
enum object_touch pin_judge_touch(struct view *view, struct node *node)
{
    if (!pin_is_base_object(view, node))
        return TOUCH_PLAIN;
    return strlen(parent_of(node)->names->name) == 2 && node->attr.size <= LARGEST_TOUCHED
               ? TOUCH_COPIES
               : TOUCH_IGNORED;
}
