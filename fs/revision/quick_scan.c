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

static void visit_free(struct visit *visit)
{
    g_free(visit->path);
    g_free(visit);
}

static void file_free(struct scanned_file *file)
{
    tree_entry_unref(file->entry);
    g_free(file);
}

static void add_changed(struct quick_scan *scan, const char *path, struct tree_entry *entry)
{
    struct scanned_file *file = g_malloc(sizeof *file + strlen(path) + 1);

    file->entry = tree_entry_ref(entry);
    memcpy(file->path, path, strlen(path) + 1);
    g_ptr_array_add(scan->changed, file);
}

static bool is_over(struct quick_scan *scan)
{
    return scan->looks >= atomic_load(&scan->limit) || scan->records >= RECORDS_MAX;
}

static struct visit *new_visit(const struct quick_scan *scan, const struct visit *parent,
                               const char *path, struct tree_entry *directory)
{
    const struct visit visit = {directory, parent->source,
                                parent->is_rebuildable ||
                                    scan_is_rebuildable(scan->options.workspace, path),
                                g_strdup(path)};

    directory->storage = STORAGE_UNKNOWN;
    return g_memdup2(&visit, sizeof visit);
}

/*
 * Adds the entry NAME of the open directory FD to LISTING, and a visit to BELOW for a subdirectory.
 */
static int look(struct quick_scan *scan, const struct visit *visit, int fd, const char *name,
                struct tree_entry *listing, GPtrArray *below)
{
    g_autofree char *path = ux_path_join(visit->path, name);
    struct tree_entry *entry = NULL;
    struct source *source;
    struct attr attr;

    scan->looks++;
    TRY(base_lookup(scan->base, visit->source, fd, path, &attr, &source));
    const bool is_changed = !listing->is_unsure || attr.ctime > scan->since;

    if (!is_changed && !S_ISDIR(attr.mode))
        return 0;
    scan->records += is_changed;
    TRY(scan_describe(scan->base, source, is_changed || source != visit->source ? fd : -1, path,
                      &attr, &entry));
    if (tree_entry_is_directory(entry) && source != visit->source)
        entry->is_partial = true;
    else if (tree_entry_is_directory(entry))
        g_ptr_array_add(below, new_visit(scan, visit, path, entry));
    else if (entry && entry->storage == STORAGE_UNSAVED && attr.ctime > scan->since &&
             (!visit->is_rebuildable || derived_has_precious_name(path)))
        add_changed(scan, path, entry);
    tree_entry_set_child(listing, name, entry);
    return 0;
}

/* The directory stays unknown unless all of its entries are looked at. */
static int enter(struct quick_scan *scan, const struct visit *visit)
{
    struct tree_entry *directory = visit->directory;
    OWNED(tree_entry) listing = tree_entry_new(&directory->attr, 0);
    g_autoptr(GPtrArray) names = NULL, below = ux_list_of(visit_free);
    AUTO_FD fd = TRY(base_open_directory(scan->base, visit->source, visit->path));

    listing->is_unsure = directory->attr.ctime <= scan->since;
    TRY(file_list(fd, &names));
    EACH (const struct listed, listed, names) {
        const int r = is_over(scan) ? -E2BIG : look(scan, visit, fd, listed->name, listing, below);

        TRY(r == -ENOENT ? 0 : r);
    }
    g_tree_unref(directory->children);
    directory->children = g_steal_pointer(&listing->children);
    directory->is_unsure = listing->is_unsure;
    directory->storage = STORAGE_NONE;
    EACH (struct visit, next, below)
        g_queue_push_tail(&scan->waiting[next->is_rebuildable], next);
    g_ptr_array_set_free_func(below, NULL);
    return 0;
}

static struct visit *take_next(struct quick_scan *scan)
{
    return g_queue_pop_head(&scan->waiting[0]) ?: g_queue_pop_head(&scan->waiting[1]);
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

static int walk(struct quick_scan *scan)
{
    const char *workspace = scan->options.workspace;
    struct visit above = {0};
    OWNED(tree_entry) root = NULL;
    struct attr attr;

    TRY(base_open(&scan->options, &scan->base));
    TRY(base_find(scan->base, workspace, &attr, &above.source));
    TRY(scan_path(scan->base, workspace, false, &root));
    if (!tree_entry_is_directory(root))
        return -ENOTDIR;
    root->is_partial = false;
    for (struct visit *visit = new_visit(scan, &above, workspace, root); visit;
         visit = take_next(scan)) {
        if (!is_over(scan) && visit->directory->attr.size <= DIRECTORY_MAX &&
            enter(scan, visit) == -EACCES) {
            visit->directory->storage = STORAGE_NONE;
            visit->directory->is_partial = true;
        }
        visit_free(visit);
    }
    prune(root);
    scan->top = tree_entry_new_top();
    tree_entry_set_child(scan->top, TREE_WORKSPACE, g_steal_pointer(&root));
    return 0;
}

static void *run(void *pointer)
{
    struct quick_scan *scan = pointer;

    walk(scan);
    base_close(scan->base);
    return NULL;
}

struct quick_scan *quick_scan_start(const struct base_options *options, int64_t since)
{
    struct quick_scan *scan = g_new0(struct quick_scan, 1);

    scan->options = *options;
    scan->since = since;
    scan->changed = ux_list_of(file_free);
    atomic_init(&scan->limit, UINT64_MAX);
    scan->thread = g_thread_new("quick scan", run, scan);
    return scan;
}

int64_t quick_scan_since(const struct quick_scan *scan)
{
    return scan->since;
}

static struct tree_entry *stop(struct quick_scan *scan, uint64_t limit, GPtrArray **changed)
{
    atomic_store(&scan->limit, limit);
    g_thread_join(scan->thread);
    struct tree_entry *top = scan->top;

    *changed = scan->changed;
    g_free(scan);
    return top;
}

struct tree_entry *quick_scan_finish(struct quick_scan *scan, GPtrArray **changed)
{
    return stop(scan, scan->since ? LOOKS_MIN : RECORDS_MAX, changed);
}

void quick_scan_cancel(struct quick_scan *scan)
{
    g_autoptr(GPtrArray) changed = NULL;

    if (scan)
        tree_entry_unref(stop(scan, 0, &changed));
}
