/* Readies a view for an edit of its stage, and answers what the planning of that edit asks. */

#include <string.h>

#include "tree/sqlite.h"
#include "view/git_support.h"

/* Whether NODE is a file that was deleted but is still open. */
static bool is_orphan(const struct node *node)
{
    return node->staged && !node->stale && node->lookups > 0 && node->attr.nlink == 0 &&
           S_ISREG(node->attr.mode);
}

/* If an orphan cannot be copied, it goes stale when its origin does. */
void view_pause(struct view *view)
{
    view_quiesce(view);
    EACH_VALUE (struct node, node, view->origins) {
        if (!is_orphan(node) || !node_follows_base(node))
            continue;
        blanking_remember(view, node);
        copy_up_content(view, node, UINT64_MAX, COPY_LOCKED);
    }
}

bool view_is_outside(struct view *view, uint64_t id)
{
    const struct node *node = node_find(view, id);

    if (!node || node_is_root(node))
        return id == STAGE_HOST;
    for (const struct entry *entry = node->names; entry; entry = entry->alias)
        if (view_is_outside(view, entry->parent->id))
            return true;
    return false;
}

int view_copy_moved_out(struct view *view)
{
    EACH_VALUE (struct node, node, view->origins) {
        if (node->directory || !node_follows_base(node) || !node->source->in_workspace)
            continue;
        for (const struct entry *entry = node->names; entry; entry = entry->alias) {
            const struct source *source = node_destination(entry->parent);

            if (source && !source->in_workspace && node_follows_base(node)) {
                blanking_remember(view, node);
                TRY(copy_up_content(view, node, UINT64_MAX, COPY_LOCKED));
            }
        }
    }
    return 0;
}

/* The main file that LOG is a log of, if that is in use and still has the base's contents. */
static struct node *find_database(const struct entry *log)
{
    g_autofree char *name = sqlite_main_path(log->name);
    const bool is_log =
        strcmp(name, log->name) != 0 && !g_str_has_suffix(log->name, sqlite_suffixes[SQLITE_SHM]);
    const struct entry *main = is_log ? view_entry_find(log->parent, name) : NULL;
    struct node *node = main ? main->node : NULL;

    return node && node->lookups > 0 && node->source && node->source->in_workspace &&
                   node_follows_base(node) && sqlite_may_be_database(&node->attr)
               ? node
               : NULL;
}

/* A database that may not be changed is left as it is. */
int view_copy_open_databases(struct view *view)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();

    EACH_VALUE (const struct node, node, view->nodes) {
        const bool may_be_log = node->staged && node->names && S_ISREG(node->attr.mode) &&
                                node->attr.size > 0 && sqlite_is_companion_name(node->names->name);
        struct node *database = may_be_log ? find_database(node->names) : NULL;

        if (database)
            g_ptr_array_add(found, database);
    }
    EACH (struct node, node, found)
        if (node_follows_base(node) && (node->attr.uid == geteuid() || geteuid() == 0)) {
            TRY(copy_up_node(view, node));
            TRY(copy_up_content(view, node, UINT64_MAX, COPY_LOCKED));
        }
    return 0;
}

uint64_t view_find_directory(struct view *view, const char *path)
{
    const char *below = ux_path_below(path, base_workspace(view->base));
    struct node *node = node_find(view, below ? STAGE_WORKSPACE : STAGE_HOST);

    EACH_PIECE (name, below ?: path + 1, "/") {
        const struct entry *entry = node && node->directory ? view_entry_find(node, name) : NULL;

        node = entry ? entry->node : NULL;
    }
    return node && node->directory && g_strcmp0(node->directory->origin, path) == 0 ? node->id : 0;
}

uint64_t view_next_id(const struct view *view)
{
    return view->next_id;
}
