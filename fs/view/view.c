/* Opening a view: loading the stage's rows as nodes. */
#include <string.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include "view/blanking.h"
#include "view/gitdir_alias.h"

static int load_origin(struct view *view, struct node *node)
{
    const struct staged *staged = node->staged;
    struct source *source;
    struct attr now;

    /* An origin that cannot be reached leaves the staged work readable all the same. */
    if (base_find(view->base, staged->origin, &now, &source) < 0) {
        TRY(base_find(view->base, "/", &now, &source));
        now = (struct attr){0};
    }
    node->attr.ino = node->attr.ino ?: now.ino; /* a new directory that has been committed since */
    node_set_origin(view, node, source, staged->origin);
    g_hash_table_replace(view->origins, staged->origin, node);
    if (node->directory)
        node->directory->base_links = staged->base.nlink;
    else if (staged->base.nlink > 1)
        node_share(view, node);
    refresh_attr(view, node, &now);
    if (node->directory)
        view_watch_add(view, node);
    return 0;
}

static int load_node(void *context, uint64_t id, const struct attr *attr, struct staged *staged)
{
    struct view *view = context;

    if (attr->nlink == 0) {
        stage_clear_staged(staged);
        return 0;
    }
    struct node *node = node_new(view, id, attr);
    node->staged = g_memdup2(staged, sizeof *staged);
    node->stored = true;
    quota_charge(view, node);
    node->untrimmed = staged->content == CONTENT_FILE;
    return staged->origin ? load_origin(view, node) : 0;
}

static int load_name(void *context, uint64_t parent, const char *name, uint64_t id,
                     const struct baseline *replaced)
{
    struct view *view = context;
    struct node *directory, *node = NULL;

    if (node_get_directory(view, parent, &directory) < 0)
        return 0; /* what a deleted directory held */
    if (id && (node_get(view, id, &node) < 0 || (node->directory && node->names)))
        return UX_DAMAGED;

    struct entry *entry = view_entry_add(directory, name);
    entry->staged = true;
    entry->replaced = replaced->attr.mode || fingerprint_known(replaced->content)
                          ? g_memdup2(replaced, sizeof *replaced)
                          : NULL;
    if (node)
        view_entry_attach(entry, node);
    return 0;
}

static int load_root(struct view *view, uint64_t id, const char *path)
{
    struct source *source;
    struct attr attr;

    if (node_find(view, id))
        return 0;
    TRY(base_find(view->base, path, &attr, &source));
    struct node *node = node_new(view, id, &attr);
    node_set_origin(view, node, source, path);
    view_watch_add(view, node);
    return 0;
}

int view_load_nodes(struct view *view)
{
    static const struct stage_visitor visitor = {load_node, load_name};
    struct stage_counters counters;

    TRY(stage_counters(view->stage, &counters));
    view->next_id = MAX(view->next_id, counters.next_id);
    view->writer.generation =
        MAX(view->writer.generation, MAX(counters.generation, stage_pinned(view->stage)) + 1);
    TRY(stage_load(view->stage, STAGE_LATEST, &visitor, view));
    TRY(load_root(view, STAGE_WORKSPACE, base_workspace(view->base)));
    return load_root(view, STAGE_HOST, "/");
}

void view_drop_nodes(struct view *view)
{
    g_autoptr(GPtrArray) nodes = ux_table_values(view->nodes);

    EACH (struct node, node, nodes)
        for (struct entry *entry; node->directory && (entry = view_entry_after(node, 0));)
            view_entry_free(view, entry);
    EACH (struct node, node, nodes)
        node_free(view, node);
}

int view_open(const struct view_options *options, struct view **ret)
{
    OWNED(base) base = options->base;

    struct view *view = g_new(struct view, 1);
    *view = (struct view){
        .base = g_steal_pointer(&base),
        .stage = options->stage,
        .follows = options->follows,
        .begun = options->begun,
        .mountpoint = g_strdup(options->mountpoint),
        .blanked = blanking_table_new(),
        .rewritten = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref),
        .unsaved = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .room = {options->make_room, options->context},
        .next_id = options->follows ? UINT64_C(1) << 48 : 0, /* clear of the other view's */
        .nodes = g_hash_table_new(g_int64_hash, g_int64_equal),
        .bytes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref),
        .shadows = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)shadow_free),
        .resizing = g_hash_table_new(NULL, NULL),
        .held = g_hash_table_new(NULL, NULL),
        .borrowed = g_hash_table_new(g_int64_hash, g_int64_equal),
        .inodes = node_inodes_new(),
        .origins = g_hash_table_new(g_str_hash, g_str_equal),

        .watches = g_hash_table_new(NULL, NULL),
        .notices = view_watch_notices_new(),
        .shared = shared_list(options),
        .inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK), /* without it, every node is loose */
        .wake = SYS(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
        .quota = {options->most_staged ? g_hash_table_new(NULL, NULL) : NULL,
                  .most = options->most_staged},
        .most_watches = view_watch_allowance(),
        .guard = {options->policy, options->audit, -1},
    };
    g_mutex_init(&view->lock);
    g_cond_init(&view->settled);
    writer_open(view, options);
    int r = view->wake < 0 ? view->wake : view_load_nodes(view);
    if (r < 0) {
        view_close(view);
        return r;
    }
    gitdir_alias_open(view, options->git_directory);
    *ret = view;
    return 0;
}

void view_close(struct view *view)
{
    if (!view)
        return;
    writer_stop(view);
    fill_close(view);
    view_watch_close(view);
    view_drop_nodes(view);
    writer_close(view);
    fd_close(&view->wake);
    fd_close(&view->guard.processes);
    g_queue_clear_full(&view->guard.missed, g_free);
    g_queue_clear_full(&view->guard.blanked, g_free);
    g_array_unref(view->shared);
    g_array_unref(view->notices);
    g_hash_table_unref(view->watches);
    g_hash_table_unref(view->origins);
    g_hash_table_unref(view->inodes);
    g_hash_table_unref(view->borrowed);
    g_clear_pointer(&view->quota.charges, g_hash_table_unref);
    g_hash_table_unref(view->resizing);
    g_hash_table_unref(view->held);
    g_hash_table_unref(view->shadows);
    g_hash_table_unref(view->unsaved);
    g_hash_table_unref(view->rewritten);
    g_hash_table_unref(view->blanked);
    gitdir_alias_close(view);
    g_free(view->mountpoint);
    g_hash_table_unref(view->bytes);
    g_hash_table_unref(view->nodes);
    base_close(view->base);
    g_cond_clear(&view->settled);
    g_mutex_clear(&view->lock);
    g_free(view);
}

bool view_has_staged(struct view *view, const char *path)
{
    return g_hash_table_contains(view->origins, path);
}
