/*
 * Translates the paths that git stores in a few small files (git/format/pointers.h). A mounted view
 * treats them as it does symbolic links: the stage has the host's paths, which are right for a job
 * and after a commit, and the mount shows its own. A relative path stays relative, so a file that
 * git reads and writes back is stored as it was.
 *
 * view->rewritten remembers what each such file shows, since later reads must agree with the
 * kernel's cache. A file that was written through the mount shows exactly what was written.
 *
 * This works on top of blanking: the "stored" text here is the text that blanking shows, and edits
 * to blanked files pass through this file too.
 */
#include <string.h>

#include "git/format/pointers.h"
#include "view/git_support.h"

/* Where a file is, or is about to be. */
struct site {
    enum pointer_kind kind;
    char *directory; /* on the host */
    char *mounted;   /* the same directory in the mount */
};

static void site_clear(struct site *site)
{
    g_free(site->directory);
    g_free(site->mounted);
}

static struct site site_at(struct view *view, struct node *parent, const char *name)
{
    const enum pointer_kind kind = git_pointer_kind_of(name);
    struct entry *head;

    if (!kind || !view->mountpoint)
        return (struct site){0};
    g_autofree char *directory = view_path(view, parent->id, NULL);

    if (!git_pointer_belongs_in(kind, directory) &&
        (kind != POINTER_SETTINGS || resolve_entry(view, parent, "HEAD", &head) < 0))
        return (struct site){0};
    char *mounted = gitdir_alias_to_mount(view, directory);

    return mounted ? (struct site){kind, g_steal_pointer(&directory), mounted} : (struct site){0};
}

static bool may_be_rewritten(const struct node *node)
{
    return S_ISREG(node->attr.mode) && node->attr.size <= POINTER_MAX && !node_is_attached(node);
}

static struct site site_of(struct view *view, const struct node *node)
{
    return node->names && may_be_rewritten(node)
               ? site_at(view, node->names->parent, node->names->name)
               : (struct site){0};
}

/* Spells TARGET from DIRECTORY, absolute or relative as WRITTEN is. NULL if WRITTEN leads there. */
static char *respell(const char *written, const char *directory, const char *target)
{
    g_autofree char *now = g_canonicalize_filename(written, directory);
    g_autofree char *wanted = g_canonicalize_filename(target, NULL);

    if (strcmp(now, wanted) == 0)
        return NULL;
    return *written == '/' ? g_steal_pointer(&wanted) : ux_path_between(directory, wanted);
}

static char *path_as_shown(struct view *view, const struct node *node, const struct site *site,
                           const char *written)
{
    g_autofree char *meant = g_canonicalize_filename(written, site->directory);
    g_autofree char *shown = links_path_in_mount(view, meant, 0);

    if (shown)
        return respell(written, site->mounted, shown);
    /* git prunes another work tree that it cannot find, so that path is shown as absolute. */
    if (site->kind == POINTER_BACK && *written != '/')
        return g_steal_pointer(&meant);
    return links_dead_end(view, node, written);
}

static char *path_as_stored(struct view *view, const struct site *site, const char *written)
{
    g_autofree char *meant = g_canonicalize_filename(written, site->mounted);
    g_autofree char *stored = gitdir_alias_to_host(view, meant);

    return stored ? respell(written, site->directory, stored) : links_from_dead_end(written);
}

/* as_shown() and as_stored() return NULL if TEXT needs no change. */
static GBytes *as_shown(struct view *view, const struct node *node, const struct site *site,
                        GBytes *text)
{
    g_autofree char *written = git_pointer_read(site->kind, text);
    g_autofree char *path = written ? path_as_shown(view, node, site, written) : NULL;

    return path ? git_pointer_replace(site->kind, text, path) : NULL;
}

static GBytes *as_stored(struct view *view, const struct site *site, GBytes *text)
{
    g_autofree char *written = site->kind ? git_pointer_read(site->kind, text) : NULL;
    g_autofree char *path = written ? path_as_stored(view, site, written) : NULL;

    return path ? git_pointer_replace(site->kind, text, path) : NULL;
}

static GBytes *with_paths_shown(struct view *view, struct node *node)
{
    g_autoptr(GBytes) stored = NULL;
    void *shown = NULL;

    if (!view->mountpoint || g_hash_table_lookup_extended(view->rewritten, node, NULL, &shown))
        return shown;
    AUTO(site_clear) struct site site = site_of(view, node);

    if (!site.kind || blanking_read(view, node, &stored) < 0)
        return NULL;
    shown = as_shown(view, node, &site, stored);
    g_hash_table_insert(view->rewritten, node, shown);
    return shown;
}

GBytes *rewrite_shown(struct view *view, struct node *node)
{
    return with_paths_shown(view, node) ?: blanking_written(view, node);
}

/* Makes NODE show TEXT. */
static int store(struct view *view, struct node *node, const struct site *site, GBytes *text)
{
    g_autoptr(GBytes) stored = as_stored(view, site, text);

    TRY(blanking_replace(view, node, stored ?: text));
    if (view->mountpoint)
        g_hash_table_insert(view->rewritten, node, stored ? g_bytes_ref(text) : NULL);
    return 0;
}

/* git writes its settings to config.lock, and renames that. */
int rewrite_arrive(struct view *view, struct node *node, struct node *parent, const char *name)
{
    AUTO(site_clear)
    struct site site = may_be_rewritten(node) ? site_at(view, parent, name) : (struct site){0};
    g_autoptr(GBytes) text = NULL;

    if (!site.kind || g_hash_table_lookup(view->rewritten, node))
        return 0;
    TRY(blanking_read(view, node, &text));
    g_autoptr(GBytes) stored = node_follows_base(node) ? NULL : as_stored(view, &site, text);

    if (stored)
        return store(view, node, &site, text);
    /* The file may contain the host's paths, which are translated now that it has this name. */
    g_autofree char *written = git_pointer_read(site.kind, text);

    g_hash_table_remove(view->rewritten, node);
    if (written)
        notices_queue(view, node, NULL);
    return 0;
}

int rewrite_edit(struct view *view, struct node *node, const void *data, size_t length,
                 uint64_t offset)
{
    const bool has_logins = TRY(blanking_is_due(view, node));
    GBytes *shown = rewrite_shown(view, node);
    AUTO(site_clear) struct site site = site_of(view, node);
    g_autoptr(GBytes) old = shown ? g_bytes_ref(shown) : NULL;

    if (!shown && !has_logins && (!site.kind || offset + length > POINTER_MAX))
        return false;
    if (offset + length > (has_logins ? BLANKING_MAX : POINTER_MAX))
        return -EFBIG;
    if (!old && (data || offset > 0))
        TRY(blanking_read(view, node, &old));
    const size_t had = old ? g_bytes_get_size(old) : 0;
    const size_t size = data ? MAX(had, offset + length) : offset;
    char *bytes = g_malloc0(size + 1);
    g_autoptr(GBytes) text = g_bytes_new_take(bytes, size);

    if (had > 0)
        memcpy(bytes, g_bytes_get_data(old, NULL), MIN(had, size));
    if (data)
        memcpy(bytes + offset, data, length);
    TRY(quota_check_range(view, node, 0, size));
    TRY(store(view, node, &site, text));
    return true;
}
