#include "revision/glance.h"

#include <stdatomic.h>

#include "change/derived.h"
#include "revision/scan.h"
#include "sys/files.h"
#include "ux/error.h"

enum {
    LOOKS_LEAST = 3000,         /* entries that a commit waits for */
    RECORDS_MOST = 10000,       /* and with no revision before, it waits for these */
    DIRECTORY_MOST = 256 << 10, /* bytes; a listing cannot be cut short */
};

struct glance {
    struct base_options options;
    int64_t since;
    GThread *thread;
    _Atomic uint64_t limit; /* of `looks` */

    /* The thread's own, until it is joined. */
    struct base *base;
    struct tree_entry *top;
    GPtrArray *changed;
    GQueue waiting[2]; /* of struct visit; the second has the spare ones */
    uint64_t looks, records;
};

struct visit {
    struct tree_entry *directory; /* borrowed from the tree */
    struct source *source;
    bool is_spare;
    char *path;
};

static void visit_free(void *visit)
{
    g_free(((struct visit *)visit)->path);
    g_free(visit);
}

static void file_free(void *file)
{
    tree_entry_unref(((struct glanced_file *)file)->entry);
    g_free(file);
}

static void add_changed(struct glance *glance, const char *path, struct tree_entry *entry)
{
    struct glanced_file *file = g_malloc(sizeof *file + strlen(path) + 1);

    file->entry = tree_entry_ref(entry);
    memcpy(file->path, path, strlen(path) + 1);
    g_ptr_array_add(glance->changed, file);
}

static bool is_over(struct glance *glance)
{
    return glance->looks >= atomic_load(&glance->limit) || glance->records >= RECORDS_MOST;
}

static struct visit *new_visit(const struct glance *glance, const struct visit *parent,
                               const char *path, struct tree_entry *directory)
{
    const struct visit visit = {directory, parent->source,
                                parent->is_spare ||
                                    scan_is_spare_directory(glance->options.workspace, path),
                                g_strdup(path)};

    directory->keeping = KEEPING_UNKNOWN;
    return g_memdup2(&visit, sizeof visit);
}

/* LISTING gains the entry NAME of the open directory FD, and BELOW a visit to it, if need be. */
static int look(struct glance *glance, const struct visit *visit, int fd, const char *name,
                struct tree_entry *listing, GPtrArray *below)
{
    g_autofree char *path = ux_path_join(visit->path, name);
    struct tree_entry *entry = NULL;
    struct source *source;
    struct attr attr;

    glance->looks++;
    TRY(base_lookup(glance->base, visit->source, fd, path, &attr, &source));
    const bool is_news = !listing->is_unsure || attr.ctime > glance->since;

    if (!is_news && !S_ISDIR(attr.mode))
        return 0;
    glance->records += is_news;
    TRY(scan_describe(glance->base, source, is_news || source != visit->source ? fd : -1, path,
                      &attr, &entry));
    if (tree_entry_is_directory(entry) && source != visit->source)
        entry->is_partial = true;
    else if (tree_entry_is_directory(entry))
        g_ptr_array_add(below, new_visit(glance, visit, path, entry));
    else if (entry && entry->keeping == KEEPING_SEEN && attr.ctime > glance->since &&
             (!visit->is_spare || derived_has_precious_name(path)))
        add_changed(glance, path, entry);
    tree_entry_set_child(listing, name, entry);
    return 0;
}

/* The directory stays unknown unless all of it is looked at. */
static int enter(struct glance *glance, const struct visit *visit)
{
    struct tree_entry *directory = visit->directory;
    OWNED(tree_entry) listing = tree_entry_new(&directory->attr, 0);
    g_autoptr(GPtrArray) names = NULL, below = g_ptr_array_new_with_free_func(visit_free);
    AUTO_FD fd = TRY(base_open_directory(glance->base, visit->source, visit->path));

    listing->is_unsure = directory->attr.ctime <= glance->since;
    TRY(file_list(fd, &names));
    EACH (const struct listed, listed, names) {
        const int r =
            is_over(glance) ? -E2BIG : look(glance, visit, fd, listed->name, listing, below);

        TRY(r == -ENOENT ? 0 : r);
    }
    g_tree_unref(directory->children);
    directory->children = g_steal_pointer(&listing->children);
    directory->is_unsure = listing->is_unsure;
    directory->keeping = KEEPING_NONE;
    EACH (struct visit, next, below)
        g_queue_push_tail(&glance->waiting[next->is_spare], next);
    g_ptr_array_set_free_func(below, NULL);
    return 0;
}

static struct visit *take_next(struct glance *glance)
{
    return g_queue_pop_head(&glance->waiting[0]) ?: g_queue_pop_head(&glance->waiting[1]);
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

static int walk(struct glance *glance)
{
    const char *workspace = glance->options.workspace;
    struct visit above = {0};
    OWNED(tree_entry) root = NULL;
    struct attr attr;

    TRY(base_open(&glance->options, &glance->base));
    TRY(base_find(glance->base, workspace, &attr, &above.source));
    TRY(scan_path(glance->base, workspace, false, &root));
    if (!tree_entry_is_directory(root))
        return -ENOTDIR;
    root->is_partial = false;
    for (struct visit *visit = new_visit(glance, &above, workspace, root); visit;
         visit = take_next(glance)) {
        if (!is_over(glance) && visit->directory->attr.size <= DIRECTORY_MOST &&
            enter(glance, visit) == -EACCES) {
            visit->directory->keeping = KEEPING_NONE;
            visit->directory->is_partial = true;
        }
        visit_free(visit);
    }
    prune(root);
    glance->top = tree_entry_new_top();
    tree_entry_set_child(glance->top, TREE_WORKSPACE, g_steal_pointer(&root));
    return 0;
}

static void *run(void *pointer)
{
    struct glance *glance = pointer;

    walk(glance);
    base_close(glance->base);
    return NULL;
}

struct glance *glance_start(const struct base_options *options, int64_t since)
{
    struct glance *glance = g_new0(struct glance, 1);

    glance->options = *options;
    glance->since = since;
    glance->changed = g_ptr_array_new_with_free_func(file_free);
    atomic_init(&glance->limit, UINT64_MAX);
    glance->thread = g_thread_new("glance", run, glance);
    return glance;
}

int64_t glance_since(const struct glance *glance)
{
    return glance->since;
}

static struct tree_entry *stop(struct glance *glance, uint64_t limit, GPtrArray **changed)
{
    atomic_store(&glance->limit, limit);
    g_thread_join(glance->thread);
    struct tree_entry *top = glance->top;

    *changed = glance->changed;
    g_free(glance);
    return top;
}

struct tree_entry *glance_finish(struct glance *glance, GPtrArray **changed)
{
    return stop(glance, glance->since ? LOOKS_LEAST : RECORDS_MOST, changed);
}

void glance_cancel(struct glance *glance)
{
    g_autoptr(GPtrArray) changed = NULL;

    if (glance)
        tree_entry_unref(stop(glance, 0, &changed));
}
