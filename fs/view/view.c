/* Opens and closes a view, and loads the stage's rows as nodes. */
#include <sys/eventfd.h>

#include "view/blanking.h"

#define GITDIR_ALIAS_NAME ".uxfs-git"

static int load_origin(struct view *view, struct node *node)
{
    const struct staged *staged = node->staged;
    struct source *source;
    struct attr now;

    /* The staged work stays readable even if its origin cannot be reached. */
    if (base_find(view->base, staged->origin, &now, &source) < 0) {
        TRY(base_find(view->base, "/", &now, &source));
        now = (struct attr){0};
    }
    /* A directory that was made in the stage has no number of its own until it is committed. */
    node->attr.ino = node->attr.ino ?: now.ino;
    node_set_origin(view, node, source, staged->origin);
    g_hash_table_replace(view->origins, staged->origin, node);
    if (node->directory)
        node->directory->base_links = staged->base.nlink;
    else if (staged->base.nlink > 1)
        node_index_inode(view, node);
    node_refresh_attr(view, node, &now);
    if (node->directory)
        watches_add(view, node);
    return 0;
}

int view_load_node(struct view *view, struct node *node, struct staged *staged)
{
    node->staged = g_memdup2(staged, sizeof *staged);
    node->stored = true;
    quota_charge(view, node);
    node->untrimmed = staged->content == CONTENT_FILE;
    node->is_checkpointed = node->untrimmed && view->writer.safety == VIEW_CHECKPOINTS;
    return staged->origin ? load_origin(view, node) : 0;
}

static int load_node(void *view, uint64_t id, const struct attr *attr, struct staged *staged)
{
    if (attr->nlink > 0)
        return view_load_node(view, node_new(view, id, attr), staged);
    stage_clear_staged(staged);
    return 0;
}

int view_load_name(void *view, uint64_t parent, const char *name, uint64_t id,
                   const struct baseline *replaced)
{
    struct node *directory, *node = NULL;

    if (node_get_directory(view, parent, &directory) < 0)
        return 0;
    if (id && node_get(view, id, &node) < 0)
        return UX_DAMAGED;

    struct entry *entry = view_entry_add(directory, name);
    if (entry->node != node && (entry->node || (node->directory && node->names)))
        return UX_DAMAGED;
    entry->staged = true;
    g_free(entry->replaced);
    entry->replaced = replaced->attr.mode || fingerprint_known(replaced->content)
                          ? g_memdup2(replaced, sizeof *replaced)
                          : NULL;
    if (entry->node != node)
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
    watches_add(view, node);
    return 0;
}

int view_load_counters(struct view *view)
{
    struct stage_counters counters;

    TRY(stage_counters(view->stage, &counters));
    view->next_id = MAX(view->next_id, counters.next_id);
    view->writer.generation =
        MAX(view->writer.generation, MAX(counters.generation, stage_pinned(view->stage)) + 1);
    return 0;
}

int view_load_nodes(struct view *view)
{
    static const struct stage_visitor visitor = {load_node, view_load_name};

    TRY(view_load_counters(view));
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

/* Picks a name for the gitdir alias that no file of the workspace has. DIRECTORY may be NULL. */
static void name_gitdir_alias(struct view *view, const char *directory)
{
    struct node *top = node_find(view, STAGE_WORKSPACE);
    g_autofree char *name = g_strdup(GITDIR_ALIAS_NAME);
    struct entry *entry;

    if (!directory || !view->mountpoint)
        return;
    for (unsigned number = 2; resolve_entry(view, top, name, &entry) == 0; number++)
        ux_replace(&name, g_strdup_printf(GITDIR_ALIAS_NAME "-%u", number));
    view->gitdir_alias = (struct gitdir_alias){g_strdup(directory), g_steal_pointer(&name)};
}

int view_open(const struct view_options *options, struct view **ret)
{
    struct view *view = g_new(struct view, 1);

    *view = (struct view){
        .base = options->base,
        .stage = options->stage,
        .follows = options->follows,
        .begun = options->begun,
        .frozen_at = options->begun,
        .mountpoint = g_strdup(options->mountpoint),
        .blanked = blanking_table_new(),
        .rewritten = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref),
        .unsaved = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .room = {options->make_room, options->context},
        /* A follower's ids are apart from those of the view that it follows. */
        .next_id = options->follows ? UINT64_C(1) << 48 : 0,
        .nodes = g_hash_table_new(g_int64_hash, g_int64_equal),
        .bytes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref),
        .shadows = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)shadow_free),
        .resizing = g_hash_table_new(NULL, NULL),
        .retained = g_hash_table_new(NULL, NULL),
        .borrowed = g_hash_table_new(g_int64_hash, g_int64_equal),
        .inodes = node_inodes_new(),
        .origins = g_hash_table_new(g_str_hash, g_str_equal),
        .watches = g_hash_table_new(NULL, NULL),
        .notices = notices_new(),
        .shared_logins = shared_login_list(options),
        .inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK), /* without it, nothing is watched */
        .wake = SYS(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
        .quota = {options->most_staged ? g_hash_table_new(NULL, NULL) : NULL,
                  .most = options->most_staged},
        .most_watches = watches_limit(),
        .guard = {options->policy, options->audit, -1},
    };
    g_mutex_init(&view->lock);
    g_cond_init(&view->settled);
    writer_open(view, options);
    view_lock(view);
    const int r = view->wake < 0 ? view->wake : view_load_nodes(view);
    if (r >= 0)
        name_gitdir_alias(view, options->git_directory);
    view_unlock(view);
    if (r < 0) {
        view_close(view);
        return r;
    }
    *ret = view;
    return 0;
}

void view_close(struct view *view)
{
    if (!view)
        return;

    GHashTable *tables[] = {view->watches,   view->origins,  view->inodes,  view->borrowed,
                            view->resizing,  view->retained, view->shadows, view->unsaved,
                            view->rewritten, view->blanked,  view->bytes,   view->nodes};

    writer_stop(view);
    fill_close(view);
    watches_close(view);
    view_drop_nodes(view);
    writer_close(view);
    fd_close(&view->wake);
    fd_close(&view->guard.processes);
    g_queue_clear_full(&view->guard.missed, g_free);
    g_queue_clear_full(&view->guard.blanked, g_free);
    g_array_unref(view->shared_logins);
    g_array_unref(view->notices);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_clear_pointer(&view->quota.charges, g_hash_table_unref);
    g_free(view->gitdir_alias.directory);
    g_free(view->gitdir_alias.name);
    g_free(view->mountpoint);
    base_close(view->base);
    g_cond_clear(&view->settled);
    g_mutex_clear(&view->lock);
    g_free(view);
}

bool view_has_staged(struct view *view, const char *path)
{
    VIEW_ASSERT_LOCKED(view);
    return g_hash_table_contains(view->origins, path);
}
