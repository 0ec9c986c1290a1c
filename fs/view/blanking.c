/* Works out what a job is shown of a settings file that contains logins. See blanking.h. */
#include "view/blanking.h"
#include "logins/tracked.h"
#include "policy/policy.h"

static void blanking_free(void *pointer)
{
    struct blanking *blanking = pointer;

    g_bytes_unref(blanking->shown);
    g_bytes_unref(blanking->original);
    g_free(blanking);
}

GHashTable *blanking_table_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, blanking_free);
}

struct blanking *blanking_of(struct view *view, const struct node *node)
{
    return node->is_blanked ? g_hash_table_lookup(view->blanked, node) : NULL;
}

struct blanking *blanking_set(struct view *view, struct node *node, struct blanking blanking)
{
    node->is_blanked = true;
    node->lacks_logins = false;
    g_hash_table_insert(view->blanked, node, g_memdup2(&blanking, sizeof blanking));
    return blanking_of(view, node);
}

GBytes *blanking_written(struct view *view, const struct node *node)
{
    const struct blanking *blanking = blanking_of(view, node);
    return blanking && blanking->is_written ? blanking->shown : NULL;
}

const void *blanking_examined(struct view *view, const struct node *node)
{
    const struct blanking *blanking = blanking_of(view, node);
    GBytes *text =
        blanking && blanking->version.mode ? blanking->original ?: blanking->shown : NULL;

    return text && g_bytes_get_size(text) == node->attr.size ? g_bytes_get_data(text, NULL) : NULL;
}

void blanking_forget(struct view *view, struct node *node)
{
    node->was_resized |= blanking_written(view, node) != NULL;
    if (node->is_blanked)
        g_hash_table_remove(view->blanked, node);
    node->is_blanked = node->lacks_logins = false;
}

void blanking_mark_plain(struct view *view, struct node *node)
{
    blanking_forget(view, node);
    node->lacks_logins = true;
}

enum login_syntax blanking_syntax_in(struct view *view, const struct node *parent, const char *name)
{
    g_autofree char *path = view_path(view, parent->id, name);
    return path ? policy_syntax_at(view->guard.policy, path) : LOGIN_NONE;
}

/* Returns NODE's record, which is added on first use, or NULL if NODE can contain no login. */
static struct blanking *find_record(struct view *view, struct node *node)
{
    if (!view->guard.policy || node->lacks_logins || node->is_blanked ||
        !S_ISREG(node->attr.mode) || node_is_attached(node))
        return blanking_of(view, node);
    g_autofree char *origin = node_origin(node);
    enum login_syntax syntax = LOGIN_NONE;

    for (const struct entry *entry = node->names; entry && !syntax; entry = entry->alias)
        syntax = blanking_syntax_in(view, entry->parent, entry->name);
    if (!syntax && origin)
        syntax = policy_syntax_at(view->guard.policy, origin);
    node->lacks_logins = !syntax;
    return syntax ? blanking_set(view, node, (struct blanking){syntax}) : NULL;
}

void blanking_remember(struct view *view, struct node *node)
{
    if (!node_follows_base(node) || node->attr.nlink == 0)
        find_record(view, node);
}

static int read_descriptor(int fd, uint64_t size, GBytes **ret)
{
    return size > BLANKING_MAX ? -EFBIG : file_read_start(fd, size, ret);
}

static int read_stored(struct view *view, struct node *node, GBytes **ret)
{
    return node_is_inline(node)
               ? data_get_bytes(view, node, ret)
               : read_descriptor(TRY(descriptor_unrefreshed(view, node)), node->attr.size, ret);
}

/* Returns the contents of the base's file at PATH, or NULL. */
static GBytes *read_base(struct view *view, const char *path)
{
    return path ? logins_read_base(view->base, path, BLANKING_MAX) : NULL;
}

static bool has_logins(enum login_syntax syntax, GBytes *text)
{
    g_autoptr(GBytes) blanked = logins_blank(syntax, text);
    return blanked != text;
}

GBytes *blanking_original_at(struct view *view, const char *path, enum login_syntax syntax)
{
    g_autoptr(GBytes) text =
        path && policy_syntax_at(view->guard.policy, path) == syntax ? read_base(view, path) : NULL;

    return text && has_logins(syntax, text) && !logins_are_tracked(view->base, path, text)
               ? g_steal_pointer(&text)
               : NULL;
}

/*
 * Whether the logins in a file that an earlier run staged are the job's own work, because the base
 * has no hidden login at that path which the file could have been given.
 */
static bool is_jobs_own(struct view *view, const struct node *node, enum login_syntax syntax)
{
    const struct entry *entry = node->names;

    if (!entry || entry->alias || syntax == LOGIN_GIT || syntax == LOGIN_URLS)
        return false;
    g_autofree char *path = view_entry_origin(entry);
    g_autoptr(GBytes) text = read_base(view, path);

    return text ? logins_are_tracked(view->base, path, text) : !entry->replaced;
}

/* A live base may gain a login at any time, so the job reads only bytes that were examined. */
static int examine_base(struct view *view, struct node *node, struct blanking *blanking)
{
    const int fd = TRY(descriptor_unrefreshed(view, node));
    g_autofree char *path = node_origin(node);
    g_autoptr(GBytes) text = NULL;
    struct attr now;

    TRY(attr_read(fd, "", &now, NULL));
    if (blanking->shown && attr_same_version(&now, &blanking->version))
        return 0;
    TRY(read_descriptor(fd, now.size, &text));
    g_autoptr(GBytes) shown = logins_blank(blanking->syntax, text);
    const bool hides = shown != text && !(path && logins_are_tracked(view->base, path, text));

    if (hides && path)
        missed_note_blanked(view, path, blanking->syntax);
    blanking_set(view, node,
                 (struct blanking){blanking->syntax, g_bytes_ref(hides ? shown : text),
                                   hides ? g_bytes_ref(text) : NULL, now});
    return 0;
}

static int examine_staged(struct view *view, struct node *node, enum login_syntax syntax)
{
    const struct entry *entry = node->names;
    g_autoptr(GBytes) text = NULL, original = NULL;

    TRY(read_stored(view, node, &text));
    g_autoptr(GBytes) shown = logins_blank(syntax, text);

    if (shown != text && !is_jobs_own(view, node, syntax)) {
        original = g_bytes_ref(text);
    } else if (entry && node->attr.nlink == 1 && node->attr.size == 0 &&
               blanking_syntax_in(view, entry->parent, entry->name) == syntax) {
        /* The file was removed and is being written anew. */
        g_autofree char *path = view_entry_origin(entry);
        original = blanking_original_at(view, path, syntax);
    }
    if (original)
        blanking_set(
            view, node,
            (struct blanking){syntax, g_steal_pointer(&shown), g_steal_pointer(&original)});
    else
        blanking_mark_plain(view, node);
    return 0;
}

/* Brings NODE's record up to date. *RET is NULL if NODE has no record. */
static int examine(struct view *view, struct node *node, struct blanking **ret)
{
    struct blanking *blanking = find_record(view, node);

    if (blanking && node_follows_base(node))
        TRY(examine_base(view, node, blanking));
    else if (blanking && (!blanking->shown || blanking->version.mode))
        TRY(examine_staged(view, node, blanking->syntax));
    *ret = blanking_of(view, node);
    return 0;
}

int blanking_shown(struct view *view, struct node *node, GBytes **ret)
{
    struct blanking *blanking;

    TRY(examine(view, node, &blanking));
    *ret = blanking ? blanking->shown : NULL;
    return 0;
}

int blanking_is_due(struct view *view, struct node *node)
{
    struct blanking *blanking;

    TRY(examine(view, node, &blanking));
    return blanking && blanking->original;
}

int blanking_read(struct view *view, struct node *node, GBytes **ret)
{
    GBytes *shown;

    TRY(blanking_shown(view, node, &shown));
    if (!shown)
        return read_stored(view, node, ret);
    *ret = g_bytes_ref(shown);
    return 0;
}
