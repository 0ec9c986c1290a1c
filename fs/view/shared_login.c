/*
 * The login file that all of an agent's jobs share. A refresh token works only once, so a new token
 * must reach the other jobs before they use the old one, and must outlive a run that is refused.
 * Each change is therefore published as soon as it is made. Once another job has published, the
 * name leads to the base's file again, as if that file had been renamed over this job's.
 */
#include <string.h>

#include "view/staging.h"

struct shared {
    const struct base_layer *layer;
    struct attr seen; /* the published file that the view's name stands for */
};

/* Only a job's view shares logins. It never changes its base, so the layers outlive the list. */
GArray *shared_login_list(const struct view_options *options)
{
    GArray *list = g_array_new(false, true, sizeof(struct shared));

    EACH (const struct base_layer, layer, base_layers(options->base))
        if (layer->kind == LAYER_SHARED && !options->mountpoint)
            g_array_append_vals(list, &(struct shared){layer}, 1);
    return list;
}

static struct shared *find_login(struct view *view, const struct node *parent, const char *name)
{
    EACH_OF (struct shared, shared, view->shared_logins) {
        g_autofree char *path = strcmp(ux_path_name(shared->layer->path), name) == 0
                                    ? view_path(view, parent->id, name)
                                    : NULL;

        if (g_strcmp0(path, shared->layer->path) == 0)
            return shared;
    }
    return NULL;
}

bool shared_login_catch_up(struct view *view, struct node *parent, const char *name)
{
    struct shared *shared = find_login(view, parent, name);
    struct entry *entry = shared ? view_entry_find(parent, name) : NULL;
    struct attr now;

    if (!shared || layer_find(shared->layer->upper, shared->layer->path, &now) < 0)
        return shared;
    if (entry && !entry->staged)
        refresh_entry(view, entry);
    else if (entry && (now.ino != shared->seen.ino || now.ctime != shared->seen.ctime))
        naming_unstage(view, entry);
    shared->seen = now;
    return true;
}

/*
 * The kernel caches for ever a name that a create or a rename gave it, so the name is invalidated.
 */
static int publish(struct view *view, struct shared *shared, struct node *parent, GBytes *bytes)
{
    notices_queue(view, parent, ux_path_name(shared->layer->path));
    return layer_publish(shared->layer, bytes, &shared->seen);
}

/* An empty file is about to be written, and is not published. */
int shared_login_publish(struct view *view, struct node *node)
{
    if (view->shared_logins->len == 0 || !S_ISREG(node->attr.mode) || !node_is_inline(node) ||
        node->attr.size == 0)
        return 0;
    for (const struct entry *entry = node->names; entry; entry = entry->alias) {
        struct shared *shared = find_login(view, entry->parent, entry->name);
        g_autoptr(GBytes) bytes = NULL;

        if (!shared)
            continue;
        TRY(data_get_bytes(view, node, &bytes));
        TRY(publish(view, shared, entry->parent, bytes));
    }
    return 0;
}

int shared_login_withdraw(struct view *view, struct node *parent, const char *name)
{
    struct shared *shared = find_login(view, parent, name);
    return shared ? publish(view, shared, parent, NULL) : 0;
}
