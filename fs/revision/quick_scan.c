#include "revision/quick_scan.h"

#include <stdatomic.h>

#include "diff/derived.h"
#include "revision/scan.h"
#include "sys/files.h"

enum {
    /* A commit waits until this many entries have been looked at. */
    LOOKS_MIN = 3000,
    /* The most entries that are recorded. The first commit waits for this many. */
    RECORDS_MAX = 10000,
    /* A directory of more bytes is skipped, since a listing cannot be interrupted. */
    DIRECTORY_MAX = 256 << 10,
};

struct quick_scan {
    struct base_options options;
    int64_t since;
    GThread *thread;
    _Atomic uint64_t limit; /* the thread stops when `looks` reaches this */

    /* Only the thread uses these, until it is joined. */
    struct base *base;
    struct tree_entry *top;
    GPtrArray *changed;

    /* The visits to make. Those to rebuildable directories are in [1]. */
    GQueue waiting[2];

    uint64_t looks, records;
};

struct visit {
    struct tree_entry *directory; /* borrowed from the tree */
    struct source *source;
    bool is_rebuildable;
    char *path;
};

static void visit_free(void *visit)
{
    g_free(((struct visit *)visit)->path);
    g_free(visit);
}

static void file_free(void *file)
{
    tree_entry_unref(((struct scanned_file *)file)->entry);
    g_free(file);
}

static void add_changed(struct quick_scan *quick_scan, const char *path, struct tree_entry *entry)
{
    struct scanned_file *file = g_malloc(sizeof *file + strlen(path) + 1);

    file->entry = tree_entry_ref(entry);
    memcpy(file->path, path, strlen(path) + 1);
    g_ptr_array_add(quick_scan->changed, file);
}

static bool is_over(struct quick_scan *quick_scan)
{
    return quick_scan->looks >= atomic_load(&quick_scan->limit) ||
           quick_scan->records >= RECORDS_MAX;
}

static struct visit *new_visit(const struct quick_scan *quick_scan, const struct visit *parent,
                               const char *path, struct tree_entry *directory)
{
    const struct visit visit = {directory, parent->source,
                                parent->is_rebuildable ||
                                    scan_is_rebuildable(quick_scan->options.workspace, path),
                                g_strdup(path)};

    directory->storage = STORAGE_UNKNOWN;
    return g_memdup2(&visit, sizeof visit);
}

/*
 * Adds the entry NAME of the open directory FD to LISTING, and a visit to BELOW for a subdirectory.
 */
static int look(struct quick_scan *quick_scan, const struct visit *visit, int fd, const char *name,
                struct tree_entry *listing, GPtrArray *below)
{
    g_autofree char *path = ux_path_join(visit->path, name);
    struct tree_entry *entry = NULL;
    struct source *source;
    struct attr attr;

    quick_scan->looks++;
    TRY(base_lookup(quick_scan->base, visit->source, fd, path, &attr, &source));
    const bool is_changed = !listing->is_unsure || attr.ctime > quick_scan->since;

    if (!is_changed && !S_ISDIR(attr.mode))
        return 0;
    quick_scan->records += is_changed;
    TRY(scan_describe(quick_scan->base, source, is_changed || source != visit->source ? fd : -1,
                      path, &attr, &entry));
    if (tree_entry_is_directory(entry) && source != visit->source)
        entry->is_partial = true;
    else if (tree_entry_is_directory(entry))
        g_ptr_array_add(below, new_visit(quick_scan, visit, path, entry));
    else if (entry && entry->storage == STORAGE_UNSAVED && attr.ctime > quick_scan->since &&
             (!visit->is_rebuildable || derived_has_precious_name(path)))
        add_changed(quick_scan, path, entry);
    tree_entry_set_child(listing, name, entry);
    return 0;
}

/* The directory stays unknown unless all of its entries are looked at. */
static int enter(struct quick_scan *quick_scan, const struct visit *visit)
{
    struct tree_entry *directory = visit->directory;
    OWNED(tree_entry) listing = tree_entry_new(&directory->attr, 0);
    g_autoptr(GPtrArray) names = NULL, below = g_ptr_array_new_with_free_func(visit_free);
    AUTO_FD fd = TRY(base_open_directory(quick_scan->base, visit->source, visit->path));

    listing->is_unsure = directory->attr.ctime <= quick_scan->since;
    TRY(file_list(fd, &names));
    EACH (const struct listed, listed, names) {
        const int r = is_over(quick_scan)
                          ? -E2BIG
                          : look(quick_scan, visit, fd, listed->name, listing, below);

        TRY(r == -ENOENT ? 0 : r);
    }
    g_tree_unref(directory->children);
    directory->children = g_steal_pointer(&listing->children);
    directory->is_unsure = listing->is_unsure;
    directory->storage = STORAGE_NONE;
    EACH (struct visit, next, below)
        g_queue_push_tail(&quick_scan->waiting[next->is_rebuildable], next);
    g_ptr_array_set_free_func(below, NULL);
    return 0;
}

static struct visit *take_next(struct quick_scan *quick_scan)
{
    return g_queue_pop_head(&quick_scan->waiting[0]) ?: g_queue_pop_head(&quick_scan->waiting[1]);
}

/* Drops the directories in which nothing has changed, and returns whether ENTRY is one. */
static bool prune(struct tree_entry *entry)
{
    if (!tree_entry_is_directory(entry))
        return false;
    g_autoptr(GPtrArray) names = tree_entry_names(entry, NULL);

    EACH (const char, name, names)
        if (prune(tree_entry_child(entry, name)) && entry->is_unsure)
            tree_entry_set_child(entry, name, NULL);
    return entry->is_unsure && g_tree_nnodes(entry->children) == 0;
}

static int walk(struct quick_scan *quick_scan)
{
    const char *workspace = quick_scan->options.workspace;
    struct visit above = {0};
    OWNED(tree_entry) root = NULL;
    struct attr attr;

    TRY(base_open(&quick_scan->options, &quick_scan->base));
    TRY(base_find(quick_scan->base, workspace, &attr, &above.source));
    TRY(scan_path(quick_scan->base, workspace, false, &root));
    if (!tree_entry_is_directory(root))
        return -ENOTDIR;
    root->is_partial = false;
    for (struct visit *visit = new_visit(quick_scan, &above, workspace, root); visit;
         visit = take_next(quick_scan)) {
        if (!is_over(quick_scan) && visit->directory->attr.size <= DIRECTORY_MAX &&
            enter(quick_scan, visit) == -EACCES) {
            visit->directory->storage = STORAGE_NONE;
            visit->directory->is_partial = true;
        }
        visit_free(visit);
    }
    prune(root);
    quick_scan->top = tree_entry_new_top();
    tree_entry_set_child(quick_scan->top, TREE_WORKSPACE, g_steal_pointer(&root));
    return 0;
}

static void *run(void *pointer)
{
    struct quick_scan *quick_scan = pointer;

    walk(quick_scan);
    base_close(quick_scan->base);
    return NULL;
}

struct quick_scan *quick_scan_start(const struct base_options *options, int64_t since)
{
    struct quick_scan *quick_scan = g_new0(struct quick_scan, 1);

    quick_scan->options = *options;
    quick_scan->since = since;
    quick_scan->changed = g_ptr_array_new_with_free_func(file_free);
    atomic_init(&quick_scan->limit, UINT64_MAX);
    quick_scan->thread = g_thread_new("quick scan", run, quick_scan);
    return quick_scan;
}

int64_t quick_scan_since(const struct quick_scan *quick_scan)
{
    return quick_scan->since;
}

static struct tree_entry *stop(struct quick_scan *quick_scan, uint64_t limit, GPtrArray **changed)
{
    atomic_store(&quick_scan->limit, limit);
    g_thread_join(quick_scan->thread);
    struct tree_entry *top = quick_scan->top;

    *changed = quick_scan->changed;
    g_free(quick_scan);
    return top;
}

struct tree_entry *quick_scan_finish(struct quick_scan *quick_scan, GPtrArray **changed)
{
    return stop(quick_scan, quick_scan->since ? LOOKS_MIN : RECORDS_MAX, changed);
}

void quick_scan_cancel(struct quick_scan *quick_scan)
{
    g_autoptr(GPtrArray) changed = NULL;

    if (quick_scan)
        tree_entry_unref(stop(quick_scan, 0, &changed));
}
